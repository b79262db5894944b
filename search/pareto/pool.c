#include "search/pareto/pool.h"

#include "search/heap.h"

#include <string.h>

bool sp_pool_add(sp_pool *pool, const sp_score *points, const sp_entry *entries, size_t count)
{
    if (count == 0)
        return true;
    const size_t needed = pool->count + count;
    sp_score *all_points = sp_grow(pool->points, &pool->point_capacity, needed, sizeof *points);
    if (!all_points)
        return false;
    pool->points = all_points;
    sp_entry *all_entries = sp_grow(pool->entries, &pool->entry_capacity, needed, sizeof *entries);
    if (!all_entries)
        return false;
    pool->entries = all_entries;
    memcpy(all_points + pool->count, points, count * sizeof *points);
    memcpy(all_entries + pool->count, entries, count * sizeof *entries);
    pool->count = needed;
    return true;
}

bool sp_pool_take(sp_pool *pool, sp_pool *from)
{
    if (pool->count == 0) {
        const sp_pool empty = *pool;
        *pool = *from;
        *from = empty;
    } else if (!sp_pool_add(pool, from->points, from->entries, from->count)) {
        return false;
    }
    sp_pool_free(from);
    return true;
}

void sp_pool_free(sp_pool *pool)
{
    sp_free(pool->points);
    sp_free(pool->entries);
    *pool = (sp_pool){0};
}
