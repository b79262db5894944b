/* Under one layout a load's time and bytes are sums over the kinds of layer, so most loads are settled by a
 * few multiplications: too slow to win, or too large to fit. */
#include "search/optimize/node.h"

#include "model/cost.h"

/* The layout in hand. */
typedef struct {
    sp_scout *scout;
    const sp_job *job;
    const sp_pace *pace;
    const uint8_t *permits;
    sp_folds *folds;
    sp_bench *bench;
    double crest_bytes[2 * SP_MAX_SLOTS];
    const sp_crest *fullest; /* by the latest weighing */
} fitting;

/* The layers of one load, before any count of them is singled out. */
typedef struct {
    sp_option option;
    const sp_repeat *repeat;
    sp_fold *fold;
    const sp_unit_prices *prices;
    const double *sent_bytes; /* of each unit, by offload_modules */
    sp_delay delay;           /* but for the waits for the host */
} load;

static const double nothing[SP_MAX_UNITS] = {0};

static int counted(int n_layers)
{
    return n_layers == SP_ALL ? 0 : n_layers;
}

/* Those of the slowest stage. */
static int n_uncovered(const fitting *f, const sp_option *option)
{
    return (int)sp_max(f->pace->stage->most_layers - counted(option->recompute_layers), 0);
}

static const sp_unit_prices *prices_beside(const fitting *f, const load *l)
{
    return l->option.recompute == SP_RECOMPUTE_FULL ? &f->folds->recomputed : l->prices;
}

/* What the slowest stage waits for the host in a step. The head may hide one layer's transfers. */
static double host_wait_s(const fitting *f, const load *l)
{
    const sp_job *job = f->job;
    const sp_busy_stage *stage = f->pace->stage;
    const double input_bytes = l->option.swap_activation ? f->folds->items[0].footprint.swapped_bytes : 0;
    if (input_bytes == 0 && !l->option.offload_modules)
        return 0;
    const int n_offloaded = (int)sp_min(l->option.offload_layers, n_uncovered(f, &l->option));
    const double hidden_frac = f->pace->hidden_frac;
    double all_s = 0, least_s = INFINITY, most_s = 0;
    for (int unit = SP_FIRST_KIND; unit < job->stack.n_units; unit++) {
        const double link_s = (input_bytes + l->sent_bytes[unit]) / job->cluster.host_bytes_per_s;
        double wait_s = 0;
        for (int pass = 0; pass < SP_N_PASSES; pass++)
            wait_s +=
                sp_exposed_s(link_s, hidden_frac * prices_beside(f, l)->pass_s[unit][pass], 1 - hidden_frac);
        all_s += stage->own[unit] * wait_s;
        least_s = stage->own[unit] > 0 ? sp_min(least_s, wait_s) : least_s;
        most_s = sp_max(most_s, link_s);
    }
    const double hidden_s = stage->own[SP_HEAD] * SP_N_PASSES * job->constants.overlap_efficiency * most_s;
    const double waiting_s = n_offloaded >= stage->most_layers ? all_s : n_offloaded * least_s;
    return f->pace->n_passes * sp_max(waiting_s - hidden_s, 0);
}

/* The least that the slowest stage waits if any offload takes so many bytes off a crest. Kinds of layer that
 * it lacks are taken to send all that they keep. */
static double least_wait_s(const fitting *f, const load *l, const sp_crest *crest, double bytes)
{
    const sp_busy_stage *stage = f->pace->stage;
    const sp_unit_prices *beside = prices_beside(f, l);
    const double hidden_frac = f->pace->hidden_frac;
    double share = INFINITY, window_s[SP_N_PASSES] = {0};
    for (int unit = SP_FIRST_KIND; unit < f->job->stack.n_units; unit++) {
        const double n_own = sp_max(stage->own[unit] - counted(l->option.recompute_layers), 0);
        if (n_own == 0)
            bytes -= crest->n_layers[unit] * l->prices->kept_bytes[unit];
        else if (crest->n_layers[unit] > 0)
            share = sp_min(share, n_own / crest->n_layers[unit]);
        for (int pass = 0; pass < SP_N_PASSES; pass++)
            window_s[pass] += hidden_frac * stage->own[unit] * beside->pass_s[unit][pass];
    }
    if (bytes <= 0 || share == INFINITY)
        return 0;
    const double link_s = share * bytes / f->job->cluster.host_bytes_per_s;
    double wait_s = 0;
    for (int pass = 0; pass < SP_N_PASSES; pass++)
        wait_s += sp_max(sp_exposed_s(link_s, window_s[pass], 1 - hidden_frac) -
                             stage->own[SP_HEAD] * beside->pass_s[SP_HEAD][pass],
                         0);
    return f->pace->n_passes * wait_s;
}

static double alone_s(const sp_unit_prices *prices, int unit)
{
    return prices->pass_s[unit][SP_FORWARD] + prices->pass_s[unit][SP_BACKWARD];
}

static sp_delay delay_of(const fitting *f, const sp_unit_prices *prices)
{
    const sp_unit_prices *plain = &f->folds->items[0].prices;
    sp_delay delay = {0};
    for (int unit = SP_FIRST_KIND; unit < f->job->stack.n_units; unit++) {
        const double added_s = alone_s(prices, unit) - alone_s(plain, unit);
        sp_add_delay(f->pace, unit, added_s, added_s - (prices->paired_s[unit] - plain->paired_s[unit]),
                     &delay);
    }
    return delay;
}

/* The least that a recomputed layer adds to the step. */
static double recomputing_s(const fitting *f, const load *l)
{
    double least_s = INFINITY;
    for (int unit = SP_FIRST_KIND; unit < f->job->stack.n_units; unit++)
        if (f->pace->stage->own[unit] > 0)
            least_s = sp_min(least_s, alone_s(&f->folds->recomputed, unit) - alone_s(l->prices, unit));
    return least_s < INFINITY ? f->pace->n_passes * least_s : 0;
}

/* Sets crest_bytes, and returns the peak of the seat that has the most room. Each recomputed layer is taken
 * for the largest, and so is each that a count singles out to offload. */
static double weigh(fitting *f, const load *l, int n_offloaded)
{
    const sp_job *job = f->job;
    const int n_recomputed = counted(l->option.recompute_layers);
    const double input_bytes = l->option.swap_activation ? 0 : f->folds->items[0].footprint.input_bytes;
    double kept_bytes[SP_MAX_UNITS], most_kept_bytes = 0, most_sent_bytes = 0, peak_bytes = 0;
    for (int unit = SP_FIRST_KIND; unit < job->stack.n_units; unit++) {
        kept_bytes[unit] = l->prices->kept_bytes[unit] - (n_offloaded == SP_ALL ? l->sent_bytes[unit] : 0);
        most_kept_bytes = sp_max(most_kept_bytes, kept_bytes[unit]);
        most_sent_bytes = sp_max(most_sent_bytes, n_offloaded == SP_ALL ? 0 : l->sent_bytes[unit]);
    }
    for (int i = 0; i < f->bench->n_crests; i++) {
        const sp_crest *crest = &f->bench->crests[i];
        double n_layers = -crest->n_inputs_lent,
               bytes = -(crest->depth * n_recomputed + crest->n_running) * most_kept_bytes -
                       crest->depth * n_offloaded * most_sent_bytes;
        for (int unit = SP_FIRST_KIND; unit < job->stack.n_units; unit++) {
            n_layers += crest->n_layers[unit];
            bytes += crest->n_layers[unit] * kept_bytes[unit];
        }
        f->crest_bytes[i] =
            (sp_max(bytes, 0) + n_layers * input_bytes) * (1 + job->constants.allocator_slack_frac);
        f->fullest = crest->least_bytes + f->crest_bytes[i] > peak_bytes ? crest : f->fullest;
        peak_bytes = sp_max(peak_bytes, crest->least_bytes + f->crest_bytes[i]);
    }
    return peak_bytes;
}

static int mechanisms_of(const fitting *f, const sp_option *option)
{
    return f->bench->n_mechanisms + sp_load_mechanisms(option);
}

/* With the best of every seat. */
static bool may_win(const fitting *f, const sp_option *option, sp_delay delay, double peak_bytes)
{
    const sp_bench *bench = f->bench;
    return sp_is_promising(f->scout, &bench->plan, mechanisms_of(f, option), bench->n_micro_batches,
                           sp_least_step_s(f->job, bench->least_steps, delay), peak_bytes);
}

static void try_load(fitting *f, const load *l)
{
    const sp_option *option = &l->option;
    const sp_delay delay = sp_delayed(l->delay, host_wait_s(f, l));
    if (may_win(f, option, delay, weigh(f, l, option->offload_layers)))
        sp_try_load(f->scout, option, &(sp_load_bounds){mechanisms_of(f, option), delay, f->crest_bytes},
                    l->fold, f->bench);
}

static void try_offloaded_layers(fitting *f, load *l)
{
    const sp_values *counts = &f->scout->quest->space->dims[SP_DIM_OFFLOAD_LAYERS];
    sp_option *option = &l->option;
    if (counts->open && !sp_counts_offloaded_layers(option)) {
        try_load(f, l);
        return;
    }
    const int most = f->bench->stages.most_layers - option->recompute_layers;
    for (int i = 0; (option->offload_layers = sp_layer_count(counts, i, most)) >= 0; i++)
        try_load(f, l);
    option->offload_layers = SP_ALL;
}

static void try_offloads(fitting *f, load *l)
{
    const sp_quest *quest = f->scout->quest;
    const uint16_t *offloads = quest->loads.offloads;
    const unsigned permit = sp_permit_of(l->option.recompute_layers > 0, l->option.swap_activation);
    size_t at = l->repeat->first_offload;
    l->sent_bytes = nothing;
    const double excess_bytes = -sp_margin_bytes(f->job, sp_at_least(weigh(f, l, SP_ALL))) /
                                (1 + f->job->constants.allocator_slack_frac);
    const sp_crest *crest = f->fullest;
    if (offloads[at] == 0 && (f->permits[at++] & permit) && excess_bytes <= 0)
        try_load(f, l);
    while (at < l->repeat->end_offload && !(f->permits[at] & permit))
        at++;
    if (at == l->repeat->end_offload)
        return;
    l->option.offload_modules = offloads[at];
    if (!may_win(f, &l->option,
                 sp_delayed(l->delay, excess_bytes > 0 ? least_wait_s(f, l, crest, excess_bytes) : 0), 0))
        return;
    f->scout->n_steps++;
    sp_size_offloads(quest, l->repeat, f->folds);
    for (; at < l->repeat->end_offload; at++) {
        l->sent_bytes = f->folds->sent_bytes[at];
        l->option.offload_modules = offloads[at];
        double freed_bytes = 0;
        for (int unit = SP_FIRST_KIND; excess_bytes > 0 && unit < f->job->stack.n_units; unit++)
            freed_bytes += crest->n_layers[unit] * l->sent_bytes[unit];
        if ((f->permits[at] & permit) && freed_bytes >= excess_bytes)
            try_offloaded_layers(f, l);
    }
}

/* Returns false if the load is too slow whatever it holds. */
static bool try_swaps(fitting *f, load *l, unsigned permits)
{
    for (int swaps = 0; swaps < 2; swaps++) {
        l->option.offload_modules = 0;
        l->option.swap_activation = swaps;
        if (!may_win(f, &l->option, l->delay, 0))
            return swaps;
        if (permits & sp_permit_of(l->option.recompute_layers > 0, swaps))
            try_offloads(f, l);
    }
    return true;
}

static void try_repeat(fitting *f, const sp_repeat *repeat)
{
    const sp_quest *quest = f->scout->quest;
    const sp_values *counts = &quest->space->dims[SP_DIM_RECOMPUTE_LAYERS];
    const unsigned permits = sp_repeat_permits(f->permits, repeat);
    if (!permits)
        return;
    sp_fold *fold = sp_price_repeat(f->scout, repeat, f->folds);
    load l = {.option = f->bench->plan.option, .repeat = repeat, .fold = fold, .prices = &fold->prices};
    l.option.recompute = repeat->is_selective ? SP_RECOMPUTE_SELECTIVE : SP_RECOMPUTE_NONE;
    l.option.recompute_modules = repeat->modules;
    const sp_delay delay = l.delay = delay_of(f, l.prices);
    const double each_s = recomputing_s(f, &l);
    if ((!try_swaps(f, &l, permits) && each_s >= 0) || !(permits & (SP_COUNTED | SP_COUNTED_SWAPPED)))
        return;
    l.option.recompute = SP_RECOMPUTE_FULL;
    for (int i = 0;; i++) {
        const int count = l.option.recompute_layers = sp_layer_count(counts, i, f->bench->stages.most_layers);
        if (count < 0 || count == SP_ALL)
            return;
        l.delay = sp_delayed(delay, sp_min(count, f->pace->stage->most_layers) * each_s);
        if (count > 0 && !try_swaps(f, &l, permits) && each_s >= 0)
            return;
    }
}

static void try_all_recomputed(fitting *f)
{
    const sp_quest *quest = f->scout->quest;
    const sp_values *counts = &quest->space->dims[SP_DIM_RECOMPUTE_LAYERS];
    if (!counts->open && counts->items[counts->count - 1] < f->bench->stages.most_layers)
        return;
    load l = {.option = f->bench->plan.option,
              .fold = &f->folds->items[0],
              .prices = &f->folds->recomputed,
              .sent_bytes = nothing,
              .delay = delay_of(f, &f->folds->recomputed)};
    l.option.recompute = SP_RECOMPUTE_FULL;
    l.option.recompute_layers = SP_ALL;
    for (int swaps = 0; swaps < 2; swaps++) {
        l.option.swap_activation = swaps;
        if (f->permits[quest->loads.n_offloads] & sp_permit_of(false, swaps))
            try_load(f, &l);
    }
}

static void try_loads(sp_node_solver *solver)
{
    const sp_bounder *bounder = solver->bounder;
    const sp_quest *quest = bounder->scout->quest;
    fitting f; /* not zeroed, since it is large */
    f.scout = bounder->scout;
    f.job = quest->job;
    f.pace = &bounder->pace;
    f.permits = sp_permits_of(&quest->permits, &bounder->plan, true);
    f.folds = &solver->folds;
    f.bench = &solver->bench;
    f.fullest = NULL;
    for (size_t i = 0; i < quest->loads.n_repeats; i++)
        try_repeat(&f, &quest->loads.repeats[i]);
    try_all_recomputed(&f);
    f.scout->n_steps += quest->loads.n_repeats / 8;
}

void sp_solve_node(sp_node_solver *solver, const sp_plan *node)
{
    sp_bounder *bounder = solver->bounder;
    sp_scout *scout = bounder->scout;
    const sp_fold *plain = sp_start_folds(scout, node, &solver->folds);
    const sp_tariff tariff =
        sp_tariff_of(scout->quest->job, node, &plain->compute, &plain->exchange, &plain->footprint);
    sp_take_node(bounder, node, &tariff);
    sp_list_prospects(bounder);
    for (const sp_prospect *at = bounder->prospects; at < bounder->prospects + bounder->n_prospects; at++) {
        if (!sp_take_prospect(bounder, at))
            continue;
        sp_set_bench(bounder, at->pipe, &plain->footprint, &solver->bench);
        if (solver->bench.n_seats > 0)
            try_loads(solver);
    }
}

bool sp_node_solver_init(sp_bounder *bounder, sp_node_solver *solver)
{
    solver->bounder = bounder;
    return sp_folds_init(bounder->scout->quest, &solver->folds);
}

void sp_node_solver_free(sp_node_solver *solver)
{
    sp_bench_free(&solver->bench);
    sp_folds_free(&solver->folds);
}
