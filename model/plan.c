#include "model/plan.h"

#include "model/mesh/groups.h"
#include "model/mesh/rules.h"
#include "model/mesh/stages.h"

enum { N_AXES = 17 };

typedef struct {
    sp_setting_id id;
    int value;
} axis_value;

/* The plan's settings, in the order of their columns. */
static void list_axes(const sp_plan *plan, axis_value axes[N_AXES])
{
    const sp_frame *frame = &plan->frame;
    const sp_option *option = &plan->option;
    const axis_value listed[N_AXES] = {
        {SP_SET_CARDS, frame->cards},
        {SP_SET_FSDP, plan->fsdp},
        {SP_SET_EP, frame->ep},
        {SP_SET_EFSDP, plan->efsdp},
        {SP_SET_CP, frame->cp},
        {SP_SET_TP, frame->tp},
        {SP_SET_PP, frame->pp},
        {SP_SET_PP_CHUNKS, frame->pp_chunks},
        {SP_SET_MICRO_BATCH, option->micro_batch},
        {SP_SET_RECOMPUTE, (int)option->recompute},
        {SP_SET_RECOMPUTE_LAYERS, option->recompute_layers},
        {SP_SET_RESHARD, option->reshard},
        {SP_SET_SWAP_OPTIMIZER, option->swap_optimizer},
        {SP_SET_SWAP_ACTIVATION, option->swap_activation},
        {SP_SET_LOSS_CHUNKS, option->loss_chunks},
        {SP_SET_CP_STYLE, (int)option->cp_style},
        {SP_SET_DISPATCHER, (int)option->dispatcher},
    };
    for (int i = 0; i < N_AXES; i++)
        axes[i] = listed[i];
}

int sp_plan_compare(const sp_plan *a, const sp_plan *b)
{
    axis_value left[N_AXES], right[N_AXES];
    list_axes(a, left);
    list_axes(b, right);
    for (int i = 0; i < N_AXES; i++)
        if (left[i].value != right[i].value)
            return left[i].value < right[i].value ? -1 : 1;
    return 0;
}

sp_status sp_plan_to_inputs(const sp_plan *plan, sp_origin origin, sp_inputs *in, sp_error *err)
{
    axis_value axes[N_AXES];
    list_axes(plan, axes);
    sp_inputs_unset(in, SP_SET_MAX_CARDS);
    sp_inputs_unset(in, SP_SET_CARDS_STEP);
    for (int i = 0; i < N_AXES; i++) {
        /* "all" in place of 0, so that a later --recompute full means what it usually does. */
        const bool all =
            axes[i].id == SP_SET_RECOMPUTE_LAYERS && (axes[i].value == 0 || axes[i].value == SP_ALL);
        sp_inputs_unset(in, axes[i].id);
        SP_TRY(all ? sp_inputs_set(in, axes[i].id, "all", origin, err)
                   : sp_inputs_set_number(in, axes[i].id, axes[i].value, origin, err));
    }
    return SP_OK;
}

static sp_status require_single_values(const sp_inputs *in, sp_error *err)
{
    axis_value axes[N_AXES];
    list_axes(&(sp_plan){0}, axes);
    for (int i = 0; i < N_AXES; i++) {
        if (sp_inputs_has(in, axes[i].id) && !sp_inputs_is_single(in, axes[i].id)) {
            char text[SP_VALUE_TEXT_SIZE];
            sp_inputs_write(in, axes[i].id, text);
            return SP_REFUSE(err, "%s: one plan needs one value, got %s", sp_settings[axes[i].id].name, text);
        }
    }
    return SP_OK;
}

static int value_or(const sp_inputs *in, sp_setting_id id, int fallback)
{
    return sp_inputs_has(in, id) ? (int)sp_inputs_number(in, id) : fallback;
}

static int at_least_one(double count)
{
    return count < 1 ? 1 : (int)count;
}

/* Shard degrees that are not given take all the cards that are left to them. */
static void read_shards(const sp_inputs *in, const sp_job *job, sp_plan *plan)
{
    sp_frame *frame = &plan->frame;
    const unsigned rules = job->framework->rules;
    const double stage_cards = frame->cards / (double)(rules & SP_RULE_SHEET ? frame->cp : frame->pp);
    plan->fsdp = value_or(in, SP_SET_FSDP, at_least_one(stage_cards / frame->tp));
    frame->zero1 = sp_is_zero1(job->framework, plan->fsdp);

    const bool shares_group = frame->cards == 0 || sp_shares_shard_group(job->framework, frame);
    const double expert_cards = shares_group ? (double)plan->fsdp * frame->tp : stage_cards;
    const bool sharded = sp_has_experts(job) && !frame->zero1;
    plan->efsdp = value_or(in, SP_SET_EFSDP, sharded ? at_least_one(expert_cards / frame->ep) : 1);
}

static sp_status read_option(const sp_inputs *in, const sp_job *job, sp_plan *plan, sp_error *err)
{
    /* Naming a number of layers asks for full recompute of them. */
    const int layers = value_or(in, SP_SET_RECOMPUTE_LAYERS, SP_ALL);
    const bool counted = layers != 0 && layers != SP_ALL;
    sp_option *option = &plan->option;
    *option = (sp_option){
        .micro_batch = value_or(in, SP_SET_MICRO_BATCH, 1),
        .loss_chunks = value_or(in, SP_SET_LOSS_CHUNKS, 1),
        .recompute =
            (sp_recompute)value_or(in, SP_SET_RECOMPUTE, counted ? SP_RECOMPUTE_FULL : SP_RECOMPUTE_NONE),
        .cp_style = (sp_cp_style)value_or(in, SP_SET_CP_STYLE, SP_RING),
        .dispatcher = (sp_dispatcher)value_or(in, SP_SET_DISPATCHER, SP_ALLTOALL),
        .reshard = value_or(in, SP_SET_RESHARD, sp_default_reshard(&plan->frame)),
        .swap_optimizer = value_or(in, SP_SET_SWAP_OPTIMIZER, false),
        .swap_activation = value_or(in, SP_SET_SWAP_ACTIVATION, false),
    };
    if (option->recompute != SP_RECOMPUTE_FULL)
        return SP_OK;
    if (layers == 0)
        return SP_REFUSE(err,
                         "recompute_layers: 0 recomputes nothing, but recompute is full; use recompute none");
    option->recompute_layers =
        layers >= sp_most_stage_layers(job, plan->frame.pp, plan->frame.pp_chunks) ? SP_ALL : layers;
    return SP_OK;
}

/* The simulator gives figures for any degrees, and so does the sheet's rule; but not over a link without
 * bandwidth. */
static sp_status tolerate_on_the_sheet(const sp_job *job, const sp_plan *plan, sp_notes *notes, sp_error *err)
{
    sp_plan whole = *plan;
    whole.frame.cards = (int)sp_min(sp_max(plan->frame.cards, sp_domain_cards(job, plan)), SP_ALL);
    sp_verdict verdict = SP_VALID;
    if (sp_tier_without_bandwidth(job, whole.frame.cards) != SP_TIER_NONE)
        verdict = SP_REJECT_NO_BANDWIDTH;
    else if (sp_lacks_host_link(job, &plan->option))
        verdict = SP_REJECT_NO_HOST_LINK;
    if (verdict != SP_VALID) {
        sp_explain_verdict(job, job->framework, &whole, verdict, err);
        return SP_BAD_INPUT;
    }
    sp_note(notes, SP_WARNING, "this plan is not valid: %s", err->message);
    /* The batch is checked last, so a broken mesh would hide it. */
    const sp_verdict later = sp_check_option(job, job->framework, &plan->frame, &plan->option);
    if (later != SP_VALID) {
        sp_explain_verdict(job, job->framework, plan, later, err);
        sp_note(notes, SP_WARNING, "this plan is not valid: %s", err->message);
    }
    return SP_OK;
}

bool sp_implies_cards(const sp_inputs *in)
{
    return sp_inputs_has(in, SP_SET_CARDS) || sp_inputs_has(in, SP_SET_FSDP) ||
           sp_inputs_has(in, SP_SET_EFSDP);
}

sp_status sp_plan_from_inputs(const sp_inputs *in, const sp_job *job, sp_plan *plan, sp_notes *notes,
                              sp_error *err)
{
    SP_TRY(require_single_values(in, err));
    if (!sp_implies_cards(in))
        return SP_REFUSE(err, "cards: is missing; give the number of cards, or the degrees that imply it");
    plan->frame = (sp_frame){
        .cards = value_or(in, SP_SET_CARDS, 0),
        .tp = value_or(in, SP_SET_TP, 1),
        .pp = value_or(in, SP_SET_PP, 1),
        .pp_chunks = value_or(in, SP_SET_PP_CHUNKS, 1),
        .cp = value_or(in, SP_SET_CP, 1),
        .ep = value_or(in, SP_SET_EP, 1),
    };
    read_shards(in, job, plan);
    if (plan->frame.cards == 0) {
        const double domain_cards = sp_domain_cards(job, plan);
        if (domain_cards > SP_MAX_CARDS)
            return SP_REFUSE(err, "cards: these degrees need %g, and the limit is %d", domain_cards,
                             SP_MAX_CARDS);
        plan->frame.cards = (int)domain_cards;
        read_shards(in, job, plan);
    }
    SP_TRY(read_option(in, job, plan, err));

    const sp_verdict verdict = sp_check_plan(job, job->framework, plan);
    if (verdict == SP_VALID)
        return SP_OK;
    sp_explain_verdict(job, job->framework, plan, verdict, err);
    return job->framework->rules & SP_RULE_SHEET ? tolerate_on_the_sheet(job, plan, notes, err)
                                                 : SP_BAD_INPUT;
}
