/* The values that a scenario allows on each axis. */
#ifndef SP_SEARCH_SPACE_SPACE_H
#define SP_SEARCH_SPACE_SPACE_H

#include "model/plan.h"

typedef struct {
    bool open; /* left to the search: not given, or auto. An open degree has no items, and takes divisors. */
    int count;
    int *items; /* ascending and distinct */
} sp_values;

typedef enum {
    SP_DIM_TP,
    SP_DIM_PP,
    SP_DIM_PP_CHUNKS,
    SP_DIM_CP,
    SP_DIM_EP,
    SP_DIM_FSDP,
    SP_DIM_EFSDP,
    SP_DIM_MICRO_BATCH,
    SP_DIM_LOSS_CHUNKS,
    SP_DIM_CP_STYLE,
    SP_DIM_DISPATCHER,
    SP_DIM_RECOMPUTE,
    SP_DIM_RECOMPUTE_LAYERS,
    SP_DIM_RESHARD, /* no items when it takes each frame's default */
    SP_DIM_SWAP_OPTIMIZER,
    SP_DIM_SWAP_ACTIVATION,
    SP_N_DIMS
} sp_dim;

typedef struct {
    const sp_job *job;
    int cards_step;
    sp_values cards;
    sp_values dims[SP_N_DIMS];
} sp_space;

/* The job is borrowed. The caller frees the space with sp_space_free, also after a failure. */
sp_status sp_space_build(const sp_inputs *in, const sp_job *job, sp_space *space, sp_error *err);

void sp_space_free(sp_space *space);

/* Lists the card counts that the spans stand for, up to `most`, into zeroed values. The caller frees the
 * items, also after running out of memory, which returns false. */
bool sp_list_counts(const sp_space *space, const sp_span *spans, int n_spans, int most, sp_values *counts);

/* Sorts ascending, drops repeats, and returns how many are left. */
int sp_sort_distinct(int *items, int count);

/* Whether the value is open to the search or listed. */
bool sp_values_allow(const sp_values *values, int value);

#endif
