#include "search/optimize/thrift.h"

#include "search/heap.h"

static sp_repeat_cost cost_of(const sp_quest *quest, sp_plan plan, const sp_repeat *repeat)
{
    sp_repeat_cost cost = {0};
    if (!repeat->is_selective)
        return cost;
    sp_compute compute;
    plan.option.recompute_modules = repeat->modules;
    sp_compute_of(quest->job, &plan.frame, &plan.option, &compute);
    cost.n_dispatches = compute.units[quest->job->stack.main_unit].n_repeated_dispatches;
    for (int kind = 0; kind < quest->loads.n_kinds; kind++)
        cost.compute_s[kind] = (float)compute.units[SP_FIRST_KIND + kind].selective_s;
    return cost;
}

const sp_thrift *sp_thrift_of(sp_scout *scout, const sp_plan *leanest, const sp_tariff *tariff)
{
    const sp_loads *loads = &scout->quest->loads;
    size_t count = 0;
    for (size_t i = 0; i < loads->n_repeats; i++)
        count += !loads->repeats[i].parts[0];
    sp_thrift *thrift = sp_alloc(1, sizeof *thrift + count * sizeof *thrift->costs);
    if (!thrift)
        return NULL;
    thrift->next = scout->thrifts;
    scout->thrifts = thrift;
    thrift->tariff = *tariff;
    sp_repeat_cost *cost = thrift->costs;
    for (size_t i = 0; i < loads->n_repeats; i++)
        if (!loads->repeats[i].parts[0])
            *cost++ = cost_of(scout->quest, *leanest, &loads->repeats[i]);
    return thrift;
}

void sp_free_thrifts(sp_scout *scout)
{
    while (scout->thrifts) {
        sp_thrift *next = scout->thrifts->next;
        sp_free(scout->thrifts);
        scout->thrifts = next;
    }
}

bool sp_menu_init(const sp_quest *quest, sp_menu *menu)
{
    menu->costs = sp_alloc(quest->loads.n_repeats, sizeof *menu->costs);
    return menu->costs != NULL;
}

static bool is_no_worse(const sp_saving *a, const sp_saving *b, int n_kinds)
{
    for (int kind = n_kinds - 1; kind >= 0; kind--)
        if (a->added_s[kind] > b->added_s[kind] || a->kept_bytes[kind] > b->kept_bytes[kind] ||
            a->least_bytes[kind] > b->least_bytes[kind] ||
            a->added_s[kind] - a->hidden_s[kind] > b->added_s[kind] - b->hidden_s[kind])
            return false;
    return a->can_count >= b->can_count && a->can_swap >= b->can_swap && a->can_pick >= b->can_pick;
}

static void take_best(const sp_saving *other, int n_kinds, sp_saving *saving)
{
    for (int kind = 0; kind < n_kinds; kind++) {
        saving->added_s[kind] = fminf(saving->added_s[kind], other->added_s[kind]);
        saving->hidden_s[kind] = fmaxf(saving->hidden_s[kind], other->hidden_s[kind]);
        saving->kept_bytes[kind] = fminf(saving->kept_bytes[kind], other->kept_bytes[kind]);
        saving->least_bytes[kind] = fminf(saving->least_bytes[kind], other->least_bytes[kind]);
    }
    saving->can_count |= other->can_count;
    saving->can_swap |= other->can_swap;
    saving->can_pick |= other->can_pick;
}

/* They stand in the order of the main kind's time. A full menu joins the new one with its neighbour. */
static void add_saving(const sp_quest *quest, const sp_saving *saving, sp_menu *menu)
{
    const int n_kinds = quest->loads.n_kinds, main_kind = quest->job->stack.main_unit - SP_FIRST_KIND;
    sp_saving *savings = menu->savings;
    for (int i = menu->count - 1; i >= 0; i--)
        if (is_no_worse(&savings[i], saving, n_kinds))
            return;
    int count = 0, at = 0;
    for (int i = 0; i < menu->count; i++) {
        if (is_no_worse(saving, &savings[i], n_kinds))
            continue;
        at += savings[i].added_s[main_kind] <= saving->added_s[main_kind];
        savings[count++] = savings[i];
    }
    if (count == SP_MOST_SAVINGS) {
        take_best(saving, n_kinds, &savings[at > 0 ? at - 1 : 0]);
        return;
    }
    for (int i = count; i > at; i--)
        savings[i] = savings[i - 1];
    savings[at] = *saving;
    menu->count = count + 1;
}

/* What recompute dispatches again has nothing beside it, and hides nothing. */
static void time_saving(const sp_job *job, const sp_tariff *tariff, const sp_repeat_cost *cost,
                        sp_saving *saving)
{
    const sp_stack *stack = &job->stack;
    for (int unit = SP_FIRST_KIND; unit < stack->n_units; unit++) {
        const int kind = unit - SP_FIRST_KIND;
        const sp_unit_tariff *own = &tariff->units[unit];
        const bool dispatches =
            cost->n_dispatches > 0 && stack->units[unit].ep.bytes == stack->units[stack->main_unit].ep.bytes;
        saving->added_s[kind] =
            (float)(cost->compute_s[kind] + (dispatches ? cost->n_dispatches * tariff->dispatch_s : 0));
        saving->hidden_s[kind] =
            (float)(dispatches ? 0
                               : sp_min(job->constants.overlap_efficiency * saving->added_s[kind],
                                        own->paired_s - own->leanest_s));
    }
}

static void size_saving(const sp_quest *quest, const sp_tariff *tariff, const sp_repeat *repeat,
                        const uint8_t *permits, sp_saving *saving)
{
    const sp_job *job = quest->job;
    const sp_loads *loads = &quest->loads;
    const sp_values *counts = &quest->space->dims[SP_DIM_OFFLOAD_LAYERS];
    const bool is_by_operator =
        repeat->is_selective && !repeat->modules && (job->repetition.modules & SP_BY_OPERATOR);
    for (int kind = 0; kind < loads->n_kinds; kind++) {
        const int unit = SP_FIRST_KIND + kind;
        const double kept_bytes =
            sp_sum_bytes(&tariff->tokens,
                         repeat->is_selective ? &repeat->kept[kind] : &job->liveness.saved[unit]) +
            (is_by_operator ? 0 : tariff->units[unit].more_kept_bytes);
        double sent_bytes = 0;
        for (size_t i = repeat->first_offload; i < repeat->end_offload; i++) {
            if (!permits[i] || !loads->offloads[i])
                continue;
            const bool is_all = loads->offloads[i] == SP_ALL_MODULES;
            const sp_tensor_sum *sent = &loads->offloaded[i * (size_t)loads->n_kinds + (size_t)kind];
            sent_bytes = sp_max(sent_bytes, is_all ? kept_bytes : sp_sum_bytes(&tariff->tokens, sent));
            saving->can_pick |= counts->open ? is_all && !repeat->is_selective : counts->items[0] != SP_ALL;
        }
        saving->kept_bytes[kind] = (float)(kept_bytes + tariff->input_bytes);
        saving->least_bytes[kind] =
            (float)(sp_max(kept_bytes - sent_bytes, 0) + (saving->can_swap ? 0 : tariff->input_bytes));
    }
}

static sp_saving permitted_saving(unsigned bits)
{
    return (sp_saving){.can_count = bits & (SP_COUNTED | SP_COUNTED_SWAPPED),
                       .can_swap = bits & (SP_ALONE_SWAPPED | SP_COUNTED_SWAPPED)};
}

static sp_saving recomputing_all(const sp_quest *quest, const sp_tariff *tariff, unsigned bits)
{
    sp_saving saving = permitted_saving(bits);
    for (int kind = 0; kind < quest->loads.n_kinds; kind++) {
        saving.added_s[kind] = (float)tariff->units[SP_FIRST_KIND + kind].pass_s[SP_FORWARD];
        saving.kept_bytes[kind] = (float)tariff->input_bytes;
        saving.least_bytes[kind] = saving.can_swap ? 0 : saving.kept_bytes[kind];
    }
    return saving;
}

static sp_repeat_cost sum_of_parts(const sp_repeat *repeat, const sp_repeat_cost *costs)
{
    sp_repeat_cost sum = costs[repeat->parts[0]];
    for (int kind = 0; kind < SP_MAX_KINDS; kind++)
        sum.compute_s[kind] += costs[repeat->parts[1]].compute_s[kind];
    sum.n_dispatches += costs[repeat->parts[1]].n_dispatches;
    return sum;
}

void sp_fill_menu(const sp_quest *quest, const sp_thrift *thrift, const sp_tariff *tariff,
                  const uint8_t *permits, sp_menu *menu)
{
    const sp_loads *loads = &quest->loads;
    const sp_repeat_cost *whole = thrift->costs;
    menu->permits = permits;
    menu->count = 0;
    for (size_t at = 0; at < loads->n_repeats; at++) {
        const sp_repeat *repeat = &loads->repeats[at];
        menu->costs[at] = repeat->parts[0] ? sum_of_parts(repeat, menu->costs) : *whole++;
        const unsigned bits = sp_repeat_permits(permits, repeat);
        if (!bits)
            continue;
        sp_saving saving = permitted_saving(bits);
        time_saving(quest->job, tariff, &menu->costs[at], &saving);
        size_saving(quest, tariff, repeat, permits, &saving);
        add_saving(quest, &saving, menu);
    }
    if (permits[loads->n_offloads]) {
        const sp_saving all = recomputing_all(quest, tariff, permits[loads->n_offloads]);
        add_saving(quest, &all, menu);
    }
}
