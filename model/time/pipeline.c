#include "model/time/pipeline.h"

#include "model/mesh/batch.h"

/* One micro-batch in a unit or a chunk. */
typedef struct {
    double forward_s, input_s, weight_s;    /* the last two make a whole backward */
    double split_s;                         /* what splitting that adds */
    double forward_gain_s, backward_gain_s; /* what a pair hides */
} pass_times;

/* The host link runs beside a layer's passes, and has less time where a pair shortens them. */
static void add_host_waits(const sp_timing *timing, double bytes, int n_stage_layers, pass_times *times)
{
    const double hidden_frac = sp_hidden_frac(timing->job, timing->frame, n_stage_layers);
    const double link_s = bytes / timing->job->cluster.host_bytes_per_s;
    const double alone_s[] = {times->forward_s, times->input_s + times->weight_s};
    double *const pass_s[] = {&times->forward_s, &times->input_s};
    double *const gain_s[] = {&times->forward_gain_s, &times->backward_gain_s};
    for (int pass = 0; pass < SP_N_PASSES; pass++) {
        const double waiting_s = sp_exposed_s(link_s, hidden_frac * alone_s[pass], 1 - hidden_frac);
        *pass_s[pass] += waiting_s;
        *gain_s[pass] -=
            sp_exposed_s(link_s, hidden_frac * (alone_s[pass] - *gain_s[pass]), 1 - hidden_frac) - waiting_s;
    }
}

/* Without its waits for the host. */
static pass_times unit_times(const sp_timing *timing, int unit, sp_treatment treatment)
{
    const sp_unit_compute *one = &timing->compute->units[unit];
    const sp_pass_exchange *passes = timing->exchange->passes[unit];
    const bool is_selective =
        treatment != SP_LAYER_RECOMPUTED && sp_uncovered_recompute(timing->option) == SP_RECOMPUTE_SELECTIVE;
    const double forward_s = one->forward_s + sp_pass_exposed_s(&passes[SP_FORWARD]);
    const double again_s = treatment == SP_LAYER_RECOMPUTED ? forward_s
                           : is_selective ? one->selective_s + sp_pass_exposed_s(&passes[SP_REPEATED])
                                          : 0;
    return (pass_times){
        .forward_s = forward_s,
        .input_s = one->backward_s - one->weight_s + sp_pass_exposed_s(&passes[SP_BACKWARD]) +
                   one->repeated_s + again_s,
        .weight_s = one->weight_s,
        .split_s = one->n_weight_repeats * again_s,
        .forward_gain_s = passes[SP_FORWARD].paired_s,
        .backward_gain_s = passes[SP_BACKWARD].paired_s,
    };
}

double sp_least_unit_s(const sp_timing *timing, int unit)
{
    const bool is_recomputed = unit >= SP_FIRST_KIND && timing->option->recompute_layers == SP_ALL;
    const pass_times times = unit_times(timing, unit, is_recomputed ? SP_LAYER_RECOMPUTED : SP_LAYER_PLAIN);
    return times.forward_s + times.input_s + times.weight_s - times.forward_gain_s - times.backward_gain_s;
}

SP_INLINE void add_times(pass_times *sum, pass_times more)
{
    sum->forward_s += more.forward_s;
    sum->input_s += more.input_s;
    sum->weight_s += more.weight_s;
    sum->split_s += more.split_s;
    sum->forward_gain_s += more.forward_gain_s;
    sum->backward_gain_s += more.backward_gain_s;
}

/* A walk through the chunks, stage by stage. */
typedef struct {
    const sp_timing *timing;
    const sp_slots *slots;
    int n_stage_layers; /* that `units` are for */
    pass_times units[SP_MAX_UNITS][SP_N_TREATMENTS];
    int position;
} chunk_walk;

static void start_stage(chunk_walk *walk, int stage)
{
    const sp_timing *timing = walk->timing;
    const bool offloads = timing->option->offload_modules;
    const int n_layers = timing->option->swap_activation || offloads
                             ? sp_stage_layers(timing->job, timing->frame, walk->slots, stage)
                             : 0;
    walk->position = 0;
    if (n_layers == walk->n_stage_layers)
        return;
    walk->n_stage_layers = n_layers;
    for (int unit = 0; unit < timing->job->stack.n_units; unit++)
        for (int how = 0; how < (unit < SP_FIRST_KIND ? 1 : SP_LAYER_OFFLOADED + offloads); how++) {
            walk->units[unit][how] = unit_times(timing, unit, (sp_treatment)how);
            const double bytes =
                sp_host_link_bytes(timing->footprint, timing->option, unit, (sp_treatment)how);
            if (unit >= SP_FIRST_KIND && bytes > 0)
                add_host_waits(timing, bytes, n_layers, &walk->units[unit][how]);
        }
}

static void hide_behind_head(const sp_timing *timing, int last_position, pass_times *times)
{
    double hidden_s[SP_N_PASSES];
    sp_hidden_by_head(timing->job, timing->option, timing->compute, timing->footprint, last_position,
                      hidden_s);
    times->forward_s -= hidden_s[SP_FORWARD];
    times->input_s -= hidden_s[SP_BACKWARD];
}

static pass_times next_chunk(chunk_walk *walk, int slot)
{
    const sp_job *job = walk->timing->job;
    const uint8_t *order = job->stack.order + walk->slots->starts[slot];
    pass_times sum = {0};
    for (int i = 0; i < sp_all_slot_layers(job, walk->slots, slot); i++)
        add_times(&sum, walk->units[order[i]][sp_treatment_at(walk->timing->option, walk->position++)]);
    if (slot == 0)
        add_times(&sum, walk->units[SP_EMBEDDING][SP_LAYER_PLAIN]);
    if (slot == walk->slots->count - 1) {
        add_times(&sum, walk->units[SP_HEAD][SP_LAYER_PLAIN]);
        if (sp_all_slot_layers(job, walk->slots, slot) > 0)
            hide_behind_head(walk->timing, walk->position - 1, &sum);
    }
    if (slot == 0 && sp_has_trait(job, SP_RETAINS_GRAPH)) { /* no input needs a gradient */
        sum.weight_s += sum.input_s;
        sum.input_s = sum.split_s = 0;
    }
    return sum;
}

static void price_chunk(const sp_timing *timing, int slot, pass_times times,
                        sp_pass_cost costs[SP_N_PASS_FORMS])
{
    const sp_exchange *exchange = timing->exchange;
    const sp_pass_cost send = {exchange->send_s, exchange->whole_send_s - exchange->send_s}, none = {0};
    const sp_pass_cost on = sp_crosses_cards(timing->frame, slot + 1) ? send : none;
    const sp_pass_cost back = sp_crosses_cards(timing->frame, slot) ? send : none;
    costs[SP_FORWARD_PASS] = (sp_pass_cost){times.forward_s + on.busy_s, on.transit_s};
    costs[SP_WHOLE_PASS] = (sp_pass_cost){times.input_s + times.weight_s + back.busy_s, back.transit_s};
    costs[SP_INPUT_PASS] = (sp_pass_cost){times.input_s + back.busy_s, back.transit_s};
    costs[SP_WEIGHT_PASS] = (sp_pass_cost){times.weight_s + times.split_s, 0};
    costs[SP_PAIRED_FORWARD] = costs[SP_FORWARD_PASS];
    costs[SP_PAIRED_FORWARD].busy_s -= times.forward_gain_s;
    costs[SP_PAIRED_BACKWARD] = costs[SP_WHOLE_PASS];
    costs[SP_PAIRED_BACKWARD].busy_s -= times.backward_gain_s;
}

static pass_times with_partners(const sp_timing *timing, const sp_slots *slots, int stage, int chunk,
                                pass_times times)
{
    if (times.forward_gain_s + times.backward_gain_s == 0)
        return times;
    const double partnered_frac = sp_partnered_frac(timing->job, timing->frame, slots, stage, chunk);
    times.forward_gain_s *= partnered_frac;
    times.backward_gain_s *= partnered_frac;
    return times;
}

/* A micro-batch's passes in a full pipeline. */
static double steady_s(const sp_frame *frame, const sp_pass_cost costs[SP_N_PASS_FORMS])
{
    if (sp_splits_backward(frame) && !sp_always_pairs(frame))
        return costs[SP_FORWARD_PASS].busy_s + costs[SP_INPUT_PASS].busy_s + costs[SP_WEIGHT_PASS].busy_s;
    return costs[SP_PAIRED_FORWARD].busy_s + costs[SP_PAIRED_BACKWARD].busy_s;
}

static double arrival_s(sp_pass_cost cost)
{
    return cost.busy_s + cost.transit_s;
}

/* A stage waits for the first micro-batch to reach it, and does its work; under 1F1B its last gradient then
 * goes back through the stages before. For equal stages that is the bubble of Narayanan et al. (2021). It
 * bounds the span from below, and stands for it where a pipeline has too many passes to order. */
static sp_span_time price_stages(const sp_timing *timing, const sp_slots *slots, sp_pass_cost *costs,
                                 double *period_s)
{
    const sp_frame *frame = timing->frame;
    const sp_pipeline pipeline = sp_frame_pipeline(frame);
    const bool is_ordered = frame->pp * frame->pp_chunks <= SP_MAX_PATH_CHUNKS;
    chunk_walk walk;
    walk.timing = timing;
    walk.slots = slots;
    walk.n_stage_layers = -1;
    sp_span_time time = {0};
    double way_s = 0;
    for (int stage = 0; stage < frame->pp; stage++) {
        const double waiting_s = stage < frame->pp / sp_slot_copies(frame) ? way_s : 0;
        double each_s = 0, sending_s = 0;
        start_stage(&walk, stage);
        for (int chunk = 0; chunk < frame->pp_chunks; chunk++, costs += is_ordered ? SP_N_PASS_FORMS : 0) {
            const int slot = sp_chunk_slot(&pipeline, stage, chunk);
            price_chunk(timing, slot, with_partners(timing, slots, stage, chunk, next_chunk(&walk, slot)),
                        costs);
            each_s += steady_s(frame, costs) / sp_slot_copies(frame);
            sending_s += sp_slot_sends(frame, slot) * timing->exchange->send_s / sp_slot_copies(frame);
            if (chunk == 0)
                way_s += arrival_s(costs[SP_FORWARD_PASS]) +
                         (sp_splits_backward(frame) ? 0 : arrival_s(costs[SP_PAIRED_BACKWARD]));
        }
        *period_s = sp_max(*period_s, each_s);
        time.span_s = sp_max(time.span_s, waiting_s + timing->n_micro_batches * each_s);
        time.busiest_s = sp_max(time.busiest_s, timing->n_micro_batches * (each_s - sending_s));
    }
    time.busiest_s -= sp_chunk_micro_batches(frame, timing->n_micro_batches) * 2 * frame->pp_chunks *
                      timing->exchange->send_s;
    return time;
}

/* A long step is a short one, and a period for each further micro-batch. */
sp_span_time sp_span_of(const sp_timing *timing, const sp_slots *slots, double enough_s, sp_pass_order *order)
{
    if (timing->frame->pp == 1)
        return (sp_span_time){0};
    sp_pass_cost costs[SP_MAX_PATH_CHUNKS * SP_N_PASS_FORMS];
    double period_s = 0;
    sp_span_time time = price_stages(timing, slots, costs, &period_s);
    time.is_bound = time.span_s > enough_s;
    if (time.is_bound)
        return time;
    const sp_pipeline pipeline = sp_pipeline_of(timing->frame, timing->option, timing->n_micro_batches);
    sp_order_passes(&pipeline, order);
    if (order->n_passes == 0)
        return time;
    const sp_path path = sp_longest_path(order, costs);
    const double n_further = timing->n_micro_batches - order->pipeline.n_micro_batches;
    time.span_s = sp_max(time.span_s, path.span_s + n_further * sp_max(path.period_s, period_s));
    return time;
}
