/* A stage's step before weights and gradients move: its units' passes, swaps and sends. */
#include "model/mesh/batch.h"
#include "model/time/time.h"

#include <string.h>

/* One unit's pass, as a mean over a stage's units of its kind: its compute, and its exchanges that are
 * exposed and hidden. */
typedef struct {
    double compute_s, exposed_s, hidden_s;
} pass_time;

/* Adds what n of `count` units exchange. */
SP_INLINE void add_exchange(const sp_pass_exchange *exchange, double n, double per_count, double paired_frac,
                            pass_time *time, sp_load *load)
{
    const double paired_s = paired_frac * exchange->paired_s;
    double exposed_s = -paired_s;
    load->exchange_s[SP_EXCHANGE_EP] -= n * paired_s;
    for (int id = 0; id < SP_EXCHANGE_PP; id++) {
        load->exchange_s[id] += n * exchange->exposed_s[id];
        exposed_s += exchange->exposed_s[id];
    }
    time->exposed_s += n * per_count * exposed_s;
    time->hidden_s += n * per_count * (exchange->hidden_s + paired_s);
}

void sp_hidden_by_head(const sp_job *job, const sp_option *option, const sp_compute *compute,
                       const sp_footprint *footprint, int position, double hidden_s[SP_N_PASSES])
{
    const int unit = job->stack.order[sp_all_layers(&job->stack) - 1];
    const double bytes = sp_host_link_bytes(footprint, option, unit, sp_treatment_at(option, position));
    const bool overlaps = bytes > 0 && !sp_has_trait(job, SP_BLOCKING_SWAP);
    const double link_s = overlaps ? bytes / job->cluster.host_bytes_per_s : 0;
    const sp_unit_compute *head = &compute->units[SP_HEAD];
    hidden_s[SP_FORWARD] = job->constants.overlap_efficiency * sp_min(link_s, head->forward_s);
    hidden_s[SP_BACKWARD] = job->constants.overlap_efficiency * sp_min(link_s, head->backward_s);
}

/* Weights and gradients also move while the card waits for the host. The head has less time for them where it
 * hides some of that. */
static void add_host_waits(double waiting_s[SP_MAX_UNITS][SP_N_PASSES],
                           const double head_hides_s[SP_N_PASSES], int n_units, sp_load *load)
{
    const double hidden_frac = 1 - load->leak_frac;
    for (int pass = 0; pass < SP_N_PASSES; pass++) {
        double all_s = 0;
        for (int unit = SP_FIRST_KIND; unit < n_units; unit++)
            all_s += load->count[unit] * waiting_s[unit][pass];
        const double left_s = sp_max(all_s - head_hides_s[pass], 0);
        for (int unit = SP_FIRST_KIND; left_s > 0 && unit < n_units; unit++)
            load->window_s[unit][pass] += hidden_frac * waiting_s[unit][pass] * (left_s / all_s);
        load->window_s[SP_HEAD][pass] =
            sp_max(load->window_s[SP_HEAD][pass] - hidden_frac * (all_s - left_s), 0);
        load->swap_s += left_s;
    }
}

/* A layer's weights move while its two neighbours run. So where two kinds meet, they trade half a window. */
static void trade_windows(const sp_stack *stack, sp_load *load)
{
    double own_s[SP_MAX_UNITS][SP_N_PASSES];
    memcpy(own_s, load->window_s, (size_t)stack->n_units * sizeof *own_s);
    for (int a = SP_FIRST_KIND; a < stack->n_units; a++) {
        for (int b = SP_FIRST_KIND; b < a; b++) {
            if (load->count[a] == 0 || load->count[b] == 0)
                continue;
            const double n_meetings =
                stack->n_neighbours[a][b] *
                sp_min(load->count[a] / stack->units[a].count, load->count[b] / stack->units[b].count);
            for (int pass = 0; pass < SP_N_PASSES; pass++) {
                const double traded_s = n_meetings / 2 * (own_s[b][pass] - own_s[a][pass]);
                load->window_s[a][pass] += traded_s / load->count[a];
                load->window_s[b][pass] -= traded_s / load->count[b];
            }
        }
    }
}

/* Interleaved chunks mostly take their forwards and their backwards in separate rounds. Such forwards
 * gather, also while the pipeline fills, and so does the first of such backwards. The stages start their
 * rounds at different times, so one waits for the gathers that another is spared: for both its
 * neighbours' where pairs or zero-bubble's short lead leave it nothing else to do. */
void sp_regathering_fracs(const sp_frame *frame, const sp_option *option, double n_micro_batches,
                          double fracs[SP_N_PASSES])
{
    const double n_waits = option->ep_overlap == SP_BATCH_OVERLAP || sp_splits_backward(frame) ? 2 : 1;
    const double apart_frac = sp_fixed_chunks(frame) ? 0 : 1 - 1.0 / frame->pp_chunks;
    const double filling_frac = (frame->pp - 1) / (frame->pp_chunks * n_micro_batches);
    fracs[SP_FORWARD] = apart_frac * (1 + filling_frac);
    fracs[SP_BACKWARD] = 1 - apart_frac + n_waits * apart_frac / frame->pp;
}

/* Under plain 1F1B each stage gathers only when the first micro-batch reaches it, so the step waits for all
 * of them. FSDP2 reduces a chunk after its last backward, and ZeRO-1 during it. */
static void load_pipeline(const sp_job *job, const sp_frame *frame, const sp_stage *stage,
                          const sp_option *option, const sp_compute *compute, double n_micro_batches,
                          sp_load *load)
{
    sp_pipeline_load *piped = &load->piped;
    const bool is_split = sp_splits_backward(frame) && !sp_always_pairs(frame);
    const bool keeps_embedding = job->impl.root_unit || job->stack.tied_embeddings;
    *piped = (sp_pipeline_load){
        .round = frame->pp,
        .round_leak_frac = 1 - job->constants.overlap_efficiency,
        .n_closing = {[SP_EMBEDDING] = load->count[SP_EMBEDDING],
                      [SP_HEAD] = frame->pp_chunks == 1 ? load->count[SP_HEAD] : 0},
        .reduces_beside = frame->zero1,
        .n_regathering = {[SP_EMBEDDING] = keeps_embedding ? 0 : load->count[SP_EMBEDDING]},
    };
    sp_regathering_fracs(frame, option, n_micro_batches, piped->regathering_frac);
    for (int position = 0; position < sp_chunk_layers(stage, 0); position++)
        piped->n_closing[stage->order[position]]++;
    for (int unit = 0; unit < job->stack.n_units; unit++) {
        piped->n_opening[unit] = sp_runs_ahead(frame) ? piped->n_closing[unit] : job->stack.units[unit].count;
        if (unit >= SP_FIRST_KIND)
            piped->n_regathering[unit] = load->count[unit];
        if (load->count[unit] == 0)
            load->window_s[unit][SP_FORWARD] = (1 - load->leak_frac) * compute->units[unit].forward_s;
        const double later_s = is_split ? (1 - load->leak_frac) * compute->units[unit].weight_s : 0;
        piped->regather_window_s[unit] = sp_max(load->window_s[unit][SP_BACKWARD] - later_s, 0);
    }
    if (sp_chunk_layers(stage, 0) > 0) /* that layer's backward comes before the embedding's */
        piped->regather_window_s[SP_EMBEDDING] = piped->regather_window_s[stage->order[0]];
}

void sp_load_of(const sp_job *job, const sp_frame *frame, const sp_stage *stage, const sp_option *option,
                const sp_compute *compute, const sp_exchange *exchange, const sp_footprint *footprint,
                double n_micro_batches, sp_load *load)
{
    const double hidden_frac = sp_hidden_frac(job, frame, stage->n_layers);
    const double swap_s =
        option->swap_activation ? footprint->swapped_bytes / job->cluster.host_bytes_per_s : 0;
    const double paired_frac =
        option->ep_overlap == SP_BATCH_OVERLAP ? sp_paired_frac(frame, stage->index, n_micro_batches) : 0;
    load->launch_s = load->compute_s = load->recompute_s = load->swap_s = 0;
    for (int id = 0; id < SP_N_EXCHANGES; id++)
        load->exchange_s[id] = 0;
    load->leak_frac = 1 - hidden_frac;
    load->late_frac = frame->zero1 ? 0 : sp_max(1 - job->impl.prefetch_units, 0);
    double waits_s[SP_MAX_UNITS][SP_N_PASSES];
    int n_recomputed[SP_MAX_UNITS], n_offloaded[SP_MAX_UNITS];
    sp_count_recomputed(stage, option, n_recomputed);
    if (option->offload_modules)
        sp_count_offloaded(stage, option, n_offloaded);

    for (int unit = 0; unit < job->stack.n_units; unit++) {
        const double count = load->count[unit] = stage->count[unit];
        for (int pass = 0; pass < SP_N_PASSES; pass++)
            waits_s[unit][pass] = load->window_s[unit][pass] = 0;
        if (count == 0)
            continue;
        const sp_unit_compute *one = &compute->units[unit];
        const bool is_layer = unit >= SP_FIRST_KIND;
        const double n_again = n_recomputed[unit], per_count = 1 / count;
        const double n_selective =
            sp_uncovered_recompute(option) == SP_RECOMPUTE_SELECTIVE ? count - n_again : 0;
        const double again_s =
            count * one->repeated_s + n_selective * one->selective_s + n_again * one->forward_s;
        load->compute_s += count * (one->forward_s + one->backward_s);
        load->launch_s += count * one->launch_s;
        load->recompute_s += again_s;

        const sp_pass_exchange *exchanges = exchange->passes[unit];
        pass_time passes[SP_N_PASSES] = {{.compute_s = one->forward_s},
                                         {.compute_s = one->backward_s + again_s * per_count}};
        add_exchange(&exchanges[SP_FORWARD], count, per_count, paired_frac, &passes[SP_FORWARD], load);
        add_exchange(&exchanges[SP_BACKWARD], count, per_count, paired_frac, &passes[SP_BACKWARD], load);
        if (n_again > 0)
            add_exchange(&exchanges[SP_FORWARD], n_again, per_count, 0, &passes[SP_BACKWARD], load);
        if (n_selective > 0)
            add_exchange(&exchanges[SP_REPEATED], n_selective, per_count, 0, &passes[SP_BACKWARD], load);
        for (int pass = 0; pass < SP_N_PASSES; pass++) {
            /* The host link is apart from the network, so a swap runs beside everything. Weights and
             * gradients move while the card computes, unless activations have the links. */
            const pass_time *time = &passes[pass];
            const double beside_s =
                sp_has_trait(job, SP_BLOCKING_SWAP) ? 0 : hidden_frac * (time->compute_s + time->exposed_s);
            double waiting_s = is_layer ? sp_exposed_s(swap_s, beside_s, load->leak_frac) : 0;
            if (is_layer && option->offload_modules) {
                const double offload_s =
                    footprint->layers[unit].offloaded_bytes / job->cluster.host_bytes_per_s;
                waiting_s += n_offloaded[unit] * per_count *
                             (sp_exposed_s(swap_s + offload_s, beside_s, load->leak_frac) - waiting_s);
            }
            waits_s[unit][pass] = waiting_s;
            load->window_s[unit][pass] = hidden_frac * sp_max(time->compute_s - time->hidden_s, 0);
        }
    }
    if (option->swap_activation || option->offload_modules) {
        double head_hides_s[SP_N_PASSES] = {0};
        if (stage->count[SP_HEAD] && sp_chunk_layers(stage, stage->n_chunks - 1) > 0)
            sp_hidden_by_head(job, option, compute, footprint, stage->n_layers - 1, head_hides_s);
        add_host_waits(waits_s, head_hides_s, job->stack.n_units, load);
    }
    if (job->stack.n_units > SP_FIRST_KIND + 1)
        trade_windows(&job->stack, load);
    load->piped.round = 0;
    if (frame->pp > 1)
        load_pipeline(job, frame, stage, option, compute, n_micro_batches, load);
    load->exchange_s[SP_EXCHANGE_PP] = stage->n_sends * exchange->send_s;

    const double n_passes = sp_chunk_micro_batches(frame, n_micro_batches);
    load->compute_s *= n_passes;
    load->launch_s *= n_passes;
    load->recompute_s *= n_passes;
    load->swap_s *= n_passes;
    load->busy_s = load->compute_s + load->recompute_s + load->swap_s;
    for (int id = 0; id < SP_N_EXCHANGES; id++) {
        load->exchange_s[id] *= n_passes;
        load->busy_s += load->exchange_s[id];
    }
    load->span_s = load->busy_s;
    load->slack_s = 0;
}
