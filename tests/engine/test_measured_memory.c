/* Holds `accounting: phases` to measurements, and prints the errors that docs/memory.md quotes. With
 * SHARDPLAN_ROWS set in the environment it prints each row too. */
#include "engine/input/scenario_table.h"
#include "model/base/units.h"
#include "model/estimate.h"
#include "tests/support/check.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIXTURE(name) SP_SOURCE_DIR "/tests/fixtures/" name

enum { MAX_ROWS = 128 };

typedef struct {
    size_t n_rows;
    double median_frac;               /* of the errors' sizes */
    double lowest_frac, highest_frac; /* signed: below 0 is too little memory */
} errors;

static void estimate_row(const sp_scenario_table *table, size_t row, sp_job *job, sp_estimate *estimate)
{
    static sp_inputs in;
    sp_plan plan;
    sp_error err;
    if (sp_scenario_from_row(table, row, NULL, NULL, &in, &err) != SP_OK ||
        sp_job_build(&in, job, NULL, &err) != SP_OK ||
        sp_plan_from_inputs(&in, job, &plan, NULL, &err) != SP_OK)
        fail_msg("row %zu: %s", row + 1, err.message);
    sp_estimate_plan(job, &plan, estimate);
}

static int by_size(const void *a, const void *b)
{
    const double x = fabs(*(const double *)a), y = fabs(*(const double *)b);
    return (x > y) - (x < y);
}

/* Over the rows that have the measurement. */
static errors score(const char *path, const char *measurement, sp_column_id column)
{
    sp_scenario_table table = {0};
    sp_error err;
    if (sp_scenario_table_load(path, NULL, &table, &err) != SP_OK)
        fail_msg("%s", err.message);
    assert_true(sp_csv_rows(table.csv) <= MAX_ROWS);
    double fracs[MAX_ROWS] = {0};
    errors result = {0};
    for (size_t row = 0; row < sp_csv_rows(table.csv); row++) {
        const char *cell = sp_csv_cell(table.csv, row, sp_csv_find_column(table.csv, measurement));
        if (!*cell)
            continue;
        sp_job job;
        sp_estimate estimate;
        estimate_row(&table, row, &job, &estimate);
        const double frac = estimate.values[column] / strtod(cell, NULL) - 1;
        assert_true(isfinite(frac));
        fracs[result.n_rows++] = frac;
        result.lowest_frac = sp_min(result.lowest_frac, frac);
        result.highest_frac = sp_max(result.highest_frac, frac);
        if (getenv("SHARDPLAN_ROWS")) {
            char phase[SP_COLUMN_TEXT_SIZE];
            sp_column_text(&job, &estimate, SP_COL_PEAK_PHASE, phase);
            printf("%-56s %9s GiB %+6.2f%% %s\n", sp_csv_cell(table.csv, row, 0), cell, 100 * frac, phase);
        }
    }
    sp_scenario_table_free(&table);
    assert_true(result.n_rows > 0);
    qsort(fracs, result.n_rows, sizeof *fracs, by_size);
    result.median_frac = (fabs(fracs[(result.n_rows - 1) / 2]) + fabs(fracs[result.n_rows / 2])) / 2;
    printf("%s, %s, %zu rows: median %.2f%%, from %+.2f%% to %+.2f%%\n", strrchr(path, '/') + 1, measurement,
           result.n_rows, 100 * result.median_frac, 100 * result.lowest_frac, 100 * result.highest_frac);
    return result;
}

static errors check_tensors(const char *path, size_t n_rows, double bound_frac)
{
    const errors found = score(path, "measured_tensor_gib", SP_COL_TENSOR_GIB);
    assert_int_equal(found.n_rows, n_rows);
    check_within("the lowest error", found.lowest_frac, 0, bound_frac);
    check_within("the highest error", found.highest_frac, 0, bound_frac);
    return found;
}

static void pytorchs_tracker_is_matched_within_2_percent(void **state)
{
    (void)state;
    static const struct {
        const char *path;
        size_t n_rows;
    } files[] = {
        {FIXTURE("memory/fsdp2.csv"), 32},         {FIXTURE("memory/fsdp2-variants.csv"), 12},
        {FIXTURE("memory/fsdp2-options.csv"), 24}, {FIXTURE("memory/fsdp2-random.csv"), 25},
        {FIXTURE("memory/fsdp2-pipeline.csv"), 6}, {FIXTURE("memory/fsdp2-held-out.csv"), 12},
    };
    for (size_t i = 0; i < SP_COUNT_OF(files); i++)
        check_tensors(files[i].path, files[i].n_rows, 0.02);
}

static void megatron_runs_are_within_3_percent_at_the_median_and_6_at_worst(void **state)
{
    (void)state;
    check_within("the median error", check_tensors(FIXTURE("runs/published.csv"), 11, 0.06).median_frac, 0,
                 0.03);
}

static void reserved_memory_is_within_8_percent_at_the_median(void **state)
{
    (void)state;
    const errors found = score(FIXTURE("runs/published.csv"), "measured_reserved_gib", SP_COL_RESERVED_GIB);
    check_within("the median error", found.median_frac, 0, 0.08);
    /* Too little memory is the error that costs a run. */
    check_within("the lowest error", found.lowest_frac, 0, 0.1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pytorchs_tracker_is_matched_within_2_percent),
        cmocka_unit_test(megatron_runs_are_within_3_percent_at_the_median_and_6_at_worst),
        cmocka_unit_test(reserved_memory_is_within_8_percent_at_the_median),
    };
    return RUN_TESTS(tests);
}
