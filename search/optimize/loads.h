/* What a layer can repeat and offload under one trainer, listed once for a job. A set of modules is left out
 * when one of its subsets saves as much. Offloads come in steps of size, and go only with the repeats that no
 * other outdoes. */
#ifndef SP_SEARCH_OPTIMIZE_LOADS_H
#define SP_SEARCH_OPTIMIZE_LOADS_H

#include "search/space/space.h"

/* What the layers do that full recompute does not cover. */
typedef struct {
    bool is_selective;
    uint16_t modules;
    bool goes_alone, goes_with_full; /* whether it is tried with no recomputed layers, and with some */
    double added_s;                  /* to one sequence on one card, with one expert on it */
    size_t parts[2];                 /* earlier repeats that share no operator and make up this one; else 0 */
    sp_tensor_sum kept[SP_MAX_KINDS]; /* if it names modules */
    size_t first_offload, end_offload;
} sp_repeat;

/* Starts as all zeros. The first repeat is of nothing, and each comes after its subsets. */
typedef struct {
    int n_kinds;          /* of layers */
    bool recomputes;      /* whether full recompute of every layer is tried */
    bool offloads_enable; /* the trainer takes some repeat only with an offload */
    sp_repeat *repeats;
    uint16_t *offloads;       /* their modules */
    sp_tensor_sum *offloaded; /* for each offload, of each kind of layer */
    size_t n_repeats, n_offloads, offload_capacity, offloaded_capacity;
} sp_loads;

/* The trainers take a count of offloaded layers only for an offload of everything, with nothing repeated. */
static inline bool sp_counts_offloaded_layers(const sp_option *option)
{
    return option->offload_modules == SP_ALL_MODULES && option->recompute == SP_RECOMPUTE_NONE;
}

/* Returns false when out of memory. */
bool sp_list_loads(const sp_space *space, sp_loads *loads);

/* Whether the modules that an option offloads are tried with those that it repeats. */
bool sp_lists_load(const sp_loads *loads, const sp_option *option);

void sp_loads_free(sp_loads *loads);

#endif
