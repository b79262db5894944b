#include "search/optimize/splits.h"

#include "model/mesh/batch.h"
#include "search/heap.h"

bool sp_suits(const sp_quest *quest, sp_frame frame, int cards)
{
    frame.cards = cards;
    return cards % (frame.tp * frame.cp) == 0 && cards % sp_expert_cards(&frame) == 0 &&
           sp_goal_allows(quest->goal, SP_DIM_CARDS, cards) &&
           sp_check_frame(quest->job, quest->job->framework, &frame) == SP_VALID;
}

int sp_find_cards(const sp_quest *quest, const sp_frame *frame, bool wants_most)
{
    for (int i = 0; i < quest->n_cards; i++) {
        const int cards = quest->cards[wants_most ? quest->n_cards - 1 - i : i];
        if (sp_suits(quest, *frame, cards))
            return cards;
    }
    return 0;
}

/* Shards deal the splits by their degrees. */
static bool is_dealt(const sp_quest *quest, const sp_plan *plan)
{
    const int values[] = {plan->frame.tp, plan->frame.cp, plan->frame.ep, plan->frame.etp,
                          plan->option.micro_batch};
    uint32_t hash = 0;
    for (size_t i = 0; i < SP_COUNT_OF(values); i++)
        hash = ((hash ^ hash >> 15) + (uint32_t)values[i]) * SP_GOLDEN_STEP;
    return sp_falls_to(quest->shard, hash);
}

const sp_dim sp_node_dims[SP_N_NODE_DIMS] = {SP_DIM_LOSS_CHUNKS, SP_DIM_GRAPHS,       SP_DIM_CP_STYLE,
                                             SP_DIM_DISPATCHER,  SP_DIM_FP8_DISPATCH, SP_DIM_ROUTE_NODES,
                                             SP_DIM_EP_OVERLAP};

static const sp_dim split_dims[] = {SP_DIM_TP,
                                    SP_DIM_CP,
                                    SP_DIM_EP,
                                    SP_DIM_ETP,
                                    SP_DIM_SEQUENCE_PARALLEL,
                                    SP_DIM_FP8_PARAMS,
                                    SP_DIM_REUSE_FP32_PARAMS,
                                    SP_DIM_SUPERNODE_USE};

/* The split's counts of cards, layouts, options, and sets of modules. */
static double count_combinations(const sp_quest *quest, const sp_plan *plan)
{
    const sp_pipes *pipes = &quest->pipes;
    double count = 0;
    for (int i = 0; i < quest->n_cards; i++) {
        const int n_ranks = sp_suits(quest, plan->frame, quest->cards[i])
                                ? quest->cards[i] / (plan->frame.tp * plan->frame.cp)
                                : 0;
        for (int pp = 1; pp <= n_ranks && pp <= quest->job->stack.layers + 2; pp++)
            if (pipes->of_depth[pp].first < pipes->of_depth[pp].end && n_ranks % pp == 0)
                count += (double)(pipes->pipes[pipes->of_depth[pp].end - 1].end_layout -
                                  pipes->pipes[pipes->of_depth[pp].first].first_layout);
    }
    for (size_t i = 0; i < SP_N_NODE_DIMS; i++)
        count *= sp_dim_matters(plan, sp_node_dims[i]) ? quest->space->dims[sp_node_dims[i]].count : 1;
    return count * (double)(quest->loads.n_offloads + quest->loads.recomputes);
}

/* A limit that a split breaks without a pipeline or any option is mended only by ZeRO-1 or by a cp_style. */
static bool can_be_within_limits(const sp_quest *quest, sp_plan plan)
{
    const sp_values *styles = &quest->space->dims[SP_DIM_CP_STYLE];
    plan.frame.zero1 = sp_is_zero1(quest->job->framework, 1);
    bool can = false;
    for (int i = 0; i < (plan.frame.cp > 1 ? styles->count : 1); i++) {
        plan.option.cp_style = plan.frame.cp > 1 ? (sp_cp_style)styles->items[i] : plan.option.cp_style;
        can |= sp_check_option(quest->job, quest->job->framework, &plan.frame, &plan.option) !=
               SP_REJECT_COMBINATION;
    }
    return can;
}

/* Where cp and micro_batch have a factor in common, dividing both by it gives each rank the same tokens and
 * less to exchange. The sheet's cp ranks hold copies, so there it changes more. */
static bool is_needless_cp(const sp_quest *quest, const sp_plan *plan)
{
    const int factor = (int)sp_gcd(plan->frame.cp, plan->option.micro_batch);
    const int size = plan->option.micro_batch / factor;
    return factor > 1 && quest->job->accounting->has_phases &&
           sp_is_tried(quest, SP_DIM_CP, plan->frame.cp / factor) &&
           sp_goal_allows(quest->goal, SP_DIM_MICRO_BATCH, size) &&
           sp_values_have(&quest->space->dims[SP_DIM_MICRO_BATCH], size);
}

/* Trainers repeat far less in paired micro-batches, so those are a split of their own. */
static void add_pairings(sp_scout *scout, sp_plan plan)
{
    const sp_values *overlaps = &scout->quest->space->dims[SP_DIM_EP_OVERLAP];
    const bool pairs = plan.frame.ep > 1 && sp_values_have(overlaps, SP_BATCH_OVERLAP);
    if (plan.frame.ep == 1 || overlaps->count > pairs)
        sp_add_lead(scout, &(sp_lead){.merit = INFINITY, .plan = plan, .step = SP_LEAD_SPLIT});
    plan.option.ep_overlap = SP_BATCH_OVERLAP;
    if (pairs)
        sp_add_lead(scout, &(sp_lead){.merit = INFINITY, .plan = plan, .step = SP_LEAD_SPLIT});
}

static void add_micro_batches(sp_scout *scout, sp_plan plan)
{
    const sp_quest *quest = scout->quest;
    const sp_job *job = quest->job;
    const sp_values *sizes = &quest->space->dims[SP_DIM_MICRO_BATCH];
    const double n_combinations = count_combinations(quest, &plan);
    for (int i = 0; i < sizes->count; i++) {
        const int size = plan.option.micro_batch = sizes->items[i];
        const bool divides = floor(job->most_batch / size) * size >= job->least_batch;
        if (!divides || !sp_goal_allows(quest->goal, SP_DIM_MICRO_BATCH, size) || !is_dealt(quest, &plan))
            continue;
        scout->n_covered += n_combinations;
        if (!is_needless_cp(quest, &plan))
            add_pairings(scout, plan);
    }
}

/* No rule of a frame is mended by raising another degree, so a part that suits no count ends the walk. */
static void add_splits(sp_scout *scout, const sp_values *degrees, size_t at, sp_plan plan)
{
    const sp_quest *quest = scout->quest;
    plan.frame.cards = sp_find_cards(quest, &plan.frame, true);
    if (plan.frame.cards == 0)
        return;
    while (at < SP_COUNT_OF(split_dims) && !sp_dim_matters(&plan, split_dims[at]))
        at++;
    if (at == SP_COUNT_OF(split_dims)) {
        if (can_be_within_limits(quest, plan))
            add_micro_batches(scout, plan);
        return;
    }
    const sp_dim dim = split_dims[at];
    const sp_values *values = quest->space->dims[dim].count > 0 ? &quest->space->dims[dim] : degrees;
    for (int i = 0; i < values->count; i++) {
        sp_set_dim(&plan, dim, values->items[i]);
        const bool is_possible = (long long)plan.frame.tp * plan.frame.cp <= plan.frame.cards &&
                                 sp_expert_cards(&plan.frame) <= plan.frame.cards &&
                                 quest->job->seq_len % (plan.frame.tp * plan.frame.cp) == 0 &&
                                 (int)sp_max(quest->job->stack.experts, 1) % plan.frame.ep == 0;
        if (is_possible && sp_goal_allows(quest->goal, dim, values->items[i]))
            add_splits(scout, degrees, at + 1, plan);
    }
}

/* The divisors of any of the counts, but for those that can divide neither a sequence nor the experts. */
static bool list_degrees(const sp_quest *quest, sp_values *degrees)
{
    const sp_job *job = quest->job;
    size_t capacity = 0;
    for (int i = 0; i < quest->n_cards; i++) {
        sp_divisors divisors;
        sp_divisors_of(quest->cards[i], &divisors);
        int *items = sp_grow(degrees->items, &capacity, (size_t)degrees->count + (size_t)divisors.count,
                             sizeof *items);
        if (!items)
            return false;
        degrees->items = items;
        for (int k = 0; k < divisors.count; k++) {
            const int degree = divisors.values[k];
            const bool splits_experts =
                sp_has_experts(job) &&
                (job->stack.experts % degree == 0 || job->stack.demands.expert_widths % degree == 0);
            if ((splits_experts || job->seq_len % degree == 0) &&
                !sp_values_have(&(sp_values){.count = degrees->count, .items = items}, degree)) {
                items[degrees->count] = degree;
                degrees->count = sp_sort_distinct(items, degrees->count + 1);
            }
        }
    }
    return true;
}

void sp_list_splits(sp_scout *scout)
{
    sp_values degrees = {0};
    if (list_degrees(scout->quest, &degrees))
        add_splits(scout, &degrees, 0, scout->quest->space->plain);
    else
        scout->out_of_memory = true;
    sp_free(degrees.items);
}
