#include "model/schema/number.h"
#include "tests/support/check.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void ordinary_forms_are_read_exactly(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        sp_notation notation;
        sp_quantity quantity;
        double want;
    } cases[] = {
        {" 64.0 ", SP_TYPED, SP_WHOLE_NUMBER, 64},
        {"４，０９６", SP_CELL, SP_WHOLE_NUMBER, 4096},
        {"０．３０１", SP_CELL, SP_PLAIN_NUMBER, 0.301},
        {"1,234,567.5", SP_CELL, SP_PLAIN_NUMBER, 1234567.5},
        {"4\u202F096", SP_CELL, SP_WHOLE_NUMBER, 4096},
        {"1_000_000", SP_TYPED, SP_WHOLE_NUMBER, 1e6},
        {"+.5", SP_TYPED, SP_PLAIN_NUMBER, 0.5},
        {"−2", SP_TYPED, SP_PLAIN_NUMBER, -2},
        {"1.5E+13", SP_CELL, SP_TOKEN_COUNT, 1.5e13},
        {"15T", SP_TYPED, SP_TOKEN_COUNT, 15e12},
        {"14.8 t", SP_TYPED, SP_TOKEN_COUNT, 14.8e12},
        {"300B", SP_TYPED, SP_TOKEN_COUNT, 3e11},
        {"60M", SP_TYPED, SP_TOKEN_COUNT, 6e7},
        {"8k", SP_TYPED, SP_LENGTH, 8192},
        {"128K", SP_TYPED, SP_LENGTH, 131072},
        {"1M", SP_TYPED, SP_LENGTH, 1048576},
        {"66M", SP_TYPED, SP_BILLIONS, 0.066},
        {"80%", SP_CELL, SP_PERCENT, 80},
        {"80 ％", SP_CELL, SP_FRACTION, 0.8},
        {"1.1%", SP_CELL, SP_FRACTION, 0.011},
        {"9007199254740993", SP_TYPED, SP_PLAIN_NUMBER, 0x1p53},
        {"9007199254740993.0000000001", SP_TYPED, SP_PLAIN_NUMBER, 0x1p53 + 2},
        {"70,5", SP_CELL_DECIMAL_COMMA, SP_PLAIN_NUMBER, 70.5},
        {"70.5", SP_CELL_DECIMAL_COMMA, SP_PLAIN_NUMBER, 70.5},
        {"0.301", SP_CELL_DECIMAL_COMMA, SP_PLAIN_NUMBER, 0.301},
        {"5,210", SP_CELL_DECIMAL_COMMA, SP_PLAIN_NUMBER, 5.21},
        {"1.234,5", SP_CELL_DECIMAL_COMMA, SP_PLAIN_NUMBER, 1234.5},
        {"1,50E+13", SP_CELL_DECIMAL_COMMA, SP_TOKEN_COUNT, 1.5e13},
        {"1.024", SP_CELL_DECIMAL_COMMA, SP_WHOLE_NUMBER, 1024},
        {"4,096", SP_CELL_DECIMAL_COMMA, SP_LENGTH, 4096},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        double got = 0;
        sp_error err;
        if (sp_number_parse(cases[i].text, cases[i].notation, cases[i].quantity, &got, &err) != SP_OK)
            fail_msg("%s", err.message);
        check_within(cases[i].text, got, cases[i].want, 0);
    }
}

static void doubtful_forms_are_refused_with_the_cause(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        sp_notation notation;
        sp_quantity quantity;
        const char *cause;
    } cases[] = {
        {"1.024", SP_CELL_DECIMAL_COMMA, SP_PLAIN_NUMBER, "could mean 1.024 or 1024"},
        {"64,000", SP_CELL_DECIMAL_COMMA, SP_WHOLE_NUMBER, "could mean 64 or 64000"},
        {"8k", SP_TYPED, SP_WHOLE_NUMBER, "could mean 8000 or 8192"},
        {"70,5", SP_CELL, SP_PLAIN_NUMBER, "a point for decimals"},
        {"0,301", SP_TYPED, SP_PLAIN_NUMBER, "a point for decimals"},
        {"1e999", SP_TYPED, SP_PLAIN_NUMBER, "too large or too small"},
        {"1e-99999999999", SP_TYPED, SP_PLAIN_NUMBER, "too large or too small"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        double got = 0;
        sp_error err;
        assert_int_equal(sp_number_parse(cases[i].text, cases[i].notation, cases[i].quantity, &got, &err),
                         SP_BAD_INPUT);
        check_contains(err.message, cases[i].text);
        check_contains(err.message, cases[i].cause);
    }
}

static void other_text_is_no_number(void **state)
{
    (void)state;
    static const char *const texts[] = {"",     "NaN",   "inf", "-Infinity", "0x10", "12abc",
                                        "1e",   "1.2.3", ".",   "-",         "--1",  "80%",
                                        "8 16", "1/2",   "64,", "1,2,3",     "e5",   "8万"};
    for (size_t i = 0; i < SP_COUNT_OF(texts); i++) {
        for (sp_notation notation = SP_TYPED; notation <= SP_CELL_DECIMAL_COMMA; notation++) {
            double got = 0;
            sp_error err;
            if (sp_number_parse(texts[i], notation, SP_PLAIN_NUMBER, &got, &err) != SP_BAD_INPUT)
                fail_msg("\"%s\" was read as %g", texts[i], got);
        }
    }
}

/* The texts are those of Python's repr, but for where the exponent starts. */
static void written_numbers_are_shortest(void **state)
{
    (void)state;
    static const struct {
        double value;
        const char *want;
    } cases[] = {
        {0, "0"},
        {-0.301, "-0.301"},
        {0.1 + 0.2, "0.30000000000000004"},
        {1e-5, "0.00001"},
        {1.5e-9, "1.5e-9"},
        {1e18, "1000000000000000000"},
        {1e23, "1e23"},
        {0x1p-44, "5.684341886080802e-14"},
        {DBL_MAX, "1.7976931348623157e308"},
        {DBL_MIN, "2.2250738585072014e-308"},
        {DBL_TRUE_MIN, "5e-324"},
        {-INFINITY, "-Infinity"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        char text[SP_NUMBER_SIZE];
        assert_int_equal(sp_number_write(text, cases[i].value), strlen(cases[i].want));
        assert_string_equal(text, cases[i].want);
    }
}

static int significant_digits(const char *text)
{
    int count = 0, through_last = 0;
    for (text += strspn(text, "0."); *text && *text != 'e'; text++) {
        count += *text != '.';
        through_last = *text > '0' ? count : through_last;
    }
    return through_last;
}

static void any_double_comes_back_and_printf_has_nothing_shorter(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        const int power = i % 2 ? (int)random_below(&seed, 2090) - 1120 : (int)random_below(&seed, 80) - 70;
        const double value = ldexp((double)random_below(&seed, 1ULL << 53), power);
        char text[SP_NUMBER_SIZE], shorter[SP_NUMBER_SIZE];
        sp_number_write(text, value);
        double got = 0;
        sp_error err;
        assert_int_equal(sp_number_parse(text, SP_TYPED, SP_PLAIN_NUMBER, &got, &err), SP_OK);
        assert_true(got == value && strtod(text, NULL) == value);
        if (significant_digits(text) > 1) {
            assert_true(snprintf(shorter, sizeof shorter, "%.*g", significant_digits(text) - 1, value) > 0);
            assert_true(strtod(shorter, NULL) != value);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ordinary_forms_are_read_exactly),
        cmocka_unit_test(doubtful_forms_are_refused_with_the_cause),
        cmocka_unit_test(other_text_is_no_number),
        cmocka_unit_test(written_numbers_are_shortest),
        cmocka_unit_test(any_double_comes_back_and_printf_has_nothing_shorter),
    };
    return RUN_TESTS(tests);
}
