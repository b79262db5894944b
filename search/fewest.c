/* The fewest cards that fit (sweep.h). Fitting is not monotone in the count, since a count's divisors decide
 * its plans. So counts rich in divisors are probed for any that fits, and then the smaller counts are tried.
 */
#include "model/mesh/groups.h"
#include "search/heap.h"
#include "search/size.h"

enum {
    MAX_PROBES = 128,
    COUNTS_WITHOUT_A_PROBE = 512 /* how many are still tried when no probe fits */
};

/* A few seconds' work: this answer is only advice, after a sweep in which nothing fitted. */
static const double plan_budget = 2e9;

static long long common_multiple(long long a, long long b)
{
    const long long multiple = a / sp_gcd(a, b) * b;
    return multiple > SP_MAX_CARDS ? SP_MAX_CARDS + 1LL : multiple;
}

/* A multiple of the step and of the least listed value of each degree. */
static long long probe_unit(const sp_space *space)
{
    long long unit = space->cards_step;
    for (int dim = SP_DIM_TP; dim <= SP_DIM_EFSDP; dim++)
        if (dim != SP_DIM_PP_CHUNKS && !space->dims[dim].open)
            unit = common_multiple(unit, space->dims[dim].items[0]);
    return unit;
}

/* Doubles of the unit, and of its multiples that hold the odd factors of the experts, the batch, and of the
 * listed degrees where those multiply. */
static int list_probes(const sp_space *space, int probes[MAX_PROBES])
{
    const sp_job *job = space->job;
    long long product = 1;
    for (int dim = SP_DIM_TP; dim <= SP_DIM_EFSDP; dim++)
        if (dim != SP_DIM_PP_CHUNKS && !space->dims[dim].open && product <= SP_MAX_CARDS)
            product *= space->dims[dim].items[0];
    const long long exact_batch = job->least_batch == job->most_batch ? (long long)job->most_batch : 0;
    const long long factors[] = {1, product, job->arch.experts, exact_batch};
    int count = 0;
    for (size_t i = 0; i < SP_COUNT_OF(factors); i++) {
        if (factors[i] == 0 || factors[i] > SP_MAX_CARDS)
            continue;
        const long long odd = factors[i] >> __builtin_ctzll((unsigned long long)factors[i]);
        for (long long cards = common_multiple(probe_unit(space), odd); cards <= SP_MAX_CARDS; cards *= 2)
            probes[count++] = (int)cards;
    }
    return sp_sort_distinct(probes, count);
}

static sp_status find_first(sp_survey survey, const int *cards, int n_cards, int *first, sp_error *err)
{
    if (n_cards == 0)
        return SP_OK;
    survey.cards = cards;
    survey.n_cards = n_cards;
    sp_findings findings;
    const sp_status status = sp_survey_run(&survey, &findings, err);
    if (findings.first_cards > 0)
        *first = findings.first_cards;
    sp_findings_free(&findings);
    return status;
}

/* Keeps the multiples of ever larger steps until the counts are within the budget. */
static sp_status thin_out(sp_survey survey, sp_values *counts, sp_error *err)
{
    for (long long step = 2LL * survey.space->cards_step; counts->count > 0; step *= 2) {
        survey.cards = counts->items;
        survey.n_cards = counts->count;
        double plans = 0;
        SP_TRY(sp_guess_plans(&survey, &plans, err));
        if (plans <= plan_budget)
            break;
        counts->count = 0;
        for (int i = 0; i < survey.n_cards; i++)
            if (counts->items[i] % step == 0)
                counts->items[counts->count++] = counts->items[i];
    }
    return SP_OK;
}

static sp_status search_counts(const sp_survey *survey, int *cards, sp_error *err)
{
    const sp_space *space = survey->space;
    int probes[MAX_PROBES];
    SP_TRY(find_first(*survey, probes, list_probes(space, probes), cards, err));
    const double most = *cards > 0 ? *cards - 1 : (double)space->cards_step * COUNTS_WITHOUT_A_PROBE;
    const sp_span smaller = {1, most, true};
    sp_values counts = {0};
    sp_status status = sp_list_counts(space, &smaller, 1, SP_MAX_CARDS, &counts)
                           ? thin_out(*survey, &counts, err)
                           : SP_OUT_OF_MEMORY(err);
    if (status == SP_OK)
        status = find_first(*survey, counts.items, counts.count, cards, err);
    sp_free(counts.items);
    return status;
}

sp_status sp_fewest_cards(const sp_inputs *in, const sp_job *job, const sp_sweep_control *control, int *cards,
                          sp_error *err)
{
    *cards = 0;
    sp_goal goal;
    sp_space space;
    sp_survey survey = {
        .space = &space, .goal = &goal, .purpose = SP_FIND_FIRST, .shard = {0, 1}, .control = *control};
    SP_TRY(sp_goal_build(in, job, &goal, err));
    SP_TRY(sp_choose_kernel(in, &survey.kernel, err));
    sp_status status = sp_space_build(in, job, &space, err);
    if (status == SP_OK)
        status = search_counts(&survey, cards, err);
    sp_space_free(&space);
    return status;
}
