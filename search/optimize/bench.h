/* One node under one pipe and layout: what each of its shardings holds, and the exact test of a load. */
#ifndef SP_SEARCH_OPTIMIZE_BENCH_H
#define SP_SEARCH_OPTIMIZE_BENCH_H

#include "search/optimize/bound.h"
#include "search/optimize/folds.h"

/* A moment at which a stage is about to begin its first backward. */
typedef struct {
    double n_layers[SP_MAX_UNITS]; /* in flight, over all micro-batches */
    double depth;                  /* the most micro-batches in any one layer */
    double n_inputs_lent;          /* inputs of those that are a receive buffer */
    double n_running;              /* 1 if one of those layers is in its backward, and counted apart */
    double least_bytes;            /* all that it holds but for those layers, under any of the seats */
} sp_crest;

/* A sharding that may win under this layout. */
typedef struct {
    const sp_sharding *sharding;
    sp_steps steps;
    size_t first_byte; /* of its rows: for each stage, each moment and then the host; and then each crest */
} sp_seat;

enum { SP_KEPT_ORDERS = 12 };

/* Starts as all zeros. */
typedef struct {
    sp_plan plan; /* with the pipe and the layout */
    int n_mechanisms;
    double n_micro_batches;
    sp_stages stages;
    sp_crest *crests;
    int n_crests, n_ledger_rows;
    sp_seat *seats;
    size_t n_seats;
    sp_steps least_steps; /* of any seat */
    double *bytes;
    size_t crest_capacity, seat_capacity, byte_capacity;
    sp_workings workings;
    sp_pass_order orders[SP_KEPT_ORDERS];
    int next_order;
} sp_bench;

/* Sets up for the bounder's plan, with those of its shardings that may win. The footprint is of no load. */
void sp_set_bench(const sp_bounder *bounder, const sp_pipe *pipe, const sp_footprint *footprint,
                  sp_bench *bench);

/* Bounds on one load. */
typedef struct {
    int n_mechanisms;
    sp_delay delay;
    const double *crest_bytes; /* what its layers add to each crest */
} sp_load_bounds;

/* Enters the plans of this load that can win, one for each seat. The fold is that of its repeat. */
void sp_try_load(sp_scout *scout, const sp_option *load, const sp_load_bounds *bounds, sp_fold *fold,
                 sp_bench *bench);

void sp_bench_free(sp_bench *bench);

#endif
