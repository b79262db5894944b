/* With one unknown that scales every prediction, the answers follow by hand. */
#include "engine/calibrate/blend.h"

#include "tests/support/check.h"

static const double start = 0.5, prior_sd = 0.1, noise = 0.05;

static double scale_error(const sp_fit *fit, size_t point)
{
    const double *measured = fit->context;
    return log(fit->unknowns[0].value / measured[point]);
}

static sp_fit solved(void *measured, size_t count)
{
    sp_fit fit = {
        .n_points = count, .context = measured, .error = scale_error, .noise = noise, .tolerance = 1e-9};
    sp_fit_add(&fit, SP_SET_MATMUL_EFFICIENCY, start, prior_sd);
    sp_fit_add(&fit, SP_SET_LAUNCH_US, 10, prior_sd);
    sp_fit_solve(&fit);
    return fit;
}

/* The loss is quadratic there: the shift is 0.1^2 / (0.1^2 + 0.05^2) = 0.8 of the error. */
static void a_small_error_is_shared_with_the_prior(void **state)
{
    (void)state;
    double measured = start * exp(0.01);
    const sp_fit fit = solved(&measured, 1);
    check_close("shift", log(fit.unknowns[0].value / start), 0.008, 1e-3);
    assert_int_equal(fit.unknowns[0].finding, SP_DETERMINED);
    assert_int_equal(fit.unknowns[1].finding, SP_UNFELT);
    check_within("what nothing depends on", fit.unknowns[1].value, 10, 0);
}

/* The loss is linear there: the pull 1 / 0.05 meets the prior's x / 0.1^2 at x = 0.2. */
static void a_wild_point_pulls_only_so_far(void **state)
{
    (void)state;
    double measured = start / 1000;
    check_close("shift", log(solved(&measured, 1).unknowns[0].value / start), -0.2, 1e-3);
}

static void the_setting_s_range_holds(void **state)
{
    (void)state;
    double measured[] = {2, 2, 2, 2, 2, 2, 2, 2};
    check_within("value", solved(measured, SP_COUNT_OF(measured)).unknowns[0].value, 1, 0);
}

static void a_fold_is_left_out(void **state)
{
    (void)state;
    double measured[] = {start, start / 2};
    sp_fit fit = solved(measured, 2);
    assert_true(fit.unknowns[0].value < 0.97 * start);
    fit.n_folds = 2;
    fit.fold = 1;
    sp_fit_refine(&fit);
    check_close("value", fit.unknowns[0].value, start, 1e-6);
}

static void blending_follows_points_that_agree(void **state)
{
    (void)state;
    double agreeing[] = {0.35, 0.35, 0.35, 0.35}, scattered[] = {0.25, 0.3, 0.41, 0.49};
    sp_fit sure = solved(agreeing, 4), unsure = solved(scattered, 4);
    sp_fit_blend(&sure);
    sp_fit_blend(&unsure);
    check_close("agreeing", sure.unknowns[0].value, 0.35, 0.01);
    assert_true(unsure.unknowns[0].value > 0.37);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_error_is_shared_with_the_prior),
        cmocka_unit_test(a_wild_point_pulls_only_so_far),
        cmocka_unit_test(the_setting_s_range_holds),
        cmocka_unit_test(a_fold_is_left_out),
        cmocka_unit_test(blending_follows_points_that_agree),
    };
    return RUN_TESTS(tests);
}
