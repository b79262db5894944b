#include "search/optimize/folds.h"

#include "model/mesh/tokens.h"

static sp_unit_prices prices_of(const sp_quest *quest, const sp_fold *fold, const sp_option *option)
{
    const sp_timing timing = {quest->job, &fold->plan.frame, option, &fold->compute, &fold->exchange, NULL,
                              1};
    sp_unit_prices prices = {0};
    for (int unit = 0; unit < quest->job->stack.n_units; unit++) {
        const sp_pass_exchange *passes = fold->exchange.passes[unit];
        double forward_s = fold->compute.units[unit].forward_s;
        for (int id = 0; id < SP_EXCHANGE_PP; id++)
            forward_s += passes[SP_FORWARD].exposed_s[id];
        prices.least_s[unit] = sp_least_unit_s(&timing, unit);
        prices.pass_s[unit][SP_FORWARD] = forward_s;
        prices.pass_s[unit][SP_BACKWARD] =
            prices.least_s[unit] + passes[SP_FORWARD].paired_s + passes[SP_BACKWARD].paired_s - forward_s;
        prices.work_s += quest->whole.count[unit] * prices.least_s[unit];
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
}

void sp_fill_fold(const sp_quest *quest, const sp_plan *node, const sp_repeat *repeat, sp_fold *fold)
{
    take_repeat(node, repeat, fold);
    fill(quest->job, fold);
    fold->prices = prices_of(quest, fold, &fold->plan.option);
    fold->input_bytes = fold->footprint.input_bytes;
}

/* Their times add. A pair may hide less of them together than apart, never more. */
void sp_add_folds(const sp_quest *quest, const sp_repeat *repeat, const sp_fold *folds, sp_fold *fold)
{
    const sp_unit_prices *plain = &folds[0].prices, *a = &folds[repeat->parts[0]].prices,
                         *b = &folds[repeat->parts[1]].prices;
    take_repeat(&folds[0].plan, repeat, fold);
    fold->is_filled = false;
    fold->input_bytes = folds[0].input_bytes;
    fold->prices = *plain;
    fold->prices.work_s = a->work_s + b->work_s - plain->work_s;
    const sp_tokens tokens = sp_held_tokens_of(quest->job, &fold->plan.frame, &fold->plan.option);
    const sp_repeat *first = &quest->loads.repeats[repeat->parts[0]];
    for (int unit = SP_FIRST_KIND; unit < quest->job->stack.n_units; unit++) {
        fold->prices.least_s[unit] = a->least_s[unit] + b->least_s[unit] - plain->least_s[unit];
        fold->prices.pass_s[unit][SP_BACKWARD] =
            a->pass_s[unit][SP_BACKWARD] + b->pass_s[unit][SP_BACKWARD] - plain->pass_s[unit][SP_BACKWARD];
        fold->prices.kept_bytes[unit] = a->kept_bytes[unit] -
                                        sp_sum_bytes(&tokens, &first->kept[unit - SP_FIRST_KIND]) +
                                        sp_sum_bytes(&tokens, &repeat->kept[unit - SP_FIRST_KIND]);
    }
}

sp_unit_prices sp_recomputed_prices(const sp_quest *quest, const sp_fold *fold)
{
    sp_option option = fold->plan.option;
    option.recompute = SP_RECOMPUTE_FULL;
    option.recompute_layers = SP_ALL;
    return prices_of(quest, fold, &option);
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
void sp_offloaded_bytes(const sp_quest *quest, const sp_repeat *repeat, const sp_fold *fold,
                        double (*bytes)[SP_MAX_UNITS])
{
    const sp_loads *loads = &quest->loads;
    const sp_option *option = &fold->plan.option;
    const sp_tokens tokens = sp_held_tokens_of(quest->job, &fold->plan.frame, option);
    const double fixed_bytes = option->graphs == SP_PARTIAL_GRAPHS ? fold->input_bytes : 0;
    for (size_t at = repeat->first_offload; at < repeat->end_offload; at++) {
        const sp_tensor_sum *sums = &loads->offloaded[at * (size_t)loads->n_kinds];
        for (int kind = 0; kind < loads->n_kinds; kind++) {
            const double most_bytes = fold->prices.kept_bytes[SP_FIRST_KIND + kind] - fixed_bytes;
            bytes[at][SP_FIRST_KIND + kind] = loads->offloads[at] == SP_ALL_MODULES
                                                  ? most_bytes
                                                  : sp_min(sp_sum_bytes(&tokens, &sums[kind]), most_bytes);
        }
    }
}
