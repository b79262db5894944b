/* The cheapest ways in which layers can keep less. With them a bound knows what it costs to fit. */
#ifndef SP_SEARCH_OPTIMIZE_THRIFT_H
#define SP_SEARCH_OPTIMIZE_THRIFT_H

#include "search/optimize/quest.h"
#include "search/optimize/tariff.h"

/* What a repeat adds to one micro-batch in a layer of each kind. */
typedef struct {
    float compute_s[SP_MAX_KINDS];
    int n_dispatches;
} sp_repeat_cost;

/* All that is worked out once for a split. */
struct sp_thrift {
    struct sp_thrift *next; /* of the scout that owns it */
    sp_tariff tariff;
    sp_repeat_cost costs[]; /* of the repeats that have no parts, in their order */
};

/* NULL means out of memory. The scout owns it. No option of the split repeats faster than `leanest`. */
const sp_thrift *sp_thrift_of(sp_scout *scout, const sp_plan *leanest, const sp_tariff *tariff);

void sp_free_thrifts(sp_scout *scout);

/* A repeat, for one micro-batch in a layer of each kind. Bytes include the layer's input. */
typedef struct {
    float added_s[SP_MAX_KINDS];
    float hidden_s[SP_MAX_KINDS]; /* of that, what a pair hides */
    float kept_bytes[SP_MAX_KINDS];
    float least_bytes[SP_MAX_KINDS]; /* with all that can go to the host gone */
    bool can_count;                  /* some layers can be recomputed in full beside it */
    bool can_swap;                   /* the inputs can go to the host */
    bool can_pick;                   /* an offload can leave some layers out */
} sp_saving;

enum { SP_MOST_SAVINGS = 32 };

/* No permitted load is better than all of these. Starts as all zeros. */
typedef struct {
    const uint8_t *permits; /* that it is for; NULL until it is filled */
    int count;
    sp_saving savings[SP_MOST_SAVINGS];
    sp_repeat_cost *costs; /* of every repeat */
} sp_menu;

/* Returns false when out of memory. */
bool sp_menu_init(const sp_quest *quest, sp_menu *menu);

void sp_fill_menu(const sp_quest *quest, const sp_thrift *thrift, const sp_tariff *tariff,
                  const uint8_t *permits, sp_menu *menu);

#endif
