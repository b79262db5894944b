#include "engine/launch/trainers/megatron_model.h"

#include "engine/launch/trainers/syntax.h"

static bool has_experts(const sp_arch *arch, int layer)
{
    return sp_layer_kind(arch, layer) == SP_MOE_LAYER;
}

/* A 0 or 1 for each layer, as the Python expression that Megatron evaluates: '([0]*3+[1]*58)'. */
static void write_pattern(sp_sink *script, const char *flag, const sp_arch *arch,
                          bool (*is_set)(const sp_arch *, int))
{
    sp_print(script, "    %s '(", flag);
    for (int from = 0, end = 0; from < arch->layers; from = end) {
        while (end < arch->layers && is_set(arch, end) == is_set(arch, from))
            end++;
        sp_print(script, "%s[%d]*%d", from ? "+" : "", is_set(arch, from), end - from);
    }
    sp_write_text(script, ")'\n");
}

static void write_attention(sp_sink *script, const sp_job *job)
{
    const sp_arch *arch = &job->arch;
    sp_argument(script, "--num-attention-heads %d", arch->heads);
    sp_argument(script, "--kv-channels %d", arch->v_width);
    if (arch->kv_heads != arch->heads)
        sp_argument(script, "--group-query-attention --num-query-groups %d", arch->kv_heads);
    if (arch->kv_lora_rank > 0) {
        sp_argument(script, "--multi-latent-attention");
        if (arch->q_lora_rank > 0)
            sp_argument(script, "--q-lora-rank %d", arch->q_lora_rank);
        sp_argument(script, "--kv-lora-rank %d", arch->kv_lora_rank);
        sp_argument(script, "--qk-head-dim %d", arch->qk_nope_dim);
        sp_argument(script, "--qk-pos-emb-head-dim %d", arch->qk_rope_dim);
        sp_argument(script, "--v-head-dim %d", arch->v_width);
    }
    /* With MLA this switches on the two latent norms. */
    if (arch->qk_norm || arch->kv_lora_rank > 0)
        sp_argument(script, "--qk-layernorm");
    if (arch->attention_sinks)
        sp_argument(script, "--softmax-type learnable");
    if (!sp_window_matters(job))
        return;
    sp_argument(script, "--window-size '%d,0'", arch->sliding_window - 1); /* besides the token itself */
    if (arch->window_layers < arch->layers)
        write_pattern(script, "--window-attn-skip-freq", arch, sp_layer_has_window);
}

static void write_mlp(sp_sink *script, const sp_job *job)
{
    const sp_arch *arch = &job->arch;
    sp_argument(script, "--ffn-hidden-size %d",
                arch->ffn_hidden > 0 ? arch->ffn_hidden : arch->expert_hidden);
    if (arch->gated_mlp)
        sp_argument(script, "--swiglu");
    if (!sp_has_experts(job))
        return;
    sp_argument(script, "--moe-ffn-hidden-size %d", arch->expert_hidden);
    write_pattern(script, "--moe-layer-freq", arch, has_experts);
    if (arch->shared_experts > 0)
        sp_argument(script, "--moe-shared-expert-intermediate-size %d", sp_shared_width(arch));
    if (arch->shared_expert_gate)
        sp_argument(script, "--moe-shared-expert-gate");
}

void sp_write_megatron_model(sp_sink *script, const sp_job *job, sp_definition definition, int tp)
{
    const sp_arch *arch = &job->arch;
    sp_argument(script, "--num-layers %d", arch->layers);
    sp_argument(script, "--hidden-size %d", arch->hidden);
    sp_argument(script, "--max-position-embeddings %d", job->seq_len);
    if (sp_has_experts(job)) {
        sp_argument(script, "--num-experts %d", arch->experts);
        sp_argument(script, "--moe-router-topk %d", arch->topk);
        if (arch->topk == 1) /* the softmax of one score has no gradient, and Megatron refuses it */
            sp_argument(script, "--moe-router-pre-softmax");
    }
    if (definition == SP_OWN_DEFINITION)
        return;
    write_attention(script, job);
    write_mlp(script, job);
    sp_argument(script, "--vocab-size %d", arch->vocab);
    sp_argument(script, "--padded-vocab-size %d", (arch->vocab + tp - 1) / tp * tp);
    if (!arch->tied_embeddings)
        sp_argument(script, "--untie-embeddings-and-output-weights");
    if (definition == SP_MEGATRON_GPT)
        sp_argument(script, "--disable-bias-linear%s", arch->qkv_bias ? " --add-qkv-bias" : "");
    if (arch->mtp_layers > 0)
        sp_argument(script, "--mtp-num-layers %d", arch->mtp_layers);
    sp_argument(script, "--normalization RMSNorm");
    sp_argument(script, "--position-embedding-type rope");
}
