/* A streaming filter that keeps the plans which can still be within the first k fronts.
 *
 * More plans never improve a rank, so whatever is dominated by a plan of rank k or worse is out for good. The
 * sieve looks for such a plan among the latest arrivals, and on the k-th front as it was when last ranked. It
 * may keep too much, never too little. */
#ifndef SP_SEARCH_PARETO_SIEVE_H
#define SP_SEARCH_PARETO_SIEVE_H

#include "search/pareto/fence.h"
#include "search/pareto/pool.h"

#include <stdint.h>

enum { SP_RECENT_LAYERS = 16, SP_LAYER_POINTS = 96 };

typedef struct {
    int count;
    sp_score points[SP_LAYER_POINTS];
} sp_layer;

/* Starts as all zeros but for `fronts`. */
typedef struct {
    uint32_t fronts; /* 0 keeps everything */
    sp_pool kept;
    size_t ranked; /* how many were kept at the last ranking */
    sp_fence fence;
    sp_layer recent[SP_RECENT_LAYERS]; /* a point of layer j, from 0, has rank j + 1 or worse */
    bool has_witness;
    sp_score witness; /* the last point that beat another: it is likely to beat the next too */
} sp_sieve;

bool sp_sieve_search(sp_sieve *sieve, const sp_score *point);

/* True only if the point, and so any that is no better, is beyond the fronts. A tie is not beaten. */
SP_INLINE bool sp_sieve_beats(sp_sieve *sieve, const sp_score *point)
{
    return sieve->has_witness && sp_dominates(&sieve->witness, point) ? true : sp_sieve_search(sieve, point);
}

/* Returns false when out of memory; the sieve can then only be freed. */
bool sp_sieve_add(sp_sieve *sieve, const sp_score *point, const sp_entry *entry);

/* A hint that the coming points have little to do with the latest. */
void sp_sieve_forget_recent(sp_sieve *sieve);

/* How many plans the sieve holds that it knows no reason to drop. */
size_t sp_sieve_settled(const sp_sieve *sieve);

void sp_sieve_free(sp_sieve *sieve);

#endif
