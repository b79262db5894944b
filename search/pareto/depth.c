/* Jensen's divide and conquer (2003), with the treatment of ties by Buzdalov and Shalyto (2014): for n points
 * and d objectives, O(n log^(d-1) n) whatever the number and size of the fronts. Sets are split at the middle
 * of a coordinate's range instead of its median: coordinates are below n, so the bound is the same. */
#include "search/pareto/depth.h"

#include "search/heap.h"

#include <string.h>

enum { FEW_POINTS = 24, FEW_PAIRS = 400 };

/* A run of points in order of at[0]. */
typedef struct {
    sp_grid_point *points;
    size_t count;
} run;

typedef struct {
    sp_grid_point *spare;
    uint32_t *deepest; /* a Fenwick tree over at[1]: the largest depth + 1 so far, up to each coordinate */
    uint32_t width;
    uint32_t limit;
} workspace;

typedef struct {
    uint32_t low, high;
} extent;

static void deepen(const workspace *work, sp_grid_point *point, uint32_t depth)
{
    const uint32_t limited = depth < work->limit ? depth : work->limit;
    point->depth = limited > point->depth ? limited : point->depth;
}

static void tree_add(workspace *work, const sp_grid_point *point)
{
    for (uint32_t i = point->at[1]; i < work->width && work->deepest[i] <= point->depth; i |= i + 1)
        work->deepest[i] = point->depth + 1;
}

static uint32_t tree_depth_behind(const workspace *work, const sp_grid_point *point)
{
    uint32_t depth = 0;
    for (uint32_t end = point->at[1] + 1; end > 0; end &= end - 1)
        depth = work->deepest[end - 1] > depth ? work->deepest[end - 1] : depth;
    return depth;
}

static void tree_clear(workspace *work, run added)
{
    for (size_t p = 0; p < added.count; p++)
        for (uint32_t i = added.points[p].at[1]; i < work->width && work->deepest[i] != 0; i |= i + 1)
            work->deepest[i] = 0;
}

static void compare_pairs(const workspace *work, run settled, sp_grid_point *point)
{
    uint32_t depth = 0;
    for (size_t i = 0; i < settled.count; i++) {
        const sp_grid_point *other = &settled.points[i];
        uint32_t dominates = 1;
        for (int axis = 0; axis < SP_SCORE_SIZE; axis++)
            dominates &= other->at[axis] <= point->at[axis];
        const uint32_t behind = dominates * (other->depth + 1);
        depth = behind > depth ? behind : depth;
    }
    deepen(work, point, depth);
}

static extent extent_of(run set, int axis)
{
    extent range = {UINT32_MAX, 0};
    for (size_t i = 0; i < set.count; i++) {
        const uint32_t value = set.points[i].at[axis];
        range.low = value < range.low ? value : range.low;
        range.high = value > range.high ? value : range.high;
    }
    return range;
}

/* Moves the points up to `pivot` to the start, keeping the order of both parts. */
static void split(workspace *work, run set, int axis, uint32_t pivot, run *low, run *high)
{
    size_t lows = 0;
    size_t highs = 0;
    for (size_t i = 0; i < set.count; i++) {
        const sp_grid_point point = set.points[i];
        const size_t is_low = point.at[axis] <= pivot;
        set.points[lows] = point;
        work->spare[highs] = point;
        lows += is_low;
        highs += 1 - is_low;
    }
    memcpy(set.points + lows, work->spare, highs * sizeof *set.points);
    *low = (run){set.points, lows};
    *high = (run){set.points + lows, highs};
}

/* Undoes split. */
static void join(workspace *work, run low, run high)
{
    memcpy(work->spare, low.points, low.count * sizeof *low.points);
    size_t l = 0;
    size_t h = 0;
    while (l < low.count && h < high.count) {
        const size_t take_low = work->spare[l].at[0] < high.points[h].at[0];
        low.points[l + h] = *(take_low ? &work->spare[l] : &high.points[h]);
        l += take_low;
        h += 1 - take_low;
    }
    memcpy(low.points + l + h, work->spare + l, (low.count - l) * sizeof *low.points);
}

static void sweep_across(workspace *work, run settled, run open)
{
    size_t added = 0;
    for (size_t i = 0; i < open.count; i++) {
        sp_grid_point *point = &open.points[i];
        for (; added < settled.count && settled.points[added].at[0] < point->at[0]; added++)
            tree_add(work, &settled.points[added]);
        if (point->depth < work->limit)
            deepen(work, point, tree_depth_behind(work, point));
    }
    tree_clear(work, (run){settled.points, added});
}

/* Pushes `open` behind the points of `settled` that dominate it. Past `axis`, settled is no worse. */
static void rank_across(workspace *work, run settled, run open, int axis)
{
    if (settled.count == 0 || open.count == 0)
        return;
    if (axis <= 1) {
        sweep_across(work, settled, open);
        return;
    }
    if (settled.count * open.count <= FEW_PAIRS || settled.count <= 2 || open.count <= 2) {
        for (size_t i = 0; i < open.count; i++)
            compare_pairs(work, settled, &open.points[i]);
        return;
    }
    const extent ours = extent_of(settled, axis);
    const extent theirs = extent_of(open, axis);
    if (ours.low > theirs.high)
        return;
    if (ours.high <= theirs.low) {
        rank_across(work, settled, open, axis - 1);
        return;
    }
    const uint32_t pivot = theirs.low + (ours.high - theirs.low) / 2;
    run settled_low, settled_high, open_low, open_high;
    split(work, settled, axis, pivot, &settled_low, &settled_high);
    split(work, open, axis, pivot, &open_low, &open_high);
    rank_across(work, settled_low, open_low, axis);
    rank_across(work, settled_low, open_high, axis - 1);
    rank_across(work, settled_high, open_high, axis);
    join(work, settled_low, settled_high);
    join(work, open_low, open_high);
}

static void sweep_within(workspace *work, run set)
{
    for (size_t i = 0; i < set.count; i++) {
        deepen(work, &set.points[i], tree_depth_behind(work, &set.points[i]));
        tree_add(work, &set.points[i]);
    }
    tree_clear(work, set);
}

/* Settles a set whose points are equal past `axis`, and are already behind all that dominate them from
 * outside it. */
static void rank_within(workspace *work, run set, int axis)
{
    if (set.count <= FEW_POINTS) {
        for (size_t i = 1; i < set.count; i++)
            compare_pairs(work, (run){set.points, i}, &set.points[i]);
        return;
    }
    if (axis <= 1) {
        sweep_within(work, set);
        return;
    }
    const extent range = extent_of(set, axis);
    if (range.low == range.high) {
        rank_within(work, set, axis - 1);
        return;
    }
    run low, high;
    split(work, set, axis, range.low + (range.high - range.low) / 2, &low, &high);
    rank_within(work, low, axis);
    rank_across(work, low, high, axis - 1);
    rank_within(work, high, axis);
    join(work, low, high);
}

bool sp_find_depths(sp_grid_point *points, size_t count, int objectives, uint32_t limit)
{
    const run all = {points, count};
    workspace work = {.width = extent_of(all, 1).high + 1, .limit = limit};
    work.spare = sp_alloc(count, sizeof *work.spare);
    work.deepest = sp_alloc(work.width, sizeof *work.deepest);
    const bool has_room = work.spare && work.deepest;
    if (has_room)
        rank_within(&work, all, objectives - 1);
    sp_free(work.spare);
    sp_free(work.deepest);
    return has_room;
}
