#include "search/optimize/loads.h"

#include "model/time/time.h"
#include "model/trainers/limits.h"
#include "search/heap.h"
#include "search/space/option_lists.h"

/* Open sets of offloaded modules that send within this share of each other count as one. */
static const double like_offloads_frac = 0.15;

static bool is_thinned(const sp_space *space, const sp_loads *loads)
{
    return space->dims[SP_DIM_OFFLOAD_MODULES].open && !loads->offloads_enable;
}

static bool is_subset(unsigned part, unsigned whole)
{
    return part != whole && (part & ~whole) == 0;
}

static bool same_sum(const sp_tensor_sum *a, const sp_tensor_sum *b)
{
    bool same = true;
    for (int extent = 0; extent < SP_N_EXTENTS; extent++)
        same &= a->all.bytes[extent] == b->all.bytes[extent] &&
                a->token_wide.bytes[extent] == b->token_wide.bytes[extent];
    return same;
}

/* Whether the sums of each kind of layer equal those of an earlier subset. */
static bool saves_no_more(const sp_loads *loads, const sp_tensor_sum *sums, const sp_tensor_sum *earlier)
{
    bool same = true;
    for (int kind = 0; kind < loads->n_kinds; kind++)
        same &= same_sum(&sums[kind], &earlier[kind]);
    return same;
}

/* Over the model, for one token of each extent. */
static double model_bytes(const sp_stack *stack, const sp_tensor_sum *sums)
{
    double bytes = 0;
    for (int unit = SP_FIRST_KIND; unit < stack->n_units; unit++)
        for (int extent = 0; extent < SP_N_EXTENTS; extent++)
            bytes += stack->units[unit].count * sums[unit - SP_FIRST_KIND].all.bytes[extent];
    return bytes;
}

/* Whether an earlier set sends nearly as much, and has no module that a trainer's limits single out and this
 * one lacks. `all` is another option of a trainer, which takes a count of layers. */
static bool has_near_offload(const sp_stack *stack, const sp_loads *loads, size_t first, unsigned modules)
{
    const unsigned limited = SP_MODULE_NORM | SP_MODULE_QKV | SP_MODULE_ACTIVATION | SP_MODULE_DISPATCH;
    const size_t n_kinds = (size_t)loads->n_kinds;
    const double bytes = model_bytes(stack, &loads->offloaded[loads->n_offloads * n_kinds]);
    for (size_t i = first; modules != SP_ALL_MODULES && i < loads->n_offloads; i++)
        if (!(loads->offloads[i] & limited & ~modules) &&
            fabs(model_bytes(stack, &loads->offloaded[i * n_kinds]) - bytes) <= like_offloads_frac * bytes)
            return true;
    return false;
}

static bool add_offload(const sp_space *space, const sp_repetition *repetition, unsigned modules,
                        size_t first, sp_loads *loads)
{
    const sp_job *job = space->job;
    const size_t n_kinds = (size_t)loads->n_kinds, at = loads->n_offloads;
    uint16_t *offloads = sp_grow(loads->offloads, &loads->offload_capacity, at + 1, sizeof *offloads);
    loads->offloads = offloads ? offloads : loads->offloads;
    sp_tensor_sum *sums =
        sp_grow(loads->offloaded, &loads->offloaded_capacity, (at + 1) * n_kinds, sizeof *sums);
    loads->offloaded = sums ? sums : loads->offloaded;
    if (!offloads || !sums)
        return false;
    for (size_t kind = 0; kind < n_kinds; kind++)
        sums[at * n_kinds + kind] =
            modules ? sp_offloaded(&job->stack, job->traits, SP_FIRST_KIND + (int)kind, repetition, modules)
                    : (sp_tensor_sum){0};
    if (!is_thinned(space, loads) || !has_near_offload(&job->stack, loads, first, modules))
        offloads[loads->n_offloads++] = (uint16_t)modules;
    return true;
}

/* Whether another repeat keeps no more in less time, and has no module that a limit singles out and this one
 * lacks. */
static bool is_outdone(const sp_stack *stack, const sp_loads *loads, const sp_repeat *repeat)
{
    const unsigned limited = SP_MODULE_DISPATCH | SP_MODULE_EXPERTS | SP_MODULE_SHARED;
    for (const sp_repeat *other = loads->repeats + 1;
         repeat->is_selective && other < loads->repeats + loads->n_repeats; other++)
        if (other->modules && !(other->modules & limited & ~repeat->modules) &&
            (other->added_s < repeat->added_s ||
             (other->added_s == repeat->added_s && other->modules != repeat->modules &&
              (!repeat->modules || other < repeat))) &&
            model_bytes(stack, other->kept) <= model_bytes(stack, repeat->kept))
            return true;
    return false;
}

static bool add_offloads(const sp_space *space, sp_repeat *repeat, sp_loads *loads)
{
    const sp_values *sets = &space->dims[SP_DIM_OFFLOAD_MODULES];
    const bool is_alone = is_thinned(space, loads) && is_outdone(&space->job->stack, loads, repeat);
    sp_repetition spare;
    const sp_repetition *repetition =
        repeat->is_selective
            ? sp_repetition_of(space->job, &(sp_option){.recompute_modules = repeat->modules}, &spare)
            : NULL;
    repeat->first_offload = loads->n_offloads;
    for (int i = 0; i < (is_alone ? 1 : sets->count) && (repeat->goes_alone || repeat->goes_with_full); i++)
        if (!add_offload(space, repetition, (unsigned)sets->items[i], repeat->first_offload, loads))
            return false;
    repeat->end_offload = loads->n_offloads;
    return true;
}

static double added_s(const sp_space *space, unsigned modules)
{
    const sp_stack *stack = &space->job->stack;
    sp_plan plan = space->plain;
    plan.frame.ep = (int)sp_max(stack->experts, 1);
    plan.option.recompute_modules = (uint16_t)modules;
    sp_compute compute;
    sp_compute_of(space->job, &plan.frame, &plan.option, &compute);
    double seconds = 0;
    for (int unit = SP_FIRST_KIND; unit < stack->n_units; unit++)
        seconds += stack->units[unit].count * compute.units[unit].selective_s;
    return seconds;
}

static bool is_idle(const sp_loads *loads, const sp_repeat *repeat)
{
    for (size_t i = 1; i < loads->n_repeats; i++)
        if (loads->repeats[i].modules && is_subset(loads->repeats[i].modules, repeat->modules) &&
            saves_no_more(loads, repeat->kept, loads->repeats[i].kept))
            return true;
    return false;
}

static bool share_an_operator(const sp_stack *stack, unsigned a, unsigned b)
{
    for (int i = 0; i < stack->pools.n_ops; i++)
        if ((stack->pools.ops[i].modules & a) && (stack->pools.ops[i].modules & b))
            return true;
    return false;
}

static void find_parts(const sp_stack *stack, const sp_loads *loads, sp_repeat *repeat)
{
    const sp_repeat *earlier = loads->repeats;
    for (size_t a = 1; a < loads->n_repeats && !repeat->parts[0]; a++) {
        if (!earlier[a].modules || !is_subset(earlier[a].modules, repeat->modules))
            continue;
        for (size_t b = a + 1; b < loads->n_repeats; b++) {
            if (earlier[b].modules == (repeat->modules & ~earlier[a].modules) &&
                !share_an_operator(stack, earlier[a].modules, earlier[b].modules)) {
                repeat->parts[0] = a;
                repeat->parts[1] = b;
            }
        }
    }
}

static bool add_repeats(const sp_space *space, sp_loads *loads)
{
    const sp_job *job = space->job;
    const sp_values *sets = &space->dims[SP_DIM_RECOMPUTE_MODULES];
    bool wanted[SP_RECOMPUTE_FULL + 1] = {false};
    sp_find_recomputes(space, wanted);
    const bool is_partial = sp_allowed_features(job, job->framework) & SP_HAS(PARTIAL_RECOMPUTE);
    loads->offloads_enable = sp_has_limit(job, SP_LIMIT_BARE_FEED);
    loads->recomputes = wanted[SP_RECOMPUTE_FULL];
    wanted[SP_RECOMPUTE_FULL] &= is_partial;
    const bool goes_beside = wanted[SP_RECOMPUTE_FULL] && !sp_has_limit(job, SP_LIMIT_TWO_RECOMPUTES);
    const sp_repeat nothing = {.goes_alone = wanted[SP_RECOMPUTE_NONE],
                               .goes_with_full = wanted[SP_RECOMPUTE_FULL] && sets->items[0] == 0};
    loads->repeats[loads->n_repeats++] = nothing;
    for (int i = 0; i < sets->count; i++) {
        const sp_option option = {.recompute_modules = (uint16_t)sets->items[i]};
        sp_repeat repeat = {.is_selective = true,
                            .modules = option.recompute_modules,
                            .goes_alone = wanted[SP_RECOMPUTE_SELECTIVE],
                            .goes_with_full = goes_beside && option.recompute_modules};
        sp_repetition spare;
        const sp_repetition *repetition = sp_repetition_of(job, &option, &spare);
        for (int kind = 0; kind < loads->n_kinds; kind++)
            repeat.kept[kind] = repetition->kept[SP_FIRST_KIND + kind].always;
        find_parts(&job->stack, loads, &repeat);
        repeat.added_s = added_s(space, repeat.modules);
        if (!(is_idle(loads, &repeat) && sets->open && repeat.modules))
            loads->repeats[loads->n_repeats++] = repeat;
    }
    for (size_t i = 0; i < loads->n_repeats; i++)
        if (!add_offloads(space, &loads->repeats[i], loads))
            return false;
    return true;
}

bool sp_list_loads(const sp_space *space, sp_loads *loads)
{
    const size_t most = 1 + (size_t)space->dims[SP_DIM_RECOMPUTE_MODULES].count;
    loads->n_kinds = space->job->stack.n_units - SP_FIRST_KIND;
    loads->repeats = sp_alloc(most, sizeof *loads->repeats);
    return loads->repeats && add_repeats(space, loads);
}

bool sp_lists_load(const sp_loads *loads, const sp_option *option)
{
    const bool is_selective = sp_uncovered_recompute(option) == SP_RECOMPUTE_SELECTIVE;
    for (const sp_repeat *repeat = loads->repeats; repeat < loads->repeats + loads->n_repeats; repeat++)
        for (size_t i = repeat->first_offload;
             repeat->is_selective == is_selective && repeat->modules == option->recompute_modules &&
             i < repeat->end_offload;
             i++)
            if (loads->offloads[i] == option->offload_modules)
                return true;
    return false;
}

void sp_loads_free(sp_loads *loads)
{
    sp_free(loads->repeats);
    sp_free(loads->offloads);
    sp_free(loads->offloaded);
}
