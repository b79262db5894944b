#include "model/schema/number.h"

#include "model/schema/characters.h"
#include "model/schema/spelling.h"

#include <string.h>

enum { MOST_EXPONENT = 100000 };

/* A number as written: sign, digits x 10^exponent, and what follows. */
typedef struct {
    bool negative;
    char digits[SP_MAX_DIGITS];
    int n_digits, exponent;
    const char *suffix;
} numeral;

static const struct {
    sp_quantity quantity;
    char letter;
    int power_of_10, power_of_2;
} suffixes[] = {
    {SP_LENGTH, 'k', 0, 10},      {SP_LENGTH, 'm', 0, 20},     {SP_TOKEN_COUNT, 'k', 3, 0},
    {SP_TOKEN_COUNT, 'm', 6, 0},  {SP_TOKEN_COUNT, 'b', 9, 0}, {SP_TOKEN_COUNT, 'g', 9, 0},
    {SP_TOKEN_COUNT, 't', 12, 0}, {SP_BILLIONS, 'm', -3, 0},   {SP_BILLIONS, 'b', 0, 0},
    {SP_PERCENT, '%', 0, 0},      {SP_FRACTION, '%', -2, 0},
};

static int take_digits(const char **at, numeral *number)
{
    int count = 0;
    for (; sp_is_digit(**at); count++)
        number->digits[number->n_digits++] = *(*at)++;
    return count;
}

/* Takes the groups of three digits that follow the first one to three. */
static bool take_groups(const char **at, char decimal_mark, numeral *number)
{
    const char mark = **at;
    if (mark == '\0' || mark == decimal_mark || !strchr(",. '_", mark) || !sp_is_digit((*at)[1]))
        return true;
    if (number->n_digits == 0 || number->n_digits > 3 || number->digits[0] == '0')
        return false;
    while (**at == mark && sp_is_digit((*at)[1])) {
        ++*at;
        if (take_digits(at, number) != 3)
            return false;
    }
    return true;
}

static bool take_sign(const char **at)
{
    const bool negative = **at == '-';
    *at += negative || **at == '+';
    return negative;
}

static int take_exponent(const char **at)
{
    if (sp_lower(**at) != 'e')
        return 0;
    const char *digit = *at + 1;
    const bool negative = take_sign(&digit);
    int exponent = 0;
    for (; sp_is_digit(*digit); *at = ++digit)
        exponent = exponent < MOST_EXPONENT ? exponent * 10 + (*digit - '0') : exponent;
    return negative ? -exponent : exponent;
}

static bool scan(const char *at, char decimal_mark, numeral *number)
{
    *number = (numeral){.negative = take_sign(&at)};
    take_digits(&at, number);
    if (!take_groups(&at, decimal_mark, number))
        return false;
    if (*at == decimal_mark && (decimal_mark == '.' || sp_is_digit(at[1]))) {
        at++;
        number->exponent = -take_digits(&at, number);
    }
    number->exponent += take_exponent(&at);
    number->suffix = at + (*at == ' ');
    return number->n_digits > 0;
}

static double value_of(const numeral *number, int power_of_10, int power_of_2)
{
    const double size = sp_decimal_value(number->digits, number->n_digits, number->exponent + power_of_10);
    if (size == 0) {
        /* Too small for a double is not zero. */
        for (int i = 0; i < number->n_digits; i++)
            if (number->digits[i] != '0')
                return NAN;
        return 0;
    }
    return ldexp(number->negative ? -size : size, power_of_2);
}

/* The value if the decimal mark is this one and the other groups digits; else NaN. */
static double reading(const char *plain, char decimal_mark, sp_quantity quantity)
{
    numeral number;
    if (!scan(plain, decimal_mark, &number))
        return NAN;
    if (number.suffix[0] == '\0')
        return value_of(&number, 0, 0);
    for (size_t i = 0; i < SP_COUNT_OF(suffixes); i++)
        if (suffixes[i].quantity == quantity && suffixes[i].letter == sp_lower(number.suffix[0]) &&
            number.suffix[1] == '\0')
            return value_of(&number, suffixes[i].power_of_10, suffixes[i].power_of_2);
    return NAN;
}

static sp_status refuse_two_readings(const char *text, double one, double other, sp_error *err)
{
    char quoted[SP_QUOTED_SIZE];
    return SP_REFUSE(err, "%s could mean %g or %g; write it in full, without a suffix or grouped digits",
                     sp_quoted(text, quoted), sp_min(one, other), sp_max(one, other));
}

static sp_status refuse_unreadable(const char *text, const char *plain, sp_quantity quantity, sp_error *err)
{
    char quoted[SP_QUOTED_SIZE];
    sp_quoted(text, quoted);
    if (isfinite(reading(plain, ',', quantity)) && strchr(plain, ','))
        return SP_REFUSE(err, "takes one number, with a point for decimals, got %s", quoted);
    const double binary = reading(plain, '.', SP_LENGTH);
    if (quantity == SP_WHOLE_NUMBER && isfinite(binary))
        return refuse_two_readings(text, binary, reading(plain, '.', SP_TOKEN_COUNT), err);
    numeral number;
    if (scan(plain, '.', &number) && number.suffix[0] == '\0')
        return SP_REFUSE(err, "%s is too large or too small to compute with", quoted);
    return SP_REFUSE(err, "must be a number, got %s", quoted);
}

/* In a file with semicolons 1,024 and 1.024 each have two readings. A whole quantity takes the one that is
 * whole. For the others a comma is the decimal mark, but a point may be either. NaN when that leaves a doubt.
 */
static double choose_reading(const char *plain, sp_quantity quantity, double with_point, double with_comma)
{
    if (!isfinite(with_point) || with_point == with_comma)
        return with_comma;
    if (!isfinite(with_comma))
        return with_point;
    if (quantity != SP_WHOLE_NUMBER && quantity != SP_LENGTH && quantity != SP_TOKEN_COUNT)
        return strchr(plain, ',') ? with_comma : NAN;
    const bool point_is_whole = with_point == floor(with_point);
    if (point_is_whole == (with_comma == floor(with_comma)))
        return NAN;
    return point_is_whole ? with_point : with_comma;
}

sp_status sp_number_parse(const char *text, sp_notation notation, sp_quantity quantity, double *number,
                          sp_error *err)
{
    char plain[SP_MAX_DIGITS];
    if (!sp_plain_text(text, plain, sizeof plain)) {
        char quoted[SP_QUOTED_SIZE];
        return SP_REFUSE(err, "%s is too long for a number", sp_quoted(text, quoted));
    }
    double value = reading(plain, '.', quantity);
    if (notation == SP_CELL_DECIMAL_COMMA) {
        const double with_point = value, with_comma = reading(plain, ',', quantity);
        value = choose_reading(plain, quantity, with_point, with_comma);
        if (isnan(value) && isfinite(with_point))
            return refuse_two_readings(text, with_point, with_comma, err);
    }
    if (!isfinite(value))
        return refuse_unreadable(text, plain, quantity, err);
    *number = value;
    return SP_OK;
}

bool sp_truth_parse(const char *text, bool *truth)
{
    static const char *const opposites[] = {"false", "true",      "no",     "yes",  "off",  "on",
                                            "n",     "y",         "falsch", "wahr", "faux", "vrai",
                                            "falso", "verdadero", "否",     "是"};
    const int index = SP_NAME_INDEX(text, opposites);
    double number = index % 2;
    sp_error ignored;
    if (index < 0 &&
        sp_number_parse(text, SP_CELL_DECIMAL_COMMA, SP_PLAIN_NUMBER, &number, &ignored) != SP_OK)
        return false;
    *truth = number == 1;
    return number == 0 || number == 1;
}
