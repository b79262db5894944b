#include "model/trainers/limits.h"

#include "model/mesh/batch.h"
#include "model/mesh/layout.h"
#include "model/trainers/megatron_class.h"
#include "model/trainers/sets.h"

_Static_assert((int)SP_N_LIMITS <= (int)SP_MAX_LIMITS, "a job can list every limit");

static const struct {
    unsigned trainers, classes;
    const char *text;
} limits[SP_N_LIMITS] = {
#define SP_LIMIT(id, trainers, classes, condition, what) {trainers, classes, what},
#include "model/trainers/limits.def"
#undef SP_LIMIT
};

void sp_list_limits(sp_job *job)
{
    job->n_limits = 0;
    for (sp_limit limit = 0; limit < SP_N_LIMITS; limit++)
        if (sp_has_limit(job, limit))
            job->limits[job->n_limits++] = (uint8_t)limit;
}

bool sp_has_limit(const sp_job *job, sp_limit limit)
{
    return sp_is_among(job, limits[limit].trainers, limits[limit].classes);
}

static bool is_compiled(const sp_job *job)
{
    return sp_has_trait(job, SP_COMPILED);
}

static bool is_local(const sp_stack *stack)
{
    return stack->demands.has_sinks || stack->demands.has_chunks || stack->demands.has_window;
}

/* Whether some N makes so many layers, counted from 1, a multiple of N, and none that predicts. */
static bool is_every_nth(const sp_stack *stack, const sp_frame *frame, int count)
{
    return frame->pp == 1 && count <= stack->layers &&
           sp_all_layers(stack) / (stack->layers / count) == count;
}

/* Megatron makes all the inputs of a scan in one product. */
static long long scan_width(const sp_stack *stack)
{
    const sp_block *mamba = sp_first_block(stack, SP_ROLE_MAMBA),
                   *linear = sp_first_block(stack, SP_ROLE_LINEAR);
    const int *is = mamba ? mamba->dimensions : linear ? linear->dimensions : NULL;
    if (mamba)
        return is[SP_SET_MAMBA_HEADS] * (2LL * is[SP_SET_MAMBA_HEAD_DIM] + 1) +
               2LL * is[SP_SET_MAMBA_GROUPS] * is[SP_SET_MAMBA_STATE];
    return linear ? 2LL * is[SP_SET_LINEAR_HEADS] * (is[SP_SET_LINEAR_HEAD_DIM] + 1) +
                        2LL * is[SP_SET_LINEAR_KEY_HEADS] * is[SP_SET_LINEAR_KEY_DIM]
                  : 0;
}

/* The narrow products of Transformer Engine and torchao pad no width. */
static bool has_ragged_width(const sp_job *job, const sp_frame *frame)
{
    enum { FP8_BLOCK = 16, MX_BLOCK = 32, TORCHAO_NVFP4_BLOCK = 128 };
    const sp_stack *stack = &job->stack;
    const bool is_torchao = sp_framework_of(job) != SP_FRAMEWORK_MEGATRON;
    const long long block = job->impl.precision == SP_MXFP8                 ? MX_BLOCK
                            : job->impl.precision == SP_NVFP4 && is_torchao ? TORCHAO_NVFP4_BLOCK
                                                                            : FP8_BLOCK;
    const sp_block *attention = sp_first_block(stack, SP_ROLE_ATTENTION);
    long long keys = 0, latent = 0;
    if (attention && attention->id == SP_BLOCK_GQA)
        keys = (long long)(attention->mixing.key_heads.count > frame->tp
                               ? attention->mixing.key_heads.count / frame->tp
                               : 1) *
               attention->dimensions[SP_SET_HEAD_DIM];
    else if (attention)
        latent =
            (long long)attention->dimensions[SP_SET_KV_LORA_RANK] + attention->dimensions[SP_SET_QK_ROPE_DIM];
    const long long shared = (long long)sp_role_dimension(stack, SP_ROLE_EXPERTS, SP_SET_SHARED_EXPERTS) *
                             sp_role_dimension(stack, SP_ROLE_EXPERTS, SP_SET_SHARED_EXPERT_HIDDEN);
    const long long scan = is_torchao ? 0 : scan_width(stack);
    return job->has_arch &&
           (stack->hidden % block || keys % block || latent % block || scan % (block * frame->tp) ||
            shared % (block * frame->tp) ||
            sp_role_dimension(stack, SP_ROLE_MLP, SP_SET_FFN_HIDDEN) % (block * frame->tp) ||
            sp_role_dimension(stack, SP_ROLE_EXPERTS, SP_SET_EXPERT_HIDDEN) % (block * frame->etp));
}

#define REPEATS(module) (option->recompute_modules & SP_MODULE_##module)
#define OFFLOADS(module) (option->offload_modules & SP_MODULE_##module)
#define PAIRS (frame->ep > 1 && option->ep_overlap == SP_BATCH_OVERLAP)

static unsigned selected(const sp_job *job, const sp_option *option)
{
    const bool is_usual = option->recompute == SP_RECOMPUTE_SELECTIVE && !option->recompute_modules;
    return is_usual ? job->framework->selective : option->recompute_modules;
}

static bool may_have_empty_slot(const sp_job *job, const sp_frame *frame)
{
    const int layers = job->stack.layers, count = frame->pp * frame->pp_chunks;
    if (frame->pp_layout == SP_EVEN_LAYOUT)
        return sp_even_start(layers, count, 1) == 0;
    if (frame->pp_layout == SP_BALANCED_LAYOUT)
        return true;
    sp_slots slots;
    sp_slots_of(&frame->cuts, &slots);
    bool is_empty = false;
    for (int slot = 0; slot + 1 < slots.count; slot++)
        is_empty |= sp_slot_layers(&slots, slot) == 0;
    return is_empty;
}

/* Under pairs MindSpeed wants the empty layers in the last slot. It asks that only of the first in a Python
 * set, where up to four numbers go by their remainder by 8, and its DeepSeek-V3.2 recipe has one elsewhere.
 */
static bool has_early_empty_layer(const sp_job *job, const sp_frame *frame, const sp_option *option)
{
    enum { SMALL_SET = 4, SET_PLACES = 8 };
    sp_slots slots;
    sp_lay_out(job, frame, &slots);
    if (slots.count != sp_slot_count(frame) || !sp_needs_empty_layers(job, frame, option, &slots))
        return false;
    const int last = slots.count - 1, most = sp_most_slot_layers(&slots);
    int n_early = 0, early_place = 0;
    for (int slot = 0; slot < last; slot++) {
        n_early += most - sp_slot_layers(&slots, slot);
        early_place =
            sp_slot_layers(&slots, slot) < most ? ((slot + 1) * most - 1) % SET_PLACES : early_place;
    }
    const int n_late = most - sp_slot_layers(&slots, last);
    const bool is_passed_over = n_early == 1 && n_late > 0 && n_late < SMALL_SET &&
                                (slots.count * most - n_late) % SET_PLACES < early_place;
    return n_early > 0 && !is_passed_over;
}

/* Empty layers can make room, where the first slot has experts too. */
static bool has_dense_stage(const sp_job *job, const sp_frame *frame)
{
    if (!sp_dense_fills_stage(&job->stack, frame->pp))
        return false;
    sp_slots slots;
    sp_slots_of(&frame->cuts, &slots);
    const int first_layers = frame->pp_layout == SP_STATED_LAYOUT && slots.count > 0 ? slots.starts[1] : 0;
    return first_layers == 0 || !sp_layer_block(&job->stack, first_layers - 1, SP_ROLE_EXPERTS);
}

static bool repeats_every_feed(const sp_stack *stack, unsigned modules)
{
    return ((modules & SP_MODULE_MLP) || !sp_first_block(stack, SP_ROLE_MLP)) &&
           ((modules & SP_MODULE_EXPERTS) || stack->experts == 0) &&
           ((modules & SP_MODULE_SHARED) ||
            !sp_role_dimension(stack, SP_ROLE_EXPERTS, SP_SET_SHARED_EXPERTS));
}

/* A bit for each that MindSpeed-LLM has for the model. */
static unsigned mindspeed_cp_styles(const sp_stack *stack)
{
    if (sp_role_dimension(stack, SP_ROLE_ATTENTION, SP_SET_O_GROUPS))
        return 1U << SP_GATHERED_CP;
    if (sp_has_block(stack, SP_BLOCK_SPARSE))
        return 1U << SP_GATHERED_CP | 1U << SP_ULYSSES;
    return stack->demands.has_window ? 0 : sp_first_block(stack, SP_ROLE_LINEAR) ? 1U << SP_ULYSSES : ~0U;
}

SP_INLINE bool is_beyond(const sp_job *job, sp_limit limit, const sp_frame *frame, const sp_option *option)
{
    const sp_stack *stack = &job->stack;
    switch (limit) { /* NOLINTBEGIN(bugprone-branch-clone): trainers share conditions */
#define SP_LIMIT(id, trainers, classes, condition, what)                                                     \
    case SP_LIMIT_##id:                                                                                      \
        return (condition);
#include "model/trainers/limits.def"
#undef SP_LIMIT
    default:
        return false;
    } /* NOLINTEND(bugprone-branch-clone) */
}

bool sp_breaks_limit(const sp_job *job, sp_limit limit, const sp_frame *frame, const sp_option *option)
{
    return is_beyond(job, limit, frame, option);
}

sp_limit sp_broken_limit(const sp_job *job, const sp_frame *frame, const sp_option *option)
{
    for (int i = 0; i < job->n_limits; i++)
        if (is_beyond(job, job->limits[i], frame, option))
            return job->limits[i];
    return SP_N_LIMITS;
}

const char *sp_limit_text(sp_limit limit)
{
    return limits[limit].text;
}

bool sp_is_limit_of_class(sp_limit limit)
{
    return !(limits[limit].classes & SP_CLASS(OWN_DEFINITION));
}
