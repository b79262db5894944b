#include "engine/report/chart.h"
#include "tests/support/check.h"

static int last_tick(const sp_chart_axis *axis)
{
    return (int)rint((axis->most - axis->least) / axis->step);
}

static void ticks_are_round(void **state)
{
    (void)state;
    static const struct {
        sp_chart_axis (*make)(double, double);
        double least, most;
        const char *want;
    } cases[] = {
        {sp_linear_axis, 37.3, 96, "20 40 60 80 100"},
        {sp_linear_axis, 0, 1.68e6, "0 0.5M 1.0M 1.5M 2.0M"},
        {sp_linear_axis, 347707, 421632, "340k 360k 380k 400k 420k 440k"},
        {sp_linear_axis, 0, 8192, "0 2,000 4,000 6,000 8,000 10,000"},
        {sp_linear_axis, 0.11, 0.29, "0.10 0.15 0.20 0.25 0.30"},
        {sp_linear_axis, 100, 100, "99.0 99.5 100.0 100.5 101.0"},
        {sp_log_axis, 96, 384, "64 128 256 512"},
        {sp_log_axis, 16, 65536, "16 128 1,024 8,192 65,536"},
    };
    for (size_t i = 0; i < SP_COUNT_OF(cases); i++) {
        const sp_chart_axis axis = cases[i].make(cases[i].least, cases[i].most);
        char got[SP_PHRASE_SIZE] = "";
        for (int tick = 0; tick <= last_tick(&axis); tick++)
            sp_append(got, sizeof got, "%s%s", tick > 0 ? " " : "", sp_tick_label(&axis, tick).text);
        assert_string_equal(got, cases[i].want);
    }
}

static void any_range_is_covered_by_a_few_distinct_ticks(void **state)
{
    (void)state;
    uint64_t seed = 8;
    for (int trial = 0; trial < 20000; trial++) {
        const double unit = pow(10, (double)random_below(&seed, 20) - 8);
        const double least = unit * (double)random_below(&seed, 1000);
        const double most = least + unit * (double)random_below(&seed, trial % 2 ? 1000 : 3);
        const sp_chart_axis axis = sp_linear_axis(least, most);
        assert_true(sp_axis_frac(&axis, least) > -1e-9 && sp_axis_frac(&axis, most) < 1 + 1e-9);
        assert_in_range(last_tick(&axis), 2, 6);
        for (int tick = 0; tick < last_tick(&axis); tick++)
            assert_string_not_equal(sp_tick_label(&axis, tick).text, sp_tick_label(&axis, tick + 1).text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ticks_are_round),
                                       cmocka_unit_test(any_range_is_covered_by_a_few_distinct_ticks)};
    return RUN_TESTS(tests);
}
