/* The words for each reason that a plan is rejected. */
#include "model/mesh/rules.h"

#include "model/mesh/batch.h"

static const struct {
    const char *key, *text;
} verdicts[SP_N_VERDICTS] = {
    [SP_VALID] = {"valid", "valid"},
    [SP_REJECT_FEATURE] = {"framework_option", "the framework lacks an option"},
    [SP_REJECT_NO_BANDWIDTH] = {"no_bandwidth", "a tier that is crossed has bandwidth 0"},
    [SP_REJECT_CARDS] = {"cards", "the degrees do not divide the cards"},
    [SP_REJECT_HEADS] = {"heads", "tp, or Ulysses, does not divide the heads"},
    [SP_REJECT_LAYERS] = {"layers", "pp x pp_chunks does not suit the layers"},
    [SP_REJECT_SEQUENCE] = {"seq_len", "cp and tp do not divide seq_len"},
    [SP_REJECT_EXPERTS] = {"experts", "ep does not divide the experts"},
    [SP_REJECT_CP_OUTSIDE_FSDP] = {"cp_outside_fsdp", "cp does not divide fsdp"},
    [SP_REJECT_DENSE_REPLICAS] = {"dense_replicas", "fsdp does not span all cards"},
    [SP_REJECT_EXPERT_SHARD] = {"uneven_expert_shard", "efsdp cuts the experts unevenly"},
    [SP_REJECT_NESTING] = {"shard_groups", "the dense and expert shard groups do not nest"},
    [SP_REJECT_NO_BATCH] = {"no_global_batch", "a pipeline needs a global batch"},
    [SP_REJECT_BATCH] = {"global_batch", "the ranks' micro-batches do not make up the global batch"},
    [SP_REJECT_MICRO_BATCHES] = {"micro_batches", "the number of micro-batches does not suit the pipeline"},
    [SP_REJECT_NO_HOST_LINK] = {"no_host_link", "a swap needs host_gib_per_s above 0"},
    [SP_REJECT_COMBINATION] = {"framework_combination", "the framework cannot combine two options"},
    [SP_REJECT_PLAIN_COPIES] = {"plain_copies", "replicas with fsdp 1 go with neither tp nor pp"},
};

const char *sp_verdict_key(sp_verdict verdict)
{
    return verdicts[verdict].key;
}

const char *sp_verdict_text(sp_verdict verdict)
{
    return verdicts[verdict].text;
}

static void explain_nesting(const sp_framework *framework, const sp_plan *plan, sp_error *err)
{
    const sp_frame *frame = &plan->frame;
    if (framework->rules & SP_RULE_SHEET)
        sp_error_set(err, "fsdp: the smaller of fsdp %d and ep %d x efsdp %d must divide the larger",
                     plan->fsdp, frame->ep, plan->efsdp);
    else if (frame->zero1)
        sp_error_set(err, "efsdp: must be 1 with fsdp 1, which is the distributed optimizer of %s, got %d",
                     framework->name, plan->efsdp);
    else
        sp_error_set(err, "efsdp: %s needs ep %d x efsdp %d to equal fsdp %d x tp %d", framework->name,
                     frame->ep, plan->efsdp, plan->fsdp, frame->tp);
}

/* Under the sheet, a shard group that does not divide the cards breaks one of two rules. */
static void explain_domain(const sp_framework *framework, const sp_plan *plan, sp_error *err)
{
    const sp_frame *frame = &plan->frame;
    const double domain_cards = sp_max(plan->fsdp, (double)frame->ep * plan->efsdp) * frame->cp;
    if (fmod(frame->cards, domain_cards) == 0)
        explain_nesting(framework, plan, err);
    else
        sp_error_set(err,
                     "cards: domain_cards %g must divide %d; it is the larger of fsdp %d x cp %d and ep %d x "
                     "efsdp %d x cp %d",
                     domain_cards, frame->cards, plan->fsdp, frame->cp, frame->ep, plan->efsdp, frame->cp);
}

/* Names the first product of degrees that does not divide the cards. */
static void explain_cards(const sp_plan *plan, sp_error *err)
{
    const sp_frame *frame = &plan->frame;
    const struct {
        const char *names[3];
        int degrees[3];
    } products[] = {
        {{"cp", "tp", "pp"}, {frame->cp, frame->tp, frame->pp}},
        {{"fsdp", "tp", "pp"}, {plan->fsdp, frame->tp, frame->pp}},
        {{"ep", "efsdp", "pp"}, {frame->ep, plan->efsdp, frame->pp}},
    };
    for (size_t i = 0; i < SP_COUNT_OF(products); i++) {
        const int *degrees = products[i].degrees;
        if (fmod(frame->cards, (double)degrees[0] * degrees[1] * degrees[2]) == 0)
            continue;
        char factors[SP_NOTE_SIZE] = "";
        for (size_t k = 0; k < SP_COUNT_OF(products[i].degrees); k++)
            if (degrees[k] > 1)
                sp_append(factors, sizeof factors, "%s%s %d", *factors ? " x " : "", products[i].names[k],
                          degrees[k]);
        sp_error_set(err, "cards: %s must divide the %d cards", factors, frame->cards);
        return;
    }
}

static void explain_batch(const sp_job *job, const sp_plan *plan, sp_error *err)
{
    const double ranks = sp_data_ranks(&plan->frame);
    if (job->least_batch == job->most_batch)
        sp_error_set(err, "global_batch: %g data-parallel ranks x micro_batch %d does not divide %g", ranks,
                     plan->option.micro_batch, job->most_batch);
    else
        sp_error_set(err,
                     "global_batch_tokens: no batch of %g to %g sequences is a multiple of %g data-parallel "
                     "ranks x micro_batch %d",
                     job->least_batch, job->most_batch, ranks, plan->option.micro_batch);
}

static void explain_shape(const sp_job *job, const sp_framework *framework, const sp_plan *plan,
                          sp_verdict verdict, sp_error *err)
{
    const sp_arch *arch = &job->arch;
    const sp_frame *frame = &plan->frame;
    const bool halves = (framework->rules & SP_RULE_ALWAYS_HALVES) ||
                        (frame->cp > 1 && (framework->rules & SP_RULE_BALANCED_RING));
    if (verdict == SP_REJECT_HEADS && (arch->heads % frame->tp != 0 || arch->kv_heads % frame->tp != 0))
        sp_error_set(err, "tp: %d must divide heads %d and kv_heads %d", frame->tp, arch->heads,
                     arch->kv_heads);
    else if (verdict == SP_REJECT_HEADS)
        sp_error_set(err, "cp: with Ulysses, cp %d x tp %d must divide heads %d%s", frame->cp, frame->tp,
                     arch->heads, framework->rules & SP_RULE_ULYSSES_KV_HEADS ? " and kv_heads" : "");
    else if (verdict == SP_REJECT_LAYERS && frame->pp == 1)
        sp_error_set(err, "pp_chunks: %d needs pp above 1", frame->pp_chunks);
    else if (verdict == SP_REJECT_LAYERS)
        sp_error_set(
            err, "pp: %d x pp_chunks %d is more slots than %d layers, the embedding and the head can fill",
            frame->pp, frame->pp_chunks, arch->layers);
    else if (verdict == SP_REJECT_SEQUENCE && frame->tp == 1)
        sp_error_set(err, "cp: %s%d must divide seq_len %d", halves ? "2 x " : "", frame->cp, job->seq_len);
    else if (verdict == SP_REJECT_SEQUENCE)
        sp_error_set(err, "tp: %d x cp %d%s must divide seq_len %d", frame->tp, frame->cp,
                     halves ? " x 2" : "", job->seq_len);
    else if (verdict == SP_REJECT_EXPERTS && sp_has_experts(job))
        sp_error_set(err, "ep: %d must divide experts %d", frame->ep, arch->experts);
    else if (verdict == SP_REJECT_EXPERTS)
        sp_error_set(err, "ep: a model without experts has ep 1 and efsdp 1, got %d and %d", frame->ep,
                     plan->efsdp);
    else if (verdict == SP_REJECT_EXPERT_SHARD)
        sp_error_set(err,
                     "efsdp: %s cuts each of these %d experts along its width, so %d must divide hidden %d "
                     "and expert_hidden %d",
                     framework->name, arch->experts, plan->efsdp, arch->hidden, arch->expert_hidden);
    else
        sp_error_set(err, "framework %s: %s", framework->name, sp_verdict_text(verdict));
}

void sp_explain_verdict(const sp_job *job, const sp_framework *framework, const sp_plan *plan,
                        sp_verdict verdict, sp_error *err)
{
    const sp_frame *frame = &plan->frame;
    const unsigned features =
        job->features | sp_frame_features(frame) | sp_option_features(frame, &plan->option);
    switch (verdict) {
    case SP_REJECT_FEATURE:
        if (sp_framework_require(framework, features, err) == SP_OK)
            sp_error_set(err, "accounting: sheet has no formula for an option of this plan");
        break;
    case SP_REJECT_NO_BANDWIDTH:
        sp_error_set(err, "%s_gib_per_s: the bandwidth is 0, and %d cards have flows on that tier",
                     sp_tier_name(sp_tier_without_bandwidth(job, frame->cards)), frame->cards);
        break;
    case SP_REJECT_CARDS:
        if (framework->rules & SP_RULE_SHEET)
            explain_domain(framework, plan, err);
        else
            explain_cards(plan, err);
        break;
    case SP_REJECT_CP_OUTSIDE_FSDP:
        sp_error_set(err, "cp: %d must divide fsdp %d, since cp ranks hold shards too", frame->cp,
                     plan->fsdp);
        break;
    case SP_REJECT_DENSE_REPLICAS:
        sp_error_set(err, "fsdp: %s shards over all %d cards, got %d", framework->name, frame->cards,
                     plan->fsdp);
        break;
    case SP_REJECT_NESTING:
        explain_nesting(framework, plan, err);
        break;
    case SP_REJECT_NO_BATCH:
        sp_error_set(
            err, "pp: %d needs global_batch or global_batch_tokens, which set the pipeline's micro-batches",
            frame->pp);
        break;
    case SP_REJECT_BATCH:
        explain_batch(job, plan, err);
        break;
    case SP_REJECT_MICRO_BATCHES:
        sp_error_set(err, "global_batch: gives %g micro-batches, and %s needs %s pp %d",
                     sp_micro_batches(job, frame, plan->option.micro_batch),
                     frame->pp_chunks > 1 ? "interleaving" : framework->name,
                     frame->pp_chunks > 1 ? "a multiple of" : "at least", frame->pp);
        break;
    case SP_REJECT_NO_HOST_LINK:
        sp_error_set(err, "host_gib_per_s: is 0, and the plan swaps to the host");
        break;
    case SP_REJECT_COMBINATION:
        sp_error_set(err, "framework: %s does not have %s", framework->name,
                     sp_refused_combination(job, framework, frame, &plan->option));
        break;
    default:
        explain_shape(job, framework, plan, verdict, err);
    }
}
