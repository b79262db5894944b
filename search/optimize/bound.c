#include "search/optimize/bound.h"

#include "model/mesh/batch.h"
#include "search/heap.h"

#include <stdlib.h>

bool sp_bounder_init(sp_scout *scout, sp_bounder *b)
{
    const sp_pipes *pipes = &scout->quest->pipes;
    b->scout = scout;
    b->pipe_merits = sp_alloc(pipes->n_pipes, sizeof *b->pipe_merits);
    b->prospects = sp_alloc(pipes->n_layouts, sizeof *b->prospects);
    return b->pipe_merits && b->prospects && sp_menu_init(scout->quest, &b->menu);
}

/* The bounder has its shardings. */
static bool take_lead(sp_bounder *b, const sp_lead *lead)
{
    const sp_quest *quest = b->scout->quest;
    const sp_frame *frame = &lead->plan.frame;
    const size_t count = b->shardings.count;
    double *steps_s = sp_grow(b->placed_s, &b->step_capacity, 3 * count + 1, sizeof *steps_s);
    if (!steps_s)
        return false;
    b->placed_s = steps_s;
    b->piped_s = steps_s + count;
    b->steps_s = steps_s + 2 * count;
    for (size_t i = 0; i < count; i++)
        b->placed_s[i] = 0;
    for (size_t i = quest->pipes.of_depth[frame->pp].first; i < quest->pipes.of_depth[frame->pp].end; i++)
        b->pipe_merits[i] = count > 0 ? INFINITY : 0;
    b->thrift = lead->thrift;
    sp_take_node(b, &lead->plan, &lead->thrift->tariff);
    b->is_node = false;
    return true;
}

bool sp_take_placed(sp_bounder *b, const sp_lead *lead)
{
    const sp_quest *quest = b->scout->quest;
    b->send_s = sp_whole_send_s(quest->job, &lead->plan.frame, &lead->plan.option);
    b->most_micro_batches = b->fewest_micro_batches = 0;
    return sp_list_shardings(quest, &lead->plan.frame, &b->shardings) && take_lead(b, lead);
}

/* A longer step has less bubble for each micro-batch, and a shorter one holds less. */
bool sp_bound_counts(sp_bounder *b, const sp_lead *lead, int fewest, double *each_s)
{
    const sp_job *job = b->scout->quest->job;
    sp_lead all_in_use = *lead;
    const sp_plan *plan = &all_in_use.plan;
    all_in_use.plan.frame.supernode_use = SP_ALL;
    const double round_sequences = sp_global_batch(&plan->frame, plan->option.micro_batch, 1);
    b->send_s = 0;
    b->fewest_micro_batches = sp_max(floor(job->least_batch / round_sequences), 1);
    b->most_micro_batches = sp_max(ceil(job->most_batch / round_sequences * plan->frame.cards / fewest), 1);
    if (!sp_list_ideal_shardings(b->scout->quest, &plan->frame, &b->shardings) || !take_lead(b, &all_in_use))
        return false;
    *each_s = sp_at_least(sp_most_merit(b->scout, plan, 1, 1) / sp_bound_merit(b));
    return true;
}

void sp_take_node(sp_bounder *b, const sp_plan *node, const sp_tariff *tariff)
{
    b->plan = *node;
    b->is_node = true;
    b->tariff = *tariff;
    b->menu.permits = NULL;
}

/* The longest step that can win with each margin. */
typedef struct {
    double most_s[SP_N_MARGINS];
} hurdles;

static hurdles hurdles_of(const sp_bounder *b, int n_mechanisms, double unit_merit)
{
    double bars[SP_N_MARGINS];
    sp_podium_bars(&b->scout->podium, b->plan.frame.cards, n_mechanisms, bars);
    hurdles h;
    for (int i = 0; i < SP_N_MARGINS; i++)
        h.most_s[i] = unit_merit / bars[i];
    return h;
}

/* A wider margin has a lower bar, and a longer step. Returns the first step that clears its own. */
static double winning_step_s(const sp_quest *quest, sp_squeeze *squeeze, const sp_sharding *sharding,
                             sp_steps steps, const hurdles *h, double most_s)
{
    sp_rooms rooms;
    sp_rooms_of(squeeze, sharding, &rooms);
    double step_s = 0;
    for (int i = 0; i < SP_N_MARGINS; i++) {
        if (i > 0 && (h->most_s[i] == h->most_s[i - 1] || step_s > h->most_s[i]))
            continue;
        step_s = sp_fitting_step_s(squeeze, steps, &rooms, quest->margins_bytes[i], most_s);
        if (step_s <= h->most_s[i] || step_s == INFINITY)
            return step_s;
    }
    return INFINITY;
}

static void set_squeeze(sp_bounder *b, const sp_sketch *sketch, sp_squeeze *squeeze)
{
    const sp_quest *quest = b->scout->quest;
    const uint8_t *permits = sp_permits_of(&quest->permits, &b->plan, b->is_node);
    if (b->menu.permits != permits && quest->job->accounting->has_phases) {
        sp_fill_menu(quest, b->thrift, &b->tariff, permits, &b->menu);
        b->scout->n_steps += quest->loads.n_offloads / 16;
    }
    sp_set_squeeze(quest, &b->pace, &b->menu, sketch,
                   b->most_micro_batches > 0 ? b->fewest_micro_batches : b->n_micro_batches, squeeze);
    b->scout->n_steps++;
}

static bool may_meet_limits(const sp_bounder *b, const sp_sharding *sharding, double step_s)
{
    return b->most_micro_batches > 0 ||
           sp_may_meet_limits(b->scout, &b->plan, b->n_micro_batches, step_s, sharding->least_peak_bytes);
}

/* Returns the best merit of the shardings that known_s leaves open, or 0 if none reaches least_merit.
 * Otherwise steps_s, if it is given, takes the bound of each. */
static double bound_sketch(sp_bounder *b, const sp_sketch *sketch, const double *known_s, double least_merit,
                           double *steps_s)
{
    const sp_quest *quest = b->scout->quest;
    const double unit_merit = sp_most_merit(b->scout, &b->plan, b->n_micro_batches, 1);
    double most_s = unit_merit / least_merit;
    sp_set_pace(quest, &b->plan, &b->tariff, b->send_s, sketch, b->n_micro_batches, &b->pace);
    if (b->pace.unloaded.span_s > most_s)
        return 0;
    const int n_mechanisms = sp_count_mechanisms(&b->plan);
    hurdles by_swap[2] = {hurdles_of(b, n_mechanisms, unit_merit)};
    most_s = sp_min(most_s, by_swap[0].most_s[SP_N_MARGINS - 1]);
    if (b->pace.unloaded.span_s > most_s)
        return 0;
    by_swap[1] = hurdles_of(b, n_mechanisms + SP_HOST_MECHANISMS, unit_merit);
    sp_squeeze squeeze;
    squeeze.pace = NULL;
    double least_s = INFINITY;
    for (size_t i = 0; i < b->shardings.count; i++) {
        const sp_sharding *sharding = &b->shardings.items[i];
        if (steps_s)
            steps_s[i] = INFINITY;
        if (known_s[i] > most_s || known_s[i] == INFINITY)
            continue;
        const sp_steps steps = sp_steps_of(&b->pace, sharding);
        if (sp_least_step_s(quest->job, steps, (sp_delay){0}) > most_s)
            continue;
        if (!squeeze.pace)
            set_squeeze(b, sketch, &squeeze);
        const double step_s = sp_max(
            winning_step_s(quest, &squeeze, sharding, steps, &by_swap[sharding->swap_optimizer], most_s),
            known_s[i]);
        if (step_s == INFINITY || !may_meet_limits(b, sharding, step_s))
            continue;
        least_s = sp_min(least_s, step_s);
        if (steps_s)
            steps_s[i] = step_s;
        else
            most_s = sp_min(most_s, least_s);
    }
    return unit_merit / least_s;
}

/* Whether the trainer takes a node under the pipe, with no load. Only an uneven layout can mend what the
 * first breaks. */
static bool takes_pipe(const sp_quest *quest, const sp_pipe *pipe, sp_plan plan)
{
    plan.option.reshard = !sp_splits_backward(&plan.frame);
    for (size_t i = pipe->first_layout; i < pipe->end_layout; i++) {
        sp_take_pipe(pipe, &quest->pipes.layouts[i], &plan.frame);
        if (sp_check_option(quest->job, quest->job->framework, &plan.frame, &plan.option) == SP_VALID)
            return true;
        if (!quest->pipes.layouts_enable)
            break;
    }
    return false;
}

/* Takes the pipe in hand, and sets piped_s. Returns whether any of its layouts may reach least_merit. */
static bool open_pipe(sp_bounder *b, const sp_pipe *pipe, double least_merit)
{
    const sp_quest *quest = b->scout->quest;
    sp_frame *frame = &b->plan.frame;
    if (b->pipe_merits[pipe - quest->pipes.pipes] <= least_merit)
        return false;
    b->n_micro_batches = sp_pipe_micro_batches(quest->job, pipe, b->plan.option.micro_batch, frame);
    b->n_micro_batches = b->most_micro_batches > 0 ? b->most_micro_batches : b->n_micro_batches;
    frame->pp_layout = SP_EVEN_LAYOUT;
    return b->n_micro_batches > 0 && sp_goal_allows(quest->goal, SP_DIM_PP_CHUNKS, pipe->pp_chunks) &&
           bound_sketch(b, &pipe->mean, b->placed_s, least_merit, b->piped_s) > 0 &&
           (!b->is_node || takes_pipe(quest, pipe, b->plan));
}

static double bound_layout(sp_bounder *b, const sp_pipe_layout *layout, double least_merit)
{
    b->plan.frame.pp_layout = layout->kind;
    return bound_sketch(b, &layout->sketch, b->piped_s, least_merit, NULL);
}

/* The higher of `merit` and the pipe's bound. */
static double bound_pipe(sp_bounder *b, const sp_pipe *pipe, double merit)
{
    const sp_pipe_layout *layouts = b->scout->quest->pipes.layouts;
    if (open_pipe(b, pipe, merit))
        for (size_t i = pipe->first_layout; i < pipe->end_layout; i++)
            merit = sp_max(merit, bound_layout(b, &layouts[i], merit));
    return merit;
}

double sp_bound_merit(sp_bounder *b)
{
    const sp_pipes *pipes = &b->scout->quest->pipes;
    const int pp = b->plan.frame.pp;
    double merit = 0;
    for (size_t at = pipes->of_depth[pp].first; at < pipes->of_depth[pp].end; at++)
        merit = bound_pipe(b, &pipes->pipes[at], merit);
    return merit;
}

double sp_bound_nodes(sp_bounder *b)
{
    const sp_pipes *pipes = &b->scout->quest->pipes;
    const int pp = b->plan.frame.pp;
    const size_t count = b->shardings.count;
    double merit = 0, *least_s = b->steps_s;
    for (size_t i = 0; i < count; i++)
        least_s[i] = INFINITY;
    for (size_t at = pipes->of_depth[pp].first; at < pipes->of_depth[pp].end; at++) {
        merit = sp_max(merit, b->pipe_merits[at] = bound_pipe(b, &pipes->pipes[at], 0));
        for (size_t i = 0; b->pipe_merits[at] > 0 && i < count; i++)
            least_s[i] = sp_min(least_s[i], b->piped_s[i]);
    }
    for (size_t i = 0; i < count; i++)
        b->placed_s[i] = least_s[i];
    return merit;
}

static int compare_prospects(const void *left, const void *right)
{
    const sp_prospect *a = left, *b = right;
    return a->merit != b->merit ? (a->merit < b->merit) - (a->merit > b->merit)
                                : (a->layout > b->layout) - (a->layout < b->layout);
}

void sp_list_prospects(sp_bounder *b)
{
    const sp_pipes *pipes = &b->scout->quest->pipes;
    const int pp = b->plan.frame.pp;
    b->n_prospects = 0;
    for (size_t at = pipes->of_depth[pp].first; at < pipes->of_depth[pp].end; at++) {
        const sp_pipe *pipe = &pipes->pipes[at];
        const size_t end = open_pipe(b, pipe, 0) ? pipe->end_layout : 0;
        for (size_t i = pipe->first_layout; i < end; i++) {
            const double merit = bound_layout(b, &pipes->layouts[i], 0);
            if (merit > 0)
                b->prospects[b->n_prospects++] = (sp_prospect){merit, pipe, &pipes->layouts[i]};
        }
    }
    qsort(b->prospects, b->n_prospects, sizeof *b->prospects, compare_prospects);
}

bool sp_take_prospect(sp_bounder *b, const sp_prospect *prospect)
{
    sp_frame *frame = &b->plan.frame;
    sp_take_pipe(prospect->pipe, prospect->layout, frame);
    b->n_micro_batches =
        sp_pipe_micro_batches(b->scout->quest->job, prospect->pipe, b->plan.option.micro_batch, frame);
    return bound_sketch(b, &prospect->layout->sketch, b->placed_s, 0, b->steps_s) > 0;
}

void sp_bounder_free(sp_bounder *b)
{
    sp_shardings_free(&b->shardings);
    sp_free(b->menu.costs);
    sp_free(b->placed_s);
    sp_free(b->pipe_merits);
    sp_free(b->prospects);
}
