/* Trained parameters, tensor by tensor. Every norm is an RMSNorm: one weight a channel. Buffers are left out,
 * such as the router's balancing bias in DeepSeek-V3, which has no gradient. */
#include "model/arch/arch.h"

static void add_grouped_attention(const sp_arch *arch, sp_unit_params *layer)
{
    const double query_width = (double)arch->heads * arch->head_dim;
    const double key_width = (double)arch->kv_heads * arch->head_dim;
    layer->split_params += (query_width + 2 * key_width) * (arch->hidden + arch->qkv_bias);
    if (arch->qk_norm)
        layer->whole_params += arch->qk_norm_wide ? query_width + key_width : 2.0 * arch->head_dim;
}

/* Multi-head latent attention (DeepSeek-V2, arXiv 2405.04434). Only the down projections take a bias. */
static void add_latent_attention(const sp_arch *arch, sp_unit_params *layer)
{
    const double down_width = (double)arch->q_lora_rank + arch->kv_lora_rank + arch->qk_rope_dim;
    const double latent_norms = (double)arch->q_lora_rank + arch->kv_lora_rank;
    layer->whole_params += down_width * (arch->hidden + arch->qkv_bias) + latent_norms;

    const double query_input = arch->q_lora_rank > 0 ? arch->q_lora_rank : arch->hidden;
    layer->split_params += query_input * arch->heads * arch->qk_width;
    layer->split_params += (double)arch->kv_lora_rank * arch->heads * (arch->qk_nope_dim + arch->v_width);
}

/* All of a layer but its MLP. */
static sp_unit_params attention_and_norms(const sp_arch *arch)
{
    sp_unit_params layer = {.whole_params = 2.0 * arch->hidden};
    if (arch->kv_lora_rank > 0)
        add_latent_attention(arch, &layer);
    else
        add_grouped_attention(arch, &layer);
    layer.split_params += (double)arch->heads * arch->v_width * arch->hidden;
    layer.whole_params += arch->out_bias ? arch->hidden : 0;
    layer.split_params += arch->attention_sinks ? arch->heads : 0;
    return layer;
}

static void add_mlp(const sp_arch *arch, double inner_width, bool bias, sp_unit_params *unit)
{
    const double up_width = inner_width * (arch->gated_mlp ? 2 : 1);
    unit->split_params += up_width * (arch->hidden + bias) + inner_width * arch->hidden;
    unit->whole_params += bias ? arch->hidden : 0;
}

static double dense_params(const sp_unit_params *unit)
{
    return unit->split_params + unit->whole_params;
}

static double one_expert_params(const sp_arch *arch)
{
    sp_unit_params expert = {0};
    add_mlp(arch, arch->expert_hidden, arch->expert_bias, &expert);
    return dense_params(&expert);
}

static sp_unit_params dense_layer(const sp_arch *arch)
{
    sp_unit_params layer = attention_and_norms(arch);
    add_mlp(arch, arch->ffn_hidden, arch->mlp_bias, &layer);
    return layer;
}

/* The shared experts are one wide MLP. */
static sp_unit_params moe_layer(const sp_arch *arch)
{
    sp_unit_params layer = attention_and_norms(arch);
    layer.whole_params += (double)arch->experts * (arch->hidden + arch->router_bias);
    layer.expert_params = arch->experts * one_expert_params(arch);
    if (arch->shared_experts > 0)
        add_mlp(arch, (double)arch->shared_experts * arch->shared_expert_hidden, arch->mlp_bias, &layer);
    layer.whole_params += arch->shared_expert_gate ? arch->hidden : 0;
    return layer;
}

/* A multi-token-prediction layer (DeepSeek-V3, arXiv 2412.19437) norms its two inputs, projects them to one,
 * and norms its output. It shares the embedding and the head's matrix. */
static sp_unit_params head(const sp_arch *arch)
{
    const double hidden = arch->hidden;
    return (sp_unit_params){
        .split_params = hidden * arch->vocab + arch->mtp_layers * 2 * hidden * hidden,
        .whole_params = hidden + arch->mtp_layers * 3 * hidden,
    };
}

void sp_count_params(const sp_arch *arch, sp_params *params)
{
    *params = (sp_params){0};
    for (int layer = 0; layer < arch->layers + arch->mtp_layers; layer++)
        params->n_layers[sp_layer_kind(arch, layer)]++;
    if (params->n_layers[SP_DENSE_LAYER] > 0)
        params->units[SP_DENSE_LAYER] = dense_layer(arch);
    if (params->n_layers[SP_MOE_LAYER] > 0)
        params->units[SP_MOE_LAYER] = moe_layer(arch);
    params->units[SP_EMBEDDING].split_params = (double)arch->vocab * arch->hidden;
    params->units[SP_HEAD] = head(arch);
    params->tied_params = arch->tied_embeddings ? params->units[SP_EMBEDDING].split_params : 0;

    double dense = -params->tied_params;
    for (int unit = 0; unit < SP_N_UNITS; unit++)
        dense += (unit < SP_N_KINDS ? params->n_layers[unit] : 1) * dense_params(&params->units[unit]);
    const double expert_in_every_layer = params->n_layers[SP_MOE_LAYER] * one_expert_params(arch);
    params->total_params = dense + arch->experts * expert_in_every_layer;
    params->active_params = dense + arch->topk * expert_in_every_layer;
}
