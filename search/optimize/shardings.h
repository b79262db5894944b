/* The shard degrees and modes of one frame, each with what it costs at least, whatever the pipe and the load.
 */
#ifndef SP_SEARCH_OPTIMIZE_SHARDINGS_H
#define SP_SEARCH_OPTIMIZE_SHARDINGS_H

#include "search/optimize/quest.h"
#include "search/space/region.h"

/* What each of a unit adds to a stage of a pipeline. */
typedef struct {
    double update_s;
    double bytes;
    double freed_bytes;      /* of those, by `reshard` where the stage has one chunk */
    double whole_grad_bytes; /* of those, absent until its first backward */
} sp_unit_share;

typedef struct {
    int fsdp, efsdp;
    bool reshard, swap_optimizer;
    sp_traffic traffic;
    sp_unit_share units[SP_MAX_UNITS];
    /* What a stage adds to its units; without a pipeline, all. Bytes are of the peak. */
    double update_s;
    double in_layer_bytes, at_loss_bytes;
    double main_bytes; /* more, with a layer of the main kind */
    double buffer_bytes, least_peak_bytes;
} sp_sharding;

typedef struct sp_degree_cost sp_degree_cost;

/* Starts as all zeros. */
typedef struct {
    sp_frame frame;
    bool is_ideal;
    sp_sharding *items;
    sp_degree_cost *costs;
    size_t count, capacity, cost_capacity;
    sp_divisors divisors;
    sp_region region;
} sp_shardings;

/* Lists those that can fit. The frame has no pipe yet. Returns false when out of memory. */
bool sp_list_shardings(const sp_quest *quest, const sp_frame *frame, sp_shardings *shardings);

/* The same for a pipeline or for ZeRO-1, with ones that bound those of its cards and of any fewer: every card
 * shares, and nothing moves. */
bool sp_list_ideal_shardings(const sp_quest *quest, const sp_frame *frame, sp_shardings *shardings);

static inline int sp_sharding_mechanisms(const sp_sharding *sharding)
{
    return sharding->swap_optimizer ? SP_HOST_MECHANISMS : 0;
}

void sp_shardings_free(sp_shardings *shardings);

#endif
