#include "model/memory/tensors.h"

#include "model/arch/matrices.h"
#include "model/mesh/batch.h"

enum { INDEX_BYTES = 8 };

/* An eager RMSNorm saves its input in fp32 and the normalised values, where a kernel saves the input alone:
 * two more bf16 tensors. */
static double norm_extra_tensors(const sp_job *job)
{
    return job->impl.fused_norm || job->impl.compile ? 0 : 2;
}

/* Copies of a column-parallel product's input that are saved, in units of one tp rank's part. DTensor saves
 * the gathered input, while Megatron gathers it again in backward. */
static double saved_input_parts(const sp_job *job, const sp_frame *frame)
{
    return sp_is_megatron(job) ? 1 : frame->tp;
}

/* What the projections save besides queries, keys and values, in values a token over all tp ranks. */
static double projection_width(const sp_job *job, const sp_frame *frame)
{
    const sp_arch *arch = &job->arch;
    const double extra = norm_extra_tensors(job);
    if (!arch->kv_lora_rank)
        return arch->qk_norm ? (1 + extra) * (arch->heads + arch->kv_heads) * arch->qk_width : 0;
    /* Each latent is saved before and after its norm. The values are a view, which keeps the unrotated part
     * of the keys alive beside their concatenated copy. */
    const double latents = (2 + extra) * (arch->q_lora_rank + arch->kv_lora_rank) + arch->qk_rope_dim;
    return latents * saved_input_parts(job, frame) + (double)arch->heads * arch->qk_nope_dim;
}

/* Flash attention saves queries, keys, values, its output and one fp32 number a head (Dao, 2023). */
static void size_attention(const sp_job *job, const sp_frame *frame, const sp_option *option,
                           double column_bytes, sp_layer_tensors *tensors)
{
    const sp_arch *arch = &job->arch;
    const bool ulysses = frame->cp > 1 && option->cp_style == SP_ULYSSES;
    const bool ring = frame->cp > 1 && !ulysses;
    /* A rank that splits heads gets at least one key head, so keys may be repeated. */
    const double kv_heads = sp_max(arch->kv_lora_rank ? arch->heads : arch->kv_heads,
                                   (double)frame->tp * (ulysses ? frame->cp : 1));
    const double q_bytes = column_bytes * arch->heads * arch->qk_width;
    const double kv_bytes = column_bytes * kv_heads * (arch->qk_width + arch->v_width);
    const double out_bytes = column_bytes * arch->heads * arch->v_width;
    const double log_sum_bytes = column_bytes * arch->heads * (SP_FP32_BYTES / SP_BF16_BYTES);

    /* Ulysses saves the output in both layouts: by heads for the kernel, by tokens for the projection. */
    tensors->core_bytes = (ulysses ? 2 : 1) * out_bytes + log_sum_bytes;
    tensors->attention_bytes = tensors->norm_bytes + column_bytes * projection_width(job, frame) + q_bytes +
                               kv_bytes + tensors->core_bytes;
    tensors->core_grad_bytes = out_bytes + q_bytes + kv_bytes;
    /* Ulysses exchanges each gradient out of place. A ring holds two blocks of keys and values, their fp32
     * gradients as sent and as received, and the queries' fp32 gradient. */
    if (ulysses)
        tensors->core_grad_bytes *= 2;
    if (ring)
        tensors->core_grad_bytes += (2 + 2 * 2) * kv_bytes + 2 * q_bytes;
}

/* Experts are not split by tp: each tp rank routes its own part of the sequence. */
static void size_experts(const sp_job *job, const sp_frame *frame, double column_bytes,
                         sp_layer_tensors *tensors)
{
    const sp_arch *arch = &job->arch;
    const double tokens = column_bytes / SP_BF16_BYTES;
    const double imbalance = sp_min(job->impl.expert_imbalance, frame->ep);
    /* For each visit: the expert, the sorted order and the token as indices, and the weight. */
    tensors->router_bytes =
        tokens * (arch->experts * SP_FP32_BYTES + arch->topk * (3 * INDEX_BYTES + SP_BF16_BYTES));
    tensors->sent_bytes = column_bytes * arch->topk * arch->dispatch_hidden;
    tensors->received_bytes = tensors->sent_bytes * imbalance;
    tensors->expert_bytes = column_bytes * arch->topk * arch->expert_hidden * imbalance;
}

void sp_layer_tensors_of(const sp_job *job, const sp_frame *frame, const sp_option *option, sp_unit kind,
                         sp_layer_tensors *tensors)
{
    const sp_arch *arch = &job->arch;
    /* One value for each token, shared among the tp ranks. */
    const double column_bytes = sp_rank_tokens(job, frame, option) * SP_BF16_BYTES / frame->tp;
    const double input_bytes = column_bytes * arch->hidden;
    /* Eager SwiGLU saves the gate, its activation, the up projection and their product; a fused one
     * recomputes the activation. A plain MLP saves the values before and after its activation. */
    const bool fused_mlp = job->impl.fused_mlp || job->impl.compile;
    *tensors = (sp_layer_tensors){
        .input_bytes = input_bytes,
        .whole_bytes = input_bytes * frame->tp,
        .norm_bytes = input_bytes * (saved_input_parts(job, frame) + norm_extra_tensors(job)),
        .inner_bytes = column_bytes * sp_common_mlp_width(arch, kind),
        .n_inner = sp_mlp_matrices(arch) + (arch->gated_mlp && !fused_mlp),
    };
    size_attention(job, frame, option, column_bytes, tensors);
    if (kind == SP_MOE_LAYER)
        size_experts(job, frame, column_bytes, tensors);
}

double sp_saved_bytes(const sp_job *job, const sp_layer_tensors *tensors)
{
    return sp_before_mlp_bytes(tensors) + tensors->n_inner * (tensors->inner_bytes + tensors->expert_bytes) +
           tensors->received_bytes + sp_combine_saved_bytes(job, tensors);
}

/* The outputs of the first, third, fifth... matrix product. The router's and the experts' grouped products
 * are not counted, and always repeated. */
static double alternate_products_bytes(const sp_job *job, const sp_frame *frame, const sp_option *option,
                                       sp_unit kind)
{
    sp_matrices matrices;
    sp_layer_matrices(&job->arch, kind, &matrices);
    /* Backward never reads the last product's output. Eager mode keeps it all the same; a compiler does not.
     */
    const int count = matrices.count - (job->impl.compile && matrices.count > matrices.n_attention);
    double width = 0;
    for (int i = 0; i < count; i += 2) {
        const sp_matrix *matrix = &matrices.items[i];
        width += matrix->outputs / (matrix->tp_split == SP_SPLIT_OUTPUTS ? frame->tp : 1);
    }
    return sp_rank_tokens(job, frame, option) * SP_BF16_BYTES * width;
}

double sp_selective_bytes(const sp_job *job, const sp_frame *frame, const sp_option *option, sp_unit kind,
                          const sp_layer_tensors *tensors)
{
    if (job->framework->selective == SP_SELECTIVE_MODULES)
        return sp_saved_bytes(job, tensors) - 2 * tensors->norm_bytes - tensors->inner_bytes -
               tensors->expert_bytes;
    const double reduce_scatters_bytes = frame->tp > 1 ? 2 * tensors->input_bytes : 0;
    const double all_to_alls_bytes = frame->ep > 1 ? tensors->received_bytes + tensors->sent_bytes : 0;
    return alternate_products_bytes(job, frame, option, kind) + tensors->core_bytes + reduce_scatters_bytes +
           all_to_alls_bytes;
}
