/* Device time of one micro-batch in one unit: matrix products, attention, memory-bound operators and
 * launches. */
#include "model/mesh/batch.h"
#include "model/time/shape.h"
#include "model/time/time.h"

/* Kernels work on tiles of 128 rows. An expert's tokens leave half a tile empty on average. */
static const double tile_rows = 128;

/* Backward has two products for each of forward's. Flash attention's has five for two, since it computes the
 * scores again (Dao, 2023). A memory-bound operator reads its input and a gradient, and writes a gradient. */
static const double product_backward_ratio = 2, attention_backward_ratio = 2.5,
                    pointwise_backward_ratio = 1.5;

/* Each weight's gradient is written, read and stored in fp32, or read and written in fp32. */
static const double gradient_traffic_bytes = 8;

/* Operators that the host launches in a layer's forward, and in its routing. Round figures: the fitted
 * launch_us takes up their error. */
static const double compiled_layer_operators = 15, eager_layer_operators = 40, routing_operators = 30;

/* Those of the routing that follow the wait for the token counts, when it is fused. */
static const double fused_routing_operators = 8;

/* Arithmetic, and the part of the operands' traffic that it does not hide. That part makes narrow products
 * slow, and those with few rows for their weights. In fp8 the input is also scanned for its scale and cast.
 */
static double product_s(const sp_job *job, double rows, double in_width, double out_width, double efficiency,
                        bool fp8)
{
    const sp_constants *constants = &job->constants;
    const double speedup = fp8 ? job->cluster.fp8_speedup * constants->fp8_efficiency : 1;
    const double flops_per_s =
        job->cluster.peak_flops_per_s * constants->matmul_efficiency * efficiency * speedup;
    const double operand_bytes = SP_BF16_BYTES * (in_width * out_width + rows * (in_width + out_width));
    const double cast_bytes = fp8 ? (2 * SP_BF16_BYTES + 1) * rows * (in_width + out_width) / 2 : 0;
    return 2 * rows * in_width * out_width / flops_per_s +
           sp_memory_s(job, constants->operand_exposure * operand_bytes + cast_bytes);
}

static double split_product_s(const sp_job *job, const sp_matrix *matrix, double tokens, double tp)
{
    return product_s(job, matrix->tp_split == SP_UNSPLIT ? tokens / tp : tokens,
                     matrix->tp_split == SP_SPLIT_INPUTS ? matrix->inputs / tp : matrix->inputs,
                     matrix->tp_split == SP_SPLIT_OUTPUTS ? matrix->outputs / tp : matrix->outputs, 1,
                     job->impl.fp8);
}

static double experts_s(const sp_job *job, const sp_frame *frame, const sp_layer_shape *shape,
                        double routed_rows)
{
    const double n_local = (double)job->arch.experts / frame->ep;
    double seconds = 0;
    for (int i = 0; i < shape->expert.count; i++) {
        const sp_matrix *matrix = &shape->expert.items[i];
        seconds += n_local * product_s(job, routed_rows / n_local + tile_rows / 2, matrix->inputs,
                                       matrix->outputs, job->constants.expert_efficiency, job->impl.fp8);
    }
    return seconds;
}

/* Each call of the kernel spends about two tiles of keys on the diagonal and on its start and end. A ring
 * makes cp calls, and merges their outputs in fp32. */
static double attention_s(const sp_job *job, const sp_frame *frame, const sp_option *option,
                          const sp_layer_shape *shape, double split_tokens)
{
    const sp_constants *constants = &job->constants;
    const double n_calls = option->cp_style == SP_RING ? frame->cp : 1;
    const double flops = split_tokens * (sp_mean_keys(job) + n_calls * 2 * tile_rows) * sp_score_flops(shape);
    const double efficiency =
        job->impl.vendor_kernels ? constants->vendor_attention_efficiency : constants->attention_efficiency;
    const double merge_bytes =
        (n_calls - 1) * split_tokens * shape->output_width * (SP_BF16_BYTES + 2 * SP_FP32_BYTES);
    return flops / (job->cluster.peak_flops_per_s * efficiency) + sp_memory_s(job, merge_bytes);
}

/* Norms and activation functions: what Megatron's selective recompute repeats. A fused operator reads each
 * input and writes each output once. */
static double cheap_modules_s(const sp_job *job, const sp_layer_shape *shape, double split_tokens,
                              double routed_rows)
{
    const sp_arch *arch = &job->arch;
    const double normed_width =
        2.0 * arch->hidden + (arch->qk_norm ? shape->query_width + shape->key_width : 0);
    const double norm_values = 2 * split_tokens * normed_width * sp_traffic_ratio(job, job->impl.fused_norm);
    const double inner_values = split_tokens * shape->mlp_width + routed_rows * shape->expert_width;
    const double activation_values = (arch->gated_mlp ? 3 : 2) * inner_values *
                                     sp_traffic_ratio(job, job->impl.fused_mlp || job->impl.vendor_kernels);
    return sp_memory_s(job, SP_BF16_BYTES * (norm_values + activation_values));
}

/* Residual additions, rotation, and moving routed tokens into and out of the experts' order. A plain
 * all-to-all needs them in rank order as well. */
static double other_pointwise_s(const sp_job *job, const sp_frame *frame, const sp_option *option,
                                const sp_layer_shape *shape, double split_tokens, double routed_rows)
{
    const bool fused_dispatch = frame->ep > 1 && option->dispatcher != SP_ALLTOALL;
    const double n_reorders = frame->ep > 1 && !fused_dispatch ? 4 : 2;
    /* torch.compile does not trace through routing, whose shapes depend on the data. */
    const double routing_traffic_ratio =
        fused_dispatch || job->impl.vendor_kernels ? 1 : job->constants.eager_traffic;
    const double residual_values = 2 * 3 * split_tokens * job->arch.hidden;
    const double rotated_values = 2 * split_tokens * (shape->query_width + shape->key_width) *
                                  sp_traffic_ratio(job, job->impl.vendor_kernels);
    const double routed_values =
        2 * n_reorders * routed_rows * job->arch.dispatch_hidden * routing_traffic_ratio;
    return sp_memory_s(job, SP_BF16_BYTES * (residual_values + rotated_values + routed_values));
}

/* The host launches ahead of the device, so its time shows only when it is the slower. Transformer Engine
 * launches the products of each local expert apart. */
static double host_s(const sp_job *job, const sp_frame *frame, sp_unit kind)
{
    double n_operators = job->impl.compile ? compiled_layer_operators : eager_layer_operators;
    if (kind == SP_MOE_LAYER && job->impl.vendor_kernels && !sp_is_ascend(&job->cluster))
        n_operators +=
            routing_operators + (double)sp_mlp_matrices(&job->arch) * job->arch.experts / frame->ep;
    return n_operators * job->constants.launch_s;
}

/* Routing makes the host wait for the token counts, and the device then idles until the host has caught up.
 */
static double routing_stall_s(const sp_job *job)
{
    return (job->impl.vendor_kernels ? fused_routing_operators : routing_operators) * job->constants.launch_s;
}

static double gradient_s(const sp_job *job, const sp_frame *frame, sp_unit unit)
{
    const double params =
        sp_local_params(job, frame, SP_DENSE_SIDE, unit) + sp_local_params(job, frame, SP_EXPERT_SIDE, unit);
    return sp_memory_s(job, params * gradient_traffic_bytes);
}

static sp_unit_compute layer_compute(const sp_job *job, const sp_frame *frame, const sp_option *option,
                                     sp_unit kind)
{
    sp_layer_shape shape;
    sp_layer_shape_of(job, kind, &shape);
    const double tokens = sp_rank_tokens(job, frame, option), split_tokens = tokens / frame->tp;
    const double routed_rows = kind == SP_MOE_LAYER ? sp_routed_rows(job, frame, option) : 0;

    sp_unit_compute layer = {
        .attention_s = attention_s(job, frame, option, &shape, split_tokens),
        .experts_s = experts_s(job, frame, &shape, routed_rows),
    };
    if (shape.router.outputs > 0)
        layer.projection_s = split_product_s(job, &shape.router, tokens, frame->tp);
    double every_other_product_s = 0;
    for (int i = 0; i < shape.common.count; i++) {
        const double seconds = split_product_s(job, &shape.common.items[i], tokens, frame->tp);
        layer.projection_s += seconds;
        every_other_product_s += i % 2 != 0 ? seconds : 0;
    }
    const double products_s = layer.projection_s + layer.experts_s;
    const double modules_s = cheap_modules_s(job, &shape, split_tokens, routed_rows);
    const double pointwise_s =
        modules_s + other_pointwise_s(job, frame, option, &shape, split_tokens, routed_rows);

    const double launches_s = host_s(job, frame, kind),
                 stall_s = kind == SP_MOE_LAYER ? routing_stall_s(job) : 0;
    const double backward_s = product_backward_ratio * products_s +
                              attention_backward_ratio * layer.attention_s +
                              pointwise_backward_ratio * pointwise_s + gradient_s(job, frame, kind);
    const double forward_s = products_s + layer.attention_s + pointwise_s;
    layer.idle_s[SP_FORWARD] = sp_max(launches_s - forward_s, 0);
    layer.idle_s[SP_BACKWARD] = sp_max(product_backward_ratio * launches_s - backward_s, 0);
    layer.forward_s = forward_s + layer.idle_s[SP_FORWARD] + stall_s;
    layer.backward_s = backward_s + layer.idle_s[SP_BACKWARD] + stall_s;
    layer.selective_s = job->framework->selective == SP_SELECTIVE_MODULES
                            ? modules_s
                            : every_other_product_s + layer.experts_s + pointwise_s;
    return layer;
}

/* Every multi-token-prediction layer adds a projection, and another pass through the head and the loss. The
 * head stays in bf16. */
static sp_unit_compute head_compute(const sp_job *job, const sp_frame *frame, const sp_option *option)
{
    const sp_arch *arch = &job->arch;
    const double tokens = sp_rank_tokens(job, frame, option), vocab = (double)arch->vocab / frame->tp;
    const double n_chunks = option->loss_chunks, n_passes = 1 + arch->mtp_layers;
    const double products_s =
        n_passes * n_chunks * product_s(job, tokens / n_chunks, arch->hidden, vocab, 1, false) +
        arch->mtp_layers * product_s(job, tokens / frame->tp, 2.0 * arch->hidden, arch->hidden, 1, false);
    /* A fused loss reads the logits twice in forward, and reads and writes them in backward. */
    const double loss_s = n_passes * sp_memory_s(job, 2 * SP_BF16_BYTES * tokens * vocab *
                                                          sp_traffic_ratio(job, job->impl.fused_loss));
    return (sp_unit_compute){
        .forward_s = products_s + loss_s,
        .backward_s = product_backward_ratio * products_s + pointwise_backward_ratio * loss_s +
                      n_chunks * gradient_s(job, frame, SP_HEAD),
        .projection_s = products_s,
    };
}

void sp_compute_of(const sp_job *job, const sp_frame *frame, const sp_option *option, sp_compute *compute)
{
    *compute = (sp_compute){0};
    for (int kind = 0; kind < SP_N_KINDS; kind++)
        if (job->params.n_layers[kind] > 0)
            compute->units[kind] = layer_compute(job, frame, option, (sp_unit)kind);
    if (job->has_arch) {
        compute->units[SP_EMBEDDING].backward_s = gradient_s(job, frame, SP_EMBEDDING);
        compute->units[SP_HEAD] = head_compute(job, frame, option);
    }
}
