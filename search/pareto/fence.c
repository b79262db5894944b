#include "search/pareto/fence.h"

#include "search/heap.h"

enum { LEAF_POINTS = 8 };

/* Hoare's selection: afterwards no point before `nth` has a larger key than any from it on. */
static void select_nth(sp_score *points, ptrdiff_t count, ptrdiff_t nth, int axis)
{
    ptrdiff_t first = 0;
    ptrdiff_t last = count - 1;
    while (first < last) {
        const double pivot = points[nth].key[axis];
        ptrdiff_t up = first;
        ptrdiff_t down = last;
        while (up <= down) {
            while (points[up].key[axis] < pivot)
                up++;
            while (points[down].key[axis] > pivot)
                down--;
            if (up <= down) {
                const sp_score moved = points[up];
                points[up++] = points[down];
                points[down--] = moved;
            }
        }
        first = down < nth ? up : first;
        last = nth < up ? down : last;
    }
}

static void build(sp_score *corners, size_t node, sp_score *points, size_t count, int axis)
{
    sp_score best = points[0];
    sp_score worst = points[0];
    for (size_t i = 1; i < count; i++) {
        for (int k = 0; k < SP_SCORE_SIZE; k++) {
            best.key[k] = sp_min(best.key[k], points[i].key[k]);
            worst.key[k] = sp_max(worst.key[k], points[i].key[k]);
        }
    }
    corners[node] = best;
    if (count <= LEAF_POINTS)
        return;
    for (int tried = 0; tried < SP_SCORE_SIZE && best.key[axis] == worst.key[axis]; tried++)
        axis = (axis + 1) % SP_SCORE_SIZE;
    const size_t half = count / 2;
    select_nth(points, (ptrdiff_t)count, (ptrdiff_t)half, axis);
    build(corners, 2 * node + 1, points, half, (axis + 1) % SP_SCORE_SIZE);
    build(corners, 2 * node + 2, points + half, count - half, (axis + 1) % SP_SCORE_SIZE);
}

bool sp_fence_set(sp_fence *fence, sp_score *points, size_t count)
{
    sp_fence_free(fence);
    size_t leaves = 1;
    while (leaves * LEAF_POINTS < count)
        leaves *= 2;
    sp_score *corners = sp_alloc(2 * leaves, sizeof *corners);
    if (!corners) {
        sp_free(points);
        return false;
    }
    if (count > 0)
        build(corners, 0, points, count, 0);
    *fence = (sp_fence){points, count, corners};
    return true;
}

static const sp_score *find(const sp_score *corners, size_t node, const sp_score *points, size_t count,
                            const sp_score *point)
{
    if (!sp_no_worse(&corners[node], point))
        return NULL;
    if (count <= LEAF_POINTS) {
        for (size_t i = 0; i < count; i++)
            if (sp_dominates(&points[i], point))
                return &points[i];
        return NULL;
    }
    const size_t half = count / 2;
    const sp_score *found = find(corners, 2 * node + 1, points, half, point);
    return found ? found : find(corners, 2 * node + 2, points + half, count - half, point);
}

const sp_score *sp_fence_find(const sp_fence *fence, const sp_score *point)
{
    return fence->count > 0 ? find(fence->corners, 0, fence->points, fence->count, point) : NULL;
}

void sp_fence_free(sp_fence *fence)
{
    sp_free(fence->points);
    sp_free(fence->corners);
    *fence = (sp_fence){0};
}
