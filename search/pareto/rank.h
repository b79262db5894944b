/* Exact non-dominated ranking. */
#ifndef SP_SEARCH_PARETO_RANK_H
#define SP_SEARCH_PARETO_RANK_H

#include "search/pareto/score.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint32_t item;      /* an index into the points */
    uint32_t rank;      /* 1 is the front; equal points share a rank */
    bool ties_previous; /* it equals the point listed before it */
} sp_ranked;

/* Ranks fewer than 2^31 points. Returns those of rank `fronts` or better (0 means all), ordered by rank, then
 * by each key in turn, then by index, with their number in *kept. The caller frees the array with sp_free.
 * NULL means out of memory. */
sp_ranked *sp_rank(const sp_score *points, size_t count, uint32_t fronts, size_t *kept);

/* The same without ranking: every point, with rank 0. */
sp_ranked *sp_sort_points(const sp_score *points, size_t count);

#endif
