#include "engine/launch/trainers/definition.h"

#include <limits.h>
#include <string.h>

/* What sets an architecture apart from a plain Llama. */
typedef enum {
    EXPERTS,
    MLA,
    QK_NORM,
    WIDE_QK_NORM,
    QKV_BIAS_ALONE,
    OUT_BIAS_ALONE,
    ATTENTION_BIAS,
    MLP_BIAS,
    EXPERT_BIAS,
    ROUTER_BIAS,
    SINKS,
    SHARED_EXPERTS,
    WIDE_SHARED,
    ODD_SHARED,
    SHARED_GATE,
    DENSE_FIRST,
    DENSE_STEP,
    DENSE_ANYWHERE,
    ODD_DENSE_WIDTH,
    WINDOW_EVERYWHERE,
    WINDOW_ALTERNATES,
    WINDOW_ANYWHERE,
    CHUNKS,
    TIED,
    OWN_HEAD_DIM,
    PLAIN_MLP,
    LATENT_DISPATCH,
    MTP,
    N_TRAITS
} trait;

static const char *const trait_names[N_TRAITS] = {
    [EXPERTS] = "experts",
    [MLA] = "MLA",
    [QK_NORM] = "qk_norm",
    [WIDE_QK_NORM] = "qk_norm_wide",
    [QKV_BIAS_ALONE] = "qkv_bias without out_bias",
    [OUT_BIAS_ALONE] = "out_bias without qkv_bias",
    [ATTENTION_BIAS] = "qkv_bias and out_bias",
    [MLP_BIAS] = "mlp_bias",
    [EXPERT_BIAS] = "expert_bias",
    [ROUTER_BIAS] = "router_bias",
    [SINKS] = "attention_sinks",
    [SHARED_EXPERTS] = "shared_experts",
    [WIDE_SHARED] = "shared experts wider than a routed one",
    [ODD_SHARED] = "a shared width that is no multiple of expert_hidden",
    [SHARED_GATE] = "shared_expert_gate",
    [DENSE_FIRST] = "dense_layers",
    [DENSE_STEP] = "moe_layer_step",
    [DENSE_ANYWHERE] = "this order of dense and expert layers",
    [ODD_DENSE_WIDTH] = "an ffn_hidden other than the width of a token's experts",
    [WINDOW_EVERYWHERE] = "a sliding_window on every layer",
    [WINDOW_ALTERNATES] = "a sliding_window on every other layer",
    [WINDOW_ANYWHERE] = "a sliding_window on these layers",
    [CHUNKS] = "window_chunked",
    [TIED] = "tied_embeddings",
    [OWN_HEAD_DIM] = "a head_dim other than hidden / heads",
    [PLAIN_MLP] = "gated_mlp false",
    [LATENT_DISPATCH] = "a dispatch_hidden other than hidden",
    [MTP] = "mtp_layers",
};

#define T(name) (1 << (name))

enum {
    USUAL = T(TIED) | T(OWN_HEAD_DIM),
    ANY_WINDOW = T(WINDOW_EVERYWHERE) | T(WINDOW_ALTERNATES) | T(WINDOW_ANYWHERE),
    ANY_DENSE = T(DENSE_FIRST) | T(DENSE_STEP) | T(DENSE_ANYWHERE) | T(ODD_DENSE_WIDTH),
    WHOLE_SHARED = T(SHARED_EXPERTS) | T(WIDE_SHARED),
    DEEPSEEK = T(EXPERTS) | WHOLE_SHARED | T(DENSE_FIRST),
    GPT_OSS = T(EXPERTS) | T(ATTENTION_BIAS) | T(EXPERT_BIAS) | T(ROUTER_BIAS) | T(SINKS),
    LLAMA4 = T(EXPERTS) | T(SHARED_EXPERTS),
    MEGATRON = USUAL | ANY_WINDOW | T(MLA) | T(QK_NORM) | T(SINKS) | T(PLAIN_MLP) | T(MTP),
    MEGATRON_MOE = T(EXPERTS) | ANY_DENSE | WHOLE_SHARED | T(ODD_SHARED) | T(SHARED_GATE)
};

/* From the configuration classes of transformers 5.17, torchtitan 0.2.2 and Megatron-LM's arguments. */
static const struct {
    const char *name;
    unsigned always, optional;
} classes[SP_OWN_DEFINITION] = {
    [SP_HF_LLAMA] = {"llama", 0, USUAL | T(ATTENTION_BIAS) | T(MLP_BIAS)},
    [SP_HF_MISTRAL] = {"mistral", 0, USUAL | T(WINDOW_EVERYWHERE)},
    [SP_HF_QWEN2] = {"qwen2", T(QKV_BIAS_ALONE), USUAL | ANY_WINDOW},
    [SP_HF_QWEN3] = {"qwen3", T(QK_NORM), USUAL | ANY_WINDOW | T(ATTENTION_BIAS)},
    [SP_HF_MIXTRAL] = {"mixtral", T(EXPERTS), USUAL | T(WINDOW_EVERYWHERE)},
    [SP_HF_QWEN2_MOE] = {"qwen2_moe", T(EXPERTS) | T(SHARED_EXPERTS) | T(SHARED_GATE),
                         USUAL | ANY_DENSE | T(QKV_BIAS_ALONE) | T(WIDE_SHARED) | T(ODD_SHARED)},
    [SP_HF_QWEN3_MOE] = {"qwen3_moe", T(EXPERTS) | T(QK_NORM), USUAL | ANY_DENSE | T(ATTENTION_BIAS)},
    [SP_HF_OLMOE] = {"olmoe", T(EXPERTS) | T(WIDE_QK_NORM), T(TIED) | T(ATTENTION_BIAS)},
    [SP_HF_GLM4_MOE] = {"glm4_moe", T(EXPERTS), USUAL | DEEPSEEK | T(QK_NORM) | T(QKV_BIAS_ALONE)},
    [SP_HF_DEEPSEEK_V3] = {"deepseek_v3", T(MLA), T(TIED) | DEEPSEEK | T(ATTENTION_BIAS)},
    [SP_HF_DEEPSEEK_V2] = {"deepseek_v2", T(MLA), T(TIED) | DEEPSEEK | T(ATTENTION_BIAS)},
    [SP_HF_GPT_OSS] = {"gpt_oss", GPT_OSS, USUAL | ANY_WINDOW},
    [SP_HF_LLAMA4] = {"llama4_text", LLAMA4, USUAL | ANY_DENSE | T(CHUNKS)},
    [SP_TITAN_LLAMA3] = {"llama3", 0, 0},
    [SP_TITAN_QWEN3] = {"qwen3", 0, USUAL | T(QK_NORM) | T(EXPERTS) | WHOLE_SHARED},
    [SP_TITAN_DEEPSEEK_V3] = {"deepseek_v3", T(MLA), DEEPSEEK},
    [SP_TITAN_GPT_OSS] = {"gpt_oss", GPT_OSS, T(OWN_HEAD_DIM) | T(WINDOW_ALTERNATES)},
    [SP_TITAN_LLAMA4] = {"llama4", LLAMA4, T(DENSE_STEP) | T(CHUNKS)},
    [SP_MEGATRON_GPT] = {"GPTModel", 0, MEGATRON | MEGATRON_MOE | T(QKV_BIAS_ALONE)},
    /* One switch gives every matrix a bias, so misfit adds those that the model's layers call for. */
    [SP_MEGATRON_GPT_WITH_BIASES] = {"GPTModel", T(ATTENTION_BIAS), MEGATRON | MEGATRON_MOE},
};

const char *sp_definition_name(sp_definition definition)
{
    return classes[definition].name;
}

bool sp_layer_has_window(const sp_arch *arch, int layer)
{
    const int round_up = arch->layers - 1;
    return ((layer + 1) * arch->window_layers + round_up) / arch->layers >
           (layer * arch->window_layers + round_up) / arch->layers;
}

bool sp_routes_in_groups(const sp_arch *arch)
{
    /* A group is scored by its best two experts. */
    const int in_a_group = arch->experts / SP_EXPERT_GROUPS;
    return arch->experts % SP_EXPERT_GROUPS == 0 && in_a_group >= 2 &&
           arch->topk <= SP_CHOSEN_GROUPS * in_a_group;
}

int sp_leading_dense_layers(const sp_arch *arch)
{
    int layer = 0;
    while (layer < arch->layers && sp_layer_kind(arch, layer) == SP_DENSE_LAYER)
        layer++;
    return layer;
}

static unsigned dense_layer_traits(const sp_arch *arch)
{
    const int leading = sp_leading_dense_layers(arch);
    bool only_leading = true, in_step = true;
    for (int layer = leading; layer < arch->layers; layer++) {
        const bool has_experts = sp_layer_kind(arch, layer) == SP_MOE_LAYER;
        only_leading &= has_experts;
        in_step &= has_experts == ((layer + 1) % (leading + 1) == 0);
    }
    if (only_leading)
        return leading > 0 ? T(DENSE_FIRST) : 0;
    const bool odd_width =
        arch->ffn_hidden != (long long)arch->expert_hidden * (arch->topk + arch->shared_experts);
    return (in_step ? T(DENSE_STEP) : T(DENSE_ANYWHERE)) | (odd_width ? T(ODD_DENSE_WIDTH) : 0);
}

static unsigned window_traits(const sp_job *job)
{
    const sp_arch *arch = &job->arch;
    if (!sp_window_matters(job))
        return 0;
    if (arch->window_chunked)
        return T(CHUNKS);
    if (arch->window_layers == arch->layers)
        return T(WINDOW_EVERYWHERE);
    return arch->window_layers == (arch->layers + 1) / 2 ? T(WINDOW_ALTERNATES) : T(WINDOW_ANYWHERE);
}

static unsigned traits_of(const sp_job *job)
{
    const sp_arch *arch = &job->arch;
    const bool moe = sp_has_experts(job), mla = arch->kv_lora_rank > 0;
    const int shared_width = sp_shared_width(arch);
    const bool has[N_TRAITS] = {
        [EXPERTS] = moe,
        [MLA] = mla,
        [QK_NORM] = arch->qk_norm && !arch->qk_norm_wide,
        [WIDE_QK_NORM] = arch->qk_norm && arch->qk_norm_wide,
        [QKV_BIAS_ALONE] = arch->qkv_bias && !arch->out_bias,
        [OUT_BIAS_ALONE] = arch->out_bias && !arch->qkv_bias,
        [ATTENTION_BIAS] = arch->qkv_bias && arch->out_bias,
        [MLP_BIAS] = arch->mlp_bias,
        [EXPERT_BIAS] = moe && arch->expert_bias,
        [ROUTER_BIAS] = moe && arch->router_bias,
        [SINKS] = arch->attention_sinks,
        [SHARED_EXPERTS] = moe && shared_width > 0,
        [WIDE_SHARED] = moe && shared_width > arch->expert_hidden,
        [ODD_SHARED] = moe && shared_width % arch->expert_hidden != 0,
        [SHARED_GATE] = moe && arch->shared_expert_gate,
        [TIED] = arch->tied_embeddings,
        [OWN_HEAD_DIM] = !mla && (long long)arch->head_dim * arch->heads != arch->hidden,
        [PLAIN_MLP] = !arch->gated_mlp,
        [LATENT_DISPATCH] = moe && arch->dispatch_hidden != arch->hidden,
        [MTP] = arch->mtp_layers > 0,
    };
    unsigned traits = window_traits(job) | (moe ? dense_layer_traits(arch) : 0);
    for (trait i = 0; i < N_TRAITS; i++)
        traits |= has[i] ? T(i) : 0;
    return traits;
}

/* The traits that the model has and the class cannot, or that the class must have and the model lacks. */
static unsigned misfit(const sp_job *job, unsigned traits, sp_definition definition)
{
    unsigned always = classes[definition].always;
    if (definition == SP_MEGATRON_GPT_WITH_BIASES) {
        const bool has_mlp = job->params.n_layers[SP_DENSE_LAYER] > 0 || (traits & T(SHARED_EXPERTS));
        always |= (has_mlp ? T(MLP_BIAS) : 0) | (traits & T(EXPERTS) ? T(EXPERT_BIAS) | T(ROUTER_BIAS) : 0);
    }
    return (traits & ~(always | classes[definition].optional)) | (always & ~traits);
}

static sp_status refuse(const sp_job *job, unsigned traits, sp_definition nearest, sp_error *err)
{
    const unsigned wrong = misfit(job, traits, nearest);
    const char *separator = "";
    sp_error_set(err, "%s has no definition for this model: its nearest, %s,", job->framework->name,
                 classes[nearest].name);
    for (trait i = 0; i < N_TRAITS; i++) {
        if (!(wrong & T(i)))
            continue;
        sp_append(err->message, sizeof err->message, "%s %s %s", separator,
                  traits & T(i) ? "cannot have" : "always has", trait_names[i]);
        separator = " and";
    }
    sp_append(err->message, sizeof err->message,
              ". With launch --own-model you give it the definition yourself");
    return SP_BAD_INPUT;
}

sp_status sp_choose_definition(const sp_job *job, const char *family, sp_definition *definition,
                               sp_error *err)
{
    const long trainer = job->framework - sp_frameworks;
    sp_definition first = SP_HF_LLAMA, last = SP_HF_LLAMA4;
    if (trainer == SP_FRAMEWORK_TORCHTITAN || trainer == SP_FRAMEWORK_TORCHTITAN_NPU) {
        first = SP_TITAN_LLAMA3;
        last = SP_TITAN_LLAMA4;
    } else if (trainer == SP_FRAMEWORK_MEGATRON) {
        first = SP_MEGATRON_GPT;
        last = SP_MEGATRON_GPT_WITH_BIASES;
    }
    const unsigned traits = traits_of(job);
    int least = INT_MAX;
    for (sp_definition candidate = first; candidate <= last; candidate++) {
        const bool is_family = *family && strncmp(classes[candidate].name, family, strlen(family)) == 0;
        const int distance = 2 * __builtin_popcount(misfit(job, traits, candidate)) + !is_family;
        if (distance < least) {
            least = distance;
            *definition = candidate;
        }
    }
    return misfit(job, traits, *definition) ? refuse(job, traits, *definition, err) : SP_OK;
}
