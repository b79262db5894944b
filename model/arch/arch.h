/* A transformer's architecture, and its parameters. */
#ifndef SP_MODEL_ARCH_ARCH_H
#define SP_MODEL_ARCH_ARCH_H

#include "model/schema/inputs.h"

#include <stdint.h>

/* The fields are the settings of those names, with their defaults applied. A model given as totals has only
 * the first line. Without a layer of experts, experts and topk are 0. With MLA, kv_heads is heads, head_dim
 * is qk_width and qk_norm is false: its two latent norms are always there. */
typedef struct {
    int layers, hidden, experts, topk, dispatch_hidden;
    int ffn_hidden, heads, kv_heads, head_dim, vocab;
    int expert_hidden, shared_experts, shared_expert_hidden, dense_layers, moe_layer_step;
    int q_lora_rank, kv_lora_rank, qk_nope_dim, qk_rope_dim, v_head_dim;
    int sliding_window, window_layers, mtp_layers;
    bool gated_mlp, tied_embeddings, qk_norm, qk_norm_wide, window_chunked;
    bool qkv_bias, out_bias, mlp_bias, expert_bias, router_bias, attention_sinks, shared_expert_gate;
    /* With or without MLA: the width of a query or key head and of a value head. */
    int qk_width, v_width;
    uint8_t dense_layer_bits[SP_MAX_LAYERS / 8]; /* dense_layer_ids */
} sp_arch;

/* The parts of a model that are gathered and reduced as one. The first SP_N_KINDS are the kinds of layer. */
typedef enum {
    SP_DENSE_LAYER,
    SP_MOE_LAYER,
    SP_EMBEDDING,
    SP_HEAD,
    SP_N_UNITS,
    SP_N_KINDS = SP_EMBEDDING
} sp_unit;

typedef struct {
    double split_params;  /* dense, and divided by tp */
    double whole_params;  /* dense, and copied on each tp rank: norms, the router, MLA's down projections */
    double expert_params; /* all the routed experts */
} sp_unit_params;

typedef struct {
    /* One of each unit. The head has the final norm, the projections and norms of the multi-token-prediction
     * layers, and its matrix even when that is tied; tied_params is then the size of that matrix. */
    sp_unit_params units[SP_N_UNITS];
    double tied_params;
    int n_layers[SP_N_KINDS]; /* multi-token-prediction layers included */
    double total_params, active_params;
} sp_params;

/* Reads and checks the dimensions of resolved inputs. Impossible or missing ones are refused by name. With
 * as_totals only the first line of sp_arch is read. */
sp_status sp_arch_build(const sp_inputs *in, bool as_totals, sp_arch *arch, sp_error *err);

/* Makes a preset follow the user's overrides; call it before sp_arch_build. `experts` 0 and `kv_lora_rank` 0
 * take away the dimensions that go with them, and layer_activation_gib is scaled to seq_len. A stated
 * dimension that the model does not use gets a warning. A second call changes nothing. */
sp_status sp_arch_settle(sp_inputs *in, sp_notes *notes, sp_error *err);

/* The kind of a layer, counted from 0. Multi-token-prediction layers follow the last one, and are of its
 * kind. */
sp_unit sp_layer_kind(const sp_arch *arch, int layer);

/* Exact counts, as transformers gives them. */
void sp_count_params(const sp_arch *arch, sp_params *params);

#endif
