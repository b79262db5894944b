#include "model/base/error.h"
#include "tests/support/check.h"

#include <stdio.h>

static void fixed_numbers_round_to_their_decimals(void **state)
{
    (void)state;
    static const struct {
        double value;
        int decimals;
        const char *want;
    } cases[] = {
        {74.58649, 2, "74.59"}, {0.004, 2, "0.00"}, {-0.004, 2, "0.00"},    {-1.5, 1, "-1.5"},
        {2048, 0, "2048"},      {0.05, 3, "0.050"}, {1.5e30, 2, "1.5e+30"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        char text[SP_NUMBER_SIZE];
        sp_format_fixed(text, cases[i].value, cases[i].decimals);
        assert_string_equal(text, cases[i].want);
    }
}

static void fixed_numbers_of_every_length_match_printf(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 200000; trial++) {
        const uint64_t bound = (uint64_t)sp_decimal_scale(1 + (int)random_below(&seed, 12));
        const uint64_t units = trial % 8 ? random_below(&seed, bound) : bound - random_below(&seed, 2);
        const int decimals = (int)random_below(&seed, 10);
        const double value = (double)units / sp_decimal_scale(decimals);
        char got[SP_NUMBER_SIZE], want[SP_NUMBER_SIZE];
        assert_int_equal(sp_format_fixed(got, value, decimals),
                         snprintf(want, sizeof want, "%.*f", decimals, value));
        assert_string_equal(got, want);
    }
}

static void conversions_read_like_printf(void **state)
{
    (void)state;
    char text[128];
    sp_format(text, sizeof text, "%s %.*s %c %d %lld %zu %.1f%% %g %g %.3g", "a", 2, "bcd", 'e', -7,
              9000000000LL, (size_t)3, 2.26, 61.5, 1e-9, 0.123456);
    assert_string_equal(text, "a bc e -7 9000000000 3 2.3% 61.5 1e-9 0.123");
}

static void long_text_is_cut_at_a_whole_character(void **state)
{
    (void)state;
    char text[6];
    assert_int_equal(sp_format(text, sizeof text, "%s!", "预估"), 3);
    assert_string_equal(text, "预");
}

static void errors_gain_their_place_and_notes_do_not_repeat(void **state)
{
    (void)state;
    sp_error err;
    assert_int_equal(SP_REFUSE(&err, "layers: got %g", 61.5), SP_BAD_INPUT);
    sp_error_prefix(&err, "%s:%d", "jobs.csv", 7);
    assert_string_equal(err.message, "jobs.csv:7: layers: got 61.5");

    sp_notes notes = {0};
    sp_note(&notes, SP_WARNING, "same");
    sp_note(&notes, SP_WARNING, "same");
    assert_int_equal(notes.count, 1);
    for (int i = 0; i < 2 * SP_MAX_NOTES; i++)
        sp_note(&notes, SP_ASSUMPTION, "note %d", i);
    assert_int_equal(notes.count, SP_MAX_NOTES);
    check_contains(notes.items[SP_MAX_NOTES - 1].text, "left out");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fixed_numbers_round_to_their_decimals),
        cmocka_unit_test(fixed_numbers_of_every_length_match_printf),
        cmocka_unit_test(conversions_read_like_printf),
        cmocka_unit_test(long_text_is_cut_at_a_whole_character),
        cmocka_unit_test(errors_gain_their_place_and_notes_do_not_repeat),
    };
    return RUN_TESTS(tests);
}
