#include "engine/analyse/change.h"

#include "engine/analyse/causes.h"
#include "engine/analyse/standings.h"
#include "search/heap.h"

#include <string.h>

typedef struct {
    sp_standings before, after;
} two_results;

const char *sp_outcome_word(sp_job_outcome outcome)
{
    static const char *const words[SP_N_JOB_OUTCOMES] = {"same",   "changed",       "added", "gone",
                                                         "slower", "stops_fitting", "broken"};
    return words[outcome];
}

/* plan may be NULL. */
static sp_plan_change follow_plan(const two_results *results, const sp_plan *plan)
{
    sp_plan_change change = {0};
    if (plan)
        sp_plan_id(plan, change.id);
    change.before = sp_standing_in(&results->before, change.id);
    change.after = sp_standing_in(&results->after, change.id);
    return change;
}

static sp_winners find_winners(const two_results *results, const sp_plan *(*choose)(const sp_standings *))
{
    sp_winners winners = {.old_winner = follow_plan(results, choose(&results->before)),
                          .new_winner = follow_plan(results, choose(&results->after))};
    winners.change_pct =
        sp_change_pct(winners.old_winner.before.tokens_per_s, winners.new_winner.after.tokens_per_s);
    return winners;
}

static sp_status add_plan(sp_plan_changes *list, const sp_plan_change *plan, sp_error *err)
{
    sp_plan_change *items = sp_grow(list->items, &list->capacity, list->count + 1, sizeof *items);
    if (!items)
        return SP_OUT_OF_MEMORY(err);
    list->items = items;
    items[list->count++] = *plan;
    return SP_OK;
}

static const sp_row *ranked_row(const sp_standings *standings, size_t place)
{
    return &standings->stored->record.sweep.rows[standings->ranked[place]];
}

static sp_status follow_rows(const two_results *results, sp_job_change *change, sp_error *err)
{
    for (size_t i = 0; i < results->before.n_ranked; i++) {
        const sp_plan_change plan = follow_plan(results, &ranked_row(&results->before, i)->plan);
        if (plan.before.rank == 1 && plan.after.rank != 1)
            SP_TRY(add_plan(&change->left_front, &plan, err));
        if (plan.after.state == SP_PLAN_UNFIT)
            SP_TRY(add_plan(&change->stopped_fitting, &plan, err));
    }
    for (size_t i = 0; i < results->after.n_ranked && ranked_row(&results->after, i)->rank == 1; i++) {
        const sp_plan_change plan = follow_plan(results, &ranked_row(&results->after, i)->plan);
        if (plan.before.rank != 1)
            SP_TRY(add_plan(&change->entered_front, &plan, err));
    }
    return SP_OK;
}

static bool same_winners(const sp_winners *winners)
{
    const sp_plan_change *was = &winners->old_winner, *is = &winners->new_winner;
    return strcmp(was->id, is->id) == 0 &&
           (!*was->id || (was->before.tokens_per_s == is->after.tokens_per_s &&
                          was->before.peak_gib == is->after.peak_gib));
}

static sp_job_outcome judge(const sp_job_change *change, double threshold_pct)
{
    const sp_job_entry *before = change->jobs.before, *after = change->jobs.after;
    if (!before || !after)
        return before ? SP_JOB_GONE : SP_JOB_ADDED;
    if (before->status == SP_JOB_OK && after->status != SP_JOB_OK)
        return after->status == SP_JOB_NO_FIT ? SP_JOB_STOPS_FITTING : SP_JOB_BROKEN;
    if (change->best.change_pct < -threshold_pct)
        return SP_JOB_SLOWER;
    const size_t n_moved =
        change->entered_front.count + change->left_front.count + change->stopped_fitting.count;
    const bool same = before->status == after->status && n_moved == 0 && change->n_settings == 0 &&
                      same_winners(&change->best) && same_winners(&change->recommended);
    return same ? SP_JOB_SAME : SP_JOB_CHANGED;
}

static sp_status compare(const two_results *results, double threshold_pct, sp_job_change *change,
                         sp_error *err)
{
    change->best = find_winners(results, sp_fastest_of_front);
    change->recommended = find_winners(results, sp_recommended_plan);
    if (results->before.stored && results->after.stored) {
        SP_TRY(follow_rows(results, change, err));
        SP_TRY(sp_find_causes(&results->before.stored->record, &results->after.stored->record, change, err));
    }
    change->outcome = judge(change, threshold_pct);
    return SP_OK;
}

sp_status sp_compare_job(const sp_job_list *before, const sp_job_list *after, sp_job_pair jobs,
                         double threshold_pct, const sp_read_options *options, sp_job_change *change,
                         sp_error *err)
{
    memset(change, 0, sizeof *change);
    change->jobs = jobs;
    two_results results = {0};
    sp_status status = sp_standings_load(before, jobs.before, options, &results.before, err);
    if (status == SP_OK)
        status = sp_standings_load(after, jobs.after, options, &results.after, err);
    if (status == SP_OK)
        status = compare(&results, threshold_pct, change, err);
    sp_standings_free(&results.before);
    sp_standings_free(&results.after);
    return status;
}

void sp_job_change_free(sp_job_change *change)
{
    sp_free(change->entered_front.items);
    sp_free(change->left_front.items);
    sp_free(change->stopped_fitting.items);
    for (int i = 0; i < change->n_settings; i++) {
        sp_free(change->settings[i].before);
        sp_free(change->settings[i].after);
    }
    memset(change, 0, sizeof *change);
}
