/* For one option and a batch of pairs, the cheapest test that settles them all wins:
 *   1. the least and the greatest memory of the batch show that none fits, or that all do;
 *   2. else the memory lanes count those that fit;
 *   3. the best that any could be, with the least memory and no time spent on sharding, is already beaten;
 *   4. else the time lanes run, and the sieve sees each plan that its last witness does not beat.
 * Every bound is a formula of model/cost.h on inputs that are no larger, so it holds to the last bit. */
#include "search/kernel/fast.h"

#include "model/mesh/groups.h"
#include "search/heap.h"
#include "search/kernel/batch.h"

struct sp_fast_kernel {
    const sp_lane_code *code;
    sp_harvest *harvest;
    const sp_job *job;
    const sp_goal *goal;
    bool is_quick; /* every objective and condition is a quick column */

    const sp_region *region;
    double frame_buffer_bytes;
    const sp_pair *pairs; /* the part of the region's pairs that is in hand */
    int n_pairs;
    unsigned has_batches; /* a bit for each mode */
    sp_option option;
    sp_batch *batch; /* of the option's mode */

    /* Of the option's shape. */
    sp_basis basis;
    int n_modes;
    sp_batch *modes[SP_N_MODES / 2];
    sp_side_memory floor; /* the least of any of those batches */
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
    sp_batch batches[SP_N_MODES];
    double *memory_tables;
    size_t table_capacity;
};

static sp_plan plan_of_lane(const sp_fast_kernel *kernel, int lane)
{
    return sp_region_plan(kernel->region, kernel->batch->pairs[lane], &kernel->option);
}

SP_INLINE double peak_with(const sp_fast_kernel *kernel, const sp_side_memory *sides, int first_row,
                           const double *load_rows, int n_rows)
{
    const double held_bytes = sp_fullest_row(sides->rows + first_row, load_rows, n_rows);
    return sp_peak_bytes(kernel->job, held_bytes, kernel->frame_buffer_bytes, sides->buffer_bytes);
}

/* The memory of a plan with such sides under the option's load. */
SP_INLINE sp_price price_memory(const sp_fast_kernel *kernel, const sp_side_memory *sides)
{
    const int n_hbm_rows = kernel->sides.n_hbm_rows;
    return (sp_price){
        .peak_bytes = peak_with(kernel, sides, 0, kernel->load_bytes, n_hbm_rows),
        .host_bytes = sp_fullest_row(sides->rows + n_hbm_rows, kernel->load_bytes + n_hbm_rows,
                                     kernel->region->stages.count),
    };
}

static bool fits_with(const sp_fast_kernel *kernel, const sp_side_memory *sides)
{
    const sp_price price = price_memory(kernel, sides);
    return sp_fits(kernel->job, price.peak_bytes, price.host_bytes);
}

/* Whether plans with that peak or more need only be counted. */
static bool is_hopeless(const sp_fast_kernel *kernel, double peak_bytes)
{
    return -sp_margin_bytes(kernel->job, peak_bytes) > sp_harvest_slack_bytes(kernel->harvest);
}

static sp_fit_counts weigh_lanes(sp_fast_kernel *kernel)
{
    sp_batch *batch = kernel->batch;
    sp_batch_fill_memory(batch, &kernel->sides);
    const sp_memory_task task = {
        .job = kernel->job,
        .n_hbm_rows = kernel->sides.n_hbm_rows,
        .n_rows = kernel->sides.n_memory_rows,
        .sides = batch->memory_table,
        .load = kernel->load_bytes,
        .side_buffers = batch->buffer_bytes,
        .frame_buffer_bytes = kernel->frame_buffer_bytes,
    };
    kernel->lanes.count = batch->count;
    kernel->lanes.width = batch->width;
    return kernel->code->weigh(&task, &kernel->lanes);
}

static void offer_near_misses(sp_fast_kernel *kernel)
{
    const sp_lanes *lanes = &kernel->lanes;
    for (int i = 0; i < lanes->count; i++) {
        const double excess_bytes = sp_excess_bytes(
            kernel->job, sp_margin_bytes(kernel->job, lanes->peak_bytes[i]), lanes->host_bytes[i]);
        if (excess_bytes <= sp_harvest_slack_bytes(kernel->harvest)) {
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
    sp_batch_fill_time(kernel->batch, &kernel->sides, &kernel->lanes);
    const sp_time_task task = {
        .n_stages = kernel->region->stages.count,
        .loads = kernel->loads,
        .sides = kernel->batch->time_table,
        .schedule = sp_schedule_of(&kernel->region->frame, kernel->option.reshard),
        .n_micro_batches = kernel->basis.n_micro_batches,
        .swap_optimizer = kernel->option.swap_optimizer,
    };
    kernel->code->time(&task, &kernel->lanes);
    kernel->harvest->counts.evaluated += (uint64_t)n_live;
}

SP_INLINE bool all_are_beaten(sp_fast_kernel *kernel, sp_price least)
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
    const sp_batch *batch = kernel->batch;
    sp_counts *counts = &kernel->harvest->counts;
    const sp_price least = price_memory(kernel, &batch->least);
    if (is_hopeless(kernel, least.peak_bytes))
        return;
    const bool all_fit = fits_with(kernel, &batch->most);
    const sp_fit_counts fit = all_fit ? (sp_fit_counts){batch->count, 0} : weigh_lanes(kernel);
    counts->fitting += (uint64_t)fit.fitting;
    counts->over_host += (uint64_t)(batch->count - fit.fitting - fit.over_hbm);
    if (fit.fitting > 0)
        harvest_fitting(kernel, fit.fitting, !all_fit, least);
    else if (sp_harvest_slack_bytes(kernel->harvest) > 0)
        offer_near_misses(kernel);
}

static void run_load(sp_fast_kernel *kernel)
{
    const sp_region *region = kernel->region;
    const int n_moments = kernel->sides.n_moments;
    for (int stage = 0; stage < region->stages.count; stage++) {
        sp_ledger ledger;
        sp_clear_ledger(&ledger);
        sp_load_ledger(kernel->job, &region->frame, &region->stages.items[stage], &kernel->option,
                       &kernel->footprint, kernel->basis.n_micro_batches, &ledger);
        if (is_hopeless(kernel,
                        peak_with(kernel, &kernel->floor, stage * n_moments, ledger.bytes, n_moments)))
            return;
        sp_put_ledger(&kernel->sides, stage, &ledger, kernel->load_bytes);
    }
    kernel->has_loads = false;
    for (int i = 0; i < kernel->n_modes; i++) {
        kernel->batch = kernel->modes[i];
        const sp_state_mode mode = sp_mode_at(kernel->batch->mode);
        kernel->option.reshard = mode.reshard;
        kernel->option.swap_optimizer = mode.swap_optimizer;
        run_option(kernel);
    }
}

static void add_mode(sp_fast_kernel *kernel, int mode)
{
    const int n_rows = kernel->sides.n_memory_rows;
    sp_batch *batch = &kernel->batches[mode];
    if (!(kernel->has_batches >> mode & 1)) {
        batch->memory_table = kernel->memory_tables + (ptrdiff_t)mode * n_rows * SP_MAX_LANES;
        sp_batch_start(batch, &kernel->sides, kernel->pairs, kernel->n_pairs, mode,
                       sp_harvest_slack_bytes(kernel->harvest));
        kernel->has_batches |= 1U << mode;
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
    const double n_micro_batches = sp_micro_batches(job, &region->frame, shape->micro_batch);
    kernel->n_modes = 0;
    for (int swap = 0; swap < region->swap_optimizer.count; swap++)
        for (int reshard = 0; reshard < region->reshard.count; reshard++)
            add_mode(kernel, sp_mode_index((sp_state_mode){region->reshard.values[reshard],
                                                           region->swap_optimizer.values[swap],
                                                           n_micro_batches > 1}));
    if (kernel->n_modes == 0)
        return;
    kernel->option = *shape;
    kernel->basis = (sp_basis){job, &region->frame, shape->micro_batch, n_micro_batches,
                               sp_tokens_per_step(job, &region->frame, shape->micro_batch, n_micro_batches)};
    sp_footprint_of(job, &region->frame, shape, &kernel->footprint);
    kernel->has_exchange = false;
    for (size_t i = 0; i < region->loads.count; i++) {
        const sp_option *load = &region->loads.items[i];
        kernel->option.recompute = load->recompute;
        kernel->option.recompute_layers = load->recompute_layers;
        kernel->option.swap_activation = load->swap_activation;
        run_load(kernel);
    }
}

static bool start_region(sp_fast_kernel *kernel, const sp_region *region)
{
    kernel->region = region;
    kernel->frame_buffer_bytes = sp_frame_buffer_bytes(kernel->job, &region->frame);
    if (!sp_sides_start_region(&kernel->sides, kernel->job, region))
        return false;
    const size_t needed = (size_t)SP_N_MODES * SP_MAX_LANES * (size_t)kernel->sides.n_memory_rows;
    double *tables = sp_grow(kernel->memory_tables, &kernel->table_capacity, needed, sizeof *tables);
    if (tables)
        kernel->memory_tables = tables;
    return tables != NULL;
}

void sp_fast_kernel_run(sp_fast_kernel *kernel, const sp_region *region)
{
    sp_harvest *harvest = kernel->harvest;
    if (!start_region(kernel, region)) {
        harvest->out_of_memory = true;
        return;
    }
    const uint64_t options_per_shape = sp_region_options(region) / region->shapes.count;
    for (size_t first = 0; first < region->n_pairs; first += SP_MAX_LANES) {
        const size_t left = region->n_pairs - first;
        kernel->pairs = region->pairs + first;
        kernel->n_pairs = left < SP_MAX_LANES ? (int)left : SP_MAX_LANES;
        kernel->has_batches = 0;
        const uint64_t plans = options_per_shape * (uint64_t)kernel->n_pairs;
        for (size_t i = 0; i < region->shapes.count; i++) {
            /* Whatever is not found to fit in HBM does not. */
            const uint64_t within_hbm = harvest->counts.fitting + harvest->counts.over_host;
            run_shape(kernel, &region->shapes.items[i]);
            harvest->counts.over_hbm +=
                plans - (harvest->counts.fitting + harvest->counts.over_host - within_hbm);
            if (!harvest->go_on(harvest->context, plans))
                return;
        }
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
    if (!kernel)
        return;
    sp_sides_free(&kernel->sides);
    sp_free(kernel->memory_tables);
    sp_free(kernel);
}
