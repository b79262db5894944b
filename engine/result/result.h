/* A scenario's sweep, with what a planner is told about it. */
#ifndef SP_ENGINE_RESULT_RESULT_H
#define SP_ENGINE_RESULT_RESULT_H

#include "engine/result/selection.h"

/* The plan of the setting `baseline`. */
typedef struct {
    bool given;
    sp_plan plan;
    sp_verdict verdict; /* it has figures only if it is valid, or under the sheet's rule */
    bool has_figures, fits;
    int rank; /* that it has or would have; 0 if it is invalid, does not fit or is beyond the fronts kept */
} sp_baseline;

typedef struct {
    sp_inputs inputs; /* built */
    sp_job job;
    sp_notes notes;
    sp_sweep sweep;
    sp_selection columns;
    size_t n_written; /* the rows that max_rows leaves */
    /* Rows of the sweep. Both are NULL when no ranked row exists, and for a shard. The recommended one is the
     * first that is not tight, or else the first; the leanest has the least peak_gib. */
    const sp_row *recommended, *leanest;
    sp_baseline baseline;
} sp_result;

/* Builds the job from a scenario whose presets are in, sweeps it, and adds the warnings to a copy of `notes`.
 * notes and control may be NULL; a thread count of 0 means sp_thread_count. That nothing fits is not an
 * error, but a whole sweep without one valid plan is. *result is NULL on failure. */
sp_status sp_result_run(const sp_inputs *scenario, const sp_notes *notes, const sp_sweep_control *control,
                        sp_result **result, sp_error *err);

/* Accepts NULL. */
void sp_result_free(sp_result *result);

/* The two halves of sp_result_run, for callers that fill result->sweep themselves. */
sp_status sp_result_new(const sp_inputs *scenario, const sp_notes *notes, sp_result **result, sp_error *err);
sp_status sp_result_conclude(sp_result *result, sp_error *err);

/* The setting `threads`, or else the CPUs that this process may use. */
int sp_thread_count(const sp_inputs *in);

/* Every column of a row, with its rank. */
void sp_estimate_row(const sp_job *job, const sp_row *row, sp_estimate *estimate);

/* The first of the rows that is ranked and not tight, or else the first ranked one, or else NULL. */
const sp_row *sp_recommend(const sp_job *job, const sp_row *rows, size_t n_rows);

static inline bool sp_result_is_shard(const sp_result *result)
{
    return result->sweep.n_shards > 0;
}

/* What makes `sweep` exit with status 1. A shard alone cannot tell. */
static inline bool sp_result_has_no_fit(const sp_result *result)
{
    return !result->recommended && !sp_result_is_shard(result);
}

#endif
