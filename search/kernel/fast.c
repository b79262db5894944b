/* For one option and a batch of pairs, the cheapest test that settles them all wins:
 *   1. the envelope of the batch shows that none fits, or that all do;
 *   2. else the memory lanes count those that fit;
 *   3. the best that any could be, with the least memory and no time spent on sharding, is already beaten;
 *   4. else the time lanes run, and the sieve sees each plan that its last witness does not beat.
 * Every bound is a formula of model/cost.h on inputs that are no larger, so it holds to the last bit. */
#include "search/kernel/fast.h"

#include "model/mesh/groups.h"
#include "search/heap.h"
#include "search/kernel/sides.h"

struct sp_fast_kernel {
    const sp_lane_code *code;
    sp_harvest *harvest;
    const sp_job *job;
    const sp_goal *goal;
    bool is_quick; /* every objective and condition is a quick column */

    const sp_region *region;
    double frame_buffer_bytes;
    sp_option option;

    /* Of the option's shape. */
    sp_basis basis;
    sp_footprint footprint;
    bool has_exchange;
    sp_compute compute;
    sp_exchange exchange;

    /* Of its shape, recompute and swap_activation. */
    double load_bytes[SP_MAX_MEMORY_ROWS];
    bool has_loads;
    sp_load loads[SP_MAX_STAGES];
    double busy_s;

    sp_lanes lanes;
    sp_sides sides;
};

static sp_plan plan_of_lane(const sp_fast_kernel *kernel, int lane)
{
    return sp_region_plan(kernel->region, kernel->sides.pairs[lane], &kernel->option);
}

static sp_state_mode mode_of(const sp_fast_kernel *kernel)
{
    return (sp_state_mode){kernel->option.reshard, kernel->option.swap_optimizer,
                           kernel->basis.n_micro_batches > 1};
}

static double fullest_row(const double *sides, const double *load, int first, int end)
{
    double bytes = sides[first] + load[first];
    for (int row = first + 1; row < end; row++)
        bytes = sp_max(bytes, sides[row] + load[row]);
    return bytes;
}

/* The memory of a plan whose sides hold these rows. */
static sp_price price_memory(const sp_fast_kernel *kernel, const double *rows, double side_buffer_bytes)
{
    const sp_sides *sides = &kernel->sides;
    const double held_bytes = fullest_row(rows, kernel->load_bytes, 0, sides->n_hbm_rows);
    return (sp_price){
        .peak_bytes = sp_peak_bytes(kernel->job, held_bytes, kernel->frame_buffer_bytes, side_buffer_bytes),
        .host_bytes = fullest_row(rows, kernel->load_bytes, sides->n_hbm_rows, sides->n_memory_rows),
    };
}

static sp_fit_counts weigh_lanes(sp_fast_kernel *kernel)
{
    sp_sides *sides = &kernel->sides;
    const sp_memory_task task = {
        .job = kernel->job,
        .n_hbm_rows = sides->n_hbm_rows,
        .n_rows = sides->n_memory_rows,
        .sides = sp_sides_memory_table(sides, mode_of(kernel)),
        .load = kernel->load_bytes,
        .side_buffers = sides->buffer_lanes,
        .frame_buffer_bytes = kernel->frame_buffer_bytes,
    };
    return kernel->code->weigh(&task, &kernel->lanes);
}

static double excess_of(const sp_job *job, double peak_bytes, double host_bytes)
{
    return sp_excess_bytes(job, sp_margin_bytes(job, peak_bytes), host_bytes);
}

static void offer_near_misses(sp_fast_kernel *kernel)
{
    const sp_lanes *lanes = &kernel->lanes;
    for (int i = 0; i < lanes->count; i++) {
        const double excess_bytes = excess_of(kernel->job, lanes->peak_bytes[i], lanes->host_bytes[i]);
        if (sp_harvest_may_be_closest(kernel->harvest, excess_bytes)) {
            const sp_plan plan = plan_of_lane(kernel, i);
            sp_harvest_near_miss(kernel->harvest, &plan, excess_bytes);
        }
    }
}

/* No plan of the option has a shorter step. */
static double least_step_s(sp_fast_kernel *kernel)
{
    if (kernel->has_loads)
        return kernel->busy_s;
    const sp_region *region = kernel->region;
    if (!kernel->has_exchange) {
        sp_compute_of(kernel->job, &region->frame, &kernel->option, &kernel->compute);
        sp_exchange_of(kernel->job, &region->frame, &kernel->option, &kernel->compute, &kernel->exchange);
        kernel->has_exchange = true;
    }
    kernel->busy_s = 0;
    for (int stage = 0; stage < region->stages.count; stage++) {
        sp_load *load = &kernel->loads[stage];
        sp_load_of(kernel->job, &region->frame, &region->stages.items[stage], &kernel->option,
                   &kernel->compute, &kernel->exchange, kernel->footprint.swapped_bytes,
                   kernel->basis.n_micro_batches, load);
        kernel->busy_s = sp_max(kernel->busy_s, sp_stage_step_s(load, 0, 0, 0));
    }
    kernel->has_loads = true;
    return kernel->busy_s;
}

static void time_lanes(sp_fast_kernel *kernel, int n_live)
{
    const sp_time_task task = {
        .n_stages = kernel->region->stages.count,
        .loads = kernel->loads,
        .sides = sp_sides_time_table(&kernel->sides, &kernel->lanes),
        .schedule = sp_schedule_of(&kernel->region->frame, kernel->option.reshard),
        .n_micro_batches = kernel->basis.n_micro_batches,
        .swap_optimizer = kernel->option.swap_optimizer,
    };
    kernel->code->time(&task, &kernel->lanes);
    kernel->harvest->counts.evaluated += (uint64_t)n_live;
}

static bool all_are_beaten(sp_fast_kernel *kernel, sp_price least)
{
    sp_score best = {{0}};
    for (int i = 0; i < kernel->goal->n_objectives; i++)
        best.key[i] = sp_least_key(kernel->goal->objectives[i], &kernel->basis, least);
    return kernel->harvest->counts_only || sp_sieve_beats(&kernel->harvest->sieve, &best);
}

static bool all_fail_a_limit(const sp_fast_kernel *kernel, sp_price least)
{
    for (int i = 0; i < kernel->goal->n_limits; i++)
        if (sp_least_key(kernel->goal->limits[i].measure, &kernel->basis, least) >
            kernel->goal->limits[i].most)
            return true;
    return false;
}

static int apply_limits(sp_fast_kernel *kernel, int n_live)
{
    for (int i = 0; i < kernel->goal->n_limits && n_live > 0; i++) {
        kernel->code->score(kernel->goal->limits[i].measure, &kernel->basis, &kernel->lanes, 0);
        n_live = kernel->code->limit(kernel->goal->limits[i].most, &kernel->lanes);
    }
    return n_live;
}

static void sift_lanes(sp_fast_kernel *kernel)
{
    sp_lanes *lanes = &kernel->lanes;
    sp_sieve *sieve = &kernel->harvest->sieve;
    const int n_keys = kernel->goal->n_objectives;
    for (int row = 0; row < n_keys; row++)
        kernel->code->score(kernel->goal->objectives[row], &kernel->basis, lanes, row);
    if (sieve->has_witness && kernel->code->cut(&sieve->witness, n_keys, lanes) == 0)
        return;
    for (int i = 0; i < lanes->count; i++) {
        if (lanes->live[i] == 0)
            continue;
        sp_score point = {{0}};
        for (int row = 0; row < n_keys; row++)
            point.key[row] = lanes->keys[row][i];
        if (sp_sieve_beats(sieve, &point))
            continue;
        const sp_plan plan = plan_of_lane(kernel, i);
        sp_harvest_keep(kernel->harvest, &plan, &point,
                        sp_tokens_per_s(kernel->basis.tokens_per_step, lanes->step_s[i]));
    }
}

static void estimate_lanes(sp_fast_kernel *kernel)
{
    for (int i = 0; i < kernel->lanes.count; i++) {
        if (kernel->lanes.live[i] == 0)
            continue;
        const sp_plan plan = plan_of_lane(kernel, i);
        sp_estimate estimate;
        sp_estimate_groups(kernel->job, &plan, &kernel->region->stages, kernel->goal->groups, &estimate);
        kernel->harvest->counts.evaluated++;
        sp_harvest_fitting(kernel->harvest, &estimate);
    }
}

/* `least` bounds the memory of the plans that fit, which are counted already. */
static void harvest_fitting(sp_fast_kernel *kernel, int n_fitting, bool weighed, sp_price least)
{
    const bool has_limits = kernel->goal->n_limits > 0;
    if (kernel->harvest->counts_only && !has_limits)
        return;
    if (kernel->is_quick) {
        least.step_s = least_step_s(kernel);
        if (all_fail_a_limit(kernel, least)) {
            kernel->harvest->counts.filtered += (uint64_t)n_fitting;
            return;
        }
        if (!has_limits && all_are_beaten(kernel, least))
            return;
    }
    if (!weighed)
        weigh_lanes(kernel);
    if (!kernel->is_quick) {
        estimate_lanes(kernel);
        return;
    }
    time_lanes(kernel, n_fitting);
    const int n_passing = apply_limits(kernel, n_fitting);
    kernel->harvest->counts.filtered += (uint64_t)(n_fitting - n_passing);
    if (n_passing > 0 && !(has_limits && all_are_beaten(kernel, least)))
        sift_lanes(kernel);
}

static void run_option(sp_fast_kernel *kernel)
{
    const sp_job *job = kernel->job;
    sp_sides *sides = &kernel->sides;
    sp_counts *counts = &kernel->harvest->counts;
    const sp_envelope *envelope = sp_sides_envelope(sides, mode_of(kernel));
    const sp_price least = price_memory(kernel, envelope->least, sides->least_buffer_bytes);
    const bool may_be_closest =
        sp_harvest_may_be_closest(kernel->harvest, excess_of(job, least.peak_bytes, least.host_bytes));
    if (sp_margin_bytes(job, least.peak_bytes) < 0 && !may_be_closest) {
        counts->over_hbm += (uint64_t)sides->n_pairs;
        return;
    }
    const sp_price most = price_memory(kernel, envelope->most, sides->most_buffer_bytes);
    const bool all_fit = sp_fits(job, most.peak_bytes, most.host_bytes);
    const sp_fit_counts fit = all_fit ? (sp_fit_counts){sides->n_pairs, 0} : weigh_lanes(kernel);
    counts->fitting += (uint64_t)fit.fitting;
    counts->over_hbm += (uint64_t)fit.over_hbm;
    counts->over_host += (uint64_t)(sides->n_pairs - fit.fitting - fit.over_hbm);
    if (fit.fitting > 0)
        harvest_fitting(kernel, fit.fitting, !all_fit, least);
    else if (may_be_closest)
        offer_near_misses(kernel);
}

static void run_load(sp_fast_kernel *kernel)
{
    const sp_region *region = kernel->region;
    for (int stage = 0; stage < region->stages.count; stage++) {
        sp_ledger ledger = {0};
        sp_load_ledger(kernel->job, &region->frame, &region->stages.items[stage], &kernel->option,
                       &kernel->footprint, kernel->basis.n_micro_batches, &ledger);
        sp_put_ledger(&kernel->sides, stage, &ledger, kernel->load_bytes);
    }
    kernel->has_loads = false;
    for (int swap = 0; swap < region->swap_optimizer.count; swap++) {
        kernel->option.swap_optimizer = region->swap_optimizer.values[swap];
        for (int reshard = 0; reshard < region->reshard.count; reshard++) {
            kernel->option.reshard = region->reshard.values[reshard];
            run_option(kernel);
        }
    }
}

/* Returns false when the sweep must stop. */
static bool run_shape(sp_fast_kernel *kernel, const sp_option *shape)
{
    const sp_job *job = kernel->job;
    const sp_region *region = kernel->region;
    const double n_micro_batches = sp_micro_batches(job, &region->frame, shape->micro_batch);
    kernel->option = *shape;
    kernel->basis = (sp_basis){job, &region->frame, shape->micro_batch, n_micro_batches,
                               sp_tokens_per_step(job, &region->frame, shape->micro_batch, n_micro_batches)};
    sp_footprint_of(job, &region->frame, shape, &kernel->footprint);
    kernel->has_exchange = false;
    for (size_t i = 0; i < region->recomputes.count; i++) {
        kernel->option.recompute = region->recomputes.items[i].recompute;
        kernel->option.recompute_layers = region->recomputes.items[i].recompute_layers;
        for (int swap = 0; swap < region->swap_activation.count; swap++) {
            kernel->option.swap_activation = region->swap_activation.values[swap];
            run_load(kernel);
        }
    }
    const uint64_t plans = sp_region_options(region) / region->shapes.count * (uint64_t)kernel->lanes.count;
    return kernel->harvest->go_on(kernel->harvest->context, plans);
}

void sp_fast_kernel_run(sp_fast_kernel *kernel, const sp_region *region)
{
    kernel->region = region;
    kernel->frame_buffer_bytes = sp_frame_buffer_bytes(kernel->job, &region->frame);
    if (!sp_sides_start_region(&kernel->sides, kernel->job, region)) {
        kernel->harvest->out_of_memory = true;
        return;
    }
    for (size_t first = 0; first < region->n_pairs; first += SP_MAX_LANES) {
        const size_t left = region->n_pairs - first;
        kernel->lanes.count = left < SP_MAX_LANES ? (int)left : SP_MAX_LANES;
        sp_sides_start_batch(&kernel->sides, region->pairs + first, kernel->lanes.count);
        kernel->lanes.width = kernel->sides.width;
        for (size_t i = 0; i < region->shapes.count; i++)
            if (!run_shape(kernel, &region->shapes.items[i]))
                return;
    }
}

static bool is_quick(const sp_goal *goal)
{
    bool quick = true;
    for (int i = 0; i < goal->n_objectives; i++)
        quick = quick && sp_quick_trend(goal->objectives[i].column);
    for (int i = 0; i < goal->n_limits; i++)
        quick = quick && sp_quick_trend(goal->limits[i].measure.column);
    return quick;
}

sp_fast_kernel *sp_fast_kernel_new(const sp_lane_code *code, sp_harvest *harvest)
{
    sp_fast_kernel *kernel = sp_alloc(1, sizeof *kernel);
    if (!kernel)
        return NULL;
    kernel->code = code;
    kernel->harvest = harvest;
    kernel->job = harvest->job;
    kernel->goal = harvest->goal;
    kernel->is_quick = is_quick(harvest->goal);
    return kernel;
}

void sp_fast_kernel_free(sp_fast_kernel *kernel)
{
    if (kernel)
        sp_sides_free(&kernel->sides);
    sp_free(kernel);
}
