/* Walks a region's shapes, loads and modes, and counts the plans that fit. For one option and a batch of
 * pairs, the least and the greatest memory often show that none fits, or that all do; else the lanes count
 * them. Every bound is a formula of model/cost.h on inputs that are no larger, so it holds to the last bit.
 */
#include "search/kernel/fast.h"

#include "search/heap.h"
#include "search/kernel/pairs.h"
#include "search/kernel/sift.h"
#include "search/kernel/tensors.h"
#include "search/kernel/tiers.h"
#include "search/kernel/unloaded.h"

/* Plans that lack more HBM than this need only be counted. */
static double slack_bytes(const sp_fast_kernel *kernel)
{
    return kernel->wants_unfit ? INFINITY : sp_harvest_slack_bytes(kernel->harvest);
}

static bool is_hopeless(const sp_fast_kernel *kernel, double peak_bytes)
{
    return -sp_margin_bytes(kernel->job, peak_bytes) > slack_bytes(kernel);
}

sp_fit_counts sp_weigh_batch(sp_fast_kernel *kernel)
{
    sp_batch *batch = kernel->batch;
    sp_lanes *lanes = &kernel->lanes;
    sp_batch_fill_memory(batch, &kernel->sides);
    const sp_memory_task task = {
        .job = kernel->job,
        .n_hbm_rows = kernel->sides.n_hbm_rows,
        .n_rows = kernel->sides.n_memory_rows,
        .sides = batch->memory_table,
        .load = kernel->load_bytes,
        .side_buffers = batch->buffer_bytes,
        .frame_buffer_bytes = kernel->sides.frame_buffer_bytes,
    };
    lanes->count = batch->count;
    lanes->width = batch->width;
    const sp_fit_counts fit = kernel->code->weigh(&task, lanes);
    for (int i = 0; kernel->wants_unfit && i < batch->count; i++)
        lanes->live[i] = 1 - lanes->live[i];
    kernel->is_weighed = true;
    return fit;
}

static void offer_near_misses(sp_fast_kernel *kernel)
{
    const sp_lanes *lanes = &kernel->lanes;
    for (int i = 0; i < lanes->count; i++) {
        const double excess_bytes = sp_excess_bytes(
            kernel->job, sp_margin_bytes(kernel->job, lanes->peak_bytes[i]), lanes->host_bytes[i]);
        if (excess_bytes <= sp_harvest_slack_bytes(kernel->harvest)) {
            const sp_plan plan = sp_plan_of_lane(kernel, i);
            sp_harvest_near_miss(kernel->harvest, &plan, excess_bytes);
        }
    }
}

static void run_option(sp_fast_kernel *kernel)
{
    const sp_job *job = kernel->job;
    const sp_batch *batch = kernel->batch;
    sp_bounds bounds;
    sp_price_memory(kernel, &batch->least, &bounds.least, &bounds.least_reserved_bytes);
    if (is_hopeless(kernel, bounds.least.peak_bytes))
        return;
    sp_price_memory(kernel, &batch->most, &bounds.most, &bounds.most_reserved_bytes);
    bounds.most.step_s = INFINITY;
    bounds.loads = NULL;
    bounds.is_unloaded = false;
    const bool all_fit = sp_fits(job, bounds.most.peak_bytes, bounds.most.host_bytes);
    if (kernel->wants_unfit) {
        const bool none_fits = !sp_fits(job, bounds.least.peak_bytes, bounds.least.host_bytes);
        const int n_unfit = all_fit ? 0 : batch->count - (none_fits ? 0 : sp_weigh_batch(kernel).fitting);
        if (n_unfit > 0)
            sp_sift(kernel, n_unfit, &bounds);
        return;
    }
    const sp_fit_counts fit = all_fit ? (sp_fit_counts){batch->count, 0} : sp_weigh_batch(kernel);
    sp_counts *counts = &kernel->harvest->counts;
    counts->fitting += (uint64_t)fit.fitting;
    counts->over_host += (uint64_t)(batch->count - fit.fitting - fit.over_hbm);
    if (fit.fitting > 0 && kernel->unloaded.is_beaten && kernel->figures.n_limits == 0)
        return;
    if (fit.fitting > 0) {
        const sp_price room = sp_most_that_fits(job);
        bounds.most.peak_bytes = sp_min(bounds.most.peak_bytes, room.peak_bytes);
        bounds.most.host_bytes = sp_min(bounds.most.host_bytes, room.host_bytes);
        sp_sift(kernel, fit.fitting, &bounds);
    } else if (slack_bytes(kernel) > 0) {
        offer_near_misses(kernel);
    }
}

static void run_load(sp_fast_kernel *kernel)
{
    const sp_region *region = kernel->region;
    const sp_job *job = kernel->job;
    kernel->has_loads = kernel->tensors.has_load = false;
    kernel->described_groups = 0;
    if (kernel->unloaded.spares_loads && sp_settle_unloaded(kernel))
        return;
    for (int i = 0, row = 0; i < region->stages.count; i++) {
        const sp_stage *stage = &region->stages.items[i];
        const int n_moments = sp_moment_count(job, stage);
        sp_ledger ledger;
        sp_clear_ledger(&ledger, n_moments);
        job->accounting->load_ledger(job, &region->frame, stage, &kernel->option, &kernel->footprint,
                                     kernel->basis.n_micro_batches, &ledger);
        const double held_bytes = sp_fullest_row(kernel->floor.rows + row, ledger.bytes, n_moments);
        if (is_hopeless(kernel, sp_peak_bytes(job, held_bytes, kernel->sides.frame_buffer_bytes,
                                              kernel->floor.buffer_bytes)))
            return;
        for (int moment = 0; moment < n_moments; moment++)
            kernel->load_bytes[row++] = ledger.bytes[moment];
        kernel->load_bytes[kernel->sides.n_hbm_rows + i] = ledger.host_bytes;
    }
    if (!kernel->unloaded.is_timed)
        sp_time_unloaded(kernel);
    for (int i = 0; i < kernel->n_modes; i++) {
        sp_take_batch(kernel, kernel->modes[i]);
        run_option(kernel);
    }
}

static void add_batch(sp_fast_kernel *kernel, int list, int mode)
{
    const int n_rows = kernel->sides.n_memory_rows, at = list * SP_N_MODES + mode;
    sp_batch *batch = &kernel->batches[at];
    if (!(kernel->has_batches >> at & 1)) {
        sp_batch_place(batch, &kernel->sides,
                       kernel->load_bytes + n_rows + (size_t)at * sp_batch_size(&kernel->sides));
        sp_batch_start(batch, &kernel->sides, &kernel->pair_lists[list], mode, slack_bytes(kernel));
        batch->is_filtered = list == SP_FAILING;
        kernel->has_batches |= 1U << at;
    }
    if (batch->count == 0)
        return;
    sp_side_memory *floor = &kernel->floor;
    const sp_side_memory *before = kernel->n_modes > 0 ? floor : &batch->least;
    floor->buffer_bytes = sp_min(before->buffer_bytes, batch->least.buffer_bytes);
    for (int row = 0; row < n_rows; row++)
        floor->rows[row] = sp_min(before->rows[row], batch->least.rows[row]);
    kernel->modes[kernel->n_modes++] = batch;
}

static void run_shape(sp_fast_kernel *kernel, const sp_option *shape)
{
    const sp_job *job = kernel->job;
    const sp_region *region = kernel->region;
    const sp_options *options = &region->options;
    const double n_micro_batches = sp_micro_batches(job, &region->frame, shape->micro_batch);
    kernel->n_modes = 0;
    for (int list = 0; list < SP_N_PAIR_LISTS; list++)
        for (int swap = 0; kernel->pair_lists[list].count > 0 && swap < options->swap_optimizer.count; swap++)
            for (int reshard = 0; reshard < options->reshard.count; reshard++)
                add_batch(kernel, list,
                          sp_mode_index((sp_state_mode){options->reshard.values[reshard],
                                                        options->swap_optimizer.values[swap],
                                                        n_micro_batches > 1}));
    if (kernel->n_modes == 0)
        return;
    kernel->option = *shape;
    kernel->basis = (sp_basis){job, &region->frame, shape->micro_batch, n_micro_batches,
                               sp_tokens_per_step(job, &region->frame, shape->micro_batch, n_micro_batches)};
    kernel->tiers.shape++;
    sp_unloaded_start_shape(kernel);
    for (size_t i = 0; i < options->loads.count; i++) {
        const sp_plan before = {.option = kernel->option};
        sp_take_load(&options->loads.items[i], &kernel->option);
        if (i == 0 || !sp_same_key(&before, &(sp_plan){.option = kernel->option}, SP_KEY_FOLD)) {
            job->accounting->footprint(job, &region->frame, &kernel->option, &kernel->footprint);
            kernel->has_exchange = kernel->unloaded.is_timed = kernel->unloaded.is_beaten = false;
        }
        run_load(kernel);
    }
}

/* Returns whether to go on. */
static bool run_pairs(sp_fast_kernel *kernel, uint64_t plans_per_shape, bool wants_unfit)
{
    sp_harvest *harvest = kernel->harvest;
    sp_counts *counts = &harvest->counts;
    const sp_option_list *shapes = &kernel->region->options.shapes;
    kernel->wants_unfit = wants_unfit;
    kernel->filtered = wants_unfit ? &harvest->unfit_filtered : &counts->filtered;
    kernel->has_batches = 0;
    kernel->tensors.has_rows = false;
    for (size_t i = 0; i < shapes->count; i++) {
        /* Whatever is not found to fit in HBM does not. */
        const uint64_t within_hbm = counts->fitting + counts->over_host;
        run_shape(kernel, &shapes->items[i]);
        if (!wants_unfit)
            counts->over_hbm += plans_per_shape - (counts->fitting + counts->over_host - within_hbm);
        if (!harvest->go_on(harvest->context, plans_per_shape))
            return false;
    }
    return true;
}

/* Past the stages that it remembers, an estimate looks at all, and of two that tie it may name the other. */
static bool needs_estimates(const sp_figures *figures, const sp_region *region)
{
    const unsigned of_one_stage = 1U << SP_BY_TENSORS | 1U << SP_BY_PARTS | 1U << SP_BY_TIERS;
    const int n_stages = region->stages.count;
    return sp_uses(figures, SP_BY_ESTIMATE) ||
           (figures->sources & of_one_stage && n_stages > SP_REMEMBERED_STAGES &&
            n_stages < region->frame.pp);
}

static bool start_region(sp_fast_kernel *kernel, const sp_region *region)
{
    kernel->region = region;
    kernel->needs_estimates = needs_estimates(&kernel->figures, region);
    kernel->has_degree_values = 0;
    if (!sp_sides_start_region(&kernel->sides, kernel->job, region) ||
        (sp_uses(&kernel->figures, SP_BY_TIERS) && !sp_tiers_start_region(&kernel->tiers, region)))
        return false;
    const size_t n_rows = (size_t)kernel->sides.n_memory_rows;
    const size_t n_batches = kernel->figures.n_pair_limits > 0 ? SP_N_BATCHES : SP_N_MODES;
    double *room = sp_grow(kernel->room, &kernel->room_capacity,
                           2 * n_rows + n_batches * sp_batch_size(&kernel->sides), sizeof *room);
    if (!room)
        return false;
    kernel->room = kernel->floor.rows = room;
    kernel->load_bytes = room + n_rows;
    sp_load *loads =
        sp_grow(kernel->loads, &kernel->load_capacity, 2 * (size_t)region->stages.count, sizeof *loads);
    if (loads)
        kernel->loads = loads;
    return loads != NULL;
}

void sp_fast_kernel_run(sp_fast_kernel *kernel, const sp_region *region)
{
    sp_harvest *harvest = kernel->harvest;
    const bool keeps_unfit = harvest->goal->include_unfit && !harvest->counts_only;
    kernel->wants_unfit = keeps_unfit;
    if (is_hopeless(kernel, sp_least_peak_bytes(kernel->job, region))) {
        harvest->counts.over_hbm += sp_region_plans(region);
        return;
    }
    if (!start_region(kernel, region)) {
        harvest->out_of_memory = true;
        return;
    }
    const uint64_t options_per_shape = sp_region_options(region) / region->options.shapes.count;
    for (size_t first = 0; first < region->n_pairs; first += SP_MAX_LANES) {
        const size_t left = region->n_pairs - first, n_pairs = left < SP_MAX_LANES ? left : SP_MAX_LANES;
        sp_divide_pairs(kernel, region->pairs + first, (int)n_pairs);
        if (!run_pairs(kernel, options_per_shape * n_pairs, false) ||
            (keeps_unfit && !run_pairs(kernel, options_per_shape * n_pairs, true)))
            return;
    }
}

sp_fast_kernel *sp_fast_kernel_new(const sp_lane_code *code, sp_harvest *harvest)
{
    sp_fast_kernel *kernel = sp_alloc(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    kernel->code = code;
    kernel->harvest = harvest;
    kernel->job = harvest->job;
    sp_find_figures(harvest->job, harvest->goal, &kernel->figures);
    return kernel;
}

void sp_fast_kernel_free(sp_fast_kernel *kernel)
{
    if (!kernel)
        return;
    sp_sides_free(&kernel->sides);
    sp_tensors_free(&kernel->tensors);
    sp_tiers_free(&kernel->tiers);
    sp_free(kernel->room);
    sp_free(kernel->loads);
    sp_free(kernel);
}
