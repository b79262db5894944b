/* The least that a step takes under one layout, from the stage that is slowest without any load. A load adds
 * to that stage's passes. */
#ifndef SP_SEARCH_OPTIMIZE_PACE_H
#define SP_SEARCH_OPTIMIZE_PACE_H

#include "search/optimize/shardings.h"
#include "search/optimize/tariff.h"

/* Of the pipeline's span, and of the stage's work if all its passes were paired. */
typedef struct {
    double span_s, busy_s;
} sp_delay;

typedef struct {
    const sp_job *job;
    const sp_plan *plan; /* with its pipe */
    const sp_tariff *tariff;
    const sp_busy_stage *stage;
    double n_passes, hidden_frac;
    double regathering_frac[SP_N_PASSES];
    sp_delay unloaded;
    /* How often the span has what a unit repeats, and what a pair hides of the unit. */
    double n_repeats[SP_MAX_UNITS], n_paired[SP_MAX_UNITS];
} sp_pace;

void sp_set_pace(const sp_quest *quest, const sp_plan *plan, const sp_tariff *tariff, double send_s,
                 const sp_sketch *sketch, double n_micro_batches, sp_pace *pace);

/* Adds what each layer of a kind takes longer, and what a pair hides of that. */
static inline void sp_add_delay(const sp_pace *pace, int unit, double added_s, double hidden_s,
                                sp_delay *delay)
{
    delay->span_s += pace->n_repeats[unit] * added_s - pace->n_paired[unit] * hidden_s;
    delay->busy_s += pace->n_passes * pace->stage->own[unit] * (added_s - hidden_s);
}

static inline sp_delay sp_delayed(sp_delay delay, double waiting_s)
{
    return (sp_delay){delay.span_s + waiting_s, delay.busy_s + waiting_s};
}

/* Three bounds on a sharding's step without any load. */
typedef struct {
    double spanned_s; /* the span, and what follows it */
    double leaking_s; /* the stage's work, and the part of its traffic that is never hidden */
    double crowded_s; /* its work, and the traffic that outlasts it */
} sp_steps;

sp_steps sp_steps_of(const sp_pace *pace, const sp_sharding *sharding);

/* A delay also gives the traffic more to hide behind. */
static inline double sp_least_step_s(const sp_job *job, sp_steps steps, sp_delay delay)
{
    return sp_max(sp_max(steps.spanned_s + delay.span_s, steps.leaking_s + delay.busy_s),
                  steps.crowded_s + (1 - job->constants.overlap_efficiency) * delay.busy_s);
}

#endif
