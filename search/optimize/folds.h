/* What each unit of a node takes and keeps, under each choice of what is repeated. */
#ifndef SP_SEARCH_OPTIMIZE_FOLDS_H
#define SP_SEARCH_OPTIMIZE_FOLDS_H

#include "search/optimize/quest.h"

/* One micro-batch in each unit, with nothing offloaded. */
typedef struct {
    double pass_s[SP_MAX_UNITS][SP_N_PASSES]; /* alone */
    double paired_s[SP_MAX_UNITS];            /* both, each in a pair */
    double kept_bytes[SP_MAX_UNITS];          /* beyond a layer's input */
} sp_unit_prices;

typedef struct {
    sp_plan plan;
    bool is_priced, has_offloads;
    bool is_filled;  /* else it has only its plan, and bounds for prices */
    bool runs_ahead; /* of the frame that the exchange is for */
    sp_compute compute;
    sp_exchange exchange;
    sp_footprint footprint; /* under plan.option.offload_modules */
    sp_unit_prices prices;
} sp_fold;

/* Each part is worked out when it is first asked for. Starts as all zeros. */
typedef struct {
    sp_fold *items;                     /* for each repeat */
    sp_unit_prices recomputed;          /* under full recompute of every layer */
    double (*sent_bytes)[SP_MAX_UNITS]; /* to the host, for each offload */
} sp_folds;

/* Returns false when out of memory. */
bool sp_folds_init(const sp_quest *quest, sp_folds *folds);

/* Forgets the last node. Returns the first fold, which repeats nothing. */
const sp_fold *sp_start_folds(sp_scout *scout, const sp_plan *node, sp_folds *folds);

sp_fold *sp_price_repeat(sp_scout *scout, const sp_repeat *repeat, sp_folds *folds);

/* Sets sent_bytes for the offloads of a repeat that is priced. */
void sp_size_offloads(const sp_quest *quest, const sp_repeat *repeat, sp_folds *folds);

/* Brings the fold up to date for a plan with its repeat. */
sp_timing sp_fold_timing(const sp_quest *quest, const sp_plan *plan, double n_micro_batches, sp_fold *fold);

void sp_folds_free(sp_folds *folds);

#endif
