/* A stage's step before weights and gradients move: its units' passes, swaps, sends and the pipeline's
 * bubble. */
#include "model/time/time.h"

/* One unit's pass: its compute, and its exchanges that are exposed and hidden. */
typedef struct {
    double compute_s, exposed_s, hidden_s;
} pass_time;

static double pass_exchange_s(const sp_exchange *exchange, int unit, sp_pass pass)
{
    const double *exposed_s = exchange->exposed_s[unit][pass];
    return exposed_s[SP_EXCHANGE_EP] + exposed_s[SP_EXCHANGE_TP] + exposed_s[SP_EXCHANGE_CP];
}

/* One micro-batch through every stage, forward and back. */
static double whole_model_s(const sp_job *job, const sp_frame *frame, const sp_option *option,
                            const sp_compute *compute, const sp_exchange *exchange)
{
    const int *n_layers = job->params.n_layers;
    const double recomputed_frac = sp_min((double)option->recompute_layers * frame->pp /
                                              (n_layers[SP_DENSE_LAYER] + n_layers[SP_MOE_LAYER]),
                                          1);
    double seconds = 2 * frame->pp * frame->pp_chunks * exchange->send_s;
    for (int unit = 0; unit < SP_N_UNITS; unit++) {
        const sp_unit_compute *one = &compute->units[unit];
        const double forward_s = one->forward_s + pass_exchange_s(exchange, unit, SP_FORWARD);
        const double both_s = forward_s + one->backward_s + pass_exchange_s(exchange, unit, SP_BACKWARD);
        const double again_s =
            option->recompute == SP_RECOMPUTE_SELECTIVE ? one->selective_s : recomputed_frac * forward_s;
        seconds += unit < SP_N_KINDS ? n_layers[unit] * (both_s + again_s) : both_s;
    }
    return seconds;
}

void sp_load_of(const sp_job *job, const sp_frame *frame, const sp_stage *stage, const sp_option *option,
                const sp_compute *compute, const sp_exchange *exchange, double swapped_bytes,
                double n_micro_batches, sp_load *load)
{
    /* Transfers run one layer ahead, so the first of a pass has nothing to hide behind. */
    const double hidden_frac =
        job->constants.overlap_efficiency * (1 - 1 / sp_max(sp_stage_layers(stage), 1));
    const double swap_s = option->swap_activation ? swapped_bytes / job->cluster.host_bytes_per_s : 0;
    *load = (sp_load){.leak_frac = 1 - hidden_frac};

    for (int unit = 0; unit < SP_N_UNITS; unit++) {
        const double count = stage->count[unit];
        if (count == 0)
            continue;
        const sp_unit_compute *one = &compute->units[unit];
        const bool is_layer = unit < SP_N_KINDS;
        const double n_again = is_layer ? sp_recomputed_layers(stage, option, (sp_unit)unit) : 0;
        const double again_s =
            option->recompute == SP_RECOMPUTE_SELECTIVE ? count * one->selective_s : n_again * one->forward_s;
        load->count[unit] = count;
        load->compute_s += count * (one->forward_s + one->backward_s);
        load->recompute_s += again_s;
        for (int id = 0; id < SP_EXCHANGE_PP; id++)
            load->exchange_s[id] += (count + n_again) * exchange->exposed_s[unit][SP_FORWARD][id] +
                                    count * exchange->exposed_s[unit][SP_BACKWARD][id];

        const double again_frac = n_again / count;
        const double forward_exchange_s = pass_exchange_s(exchange, unit, SP_FORWARD);
        const double *hidden_s = exchange->hidden_s[unit];
        const pass_time passes[SP_N_PASSES] = {
            {one->forward_s, forward_exchange_s, hidden_s[SP_FORWARD]},
            {one->backward_s + again_s / count,
             pass_exchange_s(exchange, unit, SP_BACKWARD) + again_frac * forward_exchange_s,
             hidden_s[SP_BACKWARD] + again_frac * hidden_s[SP_FORWARD]},
        };
        for (int pass = 0; pass < SP_N_PASSES; pass++) {
            /* The host link is apart from the network, so a swap runs beside everything. Weights and
             * gradients move while the card computes or waits for the host, unless activations have the
             * links. */
            const pass_time *time = &passes[pass];
            const double waiting_s =
                is_layer
                    ? sp_exposed_s(swap_s, hidden_frac * (time->compute_s + time->exposed_s), load->leak_frac)
                    : 0;
            load->swap_s += count * waiting_s;
            load->window_s[unit][pass] =
                hidden_frac * (sp_max(time->compute_s - time->hidden_s, 0) + waiting_s);
        }
    }
    load->exchange_s[SP_EXCHANGE_PP] = 2 * frame->pp_chunks * exchange->send_s;

    double micro_batch_s = load->compute_s + load->recompute_s;
    for (int id = 0; id < SP_N_EXCHANGES; id++) {
        micro_batch_s += load->exchange_s[id];
        load->exchange_s[id] *= n_micro_batches;
    }
    /* The stage waits while one micro-batch passes through the others; with chunks, for that much less. For
     * equal stages this is the (pp - 1) / chunks micro-batches of Narayanan et al. (2021). */
    if (frame->pp > 1)
        load->bubble_s = sp_max(whole_model_s(job, frame, option, compute, exchange) - micro_batch_s, 0) /
                         frame->pp_chunks;
    load->compute_s *= n_micro_batches;
    load->recompute_s *= n_micro_batches;
    load->swap_s *= n_micro_batches;
    load->busy_s = n_micro_batches * micro_batch_s + load->swap_s + load->bubble_s;
}
