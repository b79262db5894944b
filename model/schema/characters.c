#include "model/schema/characters.h"

#include <string.h>

int sp_next_char(const char **at)
{
    static const int least_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)*at;
    if (bytes[0] == 0)
        return 0;
    ++*at;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return SP_NOT_UTF8;

    const int length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    int code_point = bytes[0] & (0x7F >> length);
    for (int i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return SP_NOT_UTF8;
        code_point = code_point << 6 | (bytes[i] & 0x3F);
    }
    const bool is_surrogate = code_point >= 0xD800 && code_point <= 0xDFFF;
    if (code_point < least_of_length[length] || code_point > 0x10FFFF || is_surrogate)
        return SP_NOT_UTF8;
    *at += length - 1;
    return code_point;
}

static bool is_zero_width(int c)
{
    return (c >= 0x200B && c <= 0x200F) || c == 0x2060 || c == 0xFEFF;
}

static bool is_space(int c)
{
    return (c >= '\t' && c <= '\r') || c == 0xA0 || (c >= 0x2000 && c <= 0x200A) || c == 0x2028 ||
           c == 0x2029 || c == 0x202F || c == 0x3000;
}

int sp_next_plain_char(const char **at)
{
    enum { FULL_WIDTH_OFFSET = 0xFF01 - '!', IDEOGRAPHIC_COMMA = 0x3001, IDEOGRAPHIC_STOP = 0x3002 };
    int c = sp_next_char(at);
    while (is_zero_width(c))
        c = sp_next_char(at);
    if (c >= '!' + FULL_WIDTH_OFFSET && c <= '~' + FULL_WIDTH_OFFSET)
        return c - FULL_WIDTH_OFFSET;
    if ((c >= 0x2010 && c <= 0x2015) || c == 0x2212)
        return '-';
    if (c == IDEOGRAPHIC_COMMA)
        return ';'; /* it separates the items of a list, and never groups digits */
    if (c == IDEOGRAPHIC_STOP)
        return '.';
    return is_space(c) ? ' ' : c;
}

bool sp_plain_text(const char *text, char *out, size_t size)
{
    size_t length = 0;
    bool space_due = false;
    for (int c = sp_next_plain_char(&text); c != 0; c = sp_next_plain_char(&text)) {
        if (c == ' ') {
            space_due = length > 0;
            continue;
        }
        if (length + space_due + 1 >= size)
            return false;
        if (space_due)
            out[length++] = ' ';
        space_due = false;
        out[length++] = (char)(c > 0 && c < 0x80 ? c : '?');
    }
    out[length] = '\0';
    return true;
}

bool sp_is_control(int code_point)
{
    return (code_point >= 0 && code_point < ' ') || (code_point >= 0x7F && code_point <= 0x9F) ||
           code_point == 0x2028 || code_point == 0x2029;
}

const char *sp_quoted(const char *text, char out[SP_QUOTED_SIZE])
{
    enum { ROOM_FOR_END = 4 + sizeof "...\"" };
    size_t length = 0;
    out[length++] = '"';
    while (*text && length + ROOM_FOR_END <= SP_QUOTED_SIZE) {
        const char *start = text;
        const int c = sp_next_char(&text);
        if (c == SP_NOT_UTF8 || sp_is_control(c)) {
            out[length++] = '?';
            continue;
        }
        while (start < text)
            out[length++] = *start++;
    }
    const char *end = *text ? "...\"" : "\"";
    memcpy(out + length, end, strlen(end) + 1);
    return out;
}
