/* What one micro-batch takes and holds in each unit, with nothing repeated or offloaded. That of a split is
 * no dearer than those of its nodes. */
#ifndef SP_SEARCH_OPTIMIZE_TARIFF_H
#define SP_SEARCH_OPTIMIZE_TARIFF_H

#include "model/mesh/tokens.h"
#include "model/time/time.h"

typedef struct {
    double pass_s[SP_N_PASSES];   /* alone, with its exposed exchanges */
    double window_s[SP_N_PASSES]; /* of that, the most that weights can move beside */
    double paired_s;              /* both passes, each in a pair */
    double leanest_s;             /* that, less all that a repeat could still hide */
    double n_weight_repeats;
    double more_kept_bytes; /* beside a layer's own tensors: an exchange's, and a graph's copy */
    double working_bytes;   /* in its own backward; the head's at the loss */
} sp_unit_tariff;

typedef struct {
    sp_unit_tariff units[SP_MAX_UNITS];
    double dispatch_s;
    double input_bytes, standing_bytes;
    sp_tokens tokens;
} sp_tariff;

static inline double sp_alone_s(const sp_unit_tariff *unit)
{
    return unit->pass_s[SP_FORWARD] + unit->pass_s[SP_BACKWARD];
}

/* Without a footprint it has only times. */
sp_tariff sp_tariff_of(const sp_job *job, const sp_plan *node, const sp_compute *compute,
                       const sp_exchange *exchange, const sp_footprint *footprint);

/* Lowers the times of a split's to those of one of its nodes. */
void sp_join_tariff(const sp_job *job, const sp_tariff *node, bool is_first, sp_tariff *split);

/* Gives it sizes that no node is below. */
void sp_size_split_tariff(const sp_job *job, const sp_plan *split, sp_tariff *tariff);

#endif
