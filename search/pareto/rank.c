#include "search/pareto/rank.h"

#include "search/heap.h"
#include "search/pareto/depth.h"
#include "search/pareto/sort.h"

#include <string.h>

/* The points in lexicographic order, with each key replaced by its place among that key's distinct values. */
typedef struct {
    size_t count;
    uint32_t *order;
    bool *ties_previous;               /* by place in the order */
    uint32_t (*places)[SP_SCORE_SIZE]; /* by index of the point */
    uint32_t last_place[SP_SCORE_SIZE];
} sorted_points;

static bool varies(const sp_score *points, size_t count, int objective)
{
    for (size_t i = 1; i < count; i++)
        if (points[i].key[objective] != points[0].key[objective])
            return true;
    return false;
}

static void sort_by_objective(const sp_score *points, int objective, sp_keyed *room, sorted_points *sorted)
{
    const size_t count = sorted->count;
    for (size_t i = 0; i < count; i++)
        room[i] = (sp_keyed){sp_sort_key(points[sorted->order[i]].key[objective]), sorted->order[i]};
    const sp_keyed *keyed = sp_sort_keyed(room, room + count, count);
    uint32_t place = 0;
    for (size_t i = 0; i < count; i++) {
        place += i > 0 && keyed[i].key != keyed[i - 1].key;
        sorted->order[i] = keyed[i].item;
        sorted->places[keyed[i].item][objective] = place;
    }
    sorted->last_place[objective] = place;
}

/* The caller frees the result with free_sorted, also after a failure. */
static bool sort_points(const sp_score *points, size_t count, sorted_points *sorted)
{
    *sorted = (sorted_points){.count = count};
    sorted->order = sp_alloc(count, sizeof *sorted->order);
    sorted->ties_previous = sp_alloc(count, sizeof *sorted->ties_previous);
    sorted->places = sp_alloc(count, sizeof *sorted->places);
    sp_keyed *room = sp_alloc(2 * count, sizeof *room);
    if (!sorted->order || !sorted->ties_previous || !sorted->places || !room) {
        sp_free(room);
        return false;
    }
    for (size_t i = 0; i < count; i++)
        sorted->order[i] = (uint32_t)i;
    for (int objective = SP_SCORE_SIZE - 1; objective >= 0; objective--)
        if (varies(points, count, objective))
            sort_by_objective(points, objective, room, sorted);
    sp_free(room);
    for (size_t i = 1; i < count; i++)
        sorted->ties_previous[i] = memcmp(sorted->places[sorted->order[i]],
                                          sorted->places[sorted->order[i - 1]], sizeof *sorted->places) == 0;
    return true;
}

static void free_sorted(sorted_points *sorted)
{
    sp_free(sorted->order);
    sp_free(sorted->ties_previous);
    sp_free(sorted->places);
}

/* Lists the objectives that vary: the leading one, which the order stands for, and then the others by falling
 * number of values, since the last is split first and few values end the splitting soon. */
static int choose_axes(const sorted_points *sorted, int axes[SP_SCORE_SIZE])
{
    int count = 0;
    for (int objective = 0; objective < SP_SCORE_SIZE; objective++) {
        if (sorted->last_place[objective] == 0)
            continue;
        int at = count++;
        for (; at > 1 && sorted->last_place[axes[at - 1]] < sorted->last_place[objective]; at--)
            axes[at] = axes[at - 1];
        axes[at] = objective;
    }
    return count;
}

/* Fills ranks[i] for the i-th point of the order; past the last front wanted it is fronts + 1. */
static bool find_ranks(const sorted_points *sorted, uint32_t fronts, uint32_t *ranks)
{
    sp_grid_point *grid = sp_alloc(sorted->count, sizeof *grid);
    if (!grid)
        return false;
    int axes[SP_SCORE_SIZE];
    const int axis_count = choose_axes(sorted, axes);
    uint32_t distinct = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        const uint32_t *places = sorted->places[sorted->order[i]];
        if (!sorted->ties_previous[i]) {
            grid[distinct].at[0] = distinct;
            for (int axis = 1; axis < axis_count; axis++)
                grid[distinct].at[axis] = places[axes[axis]];
            distinct++;
        }
        ranks[i] = distinct - 1;
    }
    const bool found = sp_find_depths(grid, distinct, axis_count, fronts);
    for (size_t i = 0; i < sorted->count; i++)
        ranks[i] = grid[ranks[i]].depth + 1;
    sp_free(grid);
    return found;
}

/* A counting sort, which keeps the lexicographic order within a rank. */
static sp_ranked *order_by_rank(const sorted_points *sorted, const uint32_t *ranks, uint32_t fronts,
                                size_t *kept)
{
    uint32_t *next = sp_alloc((size_t)fronts + 2, sizeof *next);
    if (!next)
        return NULL;
    for (size_t i = 0; i < sorted->count; i++)
        if (ranks[i] <= fronts)
            next[ranks[i] + 1]++;
    for (uint32_t rank = 1; rank <= fronts; rank++)
        next[rank + 1] += next[rank];
    *kept = next[fronts + 1];
    sp_ranked *ranked = sp_alloc(*kept, sizeof *ranked);
    for (size_t i = 0; ranked && i < sorted->count; i++)
        if (ranks[i] <= fronts)
            ranked[next[ranks[i]]++] = (sp_ranked){sorted->order[i], ranks[i], sorted->ties_previous[i]};
    sp_free(next);
    return ranked;
}

sp_ranked *sp_rank(const sp_score *points, size_t count, uint32_t fronts, size_t *kept)
{
    if (fronts == 0 || fronts > count)
        fronts = (uint32_t)count;
    sorted_points sorted;
    uint32_t *ranks = sp_alloc(count, sizeof *ranks);
    sp_ranked *ranked = NULL;
    if (sort_points(points, count, &sorted) && ranks && find_ranks(&sorted, fronts, ranks))
        ranked = order_by_rank(&sorted, ranks, fronts, kept);
    free_sorted(&sorted);
    sp_free(ranks);
    return ranked;
}

sp_ranked *sp_sort_points(const sp_score *points, size_t count)
{
    sorted_points sorted;
    sp_ranked *listed = sort_points(points, count, &sorted) ? sp_alloc(count, sizeof *listed) : NULL;
    for (size_t i = 0; listed && i < count; i++)
        listed[i] = (sp_ranked){sorted.order[i], 0, sorted.ties_previous[i]};
    free_sorted(&sorted);
    return listed;
}
