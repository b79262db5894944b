/* The loads that a trainer's limits allow. They depend on little else of a plan, so they are listed once, for
 * each choice of that. A load that is permitted may yet be refused; no other is ever taken. */
#ifndef SP_SEARCH_OPTIMIZE_PERMITS_H
#define SP_SEARCH_OPTIMIZE_PERMITS_H

#include "search/optimize/loads.h"

/* Bits: with no layer recomputed or with some, and without swap_activation or with it. */
enum { SP_ALONE = 1, SP_ALONE_SWAPPED = 2, SP_COUNTED = 4, SP_COUNTED_SWAPPED = 8 };

static inline unsigned sp_permit_of(bool is_counted, bool is_swapped)
{
    return 1U << (2 * is_counted + is_swapped);
}

/* Those of any of a repeat's offloads. */
static inline unsigned sp_repeat_permits(const uint8_t *permits, const sp_repeat *repeat)
{
    unsigned bits = 0;
    for (size_t i = repeat->first_offload; i < repeat->end_offload; i++)
        bits |= permits[i];
    return bits;
}

/* Starts as all zeros. */
typedef struct {
    size_t row_size;
    uint8_t *rows;
} sp_permits;

/* Returns false when out of memory. */
bool sp_list_permits(const sp_space *space, const sp_loads *loads, sp_permits *permits);

/* The bits of each of the loads' offloads, and then those of recomputing every layer. The plan has its
 * schedule. One that is no node stands for all its dispatchers and graphs, and for each ep_overlap that pairs
 * as it does. */
const uint8_t *sp_permits_of(const sp_permits *permits, const sp_plan *plan, bool is_node);

#endif
