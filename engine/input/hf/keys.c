#include "engine/input/hf/keys.h"

#include "engine/io/json_read.h"

#include <string.h>
#include <strings.h>

enum { MAX_NAMES = 6, MAX_STARTS = 14 };

static const char *const synonyms[][MAX_NAMES] = {
    {"num_hidden_layers", "num_layers", "n_layers"},
    {"num_attention_heads", "n_heads"},
    {"num_key_value_heads", "num_kv_heads", "n_kv_heads", "multi_query_group_num", "num_query_groups"},
    {"head_dim", "kv_channels"},
    {"intermediate_size", "ffn_hidden_size"},
    {"vocab_size", "padded_vocab_size"},
    {"num_experts", "num_local_experts", "n_routed_experts", "moe_num_experts"},
    {"num_experts_per_tok", "experts_per_token", "num_experts_per_token", "moe_topk", "moe_k", "moe_top_k"},
    {"moe_intermediate_size", "moe_ffn_hidden_size", "expert_intermediate_size"},
    {"n_shared_experts", "num_shared_experts", "moe_num_shared_experts", "num_shared_expert"},
    {"shared_expert_intermediate_size", "shared_intermediate_size"},
    {"first_k_dense_replace", "num_dense_layers", "moe_layer_start_index"},
    {"use_qk_norm", "qk_norm", "qk_layernorm"},
    {"num_nextn_predict_layers", "num_mtp_layers", "mtp_num_hidden_layers", "num_mtp_modules"},
};

/* Each key that begins in one of these ways, and is on. */
static const struct {
    const char *structure, *starts[MAX_STARTS];
} unmodelled[] = {
    {"state-space layers",
     {"mamba_", "ssm_", "state_size", "d_state", "time_step_rank", "hybrid_override_pattern",
      "attn_layer_period", "attn_layer_indices", "layers_block_type"}},
    {"convolutional or recurrent layers",
     {"conv_kernel", "conv_L_cache", "lru_width", "H_cycles", "block_types"}},
    {"linear-attention layers",
     {"linear_attn", "linear_attention", "linear_num_", "linear_key_", "linear_value_", "linear_conv_",
      "full_attention_interval", "layer_group_size"}},
    {"an encoder or cross-attention",
     {"is_encoder_decoder", "add_cross_attention", "cross_attention_layers", "encoder_layers",
      "num_decoder_layers"}},
    {"sparse attention with an indexer", {"index_", "indexer_", "compress_rat", "sparse_attention_config"}},
    {"layers of differing shapes",
     {"block_configs", "per_layer_config", "swa_num_", "swa_head_dim", "global_head_dim",
      "num_kv_shared_layers", "use_cla", "num_attention_heads_per_layer"}},
    {"gated or low-rank attention outputs", {"attn_output_gate", "attention_output_gate", "o_lora_rank"}},
    {"further embeddings or residual streams",
     {"hidden_size_per_layer_input", "altup_num_inputs", "hc_mult", "ngram_vocab_size", "word_embed_proj_dim",
      "type_vocab_size"}},
    {"attention and MLP side by side", {"parallel_attn"}},
    {"experts of another kind", {"zero_expert_num", "moe_latent_size", "enable_moe_block", "ffn_config"}},
};

static bool is_one_of(const char *key, const char *const names[MAX_NAMES])
{
    for (int i = 0; i < MAX_NAMES && names[i]; i++) {
        if (strcmp(key, names[i]) == 0)
            return true;
    }
    return false;
}

const cJSON *sp_hf_find(const cJSON *config, const char *key)
{
    const cJSON *item = cJSON_GetObjectItemCaseSensitive(config, key);
    for (size_t row = 0; row < SP_COUNT_OF(synonyms) && !item; row++) {
        if (!is_one_of(key, synonyms[row]))
            continue;
        for (int i = 0; i < MAX_NAMES && synonyms[row][i] && !item; i++)
            item = cJSON_GetObjectItemCaseSensitive(config, synonyms[row][i]);
    }
    return item;
}

bool sp_hf_is_on(const cJSON *item)
{
    if (cJSON_IsNumber(item))
        return item->valuedouble != 0;
    if (cJSON_IsString(item)) {
        const char *text = item->valuestring;
        return text[0] && strcmp(text, "0") != 0 && strcasecmp(text, "false") != 0;
    }
    return cJSON_IsTrue(item) || (item && item->child);
}

sp_status sp_hf_value(const cJSON *item, sp_setting_id like, sp_inputs *scratch, int *value, sp_error *err)
{
    *value = 0;
    if (cJSON_IsNull(item))
        return SP_OK;
    char number[SP_NUMBER_SIZE];
    const char *text = sp_json_scalar_text(item, number);
    if (!text)
        return SP_REFUSE(err, "%s: must be one value, got %s", item->string, sp_json_kind(item));
    if (sp_inputs_set(scratch, like, text, SP_FROM_PRESET, err) != SP_OK) {
        if (strcmp(item->string, sp_settings[like].name) != 0)
            sp_error_prefix(err, "%s", item->string);
        return SP_BAD_INPUT;
    }
    *value = (int)sp_inputs_number(scratch, like);
    return SP_OK;
}

sp_status sp_hf_refuse_structure(const char *key, const char *structure, sp_error *err)
{
    return SP_REFUSE(
        err,
        "%s: asks for %s, which shardplan does not model and would count wrongly; give the model as "
        "totals (attn_params_b, expert_params_b, layer_activation_gib)",
        key, structure);
}

static const char *structure_of(const char *key)
{
    for (size_t row = 0; row < SP_COUNT_OF(unmodelled); row++) {
        const char *const *starts = unmodelled[row].starts;
        for (int i = 0; i < MAX_STARTS && starts[i]; i++) {
            if (strncmp(key, starts[i], strlen(starts[i])) == 0)
                return unmodelled[row].structure;
        }
    }
    return NULL;
}

sp_status sp_hf_check_structure(const cJSON *config, sp_error *err)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, config) {
        const char *structure = sp_hf_is_on(item) ? structure_of(item->string) : NULL;
        if (structure)
            return sp_hf_refuse_structure(item->string, structure, err);
    }
    /* MiniMax lists 1 for a layer of softmax attention and 0 for a linear one. */
    const cJSON *types = cJSON_GetObjectItemCaseSensitive(config, "attn_type_list");
    cJSON_ArrayForEach (item, types) {
        if (!sp_hf_is_on(item))
            return sp_hf_refuse_structure(types->string, "linear-attention layers", err);
    }
    return SP_OK;
}
