#include "search/optimize/pace.h"

#include "model/mesh/batch.h"

/* A step that is too short has every pass alone. */
static double paired_passes(const sp_busy_stage *stage, int unit, double n_passes)
{
    const double lone_frac = n_passes < stage->most_lone ? n_passes / stage->most_lone : 1;
    return n_passes * stage->paired[unit] - lone_frac * stage->lone[unit];
}

/* A stage waits for the first micro-batch, and works; under 1F1B its last gradient then goes back. */
static double span_of(const sp_pace *pace, const sp_busy_stage *stage, double send_s)
{
    const bool is_split = sp_splits_backward(&pace->plan->frame);
    const bool pairs = pace->plan->option.ep_overlap == SP_BATCH_OVERLAP;
    double span_s = pace->n_passes * stage->n_sends * send_s;
    for (int unit = 0; unit < pace->job->stack.n_units; unit++) {
        const sp_unit_tariff *own = &pace->tariff->units[unit];
        const double alone_s = sp_alone_s(own);
        span_s += pace->n_passes * stage->own[unit] * alone_s +
                  stage->ahead[unit] * (is_split ? own->pass_s[SP_FORWARD] : alone_s);
        if (pairs)
            span_s -= paired_passes(stage, unit, pace->n_passes) * (alone_s - own->paired_s);
    }
    return span_s;
}

void sp_set_pace(const sp_quest *quest, const sp_plan *plan, const sp_tariff *tariff, double send_s,
                 const sp_sketch *sketch, double n_micro_batches, sp_pace *pace)
{
    const sp_job *job = quest->job;
    const sp_frame *frame = &plan->frame;
    const sp_busy_stage *stages = quest->pipes.sketches.busy;
    const double n_passes = pace->n_passes = sp_chunk_micro_batches(frame, n_micro_batches);
    pace->job = job;
    pace->plan = plan;
    pace->tariff = tariff;
    pace->stage = &stages[sketch->first_busy];
    send_s *= sp_exposed_send_frac(job, frame);
    pace->unloaded.span_s = 0;
    for (size_t at = sketch->first_busy; at < sketch->end_busy; at++) {
        const double span_s = span_of(pace, &stages[at], send_s);
        pace->stage = span_s > pace->unloaded.span_s ? &stages[at] : pace->stage;
        pace->unloaded.span_s = sp_max(pace->unloaded.span_s, span_s);
    }
    const sp_busy_stage *stage = pace->stage;
    const bool is_split = sp_splits_backward(frame), splits_always = is_split && !sp_always_pairs(frame);
    pace->hidden_frac = sp_hidden_frac(job, frame, stage->most_layers);
    pace->unloaded.busy_s = 0;
    for (int unit = 0; unit < job->stack.n_units; unit++) {
        const sp_unit_tariff *own = &tariff->units[unit];
        pace->unloaded.busy_s += n_passes * stage->own[unit] * own->paired_s;
        pace->n_paired[unit] = paired_passes(stage, unit, n_passes);
        pace->n_repeats[unit] =
            n_passes *
                (stage->own[unit] + (splits_always ? stage->resplit[unit] * own->n_weight_repeats : 0)) +
            (is_split ? 0 : stage->ahead[unit]);
    }
    pace->regathering_frac[SP_FORWARD] = pace->regathering_frac[SP_BACKWARD] = 1;
    if (frame->pp > 1 && !frame->zero1)
        sp_regathering_fracs(frame, &plan->option, n_micro_batches, pace->regathering_frac);
}

typedef struct {
    double leaking_s, crowded_s;
} exposure;

static void expose(const sp_pace *pace, double n, double transfer_s, double beside_s, exposure *sum)
{
    const double leak_frac = 1 - pace->hidden_frac;
    sum->leaking_s += n * leak_frac * transfer_s;
    sum->crowded_s += n * sp_exposed_s(transfer_s, pace->hidden_frac * beside_s, leak_frac);
}

/* Of some of the stage's units together, since layers trade their windows. */
typedef struct {
    double gather_s, scatter_s, allreduce_s, window_s[SP_N_PASSES];
} flow;

static flow flow_of(const sp_pace *pace, const sp_traffic *traffic, int first, int end)
{
    flow sum = {0};
    for (int unit = first; unit < end; unit++) {
        const double count = pace->stage->own[unit];
        sum.gather_s += count * traffic->gather_s[unit];
        sum.scatter_s += count * traffic->scatter_s[unit];
        sum.allreduce_s += count * traffic->allreduce_s[unit];
        for (int pass = 0; pass < SP_N_PASSES; pass++)
            sum.window_s[pass] += count * pace->tariff->units[unit].window_s[pass];
    }
    return sum;
}

static exposure plain_exposure(const sp_pace *pace, const sp_sharding *sharding)
{
    const sp_regathering regathering = sp_regathering_of(&pace->plan->frame, sharding->reshard);
    const double n_further = (pace->n_passes - 1) * regathering.repeats;
    exposure sum = {0};
    for (int unit = 0; unit <= SP_FIRST_KIND; unit++) {
        const bool are_layers = unit == SP_FIRST_KIND;
        const flow f =
            flow_of(pace, &sharding->traffic, unit, are_layers ? pace->job->stack.n_units : unit + 1);
        const double backward_s = are_layers * regathering.regathers * f.gather_s + f.scatter_s;
        expose(pace, 1 + n_further, f.gather_s, f.window_s[SP_FORWARD], &sum);
        expose(pace, n_further, backward_s, f.window_s[SP_BACKWARD], &sum);
        expose(pace, 1, backward_s + f.allreduce_s, f.window_s[SP_BACKWARD], &sum);
    }
    return sum;
}

/* What is never hidden of a pipeline's one gather and one reduction. No load widens the embedding's window.
 */
static double once_s(const sp_pace *pace, const sp_traffic *traffic)
{
    const sp_frame *frame = &pace->plan->frame;
    const sp_stack *stack = &pace->job->stack;
    const double leak_frac = 1 - pace->hidden_frac, later_frac = 1 - pace->job->constants.overlap_efficiency;
    double sum_s = 0;
    for (int unit = 0; unit < stack->n_units; unit++) {
        const double n_first = pace->stage->first[unit], n_later = pace->stage->own[unit] - n_first;
        const double n_opening = sp_runs_ahead(frame) ? n_first : stack->units[unit].count;
        const double gather_s = traffic->gather_s[unit];
        const double reduce_s = traffic->scatter_s[unit] + traffic->allreduce_s[unit];
        const double *pass_s = pace->tariff->units[unit].pass_s;
        const bool is_crowded = unit == SP_EMBEDDING;
        const double opening_s =
            sp_exposed_s(gather_s, is_crowded ? pace->hidden_frac * pass_s[SP_FORWARD] : INFINITY, leak_frac);
        const double window_s = !frame->zero1 ? 0
                                : is_crowded  ? pace->hidden_frac * pass_s[SP_BACKWARD]
                                              : INFINITY;
        const double closing_s = sp_exposed_s(reduce_s, window_s, leak_frac);
        sum_s += n_opening * opening_s + n_first * closing_s +
                 n_later * (later_frac * gather_s + (frame->zero1 ? later_frac : 1) * reduce_s);
    }
    return sum_s;
}

sp_steps sp_steps_of(const sp_pace *pace, const sp_sharding *sharding)
{
    const sp_frame *frame = &pace->plan->frame;
    const sp_delay unloaded = pace->unloaded;
    double update_s = sharding->update_s;
    if (frame->pp == 1) {
        const exposure sum = plain_exposure(pace, sharding);
        return (sp_steps){unloaded.span_s + update_s + sum.leaking_s, 0,
                          unloaded.span_s + update_s + sum.crowded_s};
    }
    for (int unit = 0; unit < pace->job->stack.n_units; unit++)
        update_s += pace->stage->own[unit] * sharding->units[unit].update_s;
    const double rest_s = update_s + once_s(pace, &sharding->traffic);
    if (!sp_regathering_of(frame, sharding->reshard).regathers)
        return (sp_steps){unloaded.span_s + rest_s, 0, 0};
    /* A stage can gather while it would wait for a busier one. */
    const flow f = flow_of(pace, &sharding->traffic, SP_FIRST_KIND, pace->job->stack.n_units);
    exposure sum = {0};
    for (int pass = 0; pass < SP_N_PASSES; pass++)
        expose(pace, pace->n_passes * sp_min(pace->regathering_frac[pass], 1), f.gather_s, f.window_s[pass],
               &sum);
    return (sp_steps){unloaded.span_s + update_s, unloaded.busy_s + rest_s + sum.leaking_s,
                      unloaded.busy_s + rest_s + sum.crowded_s};
}
