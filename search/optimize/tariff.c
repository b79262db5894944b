#include "search/optimize/tariff.h"

static void set_times(const sp_job *job, const sp_compute *computes, const sp_exchange *exchange,
                      sp_tariff *tariff)
{
    for (int unit = 0; unit < job->stack.n_units; unit++) {
        const sp_unit_compute *compute = &computes->units[unit];
        const sp_pass_exchange *passes = exchange->passes[unit];
        const double compute_s[] = {compute->forward_s, compute->backward_s + compute->repeated_s};
        sp_unit_tariff *own = &tariff->units[unit];
        for (int pass = 0; pass < SP_N_PASSES; pass++) {
            own->pass_s[pass] = compute_s[pass] + sp_pass_exposed_s(&passes[pass]);
            own->window_s[pass] = sp_max(compute_s[pass] - passes[pass].hidden_s, 0);
        }
        own->paired_s = sp_alone_s(own) - passes[SP_FORWARD].paired_s - passes[SP_BACKWARD].paired_s;
        own->leanest_s = own->paired_s - passes[SP_BACKWARD].spare_s;
        own->n_weight_repeats = compute->n_weight_repeats;
    }
    tariff->dispatch_s = exchange->dispatch_s;
}

/* A pass that makes no gradients leaves the room for them unused. */
static double least_working_bytes(const sp_unit *unit, const sp_layer_footprint *layer)
{
    double most_bytes = 0;
    for (int point = sp_first_point(unit); point <= SP_IN_COMPUTE; point++)
        if (point != SP_IN_EXPERT_REDUCE)
            most_bytes = sp_max(most_bytes, sp_least_point_bytes(layer, point));
    return most_bytes;
}

static void set_sizes(const sp_job *job, const sp_plan *node, const sp_footprint *footprint,
                      sp_tariff *tariff)
{
    if (!job->accounting->has_phases)
        return;
    tariff->tokens = sp_held_tokens_of(job, &node->frame, &node->option);
    tariff->input_bytes = footprint->input_bytes;
    tariff->standing_bytes = footprint->standing_bytes;
    tariff->units[SP_HEAD].working_bytes = footprint->head_saved_bytes + footprint->loss_bytes;
    for (int unit = SP_FIRST_KIND; unit < job->stack.n_units; unit++) {
        const sp_layer_footprint *layer = &footprint->layers[unit];
        tariff->units[unit].more_kept_bytes =
            layer->saved_bytes - sp_sum_bytes(&tariff->tokens, &job->liveness.saved[unit]);
        tariff->units[unit].working_bytes = least_working_bytes(&job->stack.units[unit], layer);
    }
}

sp_tariff sp_tariff_of(const sp_job *job, const sp_plan *node, const sp_compute *compute,
                       const sp_exchange *exchange, const sp_footprint *footprint)
{
    sp_tariff tariff = {0};
    set_times(job, compute, exchange, &tariff);
    if (footprint)
        set_sizes(job, node, footprint, &tariff);
    return tariff;
}

/* A node with more compute has a wider window, so a split's is the whole pass. */
void sp_join_tariff(const sp_job *job, const sp_tariff *node, bool is_first, sp_tariff *split)
{
    if (is_first)
        *split = *node;
    for (int unit = 0; unit < job->stack.n_units; unit++) {
        const sp_unit_tariff *one = &node->units[unit];
        sp_unit_tariff *least = &split->units[unit];
        for (int pass = 0; pass < SP_N_PASSES; pass++)
            least->window_s[pass] = least->pass_s[pass] = sp_min(least->pass_s[pass], one->pass_s[pass]);
        least->paired_s = sp_min(sp_min(least->paired_s, one->paired_s), sp_alone_s(least));
        least->leanest_s = sp_min(sp_min(least->leanest_s, one->leanest_s), least->paired_s);
    }
    split->dispatch_s = sp_min(split->dispatch_s, node->dispatch_s);
}

/* A rank's share of the whole sequence has no buffers of an exchange over cp, and a fused dispatcher has the
 * fewest temporaries. */
void sp_size_split_tariff(const sp_job *job, const sp_plan *split, sp_tariff *tariff)
{
    sp_plan bare = *split;
    bare.frame.cp = 1;
    bare.option.graphs = SP_NO_GRAPHS;
    bare.option.dispatcher = SP_HYBRIDEP;
    sp_footprint footprint;
    job->accounting->footprint(job, &bare.frame, &bare.option, &footprint);
    set_sizes(job, &bare, &footprint, tariff);
    tariff->tokens = sp_tokens_of(job, &split->frame, &split->option);
    tariff->input_bytes /= split->frame.cp;
    tariff->standing_bytes = tariff->units[SP_HEAD].working_bytes = 0;
    for (int unit = SP_FIRST_KIND; unit < job->stack.n_units; unit++)
        tariff->units[unit].working_bytes /= split->frame.cp;
}
