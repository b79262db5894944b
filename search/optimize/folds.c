#include "search/optimize/folds.h"

#include "model/mesh/tokens.h"
#include "search/heap.h"

static sp_unit_prices prices_of(const sp_quest *quest, const sp_fold *fold, const sp_option *option)
{
    const sp_timing timing = {quest->job, &fold->plan.frame, option, &fold->compute, &fold->exchange, NULL,
                              1};
    sp_unit_prices prices = {0};
    for (int unit = 0; unit < quest->job->stack.n_units; unit++) {
        const sp_pass_exchange *passes = fold->exchange.passes[unit];
        const double forward_s = fold->compute.units[unit].forward_s + sp_pass_exposed_s(&passes[SP_FORWARD]);
        prices.paired_s[unit] = sp_least_unit_s(&timing, unit);
        prices.pass_s[unit][SP_FORWARD] = forward_s;
        prices.pass_s[unit][SP_BACKWARD] =
            prices.paired_s[unit] + passes[SP_FORWARD].paired_s + passes[SP_BACKWARD].paired_s - forward_s;
        if (unit >= SP_FIRST_KIND && option->recompute_layers != SP_ALL && quest->job->accounting->has_phases)
            prices.kept_bytes[unit] = sp_uncovered_bytes(&fold->footprint.layers[unit], option);
    }
    return prices;
}

static void fill(const sp_job *job, sp_fold *fold)
{
    const sp_plan *plan = &fold->plan;
    fold->is_filled = true;
    fold->runs_ahead = sp_runs_ahead(&plan->frame);
    sp_compute_of(job, &plan->frame, &plan->option, &fold->compute);
    sp_exchange_of(job, &plan->frame, &plan->option, &fold->compute, &fold->exchange);
    job->accounting->footprint(job, &plan->frame, &plan->option, &fold->footprint);
}

static void take_repeat(const sp_plan *node, const sp_repeat *repeat, sp_fold *fold)
{
    fold->plan = *node;
    fold->plan.option.recompute = repeat->is_selective ? SP_RECOMPUTE_SELECTIVE : SP_RECOMPUTE_NONE;
    fold->plan.option.recompute_modules = repeat->modules;
    fold->plan.option.offload_modules = 0;
    fold->is_priced = true;
    fold->is_filled = fold->has_offloads = false;
}

static void price_whole(sp_scout *scout, sp_fold *fold)
{
    fill(scout->quest->job, fold);
    fold->prices = prices_of(scout->quest, fold, &fold->plan.option);
    scout->n_steps += 8;
}

/* Their times add. A pair may hide less of them together than apart, never more. */
static void price_parts(sp_scout *scout, const sp_repeat *repeat, sp_folds *folds, sp_fold *fold)
{
    const sp_quest *quest = scout->quest;
    const sp_repeat *first = &quest->loads.repeats[repeat->parts[0]];
    const sp_unit_prices *plain = &folds->items[0].prices, *a = &sp_price_repeat(scout, first, folds)->prices,
                         *b = &sp_price_repeat(scout, &quest->loads.repeats[repeat->parts[1]], folds)->prices;
    fold->prices = *plain;
    const sp_tokens tokens = sp_held_tokens_of(quest->job, &fold->plan.frame, &fold->plan.option);
    for (int unit = SP_FIRST_KIND; unit < quest->job->stack.n_units; unit++) {
        fold->prices.paired_s[unit] = a->paired_s[unit] + b->paired_s[unit] - plain->paired_s[unit];
        fold->prices.pass_s[unit][SP_BACKWARD] =
            a->pass_s[unit][SP_BACKWARD] + b->pass_s[unit][SP_BACKWARD] - plain->pass_s[unit][SP_BACKWARD];
        fold->prices.kept_bytes[unit] = a->kept_bytes[unit] -
                                        sp_sum_bytes(&tokens, &first->kept[unit - SP_FIRST_KIND]) +
                                        sp_sum_bytes(&tokens, &repeat->kept[unit - SP_FIRST_KIND]);
    }
}

sp_fold *sp_price_repeat(sp_scout *scout, const sp_repeat *repeat, sp_folds *folds)
{
    sp_fold *fold = &folds->items[repeat - scout->quest->loads.repeats];
    if (fold->is_priced)
        return fold;
    take_repeat(&folds->items[0].plan, repeat, fold);
    if (repeat->parts[0])
        price_parts(scout, repeat, folds, fold);
    else
        price_whole(scout, fold);
    return fold;
}

const sp_fold *sp_start_folds(sp_scout *scout, const sp_plan *node, sp_folds *folds)
{
    const sp_loads *loads = &scout->quest->loads;
    for (size_t i = 0; i < loads->n_repeats; i++)
        folds->items[i].is_priced = false;
    sp_fold *plain = &folds->items[0];
    take_repeat(node, &loads->repeats[0], plain);
    price_whole(scout, plain);
    sp_option option = plain->plan.option;
    option.recompute = SP_RECOMPUTE_FULL;
    option.recompute_layers = SP_ALL;
    folds->recomputed = prices_of(scout->quest, plain, &option);
    return plain;
}

sp_timing sp_fold_timing(const sp_quest *quest, const sp_plan *plan, double n_micro_batches, sp_fold *fold)
{
    const sp_job *job = quest->job;
    if (!fold->is_filled)
        fill(job, fold);
    if (fold->runs_ahead != sp_runs_ahead(&plan->frame))
        sp_exchange_of(job, &plan->frame, &plan->option, &fold->compute, &fold->exchange);
    if (fold->plan.option.offload_modules != plan->option.offload_modules)
        job->accounting->footprint(job, &plan->frame, &plan->option, &fold->footprint);
    fold->runs_ahead = sp_runs_ahead(&plan->frame);
    fold->plan.option.offload_modules = plan->option.offload_modules;
    return (sp_timing){
        job, &plan->frame, &plan->option, &fold->compute, &fold->exchange, &fold->footprint, n_micro_batches};
}

/* A graph's copy of the input stays on the card. */
void sp_size_offloads(const sp_quest *quest, const sp_repeat *repeat, sp_folds *folds)
{
    const sp_loads *loads = &quest->loads;
    sp_fold *fold = &folds->items[repeat - loads->repeats];
    if (fold->has_offloads)
        return;
    fold->has_offloads = true;
    const sp_option *option = &fold->plan.option;
    const sp_tokens tokens = sp_held_tokens_of(quest->job, &fold->plan.frame, option);
    const double fixed_bytes =
        option->graphs == SP_PARTIAL_GRAPHS ? folds->items[0].footprint.input_bytes : 0;
    for (size_t at = repeat->first_offload; at < repeat->end_offload; at++) {
        const sp_tensor_sum *sums = &loads->offloaded[at * (size_t)loads->n_kinds];
        for (int kind = 0; kind < loads->n_kinds; kind++) {
            const double most_bytes = fold->prices.kept_bytes[SP_FIRST_KIND + kind] - fixed_bytes;
            folds->sent_bytes[at][SP_FIRST_KIND + kind] =
                loads->offloads[at] == SP_ALL_MODULES
                    ? most_bytes
                    : sp_min(sp_sum_bytes(&tokens, &sums[kind]), most_bytes);
        }
    }
}

bool sp_folds_init(const sp_quest *quest, sp_folds *folds)
{
    folds->items = sp_alloc(quest->loads.n_repeats, sizeof *folds->items);
    folds->sent_bytes = sp_alloc(quest->loads.n_offloads, sizeof *folds->sent_bytes);
    return folds->items && folds->sent_bytes;
}

void sp_folds_free(sp_folds *folds)
{
    sp_free(folds->items);
    sp_free(folds->sent_bytes);
}
