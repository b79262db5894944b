/* The core of non-dominated sorting, on distinct points with small whole coordinates. */
#ifndef SP_SEARCH_PARETO_DEPTH_H
#define SP_SEARCH_PARETO_DEPTH_H

#include "search/pareto/score.h"

#include <stddef.h>
#include <stdint.h>

/* at[0] is the position in lexicographic order; the other coordinates number an objective's distinct values
 * from 0. One point then dominates another when no coordinate of it is larger. */
typedef struct {
    uint32_t at[SP_SCORE_SIZE];
    uint32_t depth; /* the longest chain of points that dominate it: 0 on the front */
} sp_grid_point;

/* Sets the depths, which start as 0, of points in order of at[0]. Depths stop at `limit`. Returns false when
 * out of memory. */
bool sp_find_depths(sp_grid_point *points, size_t count, int objectives, uint32_t limit);

#endif
