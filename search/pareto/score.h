/* A plan's place in objective space. */
#ifndef SP_SEARCH_PARETO_SCORE_H
#define SP_SEARCH_PARETO_SCORE_H

#include "model/base/units.h"

#include <stdbool.h>

enum { SP_SCORE_SIZE = 5 };

/* Each key is a value as printed (sp_printed_units), negated where more is better: less is always better
 * here. Keys past the number of objectives are 0, and none is NaN. */
typedef struct {
    double key[SP_SCORE_SIZE];
} sp_score;

SP_INLINE bool sp_no_worse(const sp_score *a, const sp_score *b)
{
    bool no_worse = true;
    for (int i = 0; i < SP_SCORE_SIZE; i++)
        no_worse &= a->key[i] <= b->key[i];
    return no_worse;
}

/* No worse in any objective, and better in one. */
SP_INLINE bool sp_dominates(const sp_score *a, const sp_score *b)
{
    return sp_no_worse(a, b) && !sp_no_worse(b, a);
}

#endif
