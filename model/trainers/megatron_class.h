/* Whether Megatron or MindSpeed-LLM's Megatron backend can build a model. Their flags state each sort of
 * block once, and say which layers have it. */
#ifndef SP_MODEL_TRAINERS_MEGATRON_CLASS_H
#define SP_MODEL_TRAINERS_MEGATRON_CLASS_H

#include "model/mesh/layout.h"

typedef enum {
    SP_ROLE_ATTENTION,
    SP_ROLE_LINEAR,
    SP_ROLE_MAMBA,
    SP_ROLE_MLP,
    SP_ROLE_EXPERTS,
    SP_N_ROLES
} sp_role;

/* The first block of a role; NULL if the model has none. */
const sp_block *sp_first_block(const sp_stack *stack, sp_role role);

/* A dimension of that block, or 0. */
int sp_role_dimension(const sp_stack *stack, sp_role role, sp_setting_id id);

/* The same in one layer. */
const sp_block *sp_layer_block(const sp_stack *stack, int layer, sp_role role);

bool sp_has_block(const sp_stack *stack, sp_block_id id);

/* Each layer is one block, as in Megatron's hybrid model. */
static inline bool sp_is_hybrid(const sp_stack *stack)
{
    return stack->units[SP_FIRST_KIND].n_blocks == 1;
}

/* Layers with an indexer of their own: the first `lead`, and then every `step`th. */
typedef struct {
    int lead, step;
} sp_index_sharing;

sp_index_sharing sp_index_sharing_of(const sp_stack *stack);

static inline bool sp_owns_indexer(sp_index_sharing sharing, int layer)
{
    return layer < sharing.lead || (layer + 1 - sharing.lead) % sharing.step == 0;
}

/* The number, from 1, of the first layer with softmax attention. */
int sp_attention_step(const sp_stack *stack);

/* MindSpeed-LLM's layer specifications. */
typedef enum {
    SP_SPEC_PLAIN,
    SP_SPEC_QWEN3,
    SP_SPEC_DEEPSEEK,
    SP_SPEC_LONGCAT,
    SP_SPEC_DEEPSEEK4,
    /* Those from here on have no layers of Transformer Engine. */
    SP_SPEC_QWEN2_MOE,
    SP_SPEC_QWEN3_NEXT,
    SP_SPEC_MINIMAX,
    SP_SPEC_GEMMA2,
    SP_SPEC_PHI35_MOE,
    SP_N_SPECS
} sp_layer_spec;

/* Its module, without "_spec". */
const char *sp_layer_spec_name(sp_layer_spec spec);

/* The nearest to the model. */
sp_layer_spec sp_layer_spec_of(const sp_stack *stack);

/* MindSpeed repeats a whole MLP or its experts in two ways: for --swap-attention, which this asks, and for
 * the overlap of --moe-zero-memory. */
static inline bool sp_repeats_feed(const sp_option *option)
{
    const unsigned modules = option->recompute_modules;
    const bool is_overlapped = (modules & SP_MODULE_ACTIVATION) && option->ep_overlap == SP_LAYER_OVERLAP;
    return (modules & SP_MODULE_MLP) || ((modules & SP_MODULE_EXPERTS) && !is_overlapped);
}

/* These two of MindSpeed's take only slots of one size. */
static inline bool sp_pads_slots(const sp_frame *frame, const sp_option *option)
{
    return frame->pp_schedule == SP_DUALPIPEV || (option->offload_modules & SP_MODULE_QKV);
}

/* Whether the leading dense layers are as many as a stage has on average, which MindSpeed-LLM refuses. */
static inline bool sp_dense_fills_stage(const sp_stack *stack, int pp)
{
    return stack->experts > 0 &&
           !sp_layer_block(stack, stack->layers >= pp ? stack->layers / pp - 1 : 0, SP_ROLE_EXPERTS);
}

/* Whether MindSpeed's slots must be filled to one size. Beside another micro-batch it takes a slot of empty
 * layers, but none without layers. Its interleaved schedule sends the streams of hyper-connections only when
 * it is given a chunk's size. */
static inline bool sp_needs_empty_layers(const sp_job *job, const sp_frame *frame, const sp_option *option,
                                         const sp_slots *slots)
{
    return sp_pads_slots(frame, option) ||
           (frame->pp_chunks > 1 && sp_role_dimension(&job->stack, SP_ROLE_ATTENTION, SP_SET_HC_MULT) > 1) ||
           sp_dense_fills_stage(&job->stack, frame->pp) ||
           (option->ep_overlap == SP_BATCH_OVERLAP && sp_slot_layers(slots, slots->count - 1) == 0);
}

/* Refuses a model that the job's trainer cannot build, with a message that completes "a model with". */
sp_status sp_check_megatron_class(const sp_job *job, sp_error *err);

#endif
