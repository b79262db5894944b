#include "model/base/format.h"

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { GENERAL_DIGITS = 12, MOST_DIGITS = 15 };

typedef struct {
    char *text;
    size_t size, length;
    bool full;
} sink;

double sp_decimal_scale(int decimals)
{
    static const double scales[SP_MAX_DECIMALS + 1] = {1e0, 1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    assert(decimals >= 0 && decimals <= SP_MAX_DECIMALS);
    return scales[decimals];
}

/* Writes units / 10^decimals. */
static size_t write_units(char *out, bool negative, unsigned long long units, int decimals)
{
    char reversed[SP_NUMBER_SIZE];
    int n_digits = 0;
    do {
        reversed[n_digits++] = (char)('0' + units % 10);
        units /= 10;
    } while (units > 0 || n_digits <= decimals);

    size_t length = 0;
    if (negative)
        out[length++] = '-';
    while (n_digits > 0) {
        if (n_digits == decimals)
            out[length++] = '.';
        out[length++] = reversed[--n_digits];
    }
    out[length] = '\0';
    return length;
}

/* The eight digits of a number below 10^8, one a byte, the first in the lowest. Each step splits every lane
 * in two, dividing by multiplication: x / 100 is x * 10486 >> 20 below 10^4, and x / 10 is x * 103 >> 10
 * below 100. */
static uint64_t spread_digits(uint32_t number)
{
    const uint64_t fours = number / 10000 | (uint64_t)(number % 10000) << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007FU;
    const uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    const uint64_t tens = (twos * 103 >> 10) & 0x000F000F000F000FU;
    return tens | (twos - 10 * tens) << 8;
}

/* write_units for up to eight digits and seven decimals, without a loop: most of the time that a large CSV
 * takes is spent here. Touches up to 17 bytes of out. */
static size_t write_short_units(char *out, uint32_t units, int decimals)
{
    const uint64_t digits = spread_digits(units), text = digits + 0x3030303030303030U;
    const int last_whole_bit = 8 * (7 - decimals);
    const int n_zeros = __builtin_ctzll(digits | (uint64_t)1 << last_whole_bit) / 8;
    const uint64_t whole = text >> 8 * n_zeros, fraction = text >> last_whole_bit >> 8;
    const int n_whole = 8 - decimals - n_zeros, length = n_whole + (decimals > 0) + decimals;
    memcpy(out, &whole, sizeof whole);
    out[n_whole] = '.';
    memcpy(out + n_whole + 1, &fraction, sizeof fraction);
    out[length] = '\0';
    return (size_t)length;
}

static size_t drop_trailing_zeros(char *number, size_t length)
{
    if (memchr(number, '.', length)) {
        while (number[length - 1] == '0')
            length--;
        if (number[length - 1] == '.')
            length--;
    }
    number[length] = '\0';
    return length;
}

static size_t write_general(char *out, double value, int digits)
{
    if (!isfinite(value)) {
        const char *word = isnan(value) ? "nan" : value < 0 ? "-inf" : "inf";
        memcpy(out, word, strlen(word) + 1);
        return strlen(word);
    }
    double mantissa = fabs(value);
    int exponent = 0;
    for (; mantissa >= 10; exponent++)
        mantissa /= 10;
    for (; mantissa > 0 && mantissa < 1; exponent--)
        mantissa *= 10;

    const bool plain = exponent >= -5 && exponent < MOST_DIGITS;
    int decimals = plain ? digits - 1 - exponent : digits - 1;
    decimals = decimals < 0 ? 0 : decimals > SP_MAX_DECIMALS ? SP_MAX_DECIMALS : decimals;
    const double units = sp_printed_units(plain ? fabs(value) : mantissa, sp_decimal_scale(decimals));
    size_t length =
        drop_trailing_zeros(out, write_units(out, value < 0, (unsigned long long)units, decimals));
    if (!plain) {
        out[length++] = 'e';
        out[length++] = exponent < 0 ? '-' : '+';
        length += write_units(out + length, false, (unsigned)(exponent < 0 ? -exponent : exponent), 0);
    }
    return length;
}

size_t sp_format_fixed(char out[SP_NUMBER_SIZE], double value, int decimals)
{
    const double units = sp_printed_units(value, sp_decimal_scale(decimals));
    if (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && units >= 0 && units < 1e8 && decimals < 8)
        return write_short_units(out, (uint32_t)units, decimals);
    if (!(fabs(units) < 1e18))
        return write_general(out, value, MOST_DIGITS);
    return write_units(out, units < 0, (unsigned long long)fabs(units), decimals);
}

static void put(sink *to, const char *text, size_t length)
{
    if (to->full)
        return;
    const size_t room = to->size - 1 - to->length;
    if (length > room) {
        to->full = true;
        length = room;
        while (length > 0 && ((unsigned char)text[length] & 0xC0) == 0x80)
            length--;
    }
    memcpy(to->text + to->length, text, length);
    to->length += length;
}

static size_t write_integer(char *out, char conversion, int n_longs, va_list *args)
{
    if (conversion == 'u') {
        const unsigned long long value = n_longs == 0   ? va_arg(*args, unsigned)
                                         : n_longs == 1 ? va_arg(*args, unsigned long)
                                                        : va_arg(*args, unsigned long long);
        return write_units(out, false, value, 0);
    }
    const long long value = n_longs == 0   ? va_arg(*args, int)
                            : n_longs == 1 ? va_arg(*args, long)
                                           : va_arg(*args, long long);
    return write_units(out, value < 0, value < 0 ? 0 - (unsigned long long)value : (unsigned long long)value,
                       0);
}

/* Writes the conversion that starts just after a '%', and returns what follows it. */
static const char *put_conversion(sink *to, const char *at, va_list *args)
{
    int precision = -1, n_longs = 0;
    if (at[0] == '.' && at[1] == '*') {
        precision = va_arg(*args, int);
        at += 2;
    } else if (at[0] == '.') {
        for (precision = 0, at++; *at >= '0' && *at <= '9'; at++)
            precision = precision * 10 + (*at - '0');
    }
    for (; *at == 'l' || *at == 'z'; at++)
        n_longs++;

    char number[SP_NUMBER_SIZE];
    if (*at == 's') {
        const char *text = va_arg(*args, const char *);
        size_t length = 0;
        while ((precision < 0 || length < (size_t)precision) && text[length])
            length++;
        put(to, text, length);
    } else if (*at == 'd' || *at == 'u') {
        put(to, number, write_integer(number, *at, n_longs, args));
    } else if (*at == 'f') {
        put(to, number, sp_format_fixed(number, va_arg(*args, double), precision < 0 ? 6 : precision));
    } else if (*at == 'g') {
        const int digits = precision < 1 ? GENERAL_DIGITS : precision > MOST_DIGITS ? MOST_DIGITS : precision;
        put(to, number, write_general(number, va_arg(*args, double), digits));
    } else {
        assert(*at == 'c' || *at == '%');
        number[0] = (char)(*at == 'c' ? va_arg(*args, int) : '%');
        put(to, number, 1);
    }
    return at + 1;
}

size_t sp_vformat(char *out, size_t size, const char *format, va_list args)
{
    assert(size > 0);
    sink to = {.text = out, .size = size};
    va_list rest;
    va_copy(rest, args);
    while (*format) {
        const size_t n_plain = strcspn(format, "%");
        put(&to, format, n_plain);
        format += n_plain;
        if (*format)
            format = put_conversion(&to, format + 1, &rest);
    }
    va_end(rest);
    out[to.length] = '\0';
    return to.length;
}

size_t sp_format(char *out, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const size_t length = sp_vformat(out, size, format, args);
    va_end(args);
    return length;
}

size_t sp_append(char *out, size_t size, const char *format, ...)
{
    const size_t used = strlen(out);
    va_list args;
    va_start(args, format);
    const size_t length = sp_vformat(out + used, size - used, format, args);
    va_end(args);
    return used + length;
}
