/* Which plans a framework can run. The checks follow a plan's parts, so that a search can apply each one
 * where its part is chosen; a plan is valid when all of them pass. */
#ifndef SP_MODEL_MESH_RULES_H
#define SP_MODEL_MESH_RULES_H

#include "model/mesh/batch.h"

typedef enum {
    SP_VALID,
    SP_REJECT_FEATURE,
    SP_REJECT_NO_BANDWIDTH,
    SP_REJECT_CARDS,
    SP_REJECT_HEADS,
    SP_REJECT_LAYERS,
    SP_REJECT_SEQUENCE,
    SP_REJECT_EXPERTS,
    SP_REJECT_CP_OUTSIDE_FSDP,
    SP_REJECT_DENSE_REPLICAS,
    SP_REJECT_EXPERT_SHARD,
    SP_REJECT_NESTING,
    SP_REJECT_NO_BATCH,
    SP_REJECT_BATCH,
    SP_REJECT_MICRO_BATCHES,
    SP_REJECT_NO_HOST_LINK,
    SP_REJECT_COMBINATION,
    SP_REJECT_PLAIN_COPIES,
    SP_REJECT_SCHEDULE,
    SP_REJECT_SUPERNODE_USE,
    SP_N_VERDICTS
} sp_verdict;

/* The reason's key in a run record ("ep_divides_experts"), and a sentence for people. */
const char *sp_verdict_key(sp_verdict verdict);
const char *sp_verdict_text(sp_verdict verdict);

/* The framework is the job's. */
sp_verdict sp_check_frame(const sp_job *job, const sp_framework *framework, const sp_frame *frame);

/* The rest take a valid frame. The degree is fsdp or efsdp. */
sp_verdict sp_check_side(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                         sp_side side, int degree);
sp_verdict sp_check_option(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                           const sp_option *option);

/* Whether two frames that differ only in ep give each option and each dense degree the same verdict. */
static inline bool sp_ep_matters_to_experts_only(const sp_job *job, int ep, int other_ep)
{
    return job->n_limits == 0 && ep > 1 && other_ep > 1;
}

/* The part of sp_check_frame that does not depend on the cards: features, and the schedule's slots. */
sp_verdict sp_check_pipeline(const sp_job *job, const sp_framework *framework, const sp_frame *frame);

/* Whether ep x efsdp must equal fsdp x tp. */
static inline bool sp_shares_shard_group(const sp_framework *framework, const sp_frame *frame)
{
    return (framework->rules & SP_RULE_ONE_SHARD_GROUP) ||
           ((framework->rules & SP_RULE_EFSDP_NEEDS_EP) && frame->ep == 1);
}

/* For counts of cards, which a float holds exactly. Unlike a remainder, its division vectorises. */
static inline bool sp_one_divides_other(float a, float b)
{
    const float small = a < b ? a : b, large = a < b ? b : a;
    return (float)(int)(large / small) * small == large;
}

/* Takes two valid sides. */
static inline sp_verdict sp_check_pair(const sp_job *job, const sp_framework *framework,
                                       const sp_frame *frame, int fsdp, int efsdp)
{
    const float dense_cards = (float)fsdp * (float)frame->tp,
                expert_cards = (float)(frame->ep * frame->etp * efsdp);
    bool nested = true;
    if (framework->rules & SP_RULE_CP_COPIES)
        nested = sp_one_divides_other(dense_cards, expert_cards);
    else if (sp_shares_shard_group(framework, frame) && sp_has_experts(job) && !frame->zero1)
        nested = dense_cards == expert_cards;
    return nested ? SP_VALID : SP_REJECT_NESTING;
}

/* The first check that fails: frame, dense side, expert side, pair, option. */
sp_verdict sp_check_plan(const sp_job *job, const sp_framework *framework, const sp_plan *plan);

/* The schedule's rule, with what the framework adds for this count. */
sp_batch_rule sp_trainer_batch_rule(const sp_framework *framework, const sp_frame *frame,
                                    long long n_micro_batches);

/* Puts the broken rule, with the plan's values, into the message. */
void sp_explain_verdict(const sp_job *job, const sp_framework *framework, const sp_plan *plan,
                        sp_verdict verdict, sp_error *err);

static inline bool sp_lacks_host_link(const sp_job *job, const sp_option *option)
{
    return (option->swap_optimizer || option->swap_activation || option->offload_modules) &&
           job->cluster.host_bytes_per_s == 0;
}

/* The first tier that the frame's cards must cross and that has no bandwidth; else SP_TIER_NONE. */
sp_tier sp_tier_without_bandwidth(const sp_job *job, const sp_frame *frame);

#endif
