#include "model/mesh/rules.h"

#include "model/axes.h"
#include "model/mesh/batch.h"
#include "model/mesh/groups.h"
#include "model/mesh/layout.h"
#include "model/trainers/limits.h"

/* A plan's groups together connect all its cards, so one of them crosses each tier that the cards span. */
sp_tier sp_tier_without_bandwidth(const sp_job *job, const sp_frame *frame)
{
    const sp_cluster *cluster = &job->cluster;
    const int cards = frame->cards, in_supernode = sp_used_in_supernode(cluster, frame);
    const bool crossed[SP_N_TIERS] = {
        cards > 1 && cluster->node_size > 1,
        cards > cluster->node_size && in_supernode > cluster->node_size,
        cards > in_supernode,
    };
    for (int tier = 0; tier < SP_N_TIERS; tier++)
        if (crossed[tier] && cluster->tier_bytes_per_s[tier] == 0)
            return (sp_tier)tier;
    return SP_TIER_NONE;
}

/* Degrees come from users, so their products can pass 32 bits. */
static bool divides(long long part, int whole)
{
    return part <= whole && whole % (int)part == 0;
}

static bool fills_slots(const sp_job *job, const sp_frame *frame)
{
    if (frame->pp <= 1)
        return frame->pp_chunks == 1;
    if (frame->pp_layout == SP_STATED_LAYOUT)
        return sp_slot_count(frame) == sp_cut_slots(&frame->cuts);
    return sp_slot_count(frame) <= job->stack.layers + 2;
}

static sp_verdict check_slots(const sp_job *job, const sp_frame *frame)
{
    if (sp_fixed_chunks(frame) && frame->pp_chunks != sp_fixed_chunks(frame))
        return SP_REJECT_SCHEDULE;
    if (sp_slot_copies(frame) > 1 && frame->pp % 2 == 1)
        return SP_REJECT_SCHEDULE;
    return fills_slots(job, frame) ? SP_VALID : SP_REJECT_LAYERS;
}

sp_verdict sp_check_pipeline(const sp_job *job, const sp_framework *framework, const sp_frame *frame)
{
    return sp_frame_features(frame) & ~sp_allowed_features(job, framework) ? SP_REJECT_FEATURE
                                                                           : check_slots(job, frame);
}

static bool splits_key_heads(const sp_stack *stack, const sp_framework *framework, int tp)
{
    bool splits = framework->rules & SP_RULE_SPLITS_KEY_HEADS;
    for (int i = 0; splits && i < stack->pools.n_blocks; i++) {
        const sp_block *block = &stack->pools.blocks[i];
        const int key_heads = block->mixing.key_heads.count;
        splits = block->mixing.heads.count % tp == 0 &&
                 (key_heads % tp == 0 || (block->id == SP_BLOCK_GQA && tp % key_heads == 0));
    }
    return splits;
}

sp_verdict sp_check_frame(const sp_job *job, const sp_framework *framework, const sp_frame *frame)
{
    const sp_stack *stack = &job->stack;
    if ((sp_frame_features(frame) | job->features) & ~sp_allowed_features(job, framework))
        return SP_REJECT_FEATURE;
    if (sp_tier_without_bandwidth(job, frame) != SP_TIER_NONE)
        return SP_REJECT_NO_BANDWIDTH;
    if (stack->demands.tp_heads % frame->tp != 0 && !splits_key_heads(stack, framework, frame->tp))
        return SP_REJECT_HEADS;
    const sp_verdict slots = check_slots(job, frame);
    if (slots != SP_VALID)
        return slots;
    const sp_cluster *cluster = &job->cluster;
    if (frame->supernode_use != SP_ALL &&
        (frame->supernode_use > cluster->supernode_size || frame->supernode_use % cluster->node_size != 0))
        return SP_REJECT_SUPERNODE_USE;
    if (!divides((framework->rules & SP_RULE_ALWAYS_HALVES ? 2LL : 1LL) * frame->tp * frame->cp,
                 job->seq_len) ||
        (frame->cp > 1 && !divides((long long)frame->cp * stack->demands.piece_tokens, job->seq_len)))
        return SP_REJECT_SEQUENCE;
    if (sp_has_experts(job)
            ? stack->experts % frame->ep != 0 || stack->demands.expert_widths % frame->etp != 0
            : sp_expert_cards(frame) != 1)
        return SP_REJECT_EXPERTS;
    if (!divides((long long)frame->pp * frame->tp * frame->cp, frame->cards) ||
        !divides(sp_expert_cards(frame), sp_sharing_cards(framework, frame)))
        return SP_REJECT_CARDS;
    if (frame->pp > 1 && job->most_batch == 0)
        return SP_REJECT_NO_BATCH;
    return SP_VALID;
}

static sp_verdict check_dense(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                              int cards, int fsdp)
{
    if (frame->zero1 != sp_is_zero1(framework, fsdp) || ((framework->rules & SP_RULE_ONLY_ZERO1) && fsdp > 1))
        return SP_REJECT_NESTING;
    if (!divides((long long)fsdp * frame->tp, cards))
        return SP_REJECT_CARDS;
    if (!(framework->rules & SP_RULE_CP_COPIES) && !frame->zero1 && fsdp % frame->cp != 0)
        return SP_REJECT_CP_OUTSIDE_FSDP;
    if ((framework->rules & SP_RULE_FSDP_SPANS_WORLD) && fsdp != frame->cards)
        return SP_REJECT_DENSE_REPLICAS;
    if ((framework->rules & SP_RULE_DDP_ALONE) && fsdp == 1 && frame->tp * frame->pp > 1 &&
        (frame->ep > 1 || cards > frame->tp || job->impl.param_bytes > SP_BF16_BYTES))
        return SP_REJECT_PLAIN_COPIES;
    return SP_VALID;
}

static sp_verdict check_experts(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                                int cards, int efsdp)
{
    const sp_stack *stack = &job->stack;
    if (!sp_has_experts(job))
        return efsdp == 1 ? SP_VALID : SP_REJECT_EXPERTS;
    if (!divides(sp_expert_cards(frame) * efsdp, cards))
        return SP_REJECT_CARDS;
    if (frame->zero1 && efsdp != 1)
        return SP_REJECT_NESTING;
    /* With more shards than experts the cut moves to dimension 1, where PyTorch allows no padding. */
    const bool cuts_experts = frame->ep * efsdp > stack->experts ||
                              ((framework->rules & SP_RULE_EXPERTS_ALWAYS_CUT) && frame->ep > 1);
    if ((framework->rules & SP_RULE_EVEN_EXPERT_SHARDS) && cuts_experts &&
        stack->demands.expert_widths % efsdp != 0)
        return SP_REJECT_EXPERT_SHARD;
    return SP_VALID;
}

sp_verdict sp_check_side(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                         sp_side side, int degree)
{
    const int cards = sp_sharing_cards(framework, frame);
    return side == SP_DENSE_SIDE ? check_dense(job, framework, frame, cards, degree)
                                 : check_experts(job, framework, frame, cards, degree);
}

static sp_verdict check_context(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                                sp_cp_style style)
{
    const int ranks = frame->tp * frame->cp;
    if ((framework->rules & SP_RULE_BALANCED_RING) && !divides(2LL * ranks, job->seq_len))
        return SP_REJECT_SEQUENCE;
    const sp_demands *demands = &job->stack.demands;
    if ((style == SP_ULYSSES ? demands->exchanged_heads : demands->split_heads) % ranks != 0)
        return SP_REJECT_HEADS;
    if (style == SP_ULYSSES && (framework->rules & SP_RULE_ULYSSES_KV_HEADS) &&
        demands->exchanged_key_heads % ranks != 0)
        return SP_REJECT_HEADS;
    return SP_VALID;
}

sp_batch_rule sp_trainer_batch_rule(const sp_framework *framework, const sp_frame *frame,
                                    long long n_micro_batches)
{
    sp_batch_rule rule = sp_batch_rule_of(frame);
    if ((framework->rules & SP_RULE_FULL_PIPELINE) && rule.least < frame->pp)
        rule.least = frame->pp;
    /* PyTorch divides them into equal rounds of pp or more, even for one chunk. */
    if ((framework->traits & SP_RETAINS_GRAPH) && frame->pp_schedule == SP_ZERO_BUBBLE &&
        n_micro_batches >= frame->pp && n_micro_batches % (n_micro_batches / frame->pp) != 0)
        rule.multiple = frame->pp;
    return rule;
}

sp_verdict sp_check_option(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                           const sp_option *option)
{
    const sp_plan plan = {.frame = *frame, .option = *option};
    if ((sp_plan_features(&plan) & ~sp_allowed_features(job, framework)) ||
        !sp_can_name(framework->recomputable, option->recompute_modules) ||
        !sp_can_name(framework->offloadable, option->offload_modules))
        return SP_REJECT_FEATURE;
    if (sp_lacks_host_link(job, option))
        return SP_REJECT_NO_HOST_LINK;
    if (job->n_limits > 0 && sp_broken_limit(job, frame, option) != SP_N_LIMITS)
        return SP_REJECT_COMBINATION;
    if (frame->cp > 1) {
        const sp_verdict verdict = check_context(job, framework, frame, option->cp_style);
        if (verdict != SP_VALID)
            return verdict;
    }
    const long long n_micro_batches = (long long)sp_micro_batches(job, frame, option->micro_batch);
    if (n_micro_batches == 0)
        return SP_REJECT_BATCH;
    const sp_batch_rule rule = sp_trainer_batch_rule(framework, frame, n_micro_batches);
    const bool is_taken =
        n_micro_batches >= rule.least && (rule.multiple == 1 || n_micro_batches % rule.multiple == 0);
    return is_taken ? SP_VALID : SP_REJECT_MICRO_BATCHES;
}

sp_verdict sp_check_plan(const sp_job *job, const sp_framework *framework, const sp_plan *plan)
{
    const sp_frame *frame = &plan->frame;
    sp_verdict verdict = sp_check_frame(job, framework, frame);
    if (verdict == SP_VALID)
        verdict = sp_check_side(job, framework, frame, SP_DENSE_SIDE, plan->fsdp);
    if (verdict == SP_VALID)
        verdict = sp_check_side(job, framework, frame, SP_EXPERT_SIDE, plan->efsdp);
    if (verdict == SP_VALID)
        verdict = sp_check_pair(job, framework, frame, plan->fsdp, plan->efsdp);
    return verdict == SP_VALID ? sp_check_option(job, framework, frame, &plan->option) : verdict;
}
