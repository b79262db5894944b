/* Keys and defaults are those of transformers 5.17; scripts/count_params.py checks them against it. */
#include "engine/input/hf/families.h"

#include "engine/input/hf/keys.h"

#include <string.h>

/* clang-format off */
#define RULES(array) {array, SP_COUNT_OF(array)}
#define TRAIT(id, value) {SP_SET_##id, NULL, value}
#define KEY(id, key, absent) {SP_SET_##id, key, absent}

#define HEADS(kv_heads, head_dim) KEY(KV_HEADS, "num_key_value_heads", kv_heads), KEY(HEAD_DIM, "head_dim", head_dim)
#define MLP(width) KEY(FFN_HIDDEN, "intermediate_size", width)
#define MLP_BIAS KEY(MLP_BIAS, "mlp_bias", 0)
#define ATTENTION_BIAS(absent) KEY(QKV_BIAS, "attention_bias", absent), KEY(OUT_BIAS, "attention_bias", absent)
#define WINDOW(tokens) KEY(SLIDING_WINDOW, "sliding_window", tokens)
#define ROUTING(key, experts, topk) KEY(EXPERTS, key, experts), KEY(TOPK, "num_experts_per_tok", topk)
#define EXPERTS_AS_MLP(width) MLP(width), KEY(EXPERT_HIDDEN, "intermediate_size", width)
#define FINE_EXPERTS(width) KEY(EXPERT_HIDDEN, "moe_intermediate_size", width)
#define SPARSE_STEP KEY(MOE_LAYER_STEP, "decoder_sparse_step", 1)
#define SHARED(experts, dense_layers)                                                                        \
    KEY(SHARED_EXPERTS, "n_shared_experts", experts), KEY(DENSE_LAYERS, "first_k_dense_replace", dense_layers)
#define LATENT(q_rank, kv_rank, nope, rope, value)                                                           \
    KEY(Q_LORA_RANK, "q_lora_rank", q_rank), KEY(KV_LORA_RANK, "kv_lora_rank", kv_rank),                     \
    KEY(QK_NOPE_DIM, "qk_nope_head_dim", nope), KEY(QK_ROPE_DIM, "qk_rope_head_dim", rope),                  \
    KEY(V_HEAD_DIM, "v_head_dim", value), ATTENTION_BIAS(0)
#define WIDE_QK_NORM TRAIT(QK_NORM, 1), TRAIT(QK_NORM_WIDE, 1)

static const sp_hf_rule llama[] = {HEADS(0, 0), MLP(11008), ATTENTION_BIAS(0), MLP_BIAS};
static const sp_hf_rule llama4[] = {
    HEADS(8, 128), ATTENTION_BIAS(0), TRAIT(QK_NORM, 0), /* its norm has no weights */
    KEY(FFN_HIDDEN, "intermediate_size_mlp", 16384), KEY(EXPERT_HIDDEN, "intermediate_size", 8192),
    ROUTING("num_local_experts", 16, 1), TRAIT(SHARED_EXPERTS, 1), KEY(MOE_LAYER_STEP, "interleave_moe_layer_step", 1),
    KEY(SLIDING_WINDOW, "attention_chunk_size", 8192), TRAIT(WINDOW_CHUNKED, 1),
    KEY(FULL_ATTENTION_STEP, "no_rope_layer_interval", 4)};
static const sp_hf_rule mistral[] = {HEADS(8, 0), MLP(14336), WINDOW(4096)};
static const sp_hf_rule ministral3[] = {HEADS(8, 128), MLP(14336), WINDOW(0)};
static const sp_hf_rule mistral4[] = {
    LATENT(1024, 256, 64, 64, 128), MLP(12288), ROUTING("n_routed_experts", 128, 4), FINE_EXPERTS(2048), SHARED(1, 0)};
static const sp_hf_rule mixtral[] = {HEADS(8, 0), WINDOW(0), EXPERTS_AS_MLP(14336), ROUTING("num_local_experts", 8, 2)};
static const sp_hf_rule qwen2[] = {HEADS(32, 0), TRAIT(QKV_BIAS, 1), WINDOW(4096), MLP(22016)};
static const sp_hf_rule qwen2_moe[] = {
    HEADS(16, 0), KEY(QKV_BIAS, "qkv_bias", 1), WINDOW(4096), MLP(5632),
    ROUTING("num_experts", 60, 4), FINE_EXPERTS(1408), SPARSE_STEP,
    KEY(SHARED_EXPERT_HIDDEN, "shared_expert_intermediate_size", 5632), TRAIT(SHARED_EXPERT_GATE, 1)};
static const sp_hf_rule qwen3[] = {HEADS(32, 128), ATTENTION_BIAS(0), TRAIT(QK_NORM, 1), WINDOW(4096), MLP(22016)};
static const sp_hf_rule qwen3_moe[] = {
    HEADS(4, 0), ATTENTION_BIAS(0), TRAIT(QK_NORM, 1), WINDOW(4096), MLP(6144),
    ROUTING("num_experts", 128, 8), FINE_EXPERTS(768), SPARSE_STEP};
static const sp_hf_rule deepseek_v2[] = {
    LATENT(1536, 512, 128, 64, 128), MLP(11008), MLP_BIAS,
    ROUTING("n_routed_experts", 64, 0), FINE_EXPERTS(1407), SHARED(2, 0)};
static const sp_hf_rule deepseek_v3[] = {
    LATENT(1536, 512, 128, 64, 128), MLP(18432), ROUTING("n_routed_experts", 256, 8), FINE_EXPERTS(2048), SHARED(1, 3)};
static const sp_hf_rule glm4_moe[] = {
    HEADS(8, 0), KEY(QKV_BIAS, "attention_bias", 0), TRAIT(OUT_BIAS, 0), KEY(QK_NORM, "use_qk_norm", 0), MLP(10944),
    ROUTING("n_routed_experts", 128, 8), FINE_EXPERTS(1408), SHARED(1, 1)};
static const sp_hf_rule glm4_moe_lite[] = {
    LATENT(768, 512, 192, 64, 256), MLP(10240), ROUTING("n_routed_experts", 64, 4), FINE_EXPERTS(1536),
    KEY(SHARED_EXPERTS, "n_shared_experts", 1), TRAIT(DENSE_LAYERS, 1)};
static const sp_hf_rule gpt_oss[] = {
    HEADS(8, 64), ATTENTION_BIAS(1), TRAIT(ATTENTION_SINKS, 1), WINDOW(128), TRAIT(FULL_ATTENTION_STEP, 2),
    EXPERTS_AS_MLP(2880), ROUTING("num_local_experts", 128, 4), TRAIT(EXPERT_BIAS, 1), TRAIT(ROUTER_BIAS, 1)};
static const sp_hf_rule olmoe[] = {
    HEADS(0, 0), ATTENTION_BIAS(0), WIDE_QK_NORM, EXPERTS_AS_MLP(2048), ROUTING("num_experts", 64, 8)};
static const sp_hf_rule olmo2[] = {HEADS(0, 0), ATTENTION_BIAS(0), WIDE_QK_NORM, MLP(11008)};
static const sp_hf_rule phi3[] = {HEADS(0, 0), WINDOW(0), MLP(8192)};

static const sp_hf_family families[] = {
    /* model_type     class stem     layers hidden heads vocab */
    {"llama",         "Llama",       32, 4096,  32,  32000, RULES(llama),         SP_HF_EVERY_LAYER},
    {"llama4",        "Llama4",      48, 5120,  40, 202048, RULES(llama4),        SP_HF_EVERY_LAYER},
    {"mistral",       "Mistral",     32, 4096,  32,  32000, RULES(mistral),       SP_HF_EVERY_LAYER},
    {"ministral",     "Ministral",   32, 4096,  32,  32000, RULES(mistral),       SP_HF_EVERY_LAYER},
    {"ministral3",    "Ministral3",  34, 4096,  32, 131072, RULES(ministral3),    SP_HF_EVERY_LAYER},
    {"mistral4",      "Mistral4",    36, 4096,  32, 131072, RULES(mistral4),      SP_HF_EVERY_LAYER},
    {"mixtral",       "Mixtral",     32, 4096,  32,  32000, RULES(mixtral),       SP_HF_EVERY_LAYER},
    {"qwen2",         "Qwen2",       32, 4096,  32, 151936, RULES(qwen2),         SP_HF_OPT_IN_LATE},
    {"qwen2_moe",     "Qwen2Moe",    24, 2048,  16, 151936, RULES(qwen2_moe),     SP_HF_OPT_IN_ALTERNATE},
    {"qwen3",         "Qwen3",       32, 4096,  32, 151936, RULES(qwen3),         SP_HF_OPT_IN_LATE},
    {"qwen3_moe",     "Qwen3Moe",    24, 2048,  32, 151936, RULES(qwen3_moe),     SP_HF_OPT_IN},
    {"deepseek_v2",   "DeepseekV2",  32, 4096,  32, 102400, RULES(deepseek_v2),   SP_HF_EVERY_LAYER},
    {"deepseek_v3",   "DeepseekV3",  61, 7168, 128, 129280, RULES(deepseek_v3),   SP_HF_EVERY_LAYER},
    {"glm4_moe",      "Glm4Moe",     46, 4096,  96, 151552, RULES(glm4_moe),      SP_HF_EVERY_LAYER},
    {"glm4_moe_lite", "Glm4MoeLite", 47, 2048,  20, 154880, RULES(glm4_moe_lite), SP_HF_EVERY_LAYER},
    {"gpt_oss",       "GptOss",      36, 2880,  64, 201088, RULES(gpt_oss),       SP_HF_EVERY_LAYER},
    {"olmoe",         "Olmoe",       16, 2048,  16,  50304, RULES(olmoe),         SP_HF_EVERY_LAYER},
    {"olmo2",         "Olmo2",       32, 4096,  32,  50304, RULES(olmo2),         SP_HF_EVERY_LAYER},
    {"phi3",          "Phi3",        32, 3072,  32,  32064, RULES(phi3),          SP_HF_EVERY_LAYER},
    {"granite",       "Granite",     32, 4096,  32,  32000, RULES(llama),         SP_HF_EVERY_LAYER},
};

static const sp_hf_rule common[] = {
    ATTENTION_BIAS(0), MLP_BIAS, KEY(QK_NORM, "use_qk_norm", 0), WINDOW(0),
    KEY(FULL_ATTENTION_STEP, "sliding_window_pattern", 0), SHARED(0, 0), SPARSE_STEP,
    KEY(SHARED_EXPERT_HIDDEN, "shared_expert_intermediate_size", 0)};

/* In order: the first row whose keys are all there decides. */
static const struct {
    const char *keys[3], *model_type;
} signatures[] = {
    {{"kv_lora_rank"},                                            "deepseek_v3"},
    {{"intermediate_size_mlp"},                                   "llama4"},
    {{"num_experts", "swiglu_limit", "initial_context_length"},   "gpt_oss"},
    {{"decoder_sparse_step", "shared_expert_intermediate_size"},  "qwen2_moe"},
    {{"decoder_sparse_step", "moe_intermediate_size"},            "qwen3_moe"},
    {{"num_experts", "moe_intermediate_size"},                    "glm4_moe"},
    {{"num_experts", "clip_qkv"},                                 "olmoe"},
    {{"num_experts"},                                             "mixtral"},
    {{"max_window_layers", "head_dim", "attention_bias"},         "qwen3"},
    {{"max_window_layers"},                                       "qwen2"},
};
/* clang-format on */

const sp_hf_rules sp_hf_common_rules = RULES(common);

const sp_hf_family *sp_hf_family_of_type(const char *model_type)
{
    static const char *const twins[][2] = {{"llama4_text", "llama4"}, {"kimi_k2", "deepseek_v3"}};
    for (size_t i = 0; i < SP_COUNT_OF(twins); i++) {
        if (strcmp(model_type, twins[i][0]) == 0)
            model_type = twins[i][1];
    }
    for (size_t i = 0; i < SP_COUNT_OF(families); i++) {
        if (strcmp(model_type, families[i].model_type) == 0)
            return &families[i];
    }
    return NULL;
}

const sp_hf_family *sp_hf_family_of_class(const char *class_name)
{
    for (size_t i = 0; i < SP_COUNT_OF(families); i++) {
        const size_t length = strlen(families[i].class_stem);
        if (strncmp(class_name, families[i].class_stem, length) != 0)
            continue;
        const char *task = class_name + length;
        if (strncmp(task, "For", 3) == 0 || strcmp(task, "Model") == 0 || strcmp(task, "TextModel") == 0)
            return &families[i];
    }
    return NULL;
}

/* A key counts even when null (OLMoE's clip_qkv is), but not a count of experts or a rank that is 0. */
static bool shows(const cJSON *config, const char *key)
{
    const cJSON *item = sp_hf_find(config, key);
    return strcmp(key, "clip_qkv") == 0 || strcmp(key, "attention_bias") == 0 ? item != NULL
                                                                              : sp_hf_is_on(item);
}

const sp_hf_family *sp_hf_family_of_keys(const cJSON *config)
{
    for (size_t i = 0; i < SP_COUNT_OF(signatures); i++) {
        bool matches = true;
        for (size_t k = 0; k < SP_COUNT_OF(signatures[i].keys) && signatures[i].keys[k]; k++)
            matches = matches && shows(config, signatures[i].keys[k]);
        if (matches)
            return sp_hf_family_of_type(signatures[i].model_type);
    }
    return sp_hf_family_of_type("llama");
}
