#include "search/optimize/podium.h"

#include "model/cost.h"
#include "model/mesh/groups.h"

/* Shares of HBM. A plan with one of the wider margins is kept if it is within the tolerance. */
static const double margins_frac[SP_N_MARGINS] = {0, 0, 0.15, 0.25, 0.4};

/* -1 for an objective that is no throughput. */
static int throughput_of(sp_objective objective)
{
    if (objective.maximise != (sp_columns[objective.column].better == SP_BETTER_HIGHER))
        return -1;
    switch (objective.column) {
    case SP_COL_TOKENS_PER_S:
    case SP_COL_TOKENS_PER_S_LOW:
    case SP_COL_TOKENS_PER_S_HIGH:
    case SP_COL_STEP_S:
    case SP_COL_TRAIN_DAYS:
        return SP_FOR_ALL_CARDS;
    case SP_COL_TOKENS_PER_S_PER_CARD:
    case SP_COL_MFU_PCT:
        return SP_FOR_EACH_CARD;
    case SP_COL_CARD_HOURS:
    case SP_COL_TRAIN_COST:
        return SP_FOR_EACH_BOOKED_CARD;
    default:
        return -1;
    }
}

static bool is_fewest_cards(sp_objective objective)
{
    return objective.column == SP_COL_CARDS && !objective.maximise;
}

bool sp_can_aim_at(sp_objective objective)
{
    return is_fewest_cards(objective) || throughput_of(objective) >= 0;
}

sp_aim sp_aim_of(const sp_inputs *in, sp_objective first)
{
    sp_aim aim = {.tolerance_frac = sp_inputs_number(in, SP_SET_TOLERANCE_PCT) / 100};
    aim.wants_fewest_cards = is_fewest_cards(first);
    if (throughput_of(first) >= 0)
        aim.throughput = throughput_of(first);
    return aim;
}

double sp_merit(const sp_aim *aim, const sp_job *job, const sp_frame *frame, double tokens_per_s)
{
    return aim->throughput == SP_FOR_ALL_CARDS   ? tokens_per_s
           : aim->throughput == SP_FOR_EACH_CARD ? tokens_per_s / frame->cards
                                                 : tokens_per_s / sp_booked_cards(&job->cluster, frame);
}

/* Axes that only say how much of something there is count for nothing. */
static const uint8_t free_axes[SP_N_DIMS] = {
    [SP_DIM_CARDS] = 1,          [SP_DIM_FSDP] = 1,     [SP_DIM_EFSDP] = 1,
    [SP_DIM_MICRO_BATCH] = 1,    [SP_DIM_CP_STYLE] = 1, [SP_DIM_RECOMPUTE_LAYERS] = 1,
    [SP_DIM_OFFLOAD_LAYERS] = 1, [SP_DIM_RESHARD] = 1,  [SP_DIM_RECOMPUTE_MODULES] = 1};

bool sp_is_mechanism(const sp_plan *plan, sp_dim dim)
{
    return !free_axes[dim] && sp_dim_matters(plan, dim) &&
           sp_dim_value(plan, dim) != sp_usual_value(&plan->frame, dim);
}

SP_INLINE bool is_of_load(sp_dim dim)
{
    return dim == SP_DIM_RECOMPUTE || dim == SP_DIM_SWAP_ACTIVATION || dim == SP_DIM_OFFLOAD_MODULES ||
           dim == SP_DIM_SWAP_OPTIMIZER;
}

int sp_count_mechanisms(const sp_plan *plan)
{
    const sp_option *option = &plan->option;
    int count = sp_load_mechanisms(option) + SP_HOST_MECHANISMS * option->swap_optimizer;
#define SP_DIM(id, field, ...)                                                                               \
    count += !free_axes[SP_DIM_##id] && !is_of_load(SP_DIM_##id) && sp_dim_matters(plan, SP_DIM_##id) &&     \
             plan->field != sp_usual_value(&plan->frame, SP_DIM_##id);
#include "model/schema/axes.def"
#undef SP_DIM
    return count;
}

sp_entrant sp_entrant_of(const sp_aim *aim, const sp_job *job, const sp_estimate *estimate)
{
    const double *values = estimate->values;
    return (sp_entrant){
        .plan = estimate->plan,
        .merit = sp_merit(aim, job, &estimate->plan.frame, values[SP_COL_TOKENS_PER_S]),
        .margin_frac = values[SP_COL_MARGIN_GIB] * SP_GIB / job->cluster.hbm_bytes,
        .n_mechanisms = sp_count_mechanisms(&estimate->plan),
        .is_tight = values[SP_COL_TIGHT] != 0,
    };
}

/* The merit that a plan on so many cards must reach to draw with this one. */
static double bar_of(const sp_aim *aim, const sp_entrant *holder, int cards)
{
    if (!aim->wants_fewest_cards || holder->merit == 0 || holder->plan.frame.cards == cards)
        return holder->merit;
    return holder->plan.frame.cards < cards ? INFINITY : 0;
}

static int count_modules(const sp_option *option)
{
    return __builtin_popcount(option->recompute_modules) + __builtin_popcount(option->offload_modules);
}

bool sp_is_faster(const sp_aim *aim, const sp_entrant *a, const sp_entrant *b)
{
    const double bar = bar_of(aim, b, a->plan.frame.cards);
    if (a->merit != bar || a->merit == 0)
        return a->merit > bar;
    if (a->n_mechanisms != b->n_mechanisms)
        return a->n_mechanisms < b->n_mechanisms;
    if (count_modules(&a->plan.option) != count_modules(&b->plan.option))
        return count_modules(&a->plan.option) < count_modules(&b->plan.option);
    if (a->margin_frac != b->margin_frac)
        return a->margin_frac > b->margin_frac;
    return sp_plan_compare(&a->plan, &b->plan) < 0;
}

bool sp_is_within(const sp_aim *aim, const sp_entrant *plan, const sp_entrant *best, double frac)
{
    return plan->merit > 0 && plan->merit >= (1 - frac) * bar_of(aim, best, plan->plan.frame.cards);
}

static bool contest(const sp_aim *aim, const sp_entrant *entrant, sp_entrant *holder)
{
    const bool wins = sp_is_faster(aim, entrant, holder);
    if (wins)
        *holder = *entrant;
    return wins;
}

bool sp_podium_offer(sp_podium *podium, const sp_entrant *entrant)
{
    bool has_won = contest(&podium->aim, entrant, &podium->by_margin[SP_ANY_FIT]);
    if (entrant->is_tight)
        return has_won;
    for (int i = SP_NOT_TIGHT; i < SP_N_MARGINS && entrant->margin_frac >= margins_frac[i]; i++)
        has_won |= contest(&podium->aim, entrant, &podium->by_margin[i]);
    for (int n = entrant->n_mechanisms;
         n < SP_MOST_MECHANISMS && contest(&podium->aim, entrant, &podium->by_mechanisms[n]); n++)
        has_won = true;
    return has_won;
}

void sp_podium_take(sp_podium *podium, const sp_podium *from)
{
    for (int i = 0; i < SP_N_MARGINS; i++)
        contest(&podium->aim, &from->by_margin[i], &podium->by_margin[i]);
    for (int n = 0; n < SP_MOST_MECHANISMS; n++)
        contest(&podium->aim, &from->by_mechanisms[n], &podium->by_mechanisms[n]);
}

double sp_asked_margin_bytes(const sp_job *job, int at)
{
    return at == SP_ANY_FIT
               ? 0
               : sp_max(margins_frac[at], job->constants.memory_error_frac) * job->cluster.hbm_bytes;
}

void sp_podium_bars(const sp_podium *podium, int cards, int n_mechanisms, double bars[SP_N_MARGINS])
{
    const sp_aim *aim = &podium->aim;
    const double near = (1 - aim->tolerance_frac) * bar_of(aim, &podium->by_margin[SP_NOT_TIGHT], cards);
    bars[SP_ANY_FIT] = bar_of(aim, &podium->by_margin[SP_ANY_FIT], cards);
    for (int i = SP_NOT_TIGHT; i < SP_N_MARGINS; i++) {
        const sp_entrant *holder =
            i == SP_NOT_TIGHT ? &podium->by_mechanisms[n_mechanisms] : &podium->by_margin[i];
        bars[i] = sp_min(bars[i - 1], sp_max(near, bar_of(aim, holder, cards)));
    }
}

double sp_podium_floor(const sp_podium *podium, const sp_job *job, int cards, int n_mechanisms,
                       double least_peak_bytes)
{
    const double margin_bytes = sp_margin_bytes(job, least_peak_bytes);
    if (margin_bytes < 0)
        return INFINITY;
    double bars[SP_N_MARGINS];
    sp_podium_bars(podium, cards, n_mechanisms, bars);
    int widest = SP_N_MARGINS - 1;
    while (margin_bytes < sp_asked_margin_bytes(job, widest))
        widest--;
    return bars[widest];
}

static int add_winner(const sp_entrant *entrant, const sp_entrant **winners, int count)
{
    for (int i = 0; i < count; i++)
        if (sp_plan_compare(&winners[i]->plan, &entrant->plan) == 0)
            return count;
    winners[count] = entrant;
    return count + 1;
}

int sp_podium_winners(const sp_podium *podium, const sp_entrant *winners[SP_MOST_WINNERS])
{
    const sp_aim *aim = &podium->aim;
    const sp_entrant *best = &podium->by_margin[SP_NOT_TIGHT];
    int count = 0;
    for (int i = 0; i < SP_N_MARGINS; i++)
        if (sp_is_within(aim, &podium->by_margin[i], best, aim->tolerance_frac))
            count = add_winner(&podium->by_margin[i], winners, count);
    for (int n = 0; n < SP_MOST_MECHANISMS; n++)
        if (sp_is_within(aim, &podium->by_mechanisms[n], best, aim->tolerance_frac))
            count = add_winner(&podium->by_mechanisms[n], winners, count);
    return count;
}
