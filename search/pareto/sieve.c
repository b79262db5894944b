#include "search/pareto/sieve.h"

#include "search/heap.h"
#include "search/pareto/rank.h"

enum { LEAST_ARRIVALS = 512 }; /* between two rankings */

static bool has_recent(const sp_sieve *sieve)
{
    return sieve->fronts > 0 && sieve->fronts <= SP_RECENT_LAYERS;
}

static const sp_score *find_in_layer(const sp_layer *layer, const sp_score *point)
{
    for (int i = layer->count - 1; i >= 0; i--)
        if (sp_dominates(&layer->points[i], point))
            return &layer->points[i];
    return NULL;
}

bool sp_sieve_search(sp_sieve *sieve, const sp_score *point)
{
    const sp_score *found =
        has_recent(sieve) ? find_in_layer(&sieve->recent[sieve->fronts - 1], point) : NULL;
    if (!found)
        found = sp_fence_find(&sieve->fence, point);
    if (!found)
        return false;
    sieve->witness = *found;
    sieve->has_witness = true;
    return true;
}

/* Puts `moving` into the layer, and sets `pushed` to the points that it pushes out. The arrival is no worse
 * than any that move, so it rules most out at once. A full layer drops what it has no room for, which only
 * weakens the filter. */
static void push_into(sp_layer *layer, const sp_score *arrival, const sp_layer *moving, sp_layer *pushed)
{
    int count = layer->count;
    pushed->count = 0;
    for (int i = count - 1; i >= 0; i--) {
        if (sp_no_worse(arrival, &layer->points[i]) && find_in_layer(moving, &layer->points[i])) {
            pushed->points[pushed->count++] = layer->points[i];
            layer->points[i] = layer->points[--count];
        }
    }
    if (count + moving->count > SP_LAYER_POINTS)
        count = SP_LAYER_POINTS - moving->count;
    for (int i = 0; i < moving->count; i++)
        layer->points[count++] = moving->points[i];
    layer->count = count;
}

static bool holds(const sp_layer *layer, const sp_score *point)
{
    for (int i = layer->count - 1; i >= 0; i--)
        if (sp_no_worse(&layer->points[i], point) && sp_no_worse(point, &layer->points[i]))
            return true;
    return false;
}

static void add_recent(sp_sieve *sieve, const sp_score *point)
{
    uint32_t depth = 0;
    for (uint32_t beyond = sieve->fronts - 1; depth < beyond;) {
        const uint32_t middle = (depth + beyond) / 2;
        if (find_in_layer(&sieve->recent[middle], point))
            depth = middle + 1;
        else
            beyond = middle;
    }
    if (holds(&sieve->recent[depth], point))
        return;
    sp_layer moving[2];
    moving[0].count = 1;
    moving[1].count = 0;
    moving[0].points[0] = *point;
    for (int turn = 0; depth < sieve->fronts && moving[turn].count > 0; depth++, turn = 1 - turn)
        push_into(&sieve->recent[depth], point, &moving[turn], &moving[1 - turn]);
}

static bool raise_fence(sp_sieve *sieve, const sp_ranked *ranked, size_t count)
{
    size_t first = count;
    while (first > 0 && ranked[first - 1].rank == sieve->fronts)
        first--;
    sp_score *posts = sp_alloc(count - first, sizeof *posts);
    if (!posts)
        return false;
    size_t n_posts = 0;
    for (size_t i = first; i < count; i++)
        if (!ranked[i].ties_previous)
            posts[n_posts++] = sieve->kept.points[ranked[i].item];
    return sp_fence_set(&sieve->fence, posts, n_posts);
}

static bool keep_only(sp_pool *pool, const sp_ranked *ranked, size_t count)
{
    bool *stays = sp_alloc(pool->count, sizeof *stays);
    if (!stays)
        return false;
    for (size_t i = 0; i < count; i++)
        stays[ranked[i].item] = true;
    size_t to = 0;
    for (size_t from = 0; from < pool->count; from++) {
        if (stays[from]) {
            pool->points[to] = pool->points[from];
            pool->entries[to++] = pool->entries[from];
        }
    }
    pool->count = to;
    sp_free(stays);
    return true;
}

static bool rank_kept(sp_sieve *sieve)
{
    sp_ranked *ranked = sp_rank(sieve->kept.points, sieve->kept.count, sieve->fronts, &sieve->ranked);
    const bool done =
        ranked && raise_fence(sieve, ranked, sieve->ranked) && keep_only(&sieve->kept, ranked, sieve->ranked);
    sp_free(ranked);
    return done;
}

bool sp_sieve_add(sp_sieve *sieve, const sp_score *point, const sp_entry *entry)
{
    if (!sp_pool_add(&sieve->kept, point, entry, 1))
        return false;
    if (has_recent(sieve))
        add_recent(sieve, point);
    /* Ranking when the pool has doubled costs each arrival a constant number of rankings. */
    return sieve->fronts == 0 || sieve->kept.count < 2 * sieve->ranked + LEAST_ARRIVALS || rank_kept(sieve);
}

void sp_sieve_forget_recent(sp_sieve *sieve)
{
    for (int depth = 0; depth < SP_RECENT_LAYERS; depth++)
        sieve->recent[depth].count = 0;
}

size_t sp_sieve_settled(const sp_sieve *sieve)
{
    return sieve->fronts == 0 ? sieve->kept.count : sieve->ranked;
}

void sp_sieve_free(sp_sieve *sieve)
{
    sp_pool_free(&sieve->kept);
    sp_fence_free(&sieve->fence);
}
