/* Scenarios and sweeps for the tests of search/. */
#ifndef SP_TESTS_SUPPORT_SWEEPS_H
#define SP_TESTS_SUPPORT_SWEEPS_H

#include "search/sweep.h"

typedef struct {
    sp_inputs in;
    sp_job job;
} scenario;

/* The formula sheet's worked example, and a small mixture of experts with odd dimensions. */
extern const char worked_sheet[], small_moe[];

/* Builds a scenario from settings written as "cards=64 tp=auto". `changes` win over `base`. Returns the
 * status of building the job. */
sp_status try_scenario(const char *base, const char *changes, scenario *built);

/* The same, where a refusal fails the test. Valid until the next call. */
const scenario *scenario_of(const char *base, const char *changes);

/* A failure fails the test. The caller frees the sweep. */
sp_sweep sweep_of(const char *base, const char *changes, int n_threads);

/* Fails unless the counts, but for `evaluated`, the closest plan and the rows are the same. */
void check_same_sweep(const char *what, const sp_sweep *got, const sp_sweep *want);

#endif
