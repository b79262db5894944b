#include "search/optimize/quest.h"

#include "search/heap.h"
#include "search/kernel/quick.h"

double sp_most_merit(const sp_scout *scout, const sp_plan *plan, double n_micro_batches, double least_step_s)
{
    const sp_job *job = scout->quest->job;
    const double tokens = sp_tokens_per_step(job, &plan->frame, plan->option.micro_batch, n_micro_batches);
    return sp_merit(&scout->podium.aim, job, &plan->frame, tokens) / sp_at_least(least_step_s);
}

static bool is_of_peak(sp_column_id column)
{
    return column == SP_COL_PEAK_GIB || column == SP_COL_HBM_PCT || column == SP_COL_MARGIN_GIB ||
           column == SP_COL_TIGHT;
}

/* Where the batch may vary, so does the step of a given speed. */
static bool is_of_speed(const sp_job *job, sp_column_id column)
{
    return column == SP_COL_TOKENS_PER_S || column == SP_COL_TOKENS_PER_S_PER_CARD ||
           column == SP_COL_MFU_PCT || column == SP_COL_TRAIN_DAYS || column == SP_COL_CARD_HOURS ||
           column == SP_COL_TRAIN_COST || (column == SP_COL_STEP_S && job->least_batch == job->most_batch);
}

/* A basis without a frame has only a peak. */
static bool fails_a_limit(const sp_goal *goal, const sp_basis *basis, sp_price least)
{
    for (int i = 0; i < goal->n_limits; i++) {
        const sp_measure measure = goal->limits[i].measure;
        if ((is_of_peak(measure.column) || (basis->frame && is_of_speed(basis->job, measure.column))) &&
            sp_least_key(measure, basis, least) > goal->limits[i].most)
            return true;
    }
    return false;
}

void sp_set_margins(sp_quest *quest)
{
    enum { N_HALVINGS = 32 };
    const sp_job *job = quest->job;
    double allowed_bytes = 0, refused_bytes = sp_margin_bytes(job, 0);
    for (int i = 0; i < N_HALVINGS; i++) {
        const double peak_bytes = (allowed_bytes + refused_bytes) / 2;
        const bool fails =
            fails_a_limit(quest->goal, &(sp_basis){.job = job}, (sp_price){.peak_bytes = peak_bytes});
        *(fails ? &refused_bytes : &allowed_bytes) = peak_bytes;
    }
    for (int i = 0; i < SP_N_MARGINS; i++)
        quest->margins_bytes[i] = sp_max(sp_asked_margin_bytes(job, i), sp_margin_bytes(job, refused_bytes));
}

bool sp_may_meet_limits(const sp_scout *scout, const sp_plan *plan, double n_micro_batches,
                        double least_step_s, double least_peak_bytes)
{
    const sp_quest *quest = scout->quest;
    if (quest->goal->n_limits == 0)
        return true;
    const int micro_batch = plan->option.micro_batch;
    const sp_basis basis = {quest->job, &plan->frame, micro_batch, n_micro_batches,
                            sp_tokens_per_step(quest->job, &plan->frame, micro_batch, n_micro_batches)};
    return !fails_a_limit(quest->goal, &basis,
                          (sp_price){sp_at_least(least_step_s), sp_at_least(least_peak_bytes), 0});
}

bool sp_is_promising(const sp_scout *scout, const sp_plan *plan, int n_mechanisms, double n_micro_batches,
                     double least_step_s, double least_peak_bytes)
{
    return sp_most_merit(scout, plan, n_micro_batches, least_step_s) >=
               sp_podium_floor(&scout->podium, scout->quest->job, plan->frame.cards, n_mechanisms,
                               sp_at_least(least_peak_bytes)) &&
           sp_may_meet_limits(scout, plan, n_micro_batches, least_step_s, least_peak_bytes);
}

bool sp_goal_allows(const sp_goal *goal, sp_dim dim, int value)
{
    for (int i = 0; i < goal->n_limits; i++) {
        const sp_limit *limit = &goal->limits[i];
        if (limit->measure.column == sp_dims[dim].column && sp_key_of(limit->measure, value) > limit->most)
            return false;
    }
    return true;
}

void sp_enter_plan(sp_scout *scout, const sp_plan *plan, sp_workings *workings)
{
    const sp_quest *quest = scout->quest;
    sp_estimate estimate;
    sp_estimate_groups(quest->job, plan, quest->goal->groups, workings, &estimate);
    if (!estimate.values[SP_COL_FITS] || !sp_goal_is_met(quest->goal, &estimate))
        return;
    const sp_entrant entrant = sp_entrant_of(&scout->podium.aim, quest->job, &estimate);
    scout->has_won |= sp_podium_offer(&scout->podium, &entrant);
}

void sp_add_lead(sp_scout *scout, const sp_lead *lead)
{
    sp_leads *leads = &scout->leads;
    sp_lead *items = sp_grow(leads->items, &leads->capacity, leads->count + 1, sizeof *items);
    scout->out_of_memory |= !items;
    if (!items)
        return;
    leads->items = items;
    items[leads->count++] = *lead;
}
