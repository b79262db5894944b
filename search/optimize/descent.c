#include "search/optimize/descent.h"

#include "search/optimize/places.h"
#include "search/optimize/splits.h"

/* A walk through the options that a node has. */
typedef struct node_walk {
    sp_scout *scout;
    void (*visit)(struct node_walk *walk, const sp_plan *node);
    void *context;
    int n_visited;
    bool has_compute;
    sp_compute compute;
} node_walk;

static void walk_options(node_walk *walk, int at, sp_plan plan)
{
    const sp_quest *quest = walk->scout->quest;
    walk->has_compute &= at > SP_FIRST_EXCHANGE_OPTION;
    if (at == SP_N_NODE_DIMS) {
        walk->visit(walk, &plan);
        return;
    }
    const sp_dim dim = sp_node_dims[at];
    const sp_values *values = &quest->space->dims[dim];
    const bool matters = sp_dim_matters(&plan, dim), pairs = plan.option.ep_overlap == SP_BATCH_OVERLAP;
    for (int i = 0; i < (matters ? values->count : 1); i++) {
        if (matters && dim == SP_DIM_EP_OVERLAP && (values->items[i] == SP_BATCH_OVERLAP) != pairs)
            continue;
        if (matters)
            sp_set_dim(&plan, dim, values->items[i]);
        if (sp_goal_allows(quest->goal, dim, sp_dim_value(&plan, dim)))
            walk_options(walk, at + 1, plan);
    }
}

static sp_tariff tariff_of(node_walk *walk, const sp_plan *node, const sp_footprint *footprint)
{
    const sp_job *job = walk->scout->quest->job;
    if (!walk->has_compute)
        sp_compute_of(job, &node->frame, &node->option, &walk->compute);
    walk->has_compute = true;
    sp_exchange exchange;
    sp_exchange_of(job, &node->frame, &node->option, &walk->compute, &exchange);
    walk->scout->n_steps += 2;
    return sp_tariff_of(job, node, &walk->compute, &exchange, footprint);
}

static void join_tariff(node_walk *walk, const sp_plan *node)
{
    const sp_tariff tariff = tariff_of(walk, node, NULL);
    sp_join_tariff(walk->scout->quest->job, &tariff, walk->n_visited++ == 0, walk->context);
}

/* Groups straddle least on the fewest cards, and a whole loss is the fastest. Returns false if the split has
 * no option. */
static bool time_split(sp_scout *scout, sp_plan plan, sp_tariff *tariff)
{
    plan.frame.cards = sp_find_cards(scout->quest, &plan.frame, false);
    node_walk walk = {.scout = scout, .visit = join_tariff, .context = tariff};
    walk_options(&walk, SP_FIRST_SPLIT_OPTION, plan);
    return walk.n_visited > 0;
}

/* One micro-batch through the whole model. */
static double least_work_s(const sp_quest *quest, const sp_tariff *tariff)
{
    double work_s = 0;
    for (int unit = 0; unit < quest->job->stack.n_units; unit++)
        work_s += quest->whole.count[unit] * tariff->units[unit].paired_s;
    return work_s;
}

/* No exchange of a split computes less than this one's, whether its trainer has it or not. */
static sp_plan leanest_plan(sp_plan plan, sp_graphs graphs)
{
    plan.option.graphs = graphs;
    plan.option.cp_style = SP_ULYSSES;
    plan.option.dispatcher = SP_HYBRIDEP;
    return plan;
}

static double least_arithmetic_s(const sp_quest *quest, const sp_plan *split)
{
    const sp_values *graphs = &quest->space->dims[SP_DIM_GRAPHS];
    double least_s = INFINITY;
    for (int i = 0; i < graphs->count; i++) {
        const sp_plan plan = leanest_plan(*split, (sp_graphs)graphs->items[i]);
        sp_compute compute;
        sp_compute_of(quest->job, &plan.frame, &plan.option, &compute);
        double work_s = 0;
        for (int unit = 0; unit < quest->job->stack.n_units; unit++)
            work_s +=
                quest->whole.count[unit] * (compute.units[unit].forward_s + compute.units[unit].backward_s);
        least_s = sp_min(least_s, work_s);
    }
    return least_s;
}

/* A split's frame has the most cards that suit it. Other counts may leave fewer cards idle. */
static void tighten_split(sp_scout *scout, sp_lead lead)
{
    const bool is_first = lead.step == SP_LEAD_SPLIT;
    sp_tariff tariff;
    if (!is_first && !time_split(scout, lead.plan, &tariff))
        return;
    lead.step = is_first ? SP_LEAD_COMPUTED : SP_LEAD_LINKED;
    sp_plan all_in_use = lead.plan;
    all_in_use.frame.supernode_use = SP_ALL;
    lead.merit = sp_most_merit(scout, &all_in_use, 1,
                               is_first ? least_arithmetic_s(scout->quest, &lead.plan)
                                        : least_work_s(scout->quest, &tariff));
    sp_add_lead(scout, &lead);
}

static void place(sp_bounder *bounder, sp_lead lead)
{
    sp_scout *scout = bounder->scout;
    const sp_values *graphs = &scout->quest->space->dims[SP_DIM_GRAPHS];
    const sp_plan lean = leanest_plan(lead.plan, (sp_graphs)graphs->items[graphs->count - 1]);
    sp_tariff tariff;
    if (!time_split(scout, lead.plan, &tariff))
        return;
    sp_size_split_tariff(scout->quest->job, &lead.plan, &tariff);
    lead.thrift = sp_thrift_of(scout, &lean, &tariff);
    scout->n_steps += 64;
    scout->out_of_memory |=
        !lead.thrift || !sp_place_split(bounder, &lead, least_work_s(scout->quest, &tariff));
}

/* Adds what the bounder has in hand, if it may win. */
static void add_bounded(sp_bounder *bounder, const sp_plan *plan, sp_lead_step step)
{
    const sp_lead lead = {bounder->thrift, sp_bound_merit(bounder), *plan, step};
    if (lead.merit > 0)
        sp_add_lead(bounder->scout, &lead);
}

/* A pipe can mend a broken limit or a count of micro-batches, and nothing else. No load mends anything. */
static void add_node(node_walk *walk, const sp_plan *node)
{
    const sp_job *job = walk->scout->quest->job;
    sp_option option = node->option;
    option.reshard = true;
    const sp_verdict verdict = sp_check_option(job, job->framework, &node->frame, &option);
    if (verdict != SP_VALID &&
        (node->frame.pp == 1 || (verdict != SP_REJECT_COMBINATION && verdict != SP_REJECT_MICRO_BATCHES)))
        return;
    sp_footprint footprint;
    job->accounting->footprint(job, &node->frame, &node->option, &footprint);
    const sp_tariff tariff = tariff_of(walk, node, &footprint);
    sp_take_node(walk->context, node, &tariff);
    add_bounded(walk->context, node, SP_LEAD_NODE);
}

void sp_descend(sp_bounder *bounder, const sp_lead *lead)
{
    sp_scout *scout = bounder->scout;
    if (lead->step < SP_LEAD_LINKED)
        tighten_split(scout, *lead);
    else if (lead->step == SP_LEAD_LINKED)
        place(bounder, *lead);
    else if (lead->step == SP_LEAD_PLACED)
        add_bounded(bounder, &lead->plan, SP_LEAD_SHARDED);
    else if (sp_bound_nodes(bounder) > 0)
        walk_options(&(node_walk){.scout = scout, .visit = add_node, .context = bounder}, 0, lead->plan);
}
