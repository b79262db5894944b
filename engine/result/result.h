/* A scenario's sweep, with what a planner is told about it. */
#ifndef SP_ENGINE_RESULT_RESULT_H
#define SP_ENGINE_RESULT_RESULT_H

#include "engine/result/selection.h"

/* The plan of the setting `baseline`. */
typedef struct {
    bool given;
    sp_plan plan;
    sp_verdict verdict;
    bool fits;   /* false for a plan that is not valid */
    bool is_row; /* false even with a rank, when the scenario leaves the plan out */
    int rank; /* that it has or would have; 0 if it is invalid, does not fit or is beyond the fronts kept */
} sp_baseline;

typedef struct {
    sp_inputs inputs; /* built */
    sp_job job;
    sp_notes notes;
    sp_sweep sweep;
    sp_selection columns;
    int budget_cards; /* the most that the user stated, which need not be whole nodes */
    size_t n_written; /* the rows that max_rows leaves */
    /* Rows that are written. Both are NULL when no ranked row exists, and for a shard. The recommended one is
     * the first that is not tight, or else the first; the leanest has the least peak_gib on the front. */
    const sp_row *recommended, *leanest;
    sp_baseline baseline;
} sp_result;

/* Builds the job from a scenario whose presets are in, sweeps it, and adds the warnings to a copy of `notes`.
 * notes and control may be NULL; a thread count of 0 means sp_thread_count. That nothing fits is not an
 * error, but having no valid plan for a cause that no count of cards would mend is. *result is NULL on
 * failure. */
sp_status sp_result_run(const sp_inputs *scenario, const sp_notes *notes, const sp_sweep_control *control,
                        sp_result **result, sp_error *err);

/* Accepts NULL. */
void sp_result_free(sp_result *result);

/* For a result whose plans are known already. sp_result_new builds the job, and sp_result_from_plans ranks
 * the plans and takes the counts and limits of `totals`. sp_result_finish passes a status on, and frees the
 * result if that is a failure. */
sp_status sp_result_new(const sp_inputs *scenario, const sp_notes *notes, sp_result **result, sp_error *err);
sp_status sp_result_from_plans(sp_result *result, const sp_sweep *totals, const sp_plan *plans,
                               size_t n_plans, sp_error *err);
sp_status sp_result_finish(sp_status status, sp_result **result);

/* Sets the objectives of a sweep that has no rows yet, from built inputs. */
sp_status sp_objectives_of(const sp_inputs *in, const sp_job *job, sp_sweep *sweep, sp_error *err);

/* A copy of the control, which may be NULL, with its thread count filled in. */
sp_sweep_control sp_control_for(const sp_inputs *in, const sp_sweep_control *control);

/* The setting `threads`, or else the CPUs that this process may use. */
int sp_thread_count(const sp_inputs *in);

/* Every column of a row, with its rank. */
void sp_estimate_row(const sp_job *job, const sp_row *row, sp_estimate *estimate);

/* For many rows in turn. Starts as all zeros. */
typedef struct {
    sp_estimate estimate;
    int pp, pp_chunks; /* of `stages` */
    sp_stages stages;
} sp_row_cursor;

/* Sets cursor->estimate, as sp_estimate_groups does, with the row's rank. */
void sp_estimate_next_row(const sp_job *job, const sp_row *row, unsigned groups, sp_row_cursor *cursor);

/* The first of the rows that is ranked and not tight, or else the first ranked one, or else NULL. */
const sp_row *sp_recommend(const sp_job *job, const sp_row *rows, size_t n_rows);

/* The rows of rank 1, which come first. */
size_t sp_front_size(const sp_sweep *sweep);

/* SP_VALID when nothing was rejected. */
sp_verdict sp_commonest_rejection(const sp_counts *counts);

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
