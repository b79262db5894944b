#include "search/heap.h"
#include "search/pareto/fence.h"
#include "search/pareto/rank.h"
#include "tests/support/check.h"

#include <string.h>

enum { MOST_POINTS = 700 };

static bool beats(const sp_score *a, const sp_score *b)
{
    int better = 0;
    for (int i = 0; i < SP_SCORE_SIZE; i++) {
        if (a->key[i] > b->key[i])
            return false;
        better += a->key[i] < b->key[i];
    }
    return better > 0;
}

/* The definition: a front is what nothing left dominates. */
static void peel_fronts(const sp_score *points, size_t count, uint32_t *ranks)
{
    memset(ranks, 0, count * sizeof *ranks);
    size_t ranked = 0;
    for (uint32_t rank = 1; ranked < count; rank++) {
        for (size_t i = 0; i < count; i++) {
            bool beaten = ranks[i] != 0;
            for (size_t j = 0; j < count && !beaten; j++)
                beaten = (ranks[j] == 0 || ranks[j] == rank) && beats(&points[j], &points[i]);
            if (!beaten) {
                ranks[i] = rank;
                ranked++;
            }
        }
    }
}

/* Few values give heavy ties; a third of the sets are anti-correlated. */
static size_t random_points(uint64_t *seed, sp_score *points)
{
    static const uint64_t value_counts[] = {1, 2, 3, 7, 40, 100000};
    const size_t count = random_below(seed, MOST_POINTS);
    const int objectives = 1 + (int)random_below(seed, SP_SCORE_SIZE);
    const bool opposed = random_below(seed, 3) == 0;
    memset(points, 0, count * sizeof *points);
    for (int k = 0; k < objectives; k++) {
        const uint64_t values = value_counts[random_below(seed, SP_COUNT_OF(value_counts))];
        for (size_t i = 0; i < count; i++) {
            points[i].key[k] = (double)random_below(seed, values) - 1;
            for (int other = 0; opposed && k == objectives - 1 && other < k; other++)
                points[i].key[k] -= points[i].key[other];
        }
    }
    return count;
}

static bool in_order(const sp_score *points, sp_ranked a, sp_ranked b)
{
    if (a.rank != b.rank)
        return a.rank < b.rank;
    for (int k = 0; k < SP_SCORE_SIZE; k++)
        if (points[a.item].key[k] != points[b.item].key[k])
            return points[a.item].key[k] < points[b.item].key[k];
    return a.item < b.item;
}

static void ranks_match_the_definition(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int trial = 0; trial < 300; trial++) {
        sp_score points[MOST_POINTS];
        uint32_t want[MOST_POINTS];
        const size_t count = random_points(&seed, points);
        const uint32_t fronts = (uint32_t)random_below(&seed, 4);
        peel_fronts(points, count, want);
        size_t want_kept = 0;
        for (size_t i = 0; i < count; i++)
            want_kept += fronts == 0 || want[i] <= fronts;

        size_t kept = 0;
        sp_ranked *ranked = sp_rank(points, count, fronts, &kept);
        assert_non_null(ranked);
        assert_int_equal(kept, want_kept);
        for (size_t i = 0; i < kept; i++) {
            assert_int_equal(ranked[i].rank, want[ranked[i].item]);
            assert_true(i == 0 || in_order(points, ranked[i - 1], ranked[i]));
        }
        sp_free(ranked);
    }
}

static void both_zeros_tie(void **state)
{
    (void)state;
    const sp_score points[] = {{{0.0}}, {{-0.0}}, {{1e300}}, {{-1e300}}};
    size_t kept = 0;
    sp_ranked *ranked = sp_rank(points, 4, 0, &kept);
    const sp_ranked want[] = {{3, 1, false}, {0, 2, false}, {1, 2, true}, {2, 3, false}};
    assert_int_equal(kept, 4);
    for (size_t i = 0; i < kept; i++) {
        assert_int_equal(ranked[i].item, want[i].item);
        assert_int_equal(ranked[i].rank, want[i].rank);
        assert_int_equal(ranked[i].ties_previous, want[i].ties_previous);
    }
    sp_free(ranked);
}

/* Point (x, y, c - x - y) of layer c is dominated by its like in each layer below, and by none of its own. */
static void large_anti_correlated_layers_keep_their_ranks(void **state)
{
    (void)state;
    const size_t side = 200;
    const size_t count = side * side * 5;
    sp_score *points = sp_alloc(count, sizeof *points);
    for (size_t i = 0; i < count; i++) {
        const size_t x = i / 5 % side;
        const size_t y = i / 5 / side;
        points[i] = (sp_score){{(double)x, (double)y, (double)(i % 5) - (double)(x + y)}};
    }
    size_t kept = 0;
    sp_ranked *ranked = sp_rank(points, count, 0, &kept);
    assert_int_equal(kept, count);
    for (size_t i = 0; i < kept; i++)
        assert_int_equal(ranked[i].rank, ranked[i].item % 5 + 1);
    sp_free(ranked);
    sp_free(points);
}

static void a_fence_finds_a_dominator_when_there_is_one(void **state)
{
    (void)state;
    uint64_t seed = 2;
    sp_fence fence = {0};
    for (int trial = 0; trial < 200; trial++) {
        sp_score points[MOST_POINTS];
        const size_t count = random_points(&seed, points);
        const size_t posts = count / 2;
        sp_score *owned = sp_alloc(posts, sizeof *owned);
        memcpy(owned, points, posts * sizeof *owned);
        assert_true(sp_fence_set(&fence, owned, posts));
        for (size_t i = 0; i < count; i++) {
            bool want = false;
            for (size_t j = 0; j < posts; j++)
                want = want || beats(&points[j], &points[i]);
            const sp_score *found = sp_fence_find(&fence, &points[i]);
            assert_int_equal(found != NULL, want);
            assert_true(!found || beats(found, &points[i]));
        }
    }
    sp_fence_free(&fence);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_match_the_definition),
        cmocka_unit_test(both_zeros_tie),
        cmocka_unit_test(large_anti_correlated_layers_keep_their_ranks),
        cmocka_unit_test(a_fence_finds_a_dominator_when_there_is_one),
    };
    return RUN_TESTS(tests);
}
