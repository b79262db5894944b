/* Gauss-Newton with reweighting (IRLS) on a pseudo-Huber loss, with bounds by an active set. The loss is
 * convex and its slope is bounded, so one wrong measurement pulls with a limited force, which the prior
 * resists. */
#include "engine/calibrate/fit.h"

#include <assert.h>

enum { N = SP_MAX_UNKNOWNS, MAX_ITERATIONS = 100, MAX_HALVINGS = 12 };

/* Wide enough to see across the corners of the model's max and min. */
static const double slope_step = 0.01;

/* A figure is felt when its prior spread moves the points by this many times their noise, all told; and
 * determined when they leave less than this share of that spread. */
static const double least_effect = 0.25, determined_frac = 0.5;

typedef struct {
    double at[N][N];
} matrix;

/* The logarithms of the values over their starts. */
typedef struct {
    double at[N];
} position;

typedef struct {
    matrix curvature;
    position gradient;
} quadratic;

static double log_ratio(const sp_unknown *unknown, double value)
{
    return log((value + unknown->offset) / (unknown->start + unknown->offset));
}

static void set_value(sp_unknown *unknown, double x)
{
    const double value = (unknown->start + unknown->offset) * exp(x) - unknown->offset;
    unknown->value = x == 0 ? unknown->start : sp_min(sp_max(value, unknown->least), unknown->most);
}

static position position_of(const sp_fit *fit)
{
    position x = {0};
    for (int i = 0; i < fit->n_unknowns; i++)
        x.at[i] = log_ratio(&fit->unknowns[i], fit->unknowns[i].value);
    return x;
}

static bool is_free(const sp_unknown *unknown)
{
    return unknown->finding != SP_UNFELT;
}

static bool is_used(const sp_fit *fit, size_t point)
{
    return fit->n_folds == 0 || point % fit->n_folds != fit->fold;
}

static double noise_of(const sp_fit *fit, size_t point)
{
    return fit->noise * (fit->noise_factor ? fit->noise_factor(fit, point) : 1);
}

static double prior_sd(const sp_unknown *unknown)
{
    return sqrt(unknown->own_sd * unknown->own_sd + unknown->shared_sd * unknown->shared_sd);
}

/* The inverse of diag(own^2) + shared shared^T over the free unknowns, by Sherman and Morrison. */
static matrix prior_precision(const sp_fit *fit)
{
    matrix precision = {0};
    double scaled[N] = {0}, sum = 1;
    for (int i = 0; i < fit->n_unknowns; i++) {
        const sp_unknown *unknown = &fit->unknowns[i];
        precision.at[i][i] = 1 / (unknown->own_sd * unknown->own_sd);
        scaled[i] = is_free(unknown) ? unknown->shared_sd * precision.at[i][i] : 0;
        sum += scaled[i] * unknown->shared_sd;
    }
    for (int i = 0; i < fit->n_unknowns; i++)
        for (int j = 0; j < fit->n_unknowns; j++)
            precision.at[i][j] -= scaled[i] * scaled[j] / sum;
    return precision;
}

static double cost_of(const sp_fit *fit)
{
    const matrix precision = prior_precision(fit);
    const position x = position_of(fit);
    double cost = 0;
    for (int i = 0; i < fit->n_unknowns; i++)
        for (int j = 0; j < fit->n_unknowns; j++)
            cost += x.at[i] * precision.at[i][j] * x.at[j] / 2;
    for (size_t point = 0; point < fit->n_points; point++) {
        if (!is_used(fit, point))
            continue;
        const double z = fit->error(fit, point) / noise_of(fit, point);
        cost += sqrt(1 + z * z) - 1;
    }
    return cost;
}

/* Of a point's error in units of its noise. A central difference, one-sided at a bound. */
static double slope_of(sp_fit *fit, size_t point, sp_unknown *unknown)
{
    const double value = unknown->value, x = log_ratio(unknown, value);
    double errors[2], places[2];
    for (int side = 0; side < 2; side++) {
        set_value(unknown, x + (side ? slope_step : -slope_step));
        places[side] = log_ratio(unknown, unknown->value);
        errors[side] = fit->error(fit, point);
    }
    unknown->value = value;
    return places[1] > places[0] ? (errors[1] - errors[0]) / (places[1] - places[0]) / noise_of(fit, point)
                                 : 0;
}

/* The points' part of the cost around the current values. Unless `robust`, every point counts in full. */
static quadratic approximate_points(sp_fit *fit, bool robust)
{
    quadratic q = {0};
    for (size_t point = 0; point < fit->n_points; point++) {
        if (!is_used(fit, point))
            continue;
        const double z = fit->error(fit, point) / noise_of(fit, point);
        const double weight = robust ? 1 / sqrt(1 + z * z) : 1;
        double slopes[N];
        for (int i = 0; i < fit->n_unknowns; i++)
            slopes[i] = is_free(&fit->unknowns[i]) ? slope_of(fit, point, &fit->unknowns[i]) : 0;
        for (int i = 0; i < fit->n_unknowns; i++) {
            q.gradient.at[i] += weight * z * slopes[i];
            for (int j = 0; j < fit->n_unknowns; j++)
                q.curvature.at[i][j] += weight * slopes[i] * slopes[j];
        }
    }
    return q;
}

static quadratic approximate_cost(sp_fit *fit)
{
    quadratic q = approximate_points(fit, true);
    const matrix precision = prior_precision(fit);
    const position x = position_of(fit);
    for (int i = 0; i < fit->n_unknowns; i++) {
        for (int j = 0; j < fit->n_unknowns; j++) {
            q.gradient.at[i] += precision.at[i][j] * x.at[j];
            q.curvature.at[i][j] += precision.at[i][j];
        }
    }
    return q;
}

/* Gauss-Jordan elimination, which leaves a diagonal. The matrix is positive definite, so it needs no
 * pivoting. */
static void eliminate(matrix *a, position *b, int n)
{
    for (int pivot = 0; pivot < n; pivot++) {
        for (int row = 0; row < n; row++) {
            const double factor = row == pivot ? 0 : a->at[row][pivot] / a->at[pivot][pivot];
            for (int column = pivot; column < n; column++)
                a->at[row][column] -= factor * a->at[pivot][column];
            b->at[row] -= factor * b->at[pivot];
        }
    }
}

static position solve_linear(matrix a, position b, int n)
{
    eliminate(&a, &b, n);
    for (int row = 0; row < n; row++)
        b.at[row] /= a.at[row][row];
    return b;
}

static double log_determinant(matrix a, int n)
{
    eliminate(&a, &(position){0}, n);
    double sum = 0;
    for (int row = 0; row < n; row++)
        sum += log(a.at[row][row]);
    return sum;
}

/* To be subtracted. An unknown that presses against its bound stays there. */
static position newton_step(sp_fit *fit)
{
    quadratic q = approximate_cost(fit);
    for (int i = 0; i < fit->n_unknowns; i++) {
        const sp_unknown *unknown = &fit->unknowns[i];
        const bool is_blocked =
            q.gradient.at[i] > 0 ? unknown->value <= unknown->least : unknown->value >= unknown->most;
        if (is_free(unknown) && !is_blocked)
            continue;
        for (int j = 0; j < fit->n_unknowns; j++)
            q.curvature.at[i][j] = q.curvature.at[j][i] = i == j;
        q.gradient.at[i] = 0;
    }
    return solve_linear(q.curvature, q.gradient, fit->n_unknowns);
}

/* Takes as much of the step as lowers the cost, and says whether that was still far. */
static bool advance(sp_fit *fit, position step, double *cost)
{
    const position x = position_of(fit);
    double length = 0;
    for (int i = 0; i < fit->n_unknowns; i++)
        length = sp_max(length, fabs(step.at[i]));
    sp_fit trial = *fit;
    for (int halvings = 0; halvings < MAX_HALVINGS; halvings++) {
        const double frac = ldexp(1 / sp_max(length, 1), -halvings);
        for (int i = 0; i < fit->n_unknowns; i++)
            if (step.at[i] != 0)
                set_value(&trial.unknowns[i], x.at[i] - frac * step.at[i]);
        const double trial_cost = cost_of(&trial);
        if (trial_cost < *cost) {
            *fit = trial;
            *cost = trial_cost;
            return frac * length > fit->tolerance;
        }
    }
    return false;
}

void sp_fit_refine(sp_fit *fit)
{
    double cost = cost_of(fit);
    for (int i = 0; i < MAX_ITERATIONS && advance(fit, newton_step(fit), &cost); i++)
        continue;
}

/* A link that is not the slowest has no slope, however wrong it is. So each unknown tries jumps.
 */
static bool jump(sp_fit *fit)
{
    enum { JUMPS_PER_SD = 4, SDS_DOWN = 5, SDS_UP = 2 };
    const double first_cost = cost_of(fit);
    double cost = first_cost;
    for (int i = 0; i < fit->n_unknowns; i++) {
        sp_unknown *unknown = &fit->unknowns[i];
        double best_value = unknown->value;
        const double x = log_ratio(unknown, best_value);
        for (int j = -SDS_DOWN * JUMPS_PER_SD; j <= SDS_UP * JUMPS_PER_SD; j++) {
            set_value(unknown, x + unknown->own_sd * j / JUMPS_PER_SD);
            const double trial_cost = cost_of(fit);
            if (trial_cost < cost) {
                cost = trial_cost;
                best_value = unknown->value;
            }
        }
        unknown->value = best_value;
    }
    return cost < first_cost;
}

/* Puts back the unknowns that the points feel neither where they are nor on the way from their start. */
static void release_unfelt(sp_fit *fit)
{
    const quadratic q = approximate_points(fit, false);
    for (int i = 0; i < fit->n_unknowns; i++) {
        sp_unknown *unknown = &fit->unknowns[i];
        const double sd = prior_sd(unknown);
        const bool went_far = fabs(log_ratio(unknown, unknown->value)) > 2 * sd;
        if (sd * sqrt(q.curvature.at[i][i]) < least_effect && !went_far) {
            unknown->finding = SP_UNFELT;
            unknown->value = unknown->start;
        }
    }
}

/* The inverse of the curvature is the covariance that is left (Laplace's approximation). */
static void judge(sp_fit *fit)
{
    const quadratic q = approximate_cost(fit);
    for (int i = 0; i < fit->n_unknowns; i++) {
        sp_unknown *unknown = &fit->unknowns[i];
        position unit = {0};
        unit.at[i] = 1;
        const double sd = sqrt(solve_linear(q.curvature, unit, fit->n_unknowns).at[i]);
        if (is_free(unknown))
            unknown->finding = sd < determined_frac * prior_sd(unknown) ? SP_DETERMINED : SP_ENTANGLED;
    }
}

static void round_value(sp_unknown *unknown)
{
    if (unknown->value == unknown->start || unknown->value == 0)
        return;
    const double decimals = sp_min(sp_max(3 - floor(log10(unknown->value)), 0), SP_MAX_DECIMALS);
    const double scale = sp_decimal_scale((int)decimals);
    const double rounded = sp_printed_units(unknown->value, scale) / scale;
    unknown->value = sp_min(sp_max(rounded, unknown->least), unknown->most);
}

sp_unknown *sp_fit_add(sp_fit *fit, sp_setting_id id, double start, double own_sd)
{
    assert(fit->n_unknowns < SP_MAX_UNKNOWNS);
    const sp_setting *setting = &sp_settings[id];
    sp_unknown *unknown = &fit->unknowns[fit->n_unknowns++];
    *unknown = (sp_unknown){.id = id,
                            .start = start,
                            .least = setting->least,
                            .most = setting->most,
                            .offset = setting->least > 0 ? 0 : 0.01,
                            .own_sd = own_sd,
                            .value = start};
    return unknown;
}

void sp_fit_solve(sp_fit *fit)
{
    sp_fit_refine(fit);
    for (int round = 0; round < 3 && jump(fit); round++)
        sp_fit_refine(fit);
    release_unfelt(fit);
    sp_fit_refine(fit);
    judge(fit);
}

/* By Laplace's approximation. */
double sp_fit_evidence(sp_fit *fit)
{
    const int n = fit->n_unknowns;
    const double narrowing =
        log_determinant(approximate_cost(fit).curvature, n) - log_determinant(prior_precision(fit), n);
    double evidence = -cost_of(fit) - narrowing / 2;
    for (size_t point = 0; point < fit->n_points; point++)
        evidence -= is_used(fit, point) ? log(noise_of(fit, point)) : 0;
    return evidence;
}

void sp_fit_round(sp_fit *fit)
{
    for (int i = 0; i < fit->n_unknowns; i++)
        round_value(&fit->unknowns[i]);
}
