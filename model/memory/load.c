/* The load's ledger: activations, logits and temporaries of a stage at each moment. */
#include "model/memory/phases.h"
#include "model/memory/sites.h"

/* Swapped inputs that are on the card: the one in use, and the one on its way. */
enum { SWAP_WINDOW_LAYERS = 2 };

/* The arguments of sp_phases_load_ledger, and what follows from them for every moment. */
typedef struct {
    const sp_job *job;
    const sp_frame *frame;
    const sp_stage *stage;
    const sp_option *option;
    const sp_footprint *footprint;
    sp_ledger *ledger;
    int n_recomputed[SP_N_KINDS];
    double layer_saved_bytes[SP_N_KINDS]; /* by a layer that full recompute does not cover */
    double input_bytes;                   /* of one layer */
    double saved_bytes, n_inputs;         /* of all the micro-batches in flight */
    double chunk_frac; /* share of the stage's layers that one backward pass goes through */
    double kept_logits_bytes, reserved_per_live;
} stage_load;

SP_INLINE double resident_inputs_bytes(const stage_load *load, double n_inputs)
{
    const double all_bytes = n_inputs * load->input_bytes;
    const double window_bytes =
        SWAP_WINDOW_LAYERS * load->input_bytes + load->job->impl.swap_activation_resident_bytes;
    return load->option->swap_activation ? sp_min(all_bytes, window_bytes) : all_bytes;
}

/* A moment of backward: what other layers saved, and the working set of the unit that runs. These tensors
 * come and go, and leave blocks in the allocator's cache that the next ones do not fit. */
SP_INLINE void hold_backward(const stage_load *load, sp_moment moment, double saved_bytes, double n_inputs,
                             sp_working_set working, double logits_bytes)
{
    const double activation_bytes = saved_bytes + working.saved_bytes;
    const double inputs_bytes = resident_inputs_bytes(load, n_inputs);
    logits_bytes += load->kept_logits_bytes;
    const double live_bytes =
        activation_bytes + inputs_bytes + working.weight_grad_bytes + working.temporary_bytes + logits_bytes;
    load->ledger->bytes[moment] += live_bytes * load->reserved_per_live;
    if (!load->ledger->terms)
        return;
    double *terms = load->ledger->terms[moment];
    terms[SP_TERM_ACTIVATION] += activation_bytes;
    terms[SP_TERM_LAYER_INPUT] += inputs_bytes;
    terms[SP_TERM_TEMP_GRAD] += working.weight_grad_bytes;
    terms[SP_TERM_TEMPORARY] += working.temporary_bytes;
    terms[SP_TERM_LOGITS] += logits_bytes;
}

/* What the last `count` layers of a kind saved for one micro-batch. Full recompute covers the first ones. */
SP_INLINE double saved_by_last_bytes(const stage_load *load, sp_unit kind, int count)
{
    return sp_min(count, load->stage->count[kind] - load->n_recomputed[kind]) * load->layer_saved_bytes[kind];
}

SP_INLINE void hold_site(const stage_load *load, sp_site_id id)
{
    sp_site site;
    if (!sp_site_of(load->stage, id, &site))
        return;
    const sp_unit kind = site.kind;
    const int position = site.below[kind];
    const sp_recompute uncovered =
        load->option->recompute == SP_RECOMPUTE_SELECTIVE ? SP_RECOMPUTE_SELECTIVE : SP_RECOMPUTE_NONE;
    const bool covered = position < load->n_recomputed[kind];
    const double freed_bytes = saved_by_last_bytes(load, SP_DENSE_LAYER, site.above[SP_DENSE_LAYER]) +
                               saved_by_last_bytes(load, SP_MOE_LAYER, site.above[SP_MOE_LAYER]);
    const double own_bytes = covered ? 0 : load->layer_saved_bytes[kind];
    /* Of the last two layers the fuller counts: one has more activations, the other a larger buffer. */
    const double surplus_bytes =
        id == SP_LAST_LAYER ? sp_surplus_input_bytes(load->job, load->frame, load->stage, kind) : 0;
    const double saved_bytes = sp_max(
        load->saved_bytes - freed_bytes * load->chunk_frac - own_bytes - sp_min(own_bytes, surplus_bytes), 0);
    const double n_inputs =
        load->n_inputs - (site.above[SP_DENSE_LAYER] + site.above[SP_MOE_LAYER]) * load->chunk_frac;
    const sp_working_set *working =
        load->footprint->layers[kind].working[covered ? SP_RECOMPUTE_FULL : uncovered];
    for (int point = site.first_point; point < SP_N_POINTS; point++) {
        /* A dense layer is reduced after its input is freed; experts are reduced in the middle of theirs. */
        const bool input_freed = point == SP_IN_REDUCE && kind == SP_DENSE_LAYER;
        hold_backward(load, site.moments[point], saved_bytes, n_inputs - input_freed, working[point], 0);
    }
}

SP_INLINE void hold_ends(const stage_load *load)
{
    const sp_footprint *footprint = load->footprint;
    if (load->stage->count[SP_HEAD]) {
        const sp_working_set in_loss = {.saved_bytes = footprint->head_saved_bytes};
        const sp_working_set in_reduce = {.temporary_bytes = load->input_bytes};
        const double saved_bytes = load->saved_bytes, n_inputs = load->n_inputs;
        hold_backward(load, SP_AT_LOSS, saved_bytes, n_inputs, in_loss, footprint->loss_bytes);
        hold_backward(load, SP_AT_HEAD_COMPUTE, saved_bytes, n_inputs, footprint->head,
                      footprint->head_logits_bytes);
        hold_backward(load, SP_AT_HEAD_REDUCE, saved_bytes, n_inputs, in_reduce, 0);
    }
    hold_backward(load, SP_AT_EMBEDDING, 0, 0, (sp_working_set){0}, 0);
}

/* Tensors sent between stages, each as large as a layer's input. torch.distributed.pipelining allocates a
 * buffer for every micro-batch of the step, in each direction, and keeps each output until its backward.
 * Megatron receives into the tensor that the layer saves, and frees an output once it is sent. */
static double pipeline_tensors(const sp_job *job, const sp_frame *frame, double in_flight,
                               double n_micro_batches)
{
    if (frame->pp == 1)
        return 0;
    const double n_in_transit = 2;
    if (sp_is_megatron(job))
        return n_in_transit;
    const double n_outputs = in_flight * frame->pp_chunks;
    if (job->framework == &sp_frameworks[SP_FRAMEWORK_GENERIC])
        return n_outputs + n_in_transit;
    /* The first stage receives no activation, and the last no gradient. The buffers of the micro-batches in
     * flight are their first layers' inputs, which are counted there, as many as the outputs. */
    const int n_directions = 2 * frame->pp_chunks - (frame->pp == 2);
    return sp_max(n_directions * n_micro_batches, n_outputs + n_in_transit);
}

void sp_phases_load_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage,
                           const sp_option *option, const sp_footprint *footprint, double n_micro_batches,
                           sp_ledger *ledger)
{
    const double in_flight = sp_min(stage->in_flight, n_micro_batches);
    stage_load load = {
        .job = job,
        .frame = frame,
        .stage = stage,
        .option = option,
        .footprint = footprint,
        .ledger = ledger,
        .input_bytes = footprint->layers[sp_main_kind(job)].input_bytes,
        .n_inputs = in_flight * sp_stage_layers(stage),
        .chunk_frac = 1.0 / frame->pp_chunks,
        .kept_logits_bytes = stage->count[SP_HEAD] * footprint->kept_logits_bytes,
        .reserved_per_live = 1 + job->constants.allocator_slack_frac,
    };
    for (sp_unit kind = SP_DENSE_LAYER; kind < SP_N_KINDS; kind++) {
        const sp_layer_footprint *layer = &footprint->layers[kind];
        load.n_recomputed[kind] = sp_recomputed_layers(stage, option, kind);
        load.layer_saved_bytes[kind] =
            option->recompute == SP_RECOMPUTE_SELECTIVE ? layer->selective_bytes : layer->saved_bytes;
        load.saved_bytes += in_flight * saved_by_last_bytes(&load, kind, stage->count[kind]);
    }

    hold_ends(&load);
    hold_site(&load, SP_LAST_LAYER);
    hold_site(&load, SP_FIRST_MOE_LAYER);
    hold_site(&load, SP_FIRST_DENSE_LAYER);

    const double standing_bytes = job->impl.workspace_bytes + footprint->dispatcher_bytes +
                                  pipeline_tensors(job, frame, in_flight, n_micro_batches) * load.input_bytes;
    const int n_moments = sp_moment_count(job);
    for (int moment = 0; moment < n_moments; moment++)
        sp_hold(ledger, moment, SP_TERM_TEMPORARY, standing_bytes);
    ledger->host_bytes += load.n_inputs * load.input_bytes - resident_inputs_bytes(&load, load.n_inputs);
}
