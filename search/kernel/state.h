/* What the parts of the fast kernel share: fast.c walks a region and counts what fits, unloaded.c spares it
 * loads, sift.c finds the rows, and figures.c gives them the columns that the goal names. */
#ifndef SP_SEARCH_KERNEL_STATE_H
#define SP_SEARCH_KERNEL_STATE_H

#include "search/kernel/batch.h"
#include "search/kernel/harvest.h"
#include "search/kernel/sources.h"

/* Pairs are divided by the conditions that they settle alone. */
enum { SP_PASSING, SP_FAILING, SP_N_PAIR_LISTS, SP_N_BATCHES = SP_N_PAIR_LISTS * SP_N_MODES };

/* What is known of a batch's plans without their lanes. */
typedef struct {
    sp_price least, most; /* a step's are 0 and infinity until more is known */
    double least_reserved_bytes, most_reserved_bytes;
    const sp_load *loads;    /* of each stage; NULL until they are worked out */
    const sp_option *option; /* that those are of */
    bool is_unloaded;        /* they are below any load's, and above none */
} sp_bounds;

/* A shape's plans with no load. */
typedef struct {
    bool is_used, spares_loads;
    uint64_t fitting, filtered, over_host;
    sp_price most; /* of those that fit in HBM, and of those that fit on the host */
    /* Under any load that has the option's footprint: */
    bool is_timed;
    sp_option option;
    sp_bounds bounds;
    bool is_beaten;
} sp_unloaded;

/* The compute of one fold, which frames of other card counts share. */
typedef struct {
    sp_plan plan; /* all zeros for none */
    sp_compute compute;
} sp_cached_compute;

/* The load at one of its moments. */
typedef struct {
    int row, stage;
    double terms[SP_N_TERMS];
} sp_load_moment;

/* Of tensors.c. Starts as all zeros. */
typedef struct {
    bool has_rows, has_load;
    bool looks_everywhere;
    int n_rows;
    int *first_rows; /* for each stage, of its ends and then of each layer */
    size_t first_row_capacity;

    double *room;
    size_t used, room_capacity;
    size_t side_at[SP_N_MODES][SP_N_SIDES][SP_MAX_DIVISORS]; /* in the room; 0 for not yet */

    int n_moments;
    sp_load_moment *moments;
    sp_lane_row *sums; /* of their terms */
    size_t moment_capacity, sum_capacity;
} sp_tensors;

typedef struct {
    uint64_t shape; /* that it is of */
    double bytes[SP_N_TIERS];
} sp_tier_bytes;

/* Of tiers.c. Starts as all zeros. */
typedef struct {
    uint64_t shape;       /* counts up with each, from 1 */
    sp_tier_bytes *sides; /* for each `reshard`, degree and stage */
    size_t capacity;
} sp_tiers;

enum { SP_COMPUTE_SLOT_BITS = 8 };

typedef struct sp_fast_kernel sp_fast_kernel;

struct sp_fast_kernel {
    const sp_lane_code *code;
    sp_harvest *harvest;
    const sp_job *job;
    sp_figures figures;

    const sp_region *region;
    bool wants_unfit;           /* this pass is for the plans that do not fit, which are counted already */
    bool needs_estimates;       /* the lanes cannot give some figure */
    uint64_t *filtered;         /* the count of this pass */
    unsigned has_degree_values; /* a bit for each objective */
    sp_pair_list pair_lists[SP_N_PAIR_LISTS];
    unsigned has_batches; /* a bit for each */
    sp_option option;
    sp_batch *batch; /* of the option's mode */

    /* Of the option's shape. */
    sp_basis basis;
    int n_modes;
    sp_batch *modes[SP_N_BATCHES / 2];
    sp_side_memory floor; /* the least of any of those batches */
    sp_unloaded unloaded;
    sp_footprint footprint;
    bool has_exchange;
    const sp_compute *compute;
    sp_exchange exchange;

    /* Of its shape and load. */
    double *load_bytes;
    bool has_loads, has_bubbles;
    sp_load *loads; /* of each stage, and then those of `unloaded` */
    size_t load_capacity;
    double least_step_s;
    unsigned described_groups;
    double described[SP_N_COLUMNS];

    /* Of its mode too. */
    bool is_weighed;
    unsigned has_terms; /* a bit for each objective whose values the batch has for this load */
    sp_lanes lanes;

    sp_sides sides;
    sp_batch batches[SP_N_BATCHES];
    double *room; /* for the rows of the floor, the load and the batches */
    size_t room_capacity;
    sp_pair divided_pairs[SP_N_PAIR_LISTS][SP_MAX_LANES];
    double degree_values[SP_MAX_OBJECTIVES + 1][SP_MAX_DIVISORS]; /* the last for any condition */
    sp_cached_compute computes[1 << SP_COMPUTE_SLOT_BITS];
    sp_tensors tensors;
    sp_tiers tiers;
    sp_workings workings;
};

SP_INLINE sp_plan sp_plan_of_lane(const sp_fast_kernel *kernel, int lane)
{
    return sp_region_plan(kernel->region, kernel->batch->pairs[lane], &kernel->option);
}

SP_INLINE void sp_take_batch(sp_fast_kernel *kernel, sp_batch *batch)
{
    const sp_state_mode mode = sp_mode_at(batch->mode);
    kernel->batch = batch;
    kernel->option.reshard = mode.reshard;
    kernel->option.swap_optimizer = mode.swap_optimizer;
    kernel->is_weighed = false;
    kernel->has_terms = 0;
}

/* The memory of a plan with such sides under the option's load. */
SP_INLINE void sp_price_memory(const sp_fast_kernel *kernel, const sp_side_memory *sides, sp_price *price,
                               double *reserved_bytes)
{
    const int n_hbm_rows = kernel->sides.n_hbm_rows;
    *reserved_bytes = sp_fullest_row(sides->rows, kernel->load_bytes, n_hbm_rows);
    price->step_s = 0;
    price->peak_bytes =
        sp_peak_bytes(kernel->job, *reserved_bytes, kernel->sides.frame_buffer_bytes, sides->buffer_bytes);
    price->host_bytes = sp_fullest_row(sides->rows + n_hbm_rows, kernel->load_bytes + n_hbm_rows,
                                       kernel->region->stages.count);
}

/* The most that a plan which fits can cost. */
SP_INLINE sp_price sp_most_that_fits(const sp_job *job)
{
    return (sp_price){INFINITY, sp_margin_bytes(job, 0), job->cluster.host_bytes};
}

/* Sets the memory of the batch's lanes, and makes live those that this pass is for. */
sp_fit_counts sp_weigh_batch(sp_fast_kernel *kernel);

/* Sets the compute and the exchange of the option's footprint. */
void sp_find_exchange(sp_fast_kernel *kernel);

/* Sets each stage's load under an option with that footprint, and returns the longest. */
double sp_find_loads(sp_fast_kernel *kernel, const sp_option *option, sp_load *loads);

#endif
