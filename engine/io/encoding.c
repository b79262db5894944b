#include "engine/io/encoding.h"

#include "engine/io/system_error.h"
#include "model/schema/characters.h"
#include "search/heap.h"

#include <iconv.h>
#include <stdint.h>
#include <strings.h>

enum { SNIFFED_BYTES = 4096 };

static const char UTF8[] = "UTF-8", GB18030[] = "GB18030", WINDOWS_1252[] = "Windows-1252";

sp_status sp_encoding_parse(const char *name, sp_encoding *encoding, sp_error *err)
{
    static const struct {
        const char *name;
        sp_encoding encoding;
    } names[] = {
        {"auto", SP_ENCODING_AUTO},           {"utf8", SP_ENCODING_UTF8},
        {"utf8sig", SP_ENCODING_UTF8},        {"utf16", SP_ENCODING_UTF16},
        {"utf16le", SP_ENCODING_UTF16},       {"utf16be", SP_ENCODING_UTF16},
        {"gb18030", SP_ENCODING_GB18030},     {"gbk", SP_ENCODING_GB18030},
        {"gb2312", SP_ENCODING_GB18030},      {"cp936", SP_ENCODING_GB18030},
        {"cp1252", SP_ENCODING_WINDOWS_1252}, {"windows1252", SP_ENCODING_WINDOWS_1252},
        {"latin1", SP_ENCODING_WINDOWS_1252}, {"iso88591", SP_ENCODING_WINDOWS_1252},
    };
    char bare[32] = "";
    for (const char *at = name; *at; at++)
        if (!strchr("-_ ", *at))
            sp_append(bare, sizeof bare, "%c", *at);
    for (size_t i = 0; i < SP_COUNT_OF(names); i++) {
        if (strcasecmp(bare, names[i].name) == 0) {
            *encoding = names[i].encoding;
            return SP_OK;
        }
    }
    return SP_REFUSE(err, "encoding: must be auto, utf-8, utf-16, gb18030 or windows-1252, got '%s'", name);
}

size_t sp_utf8_char_bytes(const char *text)
{
    const char *next = text;
    return sp_next_char(&next) == SP_NOT_UTF8 ? 0 : (size_t)(next - text);
}

static bool is_ascii_word(const char *text)
{
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return (word & 0x8080808080808080U) == 0;
}

/* The length of the valid UTF-8 at the start, which ends at a NUL too. */
static size_t utf8_prefix_bytes(const char *text)
{
    const size_t length = strlen(text);
    size_t at = 0, step = 0;
    do {
        at += step;
        const bool plain = length - at >= sizeof(uint64_t) && is_ascii_word(text + at);
        step = plain ? sizeof(uint64_t) : sp_utf8_char_bytes(text + at);
    } while (step > 0);
    return at;
}

bool sp_is_utf8(const char *text)
{
    return text[utf8_prefix_bytes(text)] == '\0';
}

static bool starts_with(const char *text, size_t length, const char *mark, size_t mark_length)
{
    return length >= mark_length && memcmp(text, mark, mark_length) == 0;
}

static const char *charset_by_mark(const char *text, size_t length)
{
    static const struct {
        const char *bytes;
        size_t length;
        const char *charset;
    } marks[] = {
        {"\xEF\xBB\xBF", 3, UTF8},   {"\xFF\xFE\0\0", 4, "UTF-32LE"}, {"\0\0\xFE\xFF", 4, "UTF-32BE"},
        {"\xFF\xFE", 2, "UTF-16LE"}, {"\xFE\xFF", 2, "UTF-16BE"},     {"\x84\x31\x95\x33", 4, GB18030},
    };
    for (size_t i = 0; i < SP_COUNT_OF(marks); i++)
        if (starts_with(text, length, marks[i].bytes, marks[i].length))
            return marks[i].charset;
    return NULL;
}

/* Our files are rich in ASCII, whose zero high bytes fall on one side. NULL when they do not. */
static const char *utf16_by_zeros(const char *text, size_t length)
{
    const size_t n_bytes = length < SNIFFED_BYTES ? length : SNIFFED_BYTES;
    size_t zeros[2] = {0, 0};
    for (size_t i = 0; i < n_bytes; i++)
        zeros[i % 2] += text[i] == '\0';
    if (zeros[0] + zeros[1] < n_bytes / 16)
        return NULL;
    return zeros[1] > 4 * zeros[0] ? "UTF-16LE" : zeros[0] > 4 * zeros[1] ? "UTF-16BE" : NULL;
}

/* Accented Latin text often is valid GB18030 too, but gives rare characters: an accent followed by a letter
 * lies outside GB2312, and two accents in a row stand between letters ("Größe", "ação"). So it is Chinese
 * when most characters are GB2312's hanzi or punctuation. */
static bool looks_like_chinese(const char *text, size_t length)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t n_common = 0, n_other = 0;
    for (size_t i = 0; i < length; i++) {
        const int lead = bytes[i], trail = bytes[i + 1];
        if (lead < 0x80)
            continue;
        if (lead == 0x80 || lead == 0xFF || trail < '0')
            return false;
        const bool follows_letter = i > 0 && (bytes[i - 1] | 0x20) >= 'a' && (bytes[i - 1] | 0x20) <= 'z';
        const bool inside_word = follows_letter && lead >= 0xD7 && trail >= 0xDF && bytes[i + 2] < 0x80;
        const bool in_gb2312 =
            trail >= 0xA1 && lead >= 0xA1 && (lead <= 0xA3 || lead >= 0xB0) && lead <= 0xF7;
        if (in_gb2312 && !inside_word)
            n_common++;
        else
            n_other++;
        i += trail <= '9' ? 3 : 1;
    }
    return n_common > 0 && n_common >= n_other;
}

static sp_status refuse_byte(const char *text, size_t offset, const char *name, const char *charset,
                             sp_error *err)
{
    size_t line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text[i] == '\n';
    return SP_REFUSE(err, "%s:%zu: is not %s text; save the file as UTF-8, or give --encoding", name, line,
                     charset);
}

static sp_status convert_with(iconv_t converter, char **text, size_t *length, const char *name,
                              const char *charset, sp_error *err)
{
    const size_t capacity = 3 * *length; /* the euro sign of Windows-1252 grows most */
    char *converted = sp_alloc(capacity + 1, 1);
    if (!converted)
        return SP_OUT_OF_MEMORY(err);
    char *from = *text, *to = converted;
    size_t from_left = *length, to_left = capacity;
    if (iconv(converter, &from, &from_left, &to, &to_left) == (size_t)-1) {
        const sp_status status = refuse_byte(converted, capacity - to_left, name, charset, err);
        sp_free(converted);
        return status;
    }
    sp_free(*text);
    *text = converted;
    *length = capacity - to_left;
    return SP_OK;
}

/* Leaves the text as it was on failure. */
static sp_status convert(char **text, size_t *length, const char *name, const char *charset, sp_error *err)
{
    if (charset == UTF8) {
        const size_t n_valid = utf8_prefix_bytes(*text);
        return (*text)[n_valid] ? refuse_byte(*text, n_valid, name, charset, err) : SP_OK;
    }
    iconv_t converter = iconv_open(UTF8, charset);
    if ((intptr_t)converter == -1)
        return SP_FAIL(
            err, SP_IO,
            "%s: cannot load the system's converter for %s; it is not installed, or memory ran out", name,
            charset);
    const sp_status status = convert_with(converter, text, length, name, charset, err);
    iconv_close(converter);
    return status;
}

static sp_status convert_guessing(char **text, size_t *length, const char *name, sp_notes *notes,
                                  sp_error *err)
{
    if (memchr(*text, '\0', *length)) {
        const char *utf16 = utf16_by_zeros(*text, *length);
        return utf16 ? convert(text, length, name, utf16, err) : SP_OK;
    }
    if (sp_is_utf8(*text))
        return SP_OK;
    const char *charset = GB18030;
    sp_status status =
        looks_like_chinese(*text, *length) ? convert(text, length, name, charset, err) : SP_BAD_INPUT;
    if (status == SP_BAD_INPUT) {
        charset = WINDOWS_1252;
        status = convert(text, length, name, charset, err);
    }
    if (status == SP_OK)
        sp_note(notes, SP_WARNING, "%s is not UTF-8 and was read as %s; if names look wrong, give --encoding",
                name, charset);
    return status;
}

static const char *stated_charset(const char *text, size_t length, sp_encoding encoding)
{
    const char *marked = charset_by_mark(text, length);
    if (marked || encoding == SP_ENCODING_AUTO)
        return marked;
    if (encoding == SP_ENCODING_UTF16) {
        const char *utf16 = utf16_by_zeros(text, length);
        return utf16 ? utf16 : "UTF-16LE";
    }
    return encoding == SP_ENCODING_UTF8 ? UTF8 : encoding == SP_ENCODING_GB18030 ? GB18030 : WINDOWS_1252;
}

sp_status sp_decode(char **text, size_t *length, const char *name, sp_encoding encoding, sp_notes *notes,
                    sp_error *err)
{
    if (starts_with(*text, *length, "PK\3\4", 4) || starts_with(*text, *length, "\xD0\xCF\x11\xE0", 4))
        return SP_REFUSE(err, "%s: is a workbook or an archive, not text; save the sheet as CSV", name);
    const char *charset = stated_charset(*text, *length, encoding);
    SP_TRY(charset ? convert(text, length, name, charset, err)
                   : convert_guessing(text, length, name, notes, err));
    if (memchr(*text, '\0', *length))
        return SP_REFUSE(err, "%s: is not a text file: it holds NUL bytes", name);

    size_t n_skipped = 0;
    while (starts_with(*text + n_skipped, *length - n_skipped, "\xEF\xBB\xBF", 3))
        n_skipped += 3;
    if (n_skipped > 0) {
        *length -= n_skipped;
        memmove(*text, *text + n_skipped, *length + 1);
    }
    return SP_OK;
}
