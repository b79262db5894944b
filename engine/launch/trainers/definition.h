/* Which of a trainer's model classes has exactly the planned architecture. A class is chosen by structure,
 * and every dimension is then written out, so a changed model never starts as the stock one. */
#ifndef SP_ENGINE_LAUNCH_TRAINERS_DEFINITION_H
#define SP_ENGINE_LAUNCH_TRAINERS_DEFINITION_H

#include "model/job.h"

typedef enum {
    SP_HF_LLAMA,
    SP_HF_MISTRAL,
    SP_HF_QWEN2,
    SP_HF_QWEN3,
    SP_HF_MIXTRAL,
    SP_HF_QWEN2_MOE,
    SP_HF_QWEN3_MOE,
    SP_HF_OLMOE,
    SP_HF_GLM4_MOE,
    SP_HF_DEEPSEEK_V3,
    SP_HF_DEEPSEEK_V2,
    SP_HF_GPT_OSS,
    SP_HF_LLAMA4,
    SP_TITAN_LLAMA3,
    SP_TITAN_QWEN3,
    SP_TITAN_DEEPSEEK_V3,
    SP_TITAN_GPT_OSS,
    SP_TITAN_LLAMA4,
    SP_MEGATRON_GPT,
    SP_MEGATRON_GPT_WITH_BIASES,
    SP_OWN_DEFINITION, /* the user's */
    SP_N_HF_DEFINITIONS = SP_TITAN_LLAMA3
} sp_definition;

/* For a job that has an architecture and a trainer. The class of `family` wins when it fits. A refusal names
 * what the nearest class lacks. */
sp_status sp_choose_definition(const sp_job *job, const char *family, sp_definition *definition,
                               sp_error *err);

/* The trainer's name for it: a model_type of transformers, or a model of torchtitan. */
const char *sp_definition_name(sp_definition definition);

/* The windowed layers are spread evenly, starting with the first. */
bool sp_layer_has_window(const sp_arch *arch, int layer);

/* DeepSeek-V3 picks experts from 4 of 8 groups, which not every count of experts allows. */
enum { SP_EXPERT_GROUPS = 8, SP_CHOSEN_GROUPS = 4 };
bool sp_routes_in_groups(const sp_arch *arch);

/* Layers before the first with experts. */
int sp_leading_dense_layers(const sp_arch *arch);

/* The shared experts as one MLP. */
static inline int sp_shared_width(const sp_arch *arch)
{
    return arch->shared_experts * arch->shared_expert_hidden;
}

#endif
