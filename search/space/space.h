/* The values that a scenario allows on each axis. */
#ifndef SP_SEARCH_SPACE_SPACE_H
#define SP_SEARCH_SPACE_SPACE_H

#include "model/axes.h"

typedef struct {
    bool open; /* left to the search: not given, or auto. An open degree has no items, and takes divisors. */
    int count;
    int *items; /* ascending and distinct */
} sp_values;

typedef struct {
    const sp_job *job;
    int cards_step;
    sp_values cards;
    sp_values dims[SP_N_DIMS]; /* reshard has no items when it takes each frame's default */
    bool states_chunks;        /* else a schedule takes the pp_chunks that it needs */
    bool states_recompute;
    sp_plan plain; /* every axis at its usual value, as a plan has it where the axis does not matter */
    int n_moved;   /* the axes that take any other value, in their order */
    sp_dim moved[SP_N_DIMS];
    sp_features open_features; /* those of the open axes */
} sp_space;

/* Whether `search all` opens the axis: it is not given, and leaves the numerics alone. */
bool sp_opens_dim(const sp_inputs *in, sp_dim dim);

/* The job is borrowed. The caller frees the space with sp_space_free, also after a failure. */
sp_status sp_space_build(const sp_inputs *in, const sp_job *job, sp_space *space, sp_error *err);

/* Keeps the usual values of the open axes. Returns false when out of memory. */
bool sp_space_narrow(sp_space *space);

void sp_space_free(sp_space *space);

/* Lists the card counts that the spans stand for, up to `most`, into zeroed values. The caller frees the
 * items, also after running out of memory, which returns false. */
bool sp_list_counts(const sp_space *space, const sp_span *spans, int n_spans, int most, sp_values *counts);

/* Sorts ascending, drops repeats, and returns how many are left. */
int sp_sort_distinct(int *items, int count);

/* Whether the plan lacks a feature that an open axis brought, and not one that the scenario asked for. */
static inline bool sp_is_proposed(const sp_space *space, const sp_plan *plan)
{
    const sp_job *job = space->job;
    return sp_plan_features(plan) & ~sp_allowed_features(job, job->framework) & space->open_features;
}

/* Whether the value is listed; and whether it is that or open to the search. */
bool sp_values_have(const sp_values *values, int value);
bool sp_values_allow(const sp_values *values, int value);

#endif
