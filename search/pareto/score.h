/* A plan's place in objective space. */
#ifndef SP_SEARCH_PARETO_SCORE_H
#define SP_SEARCH_PARETO_SCORE_H

#include "model/base/units.h"

#include <stdbool.h>

enum { SP_SCORE_SIZE = 5 };

/* Each key is a value as printed (sp_printed_units), negated where more is better: less is always better
 * here. Keys past the number of objectives are 0, and none is NaN. Only a bound may be infinite. */
typedef struct {
    double key[SP_SCORE_SIZE];
} sp_score;

SP_INLINE bool sp_no_worse(const sp_score *a, const sp_score *b)
{
    /* The first two keys settle most pairs, with a branch that is easy to predict. */
    if (sp_max(a->key[0] - b->key[0], a->key[1] - b->key[1]) > 0)
        return false;
    bool no_worse = true;
    for (int i = 2; i < SP_SCORE_SIZE; i++)
        no_worse &= a->key[i] <= b->key[i];
    return no_worse;
}

/* No worse in any objective, and better in one. */
SP_INLINE bool sp_dominates(const sp_score *a, const sp_score *b)
{
    return sp_no_worse(a, b) && !sp_no_worse(b, a);
}

#endif
