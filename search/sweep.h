/* A sweep: every valid plan of a scenario, evaluated and ranked. */
#ifndef SP_SEARCH_SWEEP_H
#define SP_SEARCH_SWEEP_H

#include "model/estimate.h"
#include "model/mesh/rules.h"

#include <stdint.h>

enum { SP_MAX_OBJECTIVES = 5, SP_MAX_CONDITIONS = 16 };

typedef struct {
    sp_column_id column;
    bool maximise;
} sp_objective;

typedef struct {
    uint64_t plans;     /* valid */
    uint64_t fitting;   /* of those */
    uint64_t filtered;  /* of the fitting ones, removed by `require` */
    uint64_t evaluated; /* whose step time was really computed; the only count that varies from run to run */
    uint64_t over_hbm, over_host; /* why the others do not fit; a plan over both counts under HBM */
    uint64_t rejected[SP_N_VERDICTS];
} sp_counts;

typedef struct {
    sp_plan plan;
    int rank; /* from 1; 0 for a plan that does not fit */
} sp_row;

typedef struct {
    int n_objectives;
    sp_objective objectives[SP_MAX_OBJECTIVES];
    int shard, n_shards; /* 0 and 0 for a whole sweep */
    sp_counts counts;
    sp_row *rows; /* in the order of the CSV, before max_rows cuts it */
    size_t n_rows;
    int most_cards;       /* the largest count that the scenario allows */
    int most_valid_cards; /* the largest that has a valid plan; 0 for none */
    bool has_closest;     /* set when there are valid plans and none fits */
    sp_plan closest;
} sp_sweep;

typedef struct {
    int n_threads; /* at least 1 */
    /* May be NULL. Called often, from one thread at a time; returning false ends the sweep with SP_STOPPED.
     */
    bool (*progress)(void *context, double done_frac);
    void *context;
} sp_sweep_control;

/* The inputs are those that built the job. Having no valid or no fitting plan is not an error. The caller
 * frees the result with sp_sweep_free, also after a failure. */
sp_status sp_sweep_run(const sp_inputs *in, const sp_job *job, const sp_sweep_control *control,
                       sp_sweep *sweep, sp_error *err);

/* Ranks plans that the shards of a scenario kept, as one sweep would have. Sets the objectives and the rows.
 */
sp_status sp_sweep_merge(const sp_inputs *in, const sp_job *job, const sp_plan *plans, size_t n_plans,
                         sp_sweep *sweep, sp_error *err);

/* The rank that a fitting plan has, or would have, among the rows; 0 when it lies beyond the fronts kept. */
sp_status sp_sweep_rank_of(const sp_inputs *in, const sp_job *job, const sp_sweep *sweep, const sp_plan *plan,
                           int *rank, sp_error *err);

typedef struct {
    int cards; /* on which some plan fits; 0 if no count was found */
    /* Every smaller count was searched in full or, without `cards`, no count at all can do. */
    bool is_certain;
    int most_tried; /* the largest count that was looked at */
} sp_fewest;

/* The fewest cards on which some plan fits within the scenario's other constraints. The work is bounded, by a
 * measure that does not depend on the machine or the threads (docs/search.md). */
sp_status sp_fewest_cards(const sp_inputs *in, const sp_job *job, const sp_sweep_control *control,
                          sp_fewest *fewest, sp_error *err);

/* Accepts a zeroed struct. */
void sp_sweep_free(sp_sweep *sweep);

#endif
