#include "model/schema/decimal.h"

#include <assert.h>
#include <float.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum {
    LIMB = 1000000000,
    LIMB_DIGITS = 9,
    MOST_LIMBS = 92,    /* 2^53 x 5^1126, for the least subnormal, has 803 digits */
    LEADING_DIGITS = 18 /* one more than any double needs */
};

/* digits x 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/* In base LIMB, least significant first. */
typedef struct {
    int n_limbs;
    uint32_t limbs[MOST_LIMBS];
} big_number;

double sp_decimal_value(const char *digits, int n_digits, int exponent)
{
    assert(n_digits <= SP_MAX_DIGITS);
    /* Without a decimal point the locale has no say in strtod. */
    char text[SP_MAX_DIGITS + SP_NUMBER_SIZE];
    sp_format(text, sizeof text, "%.*se%d", n_digits, digits, exponent);
    return strtod(text, NULL);
}

static void multiply_by_power(big_number *number, uint64_t base, int power)
{
    while (power > 0) {
        uint64_t factor = 1, carry = 0;
        for (; power > 0 && factor * base < LIMB; power--)
            factor *= base;
        for (int i = 0; i < number->n_limbs; i++) {
            carry += number->limbs[i] * factor;
            number->limbs[i] = (uint32_t)(carry % LIMB);
            carry /= LIMB;
        }
        if (carry > 0)
            number->limbs[number->n_limbs++] = (uint32_t)carry;
    }
}

/* The first LEADING_DIGITS digits of a positive value's exact expansion; m x 2^-k is m x 5^k x 10^-k. */
static decimal leading_digits(double value)
{
    int power = 0;
    const uint64_t mantissa = (uint64_t)ldexp(frexp(value, &power), DBL_MANT_DIG);
    power -= DBL_MANT_DIG;
    big_number exact = {3, {0, (uint32_t)(mantissa % LIMB), (uint32_t)(mantissa / LIMB)}};
    multiply_by_power(&exact, power < 0 ? 5 : 2, abs(power));

    decimal leading = {0, (power < 0 ? power : 0) + (exact.n_limbs - 1) * LIMB_DIGITS};
    int n_digits = 0;
    for (int i = exact.n_limbs - 1; i >= 0; i--) {
        for (uint32_t unit = LIMB / 10; unit > 0 && n_digits < LEADING_DIGITS; unit /= 10) {
            leading.digits = leading.digits * 10 + exact.limbs[i] / unit % 10;
            leading.exponent--;
            n_digits += leading.digits > 0;
        }
    }
    return leading;
}

static int write_digits(char out[SP_NUMBER_SIZE], decimal number)
{
    return (int)sp_format(out, SP_NUMBER_SIZE, "%llu", (unsigned long long)number.digits);
}

static bool reads_back(decimal number, double value)
{
    char digits[SP_NUMBER_SIZE];
    const int n_digits = write_digits(digits, number);
    return sp_decimal_value(digits, n_digits, number.exponent) == value;
}

/* Tries both neighbours at each length, the nearer first. Up to DBL_DIG digits a normal double has at most
 * one text, so shorter ones show there as trailing zeros. */
static decimal shortest_digits(double value)
{
    const decimal leading = leading_digits(value);
    const int least_digits = value < DBL_MIN ? 1 : DBL_DIG;
    uint64_t unit = 1;
    for (int i = least_digits; i < LEADING_DIGITS; i++)
        unit *= 10;
    for (int n_cut = LEADING_DIGITS - least_digits; unit > 1; n_cut--, unit /= 10) {
        const bool up = leading.digits % unit >= unit / 2;
        const decimal nearer = {leading.digits / unit + up, leading.exponent + n_cut};
        const decimal farther = {leading.digits / unit + !up, nearer.exponent};
        if (reads_back(nearer, value))
            return nearer;
        if (reads_back(farther, value))
            return farther;
    }
    return leading;
}

size_t sp_number_write(char out[SP_NUMBER_SIZE], double value)
{
    static const char zeros[] = "00000000000000000000";
    const char *sign = value < 0 ? "-" : "";
    if (!isfinite(value))
        return sp_format(out, SP_NUMBER_SIZE, "%s%s", sign, isnan(value) ? "NaN" : "Infinity");
    if (fabs(value) <= 0x1p53 && value == floor(value))
        return sp_format_fixed(out, value, 0);

    decimal number = shortest_digits(fabs(value));
    for (; number.digits % 10 == 0; number.digits /= 10)
        number.exponent++;
    char digits[SP_NUMBER_SIZE];
    const int n_digits = write_digits(digits, number);
    const int point = n_digits + number.exponent; /* digits before the decimal point */

    if (point < -4 || point > (int)sizeof zeros)
        return sp_format(out, SP_NUMBER_SIZE, "%s%c%s%se%d", sign, digits[0], n_digits > 1 ? "." : "",
                         digits + 1, point - 1);
    if (point <= 0)
        return sp_format(out, SP_NUMBER_SIZE, "%s0.%.*s%s", sign, -point, zeros, digits);
    if (point >= n_digits)
        return sp_format(out, SP_NUMBER_SIZE, "%s%s%.*s", sign, digits, point - n_digits, zeros);
    return sp_format(out, SP_NUMBER_SIZE, "%s%.*s.%s", sign, point, digits, digits + point);
}
