#include "search/optimize/optimize.h"

#include "search/heap.h"
#include "search/kernel/lanes.h"
#include "search/optimize/crew.h"
#include "search/rows.h"

/* A trainer whose fp8 is another format would change the numerics. Megatron runs on Ascend only through
 * MindSpeed, which is a trainer of its own here. */
static bool takes_scenario(const sp_job *trainers, const sp_job *own)
{
    return trainers->impl.precision == own->impl.precision &&
           !(sp_is_ascend(&own->cluster) && sp_framework_of(trainers) == SP_FRAMEWORK_MEGATRON);
}

sp_field sp_field_of(const sp_inputs *in, const sp_job *job)
{
    const sp_trainer_jobs *trainers = job->trainers;
    sp_field field = {0};
    const bool is_open =
        in->values[SP_SET_FRAMEWORK].origin <= SP_FROM_DEFAULT && job->accounting->has_phases;
    for (int i = 0; is_open && i < trainers->count; i++)
        if (takes_scenario(&trainers->jobs[i], job))
            field.jobs[field.count++] = &trainers->jobs[i];
    if (field.count == 0)
        field.jobs[field.count++] = job;
    return field;
}

/* What a search of a scenario needs, and what it finds. */
typedef struct {
    sp_quest quest;
    sp_quest_result result;
    sp_inputs doubled;
    int n_winners;
    sp_plan winners[SP_N_TRAINERS * SP_MOST_WINNERS];
} search;

static int add_winners(const sp_podium *podium, const sp_job *own, const sp_job *job, sp_plan *plans,
                       int count)
{
    const sp_entrant *winners[SP_MOST_WINNERS];
    const int n_winners = sp_podium_winners(podium, winners);
    for (int i = 0; i < n_winners; i++) {
        plans[count + i] = winners[i]->plan;
        plans[count + i].trainer = job == own ? 0 : (uint8_t)sp_framework_of(job);
    }
    return count + n_winners;
}

/* Each trainer takes an equal part of the caller's progress. */
typedef struct {
    const sp_sweep_control *control;
    int at, count;
    double done_frac;
} part_progress;

static bool report_part(void *context, double done_frac)
{
    part_progress *part = context;
    part->done_frac = sp_max(part->done_frac, (part->at + done_frac) / part->count);
    return !part->control->progress || part->control->progress(part->control->context, part->done_frac);
}

static sp_status search_job(const sp_inputs *in, const sp_sweep_control *control, search *s, sp_sweep *sweep,
                            sp_error *err)
{
    sp_space space;
    sp_status status = sp_space_build(in, s->quest.job, &space, err);
    if (status == SP_OK && control->glances && !sp_space_narrow(&space))
        status = SP_OUT_OF_MEMORY(err);
    if (status == SP_OK) {
        s->quest.space = &space;
        s->quest.shard =
            (sp_part){(uint64_t)sweep->shard, sweep->n_shards > 0 ? (uint64_t)sweep->n_shards : 1};
        s->result = (sp_quest_result){.podium.aim = sp_aim_of(in, sweep->objectives[0])};
        const bool is_plain = sp_inputs_number(in, SP_SET_KERNEL) == SP_KERNEL_REFERENCE;
        status = sp_run_quest(&s->quest, is_plain, control, &s->result, err);
        sweep->most_cards = sweep->most_valid_cards = space.cards.items[space.cards.count - 1];
        sweep->counts.plans +=
            (uint64_t)sp_min(sp_max(s->result.n_covered, (double)s->result.n_timed), 0x1p53);
        sweep->counts.evaluated += s->result.n_timed;
        sweep->is_unproven |= s->result.is_unproven;
    }
    sp_space_free(&space);
    return status;
}

/* Gives how many winners there are. With `takes_any` it ends at the first. */
static sp_status search_field(const sp_inputs *in, const sp_job *job, const sp_goal *goal, bool takes_any,
                              const sp_sweep_control *control, search *s, sp_sweep *sweep, sp_error *err)
{
    const sp_field field = sp_field_of(in, job);
    part_progress part = {.control = control, .count = field.count};
    const sp_sweep_control parted = {.n_threads = control->n_threads,
                                     .glances = control->glances,
                                     .progress = report_part,
                                     .context = &part};
    for (s->n_winners = 0; part.at < field.count && !(takes_any && s->n_winners > 0); part.at++) {
        s->quest = (sp_quest){.job = field.jobs[part.at], .goal = goal, .takes_any = takes_any};
        SP_TRY(search_job(in, &parted, s, sweep, err));
        s->n_winners = add_winners(&s->result.podium, job, field.jobs[part.at], s->winners, s->n_winners);
    }
    return SP_OK;
}

static sp_status optimize(const sp_inputs *in, const sp_job *job, const sp_goal *goal,
                          const sp_sweep_control *control, search *s, sp_sweep *sweep, sp_error *err)
{
    SP_TRY(search_field(in, job, goal, false, control, s, sweep, err));
    sweep->counts.fitting = (uint64_t)s->n_winners;
    SP_TRY(sp_rank_plans(goal, job, s->winners, (size_t)s->n_winners, sweep, err));
    if (s->n_winners > 0 || goal->n_limits == 0 || control->glances)
        return SP_OK;
    /* Are the conditions to blame? */
    sp_goal unbound = *goal;
    sp_sweep uncounted = *sweep;
    unbound.n_limits = 0;
    SP_TRY(search_field(in, job, &unbound, true, control, s, &uncounted, err));
    sweep->counts.fitting = sweep->counts.filtered = s->n_winners > 0;
    sweep->counts.plans = sweep->counts.plans > 0 ? sweep->counts.plans : uncounted.counts.plans;
    return SP_OK;
}

sp_status sp_optimize(const sp_inputs *in, const sp_job *job, const sp_goal *goal,
                      const sp_sweep_control *control, sp_sweep *sweep, sp_error *err)
{
    search *s = sp_alloc(1, sizeof *s);
    const sp_status status = s ? optimize(in, job, goal, control, s, sweep, err) : SP_OUT_OF_MEMORY(err);
    sp_free(s);
    return status;
}

static sp_status double_cards(const sp_job *job, const sp_sweep_control *control, search *s,
                              sp_fewest *fewest, sp_error *err)
{
    enum { MOST_DOUBLINGS = 8 };
    sp_goal goal;
    sp_space space;
    SP_TRY(sp_goal_build(&s->doubled, job, &goal, err));
    const sp_status status = sp_space_build(&s->doubled, job, &space, err);
    fewest->most_tried = status == SP_OK ? space.cards.items[space.cards.count - 1] : 0;
    sp_space_free(&space);
    SP_TRY(status);
    sp_inputs_unset(&s->doubled, SP_SET_MAX_CARDS);
    for (int i = 0; i < MOST_DOUBLINGS && fewest->cards == 0 && fewest->most_tried <= SP_MAX_CARDS / 2; i++) {
        sp_sweep sweep = {.objectives = {{SP_COL_TOKENS_PER_S, true}}};
        fewest->most_tried *= 2;
        SP_TRY(sp_inputs_set_number(&s->doubled, SP_SET_CARDS, fewest->most_tried, SP_FROM_ROW, err));
        SP_TRY(search_field(&s->doubled, job, &goal, true, control, s, &sweep, err));
        fewest->cards = s->n_winners > 0 ? fewest->most_tried : 0;
    }
    return SP_OK;
}

sp_status sp_enough_cards(const sp_inputs *in, const sp_job *job, const sp_sweep_control *control,
                          sp_fewest *fewest, sp_error *err)
{
    *fewest = (sp_fewest){0};
    search *s = sp_alloc(1, sizeof *s);
    if (!s)
        return SP_OUT_OF_MEMORY(err);
    s->doubled = *in;
    const sp_status status = double_cards(job, control, s, fewest, err);
    sp_free(s);
    return status;
}

sp_status sp_keep_winners(const sp_inputs *in, const sp_job *job, sp_objective first, sp_plan *plans,
                          size_t *n_plans, sp_error *err)
{
    search *s = sp_alloc(1, sizeof *s);
    if (!s)
        return SP_OUT_OF_MEMORY(err);
    const sp_field field = sp_field_of(in, job);
    int n_winners = 0;
    for (int at = 0; at < field.count; at++) {
        sp_podium *podium = &s->result.podium;
        *podium = (sp_podium){.aim = sp_aim_of(in, first)};
        for (size_t i = 0; i < *n_plans; i++) {
            if (sp_job_of_plan(job, &plans[i]) != field.jobs[at])
                continue;
            sp_estimate estimate;
            sp_estimate_plan(field.jobs[at], &plans[i], &estimate);
            const sp_entrant entrant = sp_entrant_of(&podium->aim, field.jobs[at], &estimate);
            sp_podium_offer(podium, &entrant);
        }
        n_winners = add_winners(podium, job, field.jobs[at], s->winners, n_winners);
    }
    for (*n_plans = 0; *n_plans < (size_t)n_winners; ++*n_plans)
        plans[*n_plans] = s->winners[*n_plans];
    sp_free(s);
    return SP_OK;
}

static sp_entrant entrant_of_row(const sp_aim *aim, const sp_job *job, const sp_row *row)
{
    if (row->rank == 0)
        return (sp_entrant){0};
    sp_estimate estimate;
    job = sp_job_of_plan(job, &row->plan);
    sp_estimate_plan(job, &row->plan, &estimate);
    return sp_entrant_of(aim, job, &estimate);
}

size_t sp_choose_row(const sp_inputs *in, const sp_job *job, const sp_sweep *sweep, size_t n_rows)
{
    const sp_aim aim = sp_aim_of(in, sweep->objectives[0]);
    sp_entrant fastest = {0};
    size_t at = n_rows;
    for (size_t i = 0; i < n_rows; i++) {
        const sp_entrant one = entrant_of_row(&aim, job, &sweep->rows[i]);
        if (one.merit > 0 &&
            (at == n_rows ||
             (one.is_tight != fastest.is_tight ? !one.is_tight : sp_is_faster(&aim, &one, &fastest)))) {
            fastest = one;
            at = i;
        }
    }
    sp_entrant chosen = fastest;
    for (size_t i = 0; i < n_rows; i++) {
        const sp_entrant one = entrant_of_row(&aim, job, &sweep->rows[i]);
        if (!one.is_tight && sp_is_within(&aim, &one, &fastest, aim.tolerance_frac) &&
            (one.n_mechanisms != chosen.n_mechanisms ? one.n_mechanisms < chosen.n_mechanisms
                                                     : sp_is_faster(&aim, &one, &chosen))) {
            chosen = one;
            at = i;
        }
    }
    return at;
}
