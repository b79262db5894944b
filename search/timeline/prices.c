#include "search/timeline/prices.h"

#include "model/cost.h"
#include "model/memory/state.h"
#include "model/mesh/groups.h"
#include "model/time/stage.h"

/* The experts take as long in each of the three passes. The shared ones need no tokens. A shortcut has had
 * its overlap already. */
static sp_way way_of(const sp_unit_compute *compute, double seconds, const sp_pass_exchange *exchange)
{
    const bool has_shortcut = compute->beside_dispatch_s > 0;
    const double experts_s = sp_min(compute->experts_s, seconds);
    const double beside_s = has_shortcut ? 0 : sp_min(compute->shared_s, seconds - experts_s);
    return (sp_way){
        .dense_s = seconds - experts_s - beside_s,
        .beside_s = beside_s,
        .experts_s = experts_s,
        .dispatch_s = exchange->exposed_s[SP_EXCHANGE_EP] / 2,
        .exchange_s = exchange->exposed_s[SP_EXCHANGE_TP] + exchange->exposed_s[SP_EXCHANGE_CP],
        .fused_s = exchange->hidden_s,
    };
}

static void time_unit(const sp_option *option, const sp_unit_compute *compute, const sp_pass_exchange *passes,
                      sp_treatment treatment, sp_unit_price *price)
{
    static const sp_pass_exchange none = {0};
    price->forward = way_of(compute, compute->forward_s, &passes[SP_FORWARD]);
    if (treatment == SP_LAYER_RECOMPUTED) {
        price->repeated = price->forward;
    } else if (sp_uncovered_recompute(option) == SP_RECOMPUTE_SELECTIVE) {
        const sp_unit_compute repeated = {.experts_s =
                                              compute->n_repeated_dispatches > 0 ? compute->experts_s : 0};
        price->repeated = way_of(&repeated, compute->selective_s, &passes[SP_REPEATED]);
    }
    price->input =
        way_of(compute, compute->backward_s - compute->weight_s + compute->repeated_s, &passes[SP_BACKWARD]);
    price->weight = way_of(compute, compute->weight_s, &none);
    price->n_weight_repeats = (int)compute->n_weight_repeats;
}

static void size_layer(const sp_prices *prices, int unit, sp_treatment treatment, sp_unit_price *price)
{
    const sp_job *job = prices->job;
    const sp_option *option = &prices->plan->option;
    const sp_footprint *footprint = &prices->footprint;
    const sp_layer_footprint *layer = &footprint->layers[unit];
    const bool is_recomputed = treatment == SP_LAYER_RECOMPUTED;
    const double input_bytes = sp_layer_input_bytes(footprint, option);
    const double saved_bytes = is_recomputed ? 0 : sp_uncovered_bytes(layer, option);
    const double module_bytes = treatment == SP_LAYER_OFFLOADED ? layer->offloaded_bytes : 0;
    const double moved_bytes = sp_host_link_bytes(footprint, option, unit, treatment);
    price->offloaded_bytes = module_bytes + option->swap_activation * input_bytes;
    price->offload_s = moved_bytes > 0 ? moved_bytes / job->cluster.host_bytes_per_s : 0;
    price->kept_bytes = saved_bytes + input_bytes - price->offloaded_bytes;
    price->deferred_bytes = sp_deferred_bytes(job, layer, saved_bytes + input_bytes);
    if (sp_has_trait(job, SP_RETAINS_GRAPH)) {
        price->staying_bytes[SP_WEIGHT_PASS] =
            saved_bytes + input_bytes + is_recomputed * layer->repeats_bytes;
        price->weighing_bytes = is_recomputed * layer->more_repeats_bytes;
    }
    for (int point = 0; point < SP_N_POINTS; point++) {
        const sp_working_set set =
            layer->working[is_recomputed ? SP_RECOMPUTE_FULL : sp_uncovered_recompute(option)][point];
        const double own_input_bytes = point == SP_IN_REDUCE ? 0 : input_bytes;
        price->working_bytes[point] = sp_working_bytes(set) + own_input_bytes;
        price->split_bytes[point] =
            sp_working_bytes(sp_split_working_set(job, layer, saved_bytes, set)) + own_input_bytes;
    }
}

static void size_head(const sp_job *job, const sp_footprint *footprint, sp_unit_price *price)
{
    price->kept_bytes = footprint->head_saved_bytes + footprint->waiting_logits_bytes;
    price->deferred_bytes = footprint->head_deferred_bytes;
    if (sp_has_trait(job, SP_RETAINS_GRAPH)) {
        price->staying_bytes[SP_INPUT_PASS] = footprint->waiting_logits_bytes;
        price->staying_bytes[SP_WEIGHT_PASS] = sp_min(footprint->head_saved_bytes, price->deferred_bytes);
    }
    price->working_bytes[SP_IN_COMPUTE] = price->split_bytes[SP_IN_COMPUTE] =
        sp_max(footprint->head_saved_bytes + footprint->loss_bytes,
               sp_working_bytes(footprint->head) + footprint->head_logits_bytes);
    price->working_bytes[SP_IN_REDUCE] = price->split_bytes[SP_IN_REDUCE] = footprint->input_bytes;
}

void sp_prices_of(const sp_job *job, const sp_plan *plan, sp_prices *prices)
{
    const sp_frame *frame = &plan->frame;
    const sp_option *option = &plan->option;
    const int n_micro_batches = (int)sp_step_micro_batches(job, plan);
    *prices = (sp_prices){
        .job = job,
        .plan = plan,
        .pipeline = sp_pipeline_of(frame, option, n_micro_batches),
        .n_chunk_micro_batches = (int)sp_chunk_micro_batches(frame, n_micro_batches),

        .reserved_per_live = 1 + job->constants.allocator_slack_frac,
    };
    prices->pipeline.n_micro_batches = n_micro_batches;
    sp_option apart = *option; /* the dispatch is wanted whole */
    apart.ep_overlap = SP_NO_OVERLAP;
    sp_compute compute;
    sp_exchange exchange;
    sp_compute_of(job, frame, option, &compute);
    sp_exchange_of(job, frame, &apart, &compute, &exchange);
    job->accounting->footprint(job, frame, option, &prices->footprint);
    prices->send_s = exchange.whole_send_s;
    prices->sent_bytes = prices->footprint.input_bytes;
    sp_plan_traffic(job, plan, &prices->traffic);
    for (int unit = 0; unit < job->stack.n_units; unit++) {
        for (sp_treatment treatment = 0; treatment < (unit < SP_FIRST_KIND ? 1 : SP_N_TREATMENTS);
             treatment++) {
            sp_unit_price *price = &prices->units[unit][treatment];
            time_unit(option, &compute.units[unit], exchange.passes[unit], treatment, price);
            if (unit >= SP_FIRST_KIND)
                size_layer(prices, unit, treatment, price);
        }
    }
    size_head(job, &prices->footprint, prices->units[SP_HEAD]);
}

void sp_stage_price_of(const sp_prices *prices, const sp_stage *stage, sp_stage_price *price)
{
    const sp_job *job = prices->job;
    const sp_plan *plan = prices->plan;
    const sp_state_mode mode = {.swap_optimizer = plan->option.swap_optimizer};
    *price = (sp_stage_price){0};
    double buffer_bytes = 0;
    for (sp_side side = 0; side < SP_N_SIDES; side++) {
        const int degree = side == SP_DENSE_SIDE ? plan->fsdp : plan->efsdp;
        const sp_update update = sp_update_of(job, &plan->frame, stage, side, degree);
        price->update_s += update.update_s;
        price->optimizer_swap_s += mode.swap_optimizer ? update.swap_s : 0;
        buffer_bytes += sp_side_buffer_bytes(job, &plan->frame, side, degree);
        if (!job->accounting->has_phases)
            continue;
        const sp_side_sizes sizes = sp_side_sizes_of(job, &plan->frame, stage, side, degree, mode);
        price->sides[side] = sizes.fsdp;
        price->standing_bytes += sizes.standing_bytes + sizes.fsdp.shard_grads_bytes;
        price->updating_bytes += sizes.updating_bytes;
    }
    const double load_bytes = job->impl.workspace_bytes + prices->footprint.standing_bytes +
                              (plan->option.swap_activation ? job->impl.swap_activation_resident_bytes : 0);
    price->standing_bytes = sp_peak_bytes(job, price->standing_bytes + load_bytes,
                                          sp_frame_buffer_bytes(job, &plan->frame), buffer_bytes);
}
