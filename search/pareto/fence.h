/* A fixed set of points that answers one question quickly: does any of them dominate this one? */
#ifndef SP_SEARCH_PARETO_FENCE_H
#define SP_SEARCH_PARETO_FENCE_H

#include "search/pareto/score.h"

#include <stddef.h>

/* A k-d tree whose nodes hold the best corner of all below them. All zeros is an empty fence. */
typedef struct {
    sp_score *points;
    size_t count;
    sp_score *corners; /* node i has children 2i + 1 and 2i + 2 */
} sp_fence;

/* Replaces the fence's points by `points`, a block from the heap that the fence then owns, even on failure.
 * Returns false, leaving the fence empty, when out of memory. */
bool sp_fence_set(sp_fence *fence, sp_score *points, size_t count);

/* A point that dominates `point`, or NULL. */
const sp_score *sp_fence_find(const sp_fence *fence, const sp_score *point);

void sp_fence_free(sp_fence *fence);

#endif
