#include "search/kernel/unloaded.h"

#include "search/kernel/sift.h"

/* A load adds to a sum of times in another order. */
static const double rounding_frac = 1e-9;

static void weigh_mode(sp_fast_kernel *kernel, sp_batch *batch)
{
    const sp_job *job = kernel->job;
    sp_unloaded *unloaded = &kernel->unloaded;
    sp_take_batch(kernel, batch);
    const sp_fit_counts fit = sp_weigh_batch(kernel);
    batch->n_unloaded = fit.fitting;
    unloaded->fitting += (uint64_t)fit.fitting;
    unloaded->filtered += batch->is_filtered ? (uint64_t)fit.fitting : 0;
    unloaded->over_host += (uint64_t)(batch->count - fit.fitting - fit.over_hbm);
    sp_price most = unloaded->most;
    for (int lane = 0; lane < batch->count; lane++) {
        const double peak_bytes = kernel->lanes.peak_bytes[lane], host_bytes = kernel->lanes.host_bytes[lane];
        most.peak_bytes = sp_max(most.peak_bytes, sp_fits(job, peak_bytes, 0) ? peak_bytes : 0);
        most.host_bytes = sp_max(most.host_bytes, sp_fits(job, 0, host_bytes) ? host_bytes : 0);
    }
    unloaded->most = most;
}

/* Plans that do not fit so never do. */
void sp_unloaded_start_shape(sp_fast_kernel *kernel)
{
    sp_unloaded *unloaded = &kernel->unloaded;
    unloaded->is_used = !kernel->needs_estimates && !(kernel->wants_unfit && kernel->figures.n_limits > 0);
    unloaded->spares_loads =
        unloaded->is_used &&
        (kernel->wants_unfit || (kernel->region->frame.pp > 1 && kernel->job->accounting->load_bound &&
                                 sp_harvest_slack_bytes(kernel->harvest) <= 0));
    if (!unloaded->is_used)
        return;
    for (int row = 0; row < kernel->sides.n_memory_rows; row++)
        kernel->load_bytes[row] = 0;
    unloaded->fitting = unloaded->filtered = unloaded->over_host = 0;
    unloaded->most = (sp_price){0};
    sp_bounds *bounds = &unloaded->bounds;
    sp_price_memory(kernel, &kernel->floor, &bounds->least, &bounds->least_reserved_bytes);
    bounds->most =
        kernel->wants_unfit ? (sp_price){INFINITY, INFINITY, INFINITY} : sp_most_that_fits(kernel->job);
    bounds->most_reserved_bytes = INFINITY;
    bounds->option = &unloaded->option;
    bounds->is_unloaded = true;
    for (int i = 0; unloaded->spares_loads && !kernel->wants_unfit && i < kernel->n_modes; i++)
        weigh_mode(kernel, kernel->modes[i]);
}

/* Whether the unloaded bounds are the same under each load of a footprint. */
static bool ignore_loads(const sp_figures *figures)
{
    return !(figures->objective_sources & (1U << SP_BY_OPTION | 1U << SP_BY_RANGE));
}

static bool has_no_rows(const sp_fast_kernel *kernel, const sp_batch *batch)
{
    return !kernel->wants_unfit &&
           (batch->is_filtered || (kernel->unloaded.spares_loads && batch->n_unloaded == 0));
}

void sp_time_unloaded(sp_fast_kernel *kernel)
{
    sp_unloaded *unloaded = &kernel->unloaded;
    unloaded->is_timed = true;
    if (!unloaded->is_used || (!unloaded->spares_loads && kernel->harvest->counts_only))
        return;
    sp_option *bare = &unloaded->option;
    *bare = kernel->option;
    bare->recompute = SP_RECOMPUTE_NONE;
    bare->recompute_layers = bare->offload_modules = 0;
    bare->swap_activation = false;
    sp_load *loads = kernel->loads + kernel->region->stages.count;
    unloaded->bounds.least.step_s = sp_find_loads(kernel, bare, loads) * (1 - rounding_frac);
    unloaded->bounds.loads = loads;
    unloaded->is_beaten = ignore_loads(&kernel->figures);
    if (kernel->figures.objective_sources ==
        1U << SP_BY_PRICE) { /* the bounds are the same for all batches */
        unloaded->is_beaten = sp_are_beaten(kernel, &unloaded->bounds);
        return;
    }
    for (int i = 0; unloaded->is_beaten && i < kernel->n_modes; i++) {
        sp_take_batch(kernel, kernel->modes[i]);
        unloaded->is_beaten = has_no_rows(kernel, kernel->batch) || sp_are_beaten(kernel, &unloaded->bounds);
    }
}

/* Whether each batch fails a condition, or meets all and is beaten. Adds the plans that fail. */
static bool are_settled(sp_fast_kernel *kernel, uint64_t *filtered)
{
    const sp_figures *figures = &kernel->figures;
    const sp_unloaded *unloaded = &kernel->unloaded;
    if (figures->n_pair_limits == figures->n_limits && ignore_loads(figures))
        return unloaded->is_beaten;
    for (int i = 0; i < kernel->n_modes; i++) {
        if (has_no_rows(kernel, kernel->modes[i]))
            continue;
        sp_take_batch(kernel, kernel->modes[i]);
        const sp_judgement judgement =
            sp_judge(kernel, figures->n_pair_limits, figures->n_limits, &unloaded->bounds);
        if (judgement == SP_ALL_FAIL)
            *filtered += (uint64_t)kernel->batch->n_unloaded;
        else if (judgement != SP_ALL_PASS ||
                 !(ignore_loads(figures) ? unloaded->is_beaten : sp_are_beaten(kernel, &unloaded->bounds)))
            return false;
    }
    return true;
}

static bool is_light(const sp_fast_kernel *kernel)
{
    const sp_region *region = kernel->region;
    const sp_job *job = kernel->job;
    const sp_price sides = kernel->unloaded.most;
    for (int i = 0; i < region->stages.count; i++) {
        const sp_load_bound load =
            job->accounting->load_bound(job, &region->frame, &region->stages.items[i], &kernel->option,
                                        &kernel->footprint, kernel->basis.n_micro_batches);
        if (!sp_fits(job, sides.peak_bytes + load.bytes, sides.host_bytes + load.host_bytes))
            return false;
    }
    return true;
}

bool sp_settle_unloaded(sp_fast_kernel *kernel)
{
    const sp_unloaded *unloaded = &kernel->unloaded;
    uint64_t filtered = unloaded->filtered;
    if (!unloaded->is_timed)
        sp_time_unloaded(kernel);
    if (!are_settled(kernel, &filtered))
        return false;
    if (kernel->wants_unfit)
        return true;
    if (!is_light(kernel))
        return false;
    sp_counts *counts = &kernel->harvest->counts;
    counts->fitting += unloaded->fitting;
    counts->filtered += filtered;
    counts->over_host += unloaded->over_host;
    return true;
}
