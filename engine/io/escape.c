#include "engine/io/escape.h"

#include "engine/io/encoding.h"

#include <string.h>

static const char REPLACEMENT_CHARACTER[] = "\xEF\xBF\xBD";

/* Writes one valid character, or U+FFFD for one stray byte, and returns what follows. */
static const char *copy_char(sp_sink *sink, const char *text)
{
    const size_t n_bytes = sp_utf8_char_bytes(text);
    if (n_bytes == 0) {
        sp_write_text(sink, REPLACEMENT_CHARACTER);
        return text + 1;
    }
    sp_write(sink, text, n_bytes);
    return text + n_bytes;
}

void sp_write_html(sp_sink *sink, const char *text)
{
    static const char specials[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    while (*text) {
        const char *special = strchr(specials, *text);
        const bool is_control = (unsigned char)*text < ' ' && !strchr("\t\n\r", *text);
        if (special || is_control) {
            sp_write_text(sink, special ? entities[special - specials] : REPLACEMENT_CHARACTER);
            text++;
        } else {
            text = copy_char(sink, text);
        }
    }
}

void sp_write_shell_word(sp_sink *sink, const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,/:@%";
    if (*text && !text[strspn(text, plain)]) {
        sp_write_text(sink, text);
        return;
    }
    sp_write_char(sink, '\'');
    for (; *text; text++) {
        if (*text == '\'')
            sp_write_text(sink, "'\\''");
        else
            sp_write_char(sink, *text);
    }
    sp_write_char(sink, '\'');
}

void sp_write_json_string(sp_sink *sink, const char *text)
{
    static const char specials[] = "\"\\\n\r\t", letters[] = "\"\\nrt";
    sp_write_char(sink, '"');
    while (*text) {
        const unsigned char byte = (unsigned char)*text;
        const char *special = strchr(specials, *text);
        if (special) {
            sp_print(sink, "\\%c", letters[special - specials]);
            text++;
        } else if (byte < ' ' || byte == '<' || byte == 0x7F) {
            sp_print(sink, "\\u%04x", byte);
            text++;
        } else if (byte == 0xC2 && ((unsigned char)text[1] & 0xE0) == 0x80) { /* controls that YAML forbids */
            sp_print(sink, "\\u%04x", (unsigned char)text[1]);
            text += 2;
        } else {
            text = copy_char(sink, text);
        }
    }
    sp_write_char(sink, '"');
}
