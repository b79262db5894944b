#include "engine/launch/trainers/hf_model.h"

#include "engine/io/json_write.h"

/* Keys that only some classes have. */
enum {
    HAS_ATTENTION_BIAS = 1 << 0,
    HAS_WINDOW = 1 << 1,
    HAS_WINDOW_SWITCH = 1 << 2,
    HAS_LAYER_TYPES = 1 << 3,
    HAS_DENSE_LIST = 1 << 4,
    HAS_DEEPSEEK_MOE = 1 << 5,
    QWEN_WINDOW = HAS_WINDOW | HAS_WINDOW_SWITCH | HAS_LAYER_TYPES
};

typedef struct {
    const char *architecture;
    unsigned keys;
    const char *experts_key, *expert_hidden_key, *ffn_hidden_key;
} hf_class;

#define INNER "intermediate_size"
#define MOE_INNER "moe_intermediate_size"

static const hf_class classes[SP_N_HF_DEFINITIONS] = {
    [SP_HF_LLAMA] = {"LlamaForCausalLM", HAS_ATTENTION_BIAS, NULL, NULL, INNER},
    [SP_HF_MISTRAL] = {"MistralForCausalLM", HAS_WINDOW, NULL, NULL, INNER},
    [SP_HF_QWEN2] = {"Qwen2ForCausalLM", QWEN_WINDOW, NULL, NULL, INNER},
    [SP_HF_QWEN3] = {"Qwen3ForCausalLM", HAS_ATTENTION_BIAS | QWEN_WINDOW, NULL, NULL, INNER},
    [SP_HF_MIXTRAL] = {"MixtralForCausalLM", HAS_WINDOW, "num_local_experts", INNER, NULL},
    [SP_HF_QWEN2_MOE] = {"Qwen2MoeForCausalLM", HAS_DENSE_LIST, "num_experts", MOE_INNER, INNER},
    [SP_HF_QWEN3_MOE] = {"Qwen3MoeForCausalLM", HAS_ATTENTION_BIAS | HAS_DENSE_LIST, "num_experts", MOE_INNER,
                         INNER},
    [SP_HF_OLMOE] = {"OlmoeForCausalLM", HAS_ATTENTION_BIAS, "num_experts", INNER, NULL},
    [SP_HF_GLM4_MOE] = {"Glm4MoeForCausalLM", HAS_ATTENTION_BIAS | HAS_DEEPSEEK_MOE, "n_routed_experts",
                        MOE_INNER, INNER},
    [SP_HF_DEEPSEEK_V3] = {"DeepseekV3ForCausalLM", HAS_ATTENTION_BIAS | HAS_DEEPSEEK_MOE, "n_routed_experts",
                           MOE_INNER, INNER},
    [SP_HF_DEEPSEEK_V2] = {"DeepseekV2ForCausalLM", HAS_ATTENTION_BIAS | HAS_DEEPSEEK_MOE, "n_routed_experts",
                           MOE_INNER, INNER},
    [SP_HF_GPT_OSS] = {"GptOssForCausalLM", HAS_ATTENTION_BIAS | HAS_WINDOW | HAS_LAYER_TYPES,
                       "num_local_experts", INNER, NULL},
    [SP_HF_LLAMA4] = {"Llama4ForCausalLM", HAS_LAYER_TYPES, "num_local_experts", INNER,
                      "intermediate_size_mlp"},
};

/* null is how a configuration says that it has none. */
static void put_optional(sp_json_writer *json, const char *key, int value)
{
    if (value > 0)
        sp_json_put_integer(json, key, value);
    else
        sp_json_put_null(json, key);
}

static void put_layers_of_kind(sp_json_writer *json, const char *key, const sp_arch *arch, sp_unit kind)
{
    sp_json_begin_array(json, key);
    sp_json_one_line(json);
    for (int layer = 0; layer < arch->layers; layer++)
        if (sp_layer_kind(arch, layer) == kind)
            sp_json_put_integer(json, NULL, layer);
    sp_json_end_array(json);
}

static void put_attention(sp_json_writer *json, const sp_arch *arch, sp_definition definition)
{
    sp_json_put_integer(json, "num_attention_heads", arch->heads);
    sp_json_put_integer(json, "num_key_value_heads", arch->kv_heads);
    if (arch->kv_lora_rank > 0) {
        put_optional(json, "q_lora_rank", arch->q_lora_rank);
        sp_json_put_integer(json, "kv_lora_rank", arch->kv_lora_rank);
        sp_json_put_integer(json, "qk_nope_head_dim", arch->qk_nope_dim);
        sp_json_put_integer(json, "qk_rope_head_dim", arch->qk_rope_dim);
        sp_json_put_integer(json, "v_head_dim", arch->v_width);
    } else {
        sp_json_put_integer(json, "head_dim", arch->head_dim);
    }
    if (classes[definition].keys & HAS_ATTENTION_BIAS)
        sp_json_put_bool(json, "attention_bias", arch->qkv_bias);
    if (definition == SP_HF_QWEN2_MOE)
        sp_json_put_bool(json, "qkv_bias", arch->qkv_bias);
    if (definition == SP_HF_GLM4_MOE)
        sp_json_put_bool(json, "use_qk_norm", arch->qk_norm);
}

static void put_window(sp_json_writer *json, const sp_arch *arch, sp_definition definition)
{
    const unsigned keys = classes[definition].keys;
    const bool chunks = definition == SP_HF_LLAMA4;
    if (chunks)
        put_optional(json, "attention_chunk_size", arch->sliding_window);
    if (keys & HAS_WINDOW)
        put_optional(json, "sliding_window", arch->sliding_window);
    if (keys & HAS_WINDOW_SWITCH)
        sp_json_put_bool(json, "use_sliding_window", arch->sliding_window > 0);
    if (!(keys & HAS_LAYER_TYPES))
        return;
    const char *windowed = chunks ? "chunked_attention" : "sliding_attention";
    sp_json_begin_array(json, "layer_types");
    for (int layer = 0; layer < arch->layers; layer++)
        sp_json_put_string(json, NULL, sp_layer_has_window(arch, layer) ? windowed : "full_attention");
    sp_json_end_array(json);
}

static void put_deepseek_moe(sp_json_writer *json, const sp_arch *arch, sp_definition definition)
{
    sp_json_put_integer(json, "first_k_dense_replace", sp_leading_dense_layers(arch));
    if (arch->experts == 0)
        return;
    const bool in_groups = definition == SP_HF_DEEPSEEK_V3 && sp_routes_in_groups(arch);
    sp_json_put_integer(json, "n_shared_experts", sp_shared_width(arch) / arch->expert_hidden);
    sp_json_put_integer(json, "n_group", in_groups ? SP_EXPERT_GROUPS : 1);
    sp_json_put_integer(json, "topk_group", in_groups ? SP_CHOSEN_GROUPS : 1);
}

static void put_mlp(sp_json_writer *json, const sp_arch *arch, sp_definition definition)
{
    const hf_class *class = &classes[definition];
    if (class->ffn_hidden_key && arch->ffn_hidden > 0)
        sp_json_put_integer(json, class->ffn_hidden_key, arch->ffn_hidden);
    if (arch->experts > 0) {
        sp_json_put_integer(json, class->experts_key, arch->experts);
        sp_json_put_integer(json, "num_experts_per_tok", arch->topk);
        sp_json_put_integer(json, class->expert_hidden_key, arch->expert_hidden);
    }
    if (class->keys & HAS_DENSE_LIST) {
        sp_json_put_integer(json, "decoder_sparse_step", 1);
        put_layers_of_kind(json, "mlp_only_layers", arch, SP_DENSE_LAYER);
    }
    if (class->keys & HAS_DEEPSEEK_MOE)
        put_deepseek_moe(json, arch, definition);
    if (definition == SP_HF_LLAMA)
        sp_json_put_bool(json, "mlp_bias", arch->mlp_bias);
    if (definition == SP_HF_QWEN2_MOE)
        sp_json_put_integer(json, "shared_expert_intermediate_size", sp_shared_width(arch));
    if (definition == SP_HF_LLAMA4)
        put_layers_of_kind(json, "moe_layers", arch, SP_MOE_LAYER);
}

void sp_write_hf_model(sp_sink *sink, const sp_job *job, sp_definition definition)
{
    const sp_arch *arch = &job->arch;
    sp_json_writer json = {.sink = sink};
    sp_json_begin_object(&json, NULL);
    sp_json_begin_array(&json, "architectures");
    sp_json_one_line(&json);
    sp_json_put_string(&json, NULL, classes[definition].architecture);
    sp_json_end_array(&json);
    sp_json_put_string(&json, "model_type", sp_definition_name(definition));
    sp_json_put_integer(&json, "num_hidden_layers", arch->layers);
    sp_json_put_integer(&json, "hidden_size", arch->hidden);
    sp_json_put_integer(&json, "vocab_size", arch->vocab);
    sp_json_put_bool(&json, "tie_word_embeddings", arch->tied_embeddings);
    sp_json_put_integer(&json, "max_position_embeddings", job->seq_len);
    sp_json_put_bool(&json, "use_cache", false);
    put_attention(&json, arch, definition);
    put_mlp(&json, arch, definition);
    put_window(&json, arch, definition);
    sp_json_end_object(&json);
}

const char *sp_hf_experts_pattern(sp_definition definition)
{
    return definition == SP_HF_LLAMA4 ? "model.layers.{*}.feed_forward.experts"
                                      : "model.layers.{*}.mlp.experts";
}
