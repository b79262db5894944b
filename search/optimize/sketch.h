/* A layout of layers in outline: the stages that can be its slowest or its fullest, as counts of units that a
 * bound multiplies by prices. */
#ifndef SP_SEARCH_OPTIMIZE_SKETCH_H
#define SP_SEARCH_OPTIMIZE_SKETCH_H

#include "model/mesh/layout.h"

/* What one chunk of a stage does while a long step starts and ends. */
typedef struct {
    uint16_t n_flying; /* forwards before the stage's first backward */
    uint16_t n_lone;   /* its forwards or its backwards that no pair takes, whichever are fewer */
} sp_flight;

typedef struct {
    float own[SP_MAX_UNITS];
    float first[SP_MAX_UNITS];   /* of those, in its first chunk */
    float resplit[SP_MAX_UNITS]; /* and in any slot but the first, whose backward is not split */
    float ahead[SP_MAX_UNITS];   /* in the slots that the first micro-batch passes before it */
    float paired[SP_MAX_UNITS];  /* own layers that have one beside them in a pair */
    float lone[SP_MAX_UNITS];    /* passes of those that go alone, in a step of most_lone or more */
    float n_sends;
    uint16_t least_layers, most_layers, most_lone;
} sp_busy_stage;

/* A stage in its first backward. */
typedef struct {
    float own[SP_MAX_UNITS];
    float flying[SP_MAX_UNITS]; /* over all micro-batches, in a step of `depth` or more */
    float n_ports;              /* at which a micro-batch arrives */
    float n_inputs_lent;        /* inputs in flight that are a port's buffer */
    float has_main;             /* 1 with a layer of the main kind */
    int running;                /* the unit whose backward it is; SP_NO_UNIT for any layer */
    uint16_t n_layers, depth;   /* the most micro-batches in any one layer */
} sp_full_stage;

enum { SP_MOST_FULL_STAGES = 6 };

typedef struct {
    size_t first_busy, end_busy, first_full, end_full;
} sp_sketch;

/* Starts as all zeros. */
typedef struct {
    sp_busy_stage *busy;
    sp_full_stage *full;
    size_t n_busy, n_full, busy_capacity, full_capacity;
} sp_sketches;

/* Bounds the mean stage of each of a pipe's layouts. Starts as all zeros. */
typedef struct {
    int n_layouts;
    sp_busy_stage busy;
    sp_full_stage full;
} sp_mean_stage;

/* Adds a slot's units to `counts`. */
void sp_count_slot(const sp_job *job, const sp_slots *slots, int slot, float counts[SP_MAX_UNITS]);

/* Fills pp x pp_chunks flights. Lone passes are counted only if asked for. */
void sp_count_flights(const sp_frame *frame, bool counts_lone, sp_flight *flights);

/* Sketches a layout, and takes it into `mean`. These two return false when out of memory. */
bool sp_sketch_layout(const sp_job *job, const sp_frame *frame, const sp_slots *slots,
                      const sp_flight *flights, sp_sketches *all, sp_sketch *sketch, sp_mean_stage *mean);

bool sp_sketch_mean(const sp_mean_stage *mean, sp_sketches *all, sp_sketch *sketch);

#endif
