/* What one layer, and the loss, hold during their own backward. The candidates for each point were read from
 * operator traces of scripts/measure_memory. */
#include "model/arch/matrices.h"
#include "model/memory/tensors.h"
#include "model/mesh/batch.h"

/* A layer's tensors, and its weights' bf16 gradients. */
typedef struct {
    sp_layer_tensors tensors;
    double saved_bytes;
    double dense_grad_bytes;  /* all but the routed experts */
    double mlp_grad_bytes;    /* the MLP that every token passes */
    double out_grad_bytes;    /* the attention's output projection */
    double expert_grad_bytes; /* the local routed experts */
    int n_matrices;           /* in an MLP or an expert */
    double combine_saved_bytes;
    bool fused_dispatch;
} layer_sizes;

/* Megatron adds each product's gradient straight into a standing buffer, which its side ledger counts. */
static double weight_grad_bytes(const sp_job *job, double params)
{
    return sp_is_megatron(job) ? 0 : params * SP_BF16_BYTES;
}

static void size_layer(const sp_job *job, const sp_frame *frame, const sp_option *option, sp_unit kind,
                       layer_sizes *layer)
{
    sp_matrices matrices;
    sp_layer_matrices(&job->arch, kind, &matrices);
    double mlp_params = 0;
    for (int i = matrices.n_attention; i < matrices.count; i++)
        mlp_params += sp_matrix_params(&matrices.items[i], frame->tp);

    sp_layer_tensors_of(job, frame, option, kind, &layer->tensors);
    layer->saved_bytes = sp_saved_bytes(job, &layer->tensors);
    layer->dense_grad_bytes = weight_grad_bytes(job, sp_local_params(job, frame, SP_DENSE_SIDE, kind));
    layer->mlp_grad_bytes = weight_grad_bytes(job, mlp_params);
    layer->out_grad_bytes =
        weight_grad_bytes(job, sp_matrix_params(&matrices.items[matrices.n_attention - 1], frame->tp));
    layer->expert_grad_bytes = weight_grad_bytes(job, sp_local_params(job, frame, SP_EXPERT_SIDE, kind));
    layer->n_matrices = sp_mlp_matrices(&job->arch);
    layer->combine_saved_bytes = sp_combine_saved_bytes(job, &layer->tensors);
    layer->fused_dispatch = frame->ep > 1 && option->dispatcher != SP_ALLTOALL;
}

static double total_bytes(sp_working_set set)
{
    return set.saved_bytes + set.weight_grad_bytes + set.temporary_bytes;
}

static sp_working_set larger(sp_working_set a, sp_working_set b)
{
    return total_bytes(b) > total_bytes(a) ? b : a;
}

/* The gradient of each input of the activation, with all that the layer saved still alive. */
static sp_working_set in_mlp_activation(const layer_sizes *layer)
{
    return (sp_working_set){layer->saved_bytes, layer->mlp_grad_bytes / layer->n_matrices,
                            (layer->n_matrices - 1) * layer->tensors.inner_bytes};
}

static sp_working_set in_attention(const layer_sizes *layer)
{
    return (sp_working_set){layer->tensors.attention_bytes, layer->mlp_grad_bytes + layer->out_grad_bytes,
                            layer->tensors.core_grad_bytes};
}

static void size_dense_points(const layer_sizes *layer, sp_working_set points[SP_N_POINTS])
{
    const sp_layer_tensors *tensors = &layer->tensors;
    const sp_working_set in_first_product = {sp_before_mlp_bytes(tensors), layer->mlp_grad_bytes,
                                             tensors->inner_bytes +
                                                 (layer->n_matrices - 1) * tensors->whole_bytes};
    /* The last projections' input gradients are summed out of place. */
    const sp_working_set in_projections = {tensors->norm_bytes, layer->dense_grad_bytes,
                                           3 * tensors->whole_bytes};
    points[SP_IN_COMPUTE] = larger(larger(in_mlp_activation(layer), in_first_product),
                                   larger(in_attention(layer), in_projections));
}

/* The shared experts run last in forward, so their backward is over before the routed experts' begins. */
static void size_moe_points(const layer_sizes *layer, sp_recompute recompute,
                            sp_working_set points[SP_N_POINTS])
{
    const sp_layer_tensors *tensors = &layer->tensors;
    const double routed_bytes = layer->saved_bytes - tensors->n_inner * tensors->inner_bytes;
    const double in_experts_bytes = routed_bytes - layer->combine_saved_bytes;
    const double before_bytes = sp_before_mlp_bytes(tensors);
    const double received_bytes = tensors->received_bytes;
    const double shared_grad_bytes = layer->mlp_grad_bytes;
    const double one_grad_bytes = shared_grad_bytes + layer->expert_grad_bytes / layer->n_matrices;
    const double all_grad_bytes = shared_grad_bytes + layer->expert_grad_bytes;

    /* The gathered gradient, and its products with the weights and with the experts' output. */
    const sp_working_set in_weighted_sum = {routed_bytes, shared_grad_bytes,
                                            (layer->fused_dispatch ? 1 : 3) * tensors->sent_bytes};
    points[SP_IN_COMBINE] = larger(larger(in_weighted_sum, in_mlp_activation(layer)), in_attention(layer));

    /* Under recompute the experts are gathered before they run again; otherwise when their gradient arrives.
     */
    const double kept_bytes = recompute == SP_RECOMPUTE_SELECTIVE ? layer->combine_saved_bytes : 0;
    points[SP_IN_GATHER] = recompute == SP_RECOMPUTE_NONE
                               ? (sp_working_set){in_experts_bytes, shared_grad_bytes, received_bytes}
                               : (sp_working_set){before_bytes + received_bytes + kept_bytes, 0, 0};

    const sp_working_set in_activation = {
        in_experts_bytes, one_grad_bytes,
        sp_max(received_bytes + tensors->expert_bytes, (layer->n_matrices - 1) * tensors->expert_bytes)};
    const sp_working_set in_first_product = {before_bytes + received_bytes, all_grad_bytes,
                                             (layer->n_matrices - 1) * received_bytes +
                                                 tensors->expert_bytes};
    points[SP_IN_COMPUTE] = larger(in_activation, in_first_product);
    /* While the experts run again their all-gather buffer is still held, which is as large as their
     * gradients. */
    if (recompute != SP_RECOMPUTE_NONE)
        points[SP_IN_COMPUTE] =
            larger(points[SP_IN_COMPUTE], (sp_working_set){routed_bytes, 0, layer->expert_grad_bytes});

    points[SP_IN_REDUCE] = (sp_working_set){before_bytes, shared_grad_bytes, received_bytes};
}

static void size_footprint(const sp_job *job, const sp_frame *frame, const sp_option *option, sp_unit kind,
                           const layer_sizes *layer, sp_layer_footprint *footprint)
{
    const sp_layer_tensors *tensors = &layer->tensors;
    footprint->input_bytes = tensors->input_bytes;
    footprint->saved_bytes = layer->saved_bytes;
    footprint->selective_bytes = sp_selective_bytes(job, frame, option, kind, tensors);

    /* The residual stream's gradient is alive throughout. With tp a product also gathers one and scatters
     * one. */
    const double stream_bytes = tensors->input_bytes + (frame->tp > 1 ? 2 * tensors->whole_bytes : 0);
    const bool repeats_products = job->framework->selective == SP_SELECTIVE_OPERATORS;
    for (sp_recompute recompute = SP_RECOMPUTE_NONE; recompute <= SP_RECOMPUTE_FULL; recompute++) {
        sp_working_set *points = footprint->working[recompute];
        const bool as_none = recompute == SP_RECOMPUTE_SELECTIVE && !repeats_products;
        if (kind == SP_MOE_LAYER)
            size_moe_points(layer, as_none ? SP_RECOMPUTE_NONE : recompute, points);
        else
            size_dense_points(layer, points);
        for (int point = 0; point < SP_N_POINTS; point++)
            points[point].temporary_bytes += stream_bytes;
    }
}

/* Eager cross-entropy holds three fp32 tensors of logits: the log-softmax, its gradient and its input's. Over
 * a vocabulary that tp shards, PyTorch's loss_parallel holds the softmax as a fourth. A fused loss turns the
 * bf16 logits into their gradient in place. */
static double loss_bytes_per_logit(const sp_job *job, const sp_frame *frame)
{
    if (job->impl.fused_loss)
        return SP_BF16_BYTES;
    return (frame->tp > 1 ? 4 : 3) * SP_FP32_BYTES;
}

/* Each multi-token-prediction layer has logits too, which wait as the log-softmax. */
static void size_whole_loss(const sp_job *job, const sp_frame *frame, double n_logits,
                            sp_footprint *footprint)
{
    const int n_extra = job->arch.mtp_layers;
    const double waiting_bytes = n_logits * (job->impl.fused_loss ? SP_BF16_BYTES : SP_FP32_BYTES);
    footprint->loss_bytes = n_logits * loss_bytes_per_logit(job, frame) + n_extra * waiting_bytes;
    footprint->head_logits_bytes = n_extra > 0 ? footprint->loss_bytes : n_logits * SP_BF16_BYTES;
    /* PyTorch's pipeline holds a stage's output until its backward, also when that is the logits. */
    if (job->impl.keep_logits || (frame->pp > 1 && !sp_is_megatron(job) && !job->impl.fused_loss))
        footprint->kept_logits_bytes = (1 + n_extra) * n_logits * SP_BF16_BYTES;
}

/* Chunks are recomputed one at a time, inside the head's backward. Their weight gradients are summed out of
 * place, which takes three copies, but only after the chunk's logits are gone. */
static void size_chunked_loss(double chunk_bytes, sp_footprint *footprint)
{
    if (chunk_bytes > 2 * footprint->head.weight_grad_bytes)
        footprint->head_logits_bytes = chunk_bytes;
    else
        footprint->head.weight_grad_bytes *= 3;
}

static void size_head(const sp_job *job, const sp_frame *frame, const sp_option *option,
                      const sp_layer_tensors *tensors, sp_footprint *footprint)
{
    /* A multi-token-prediction layer adds the norms of its two inputs, and one before the head. */
    const int n_norms = 1 + 3 * job->arch.mtp_layers;
    footprint->head_saved_bytes = n_norms * (tensors->input_bytes + tensors->norm_bytes);
    footprint->head = (sp_working_set){
        .saved_bytes = footprint->head_saved_bytes,
        .weight_grad_bytes = SP_BF16_BYTES * sp_local_params(job, frame, SP_DENSE_SIDE, SP_HEAD),
        .temporary_bytes = (frame->tp > 1 ? 2 : 1) * tensors->whole_bytes,
    };
    const double n_logits = sp_rank_tokens(job, frame, option) * job->arch.vocab / frame->tp;
    if (option->loss_chunks > 1)
        size_chunked_loss(n_logits / option->loss_chunks * loss_bytes_per_logit(job, frame), footprint);
    else
        size_whole_loss(job, frame, n_logits, footprint);
}

void sp_phases_footprint(const sp_job *job, const sp_frame *frame, const sp_option *option,
                         sp_footprint *footprint)
{
    *footprint = (sp_footprint){0};
    layer_sizes layer = {0};
    for (sp_unit kind = SP_DENSE_LAYER; kind < SP_N_KINDS; kind++) {
        if (job->params.n_layers[kind] == 0)
            continue;
        size_layer(job, frame, option, kind, &layer);
        size_footprint(job, frame, option, kind, &layer, &footprint->layers[kind]);
    }
    /* The last kind is the one with experts, if any has them. The residual stream is the same in both. */
    size_head(job, frame, option, &layer.tensors, footprint);
    footprint->swapped_bytes = layer.tensors.input_bytes;
    footprint->dispatcher_bytes = layer.fused_dispatch ? layer.tensors.received_bytes : 0;
}
