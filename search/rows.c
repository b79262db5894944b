#include "search/rows.h"

#include "search/heap.h"
#include "search/pareto/rank.h"

#include <stdlib.h>

static int compare_entries(const void *a, const void *b)
{
    const sp_entry *left = *(const sp_entry *const *)a;
    const sp_entry *right = *(const sp_entry *const *)b;
    if (left->throughput_key != right->throughput_key)
        return left->throughput_key < right->throughput_key ? -1 : 1;
    return sp_plan_compare(&left->plan, &right->plan);
}

static bool append_rows(const sp_pool *pool, const sp_ranked *ranked, size_t count, sp_sweep *sweep)
{
    const sp_entry **entries = sp_alloc(count, sizeof(const sp_entry *));
    if (!entries)
        return false;
    size_t first_tie = 0;
    for (size_t i = 0; i < count; i++) {
        entries[i] = &pool->entries[ranked[i].item];
        if (i + 1 < count && ranked[i + 1].ties_previous)
            continue;
        if (i > first_tie)
            qsort(entries + first_tie, i + 1 - first_tie, sizeof(const sp_entry *), compare_entries);
        first_tie = i + 1;
    }
    for (size_t i = 0; i < count; i++)
        sweep->rows[sweep->n_rows++] = (sp_row){entries[i]->plan, (int)ranked[i].rank};
    sp_free(entries);
    return true;
}

sp_status sp_order_rows(const sp_goal *goal, const sp_pool *fitting, const sp_pool *unfit, sp_sweep *sweep,
                        sp_error *err)
{
    size_t n_ranked = 0;
    sp_ranked *ranked = sp_rank(fitting->points, fitting->count, goal->fronts, &n_ranked);
    sp_ranked *unranked = sp_sort_points(unfit->points, unfit->count);
    sweep->n_rows = 0;
    sweep->rows = sp_alloc(n_ranked + unfit->count, sizeof *sweep->rows);
    const bool done = ranked && unranked && sweep->rows && append_rows(fitting, ranked, n_ranked, sweep) &&
                      append_rows(unfit, unranked, unfit->count, sweep);
    sp_free(ranked);
    sp_free(unranked);
    return done ? SP_OK : SP_OUT_OF_MEMORY(err);
}
