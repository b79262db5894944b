#include "model/mesh/rules.h"

#include "model/mesh/batch.h"

unsigned sp_frame_features(const sp_frame *frame)
{
    return (frame->tp > 1 ? SP_HAS_TP : 0) | (frame->pp > 1 ? SP_HAS_PP : 0) |
           (frame->pp_chunks > 1 ? SP_HAS_INTERLEAVING : 0);
}

unsigned sp_option_features(const sp_frame *frame, const sp_option *option)
{
    const bool partial = option->recompute == SP_RECOMPUTE_FULL && option->recompute_layers != SP_ALL;
    unsigned features = (option->recompute == SP_RECOMPUTE_SELECTIVE ? SP_HAS_SELECTIVE : 0) |
                        (partial ? SP_HAS_PARTIAL_RECOMPUTE : 0) |
                        (!option->reshard && !frame->zero1 ? SP_HAS_NO_RESHARD : 0) |
                        (option->swap_optimizer ? SP_HAS_SWAP_OPTIMIZER : 0) |
                        (option->swap_activation ? SP_HAS_SWAP_ACTIVATION : 0) |
                        (option->loss_chunks > 1 ? SP_HAS_CHUNKED_LOSS : 0);
    if (frame->cp > 1)
        features |= option->cp_style == SP_RING ? SP_HAS_RING : SP_HAS_ULYSSES;
    if (frame->ep > 1 && option->dispatcher != SP_ALLTOALL)
        features |= option->dispatcher == SP_DEEPEP ? SP_HAS_DEEPEP : SP_HAS_MC2;
    return features;
}

/* A plan's groups together connect all its cards, so one of them crosses each tier that the cards span. */
sp_tier sp_tier_without_bandwidth(const sp_job *job, double cards)
{
    const sp_cluster *cluster = &job->cluster;
    const bool crossed[SP_N_TIERS] = {
        cards > 1 && cluster->node_size > 1,
        cards > cluster->node_size && cluster->supernode_size > cluster->node_size,
        cards > cluster->supernode_size,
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

sp_verdict sp_check_frame(const sp_job *job, const sp_framework *framework, const sp_frame *frame)
{
    const sp_arch *arch = &job->arch;
    const bool sheet = framework->rules & SP_RULE_SHEET;
    if ((sp_frame_features(frame) | job->features) & ~sp_offered_features(job, framework))
        return SP_REJECT_FEATURE;
    if (sp_tier_without_bandwidth(job, frame->cards) != SP_TIER_NONE)
        return SP_REJECT_NO_BANDWIDTH;
    if (frame->tp > 1 && (arch->heads % frame->tp != 0 || arch->kv_heads % frame->tp != 0))
        return SP_REJECT_HEADS;
    if (frame->pp * frame->pp_chunks > arch->layers + 2 || (frame->pp == 1 && frame->pp_chunks > 1))
        return SP_REJECT_LAYERS;
    if (!divides((framework->rules & SP_RULE_ALWAYS_HALVES ? 2LL : 1LL) * frame->tp * frame->cp,
                 job->seq_len))
        return SP_REJECT_SEQUENCE;
    if (sp_has_experts(job) ? arch->experts % frame->ep != 0 : frame->ep != 1)
        return SP_REJECT_EXPERTS;
    if (!divides((long long)frame->pp * frame->tp * frame->cp, frame->cards) ||
        !divides((long long)frame->ep * (sheet ? frame->cp : frame->pp), frame->cards))
        return SP_REJECT_CARDS;
    if (frame->pp > 1 && job->most_batch == 0)
        return SP_REJECT_NO_BATCH;
    return SP_VALID;
}

static sp_verdict check_dense(const sp_framework *framework, const sp_frame *frame, int cards, int fsdp)
{
    if (frame->zero1 != sp_is_zero1(framework, fsdp))
        return SP_REJECT_NESTING;
    if (!divides((long long)fsdp * frame->tp, cards))
        return SP_REJECT_CARDS;
    if (!(framework->rules & SP_RULE_SHEET) && !frame->zero1 && fsdp % frame->cp != 0)
        return SP_REJECT_CP_OUTSIDE_FSDP;
    if ((framework->rules & SP_RULE_FSDP_SPANS_WORLD) && fsdp != frame->cards)
        return SP_REJECT_DENSE_REPLICAS;
    if ((framework->rules & SP_RULE_DDP_ALONE) && fsdp == 1 && frame->ep == 1 && cards > frame->tp &&
        frame->tp * frame->pp > 1)
        return SP_REJECT_PLAIN_COPIES;
    return SP_VALID;
}

static sp_verdict check_experts(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                                int cards, int efsdp)
{
    const sp_arch *arch = &job->arch;
    if (!sp_has_experts(job))
        return efsdp == 1 ? SP_VALID : SP_REJECT_EXPERTS;
    if (!divides((long long)frame->ep * efsdp, cards))
        return SP_REJECT_CARDS;
    if (frame->zero1 && efsdp != 1)
        return SP_REJECT_NESTING;
    /* With more shards than experts the cut moves to dimension 1, where PyTorch allows no padding. */
    const bool cuts_experts = frame->ep * efsdp > arch->experts ||
                              ((framework->rules & SP_RULE_EXPERTS_ALWAYS_CUT) && frame->ep > 1);
    if ((framework->rules & SP_RULE_EVEN_EXPERT_SHARDS) && cuts_experts &&
        (arch->hidden % efsdp != 0 || arch->expert_hidden % efsdp != 0))
        return SP_REJECT_EXPERT_SHARD;
    return SP_VALID;
}

sp_verdict sp_check_side(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                         sp_side side, int degree)
{
    const int cards = frame->cards / (framework->rules & SP_RULE_SHEET ? frame->cp : frame->pp);
    return side == SP_DENSE_SIDE ? check_dense(framework, frame, cards, degree)
                                 : check_experts(job, framework, frame, cards, degree);
}

static sp_verdict check_context(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                                sp_cp_style style)
{
    const int ranks = frame->tp * frame->cp;
    if ((framework->rules & SP_RULE_BALANCED_RING) && !divides(2LL * ranks, job->seq_len))
        return SP_REJECT_SEQUENCE;
    if (style == SP_ULYSSES && job->arch.heads % ranks != 0)
        return SP_REJECT_HEADS;
    if (style == SP_ULYSSES && (framework->rules & SP_RULE_ULYSSES_KV_HEADS) &&
        job->arch.kv_heads % ranks != 0)
        return SP_REJECT_HEADS;
    return SP_VALID;
}

const char *sp_refused_combination(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                                   const sp_option *option)
{
    const sp_arch *arch = &job->arch;
    const unsigned rules = framework->rules;
    if ((rules & SP_RULE_UNTIED_PIPELINE) && frame->pp > 1 && arch->tied_embeddings)
        return "pp above 1 with tied_embeddings";
    if ((rules & SP_RULE_CP_WITHOUT_WINDOWS) && frame->cp > 1 &&
        (arch->attention_sinks || arch->window_chunked || sp_window_matters(job)))
        return "cp above 1 with windowed attention or attention_sinks";
    if ((rules & SP_RULE_ULYSSES_ONLY_MLA) && frame->cp > 1 && option->cp_style == SP_ULYSSES &&
        job->has_arch && arch->kv_lora_rank == 0)
        return "cp_style ulysses on a model without MLA";
    if ((rules & SP_RULE_SWAP_ONLY_ADAMW) && option->swap_optimizer && job->impl.muon)
        return "swap_optimizer with optimizer muon";
    if ((rules & SP_RULE_SWAP_OR_RECOMPUTE) && option->swap_activation &&
        option->recompute == SP_RECOMPUTE_FULL)
        return "swap_activation with recompute full";
    /* The default of VeOmni's chunk_loss_function, which no option reaches. Shorter pieces would be estimated
     * with fewer logits than it holds. */
    const int least_positions = 1024;
    if ((rules & SP_RULE_LONG_LOSS_CHUNKS) && option->loss_chunks > 1 &&
        job->seq_len / frame->cp < least_positions * option->loss_chunks)
        return "loss_chunks that leave a piece under 1024 positions of seq_len / cp";
    return NULL;
}

sp_verdict sp_check_option(const sp_job *job, const sp_framework *framework, const sp_frame *frame,
                           const sp_option *option)
{
    if (sp_option_features(frame, option) & ~sp_offered_features(job, framework))
        return SP_REJECT_FEATURE;
    if (sp_lacks_host_link(job, option))
        return SP_REJECT_NO_HOST_LINK;
    if (sp_refused_combination(job, framework, frame, option))
        return SP_REJECT_COMBINATION;
    if (frame->cp > 1) {
        const sp_verdict verdict = check_context(job, framework, frame, option->cp_style);
        if (verdict != SP_VALID)
            return verdict;
    }
    const long long n_micro_batches = (long long)sp_micro_batches(job, frame, option->micro_batch);
    if (n_micro_batches == 0)
        return SP_REJECT_BATCH;
    if ((frame->pp_chunks > 1 && n_micro_batches % frame->pp != 0) ||
        ((framework->rules & SP_RULE_FULL_PIPELINE) && n_micro_batches < frame->pp))
        return SP_REJECT_MICRO_BATCHES;
    return SP_VALID;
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

unsigned sp_runs_on(const sp_job *job, const sp_plan *plan)
{
    unsigned trainers = 0;
    for (int id = SP_FIRST_TRAINER; id < SP_N_FRAMEWORKS; id++) {
        const sp_framework *trainer = &sp_frameworks[id];
        if (trainer->needs_ascend && !sp_is_ascend(&job->cluster) && trainer != job->framework)
            continue;
        /* fsdp 1 may mean another thing there: ZeRO-1 can stand in for plain copies, but not the reverse. */
        sp_plan there = *plan;
        there.frame.zero1 = sp_is_zero1(trainer, plan->fsdp);
        if ((there.frame.zero1 || !plan->frame.zero1) && sp_check_plan(job, trainer, &there) == SP_VALID)
            trainers |= 1U << id;
    }
    return trainers;
}
