/* Plans with their points. */
#ifndef SP_SEARCH_PARETO_POOL_H
#define SP_SEARCH_PARETO_POOL_H

#include "model/plan.h"
#include "search/pareto/score.h"

typedef struct {
    sp_plan plan;
    double throughput_key;
} sp_entry;

/* All zeros is an empty pool. */
typedef struct {
    size_t count, point_capacity, entry_capacity;
    sp_score *points;
    sp_entry *entries;
} sp_pool;

/* Returns false, leaving the pool as it was, when out of memory. */
bool sp_pool_add(sp_pool *pool, const sp_score *points, const sp_entry *entries, size_t count);

/* Empties `from` into `pool`. On failure both are as they were. */
bool sp_pool_take(sp_pool *pool, sp_pool *from);

void sp_pool_free(sp_pool *pool);

#endif
