/* The ways to run a pipeline of each depth: a schedule with its chunks, and the layouts of its layers. They
 * do not depend on the other degrees, so they are listed once, each with what bounds its time and memory. */
#ifndef SP_SEARCH_OPTIMIZE_PIPES_H
#define SP_SEARCH_OPTIMIZE_PIPES_H

#include "search/optimize/sketch.h"
#include "search/space/space.h"

typedef struct {
    sp_pp_layout kind;
    sp_cuts cuts;
    sp_sketch sketch;
} sp_pipe_layout;

typedef struct {
    sp_pp_schedule schedule;
    int pp_chunks;
    size_t first_layout, end_layout;
    size_t first_flight; /* of pp x pp_chunks */
    sp_sketch mean;      /* bounds all its layouts */
} sp_pipe;

/* Starts as all zeros. */
typedef struct {
    struct {
        size_t first, end;
    } of_depth[SP_MAX_SLOTS + 1];
    bool layouts_enable; /* the trainer takes some pipes only with an uneven layout */
    sp_pipe *pipes;
    sp_pipe_layout *layouts;
    sp_sketches sketches;
    sp_flight *flights;
    size_t n_pipes, n_layouts, n_flights;
    size_t pipe_capacity, layout_capacity, flight_capacity;
} sp_pipes;

/* For every depth that the space allows on one of its card counts. Returns false when out of memory. */
bool sp_list_pipes(const sp_space *space, sp_pipes *pipes);

static inline void sp_take_pipe(const sp_pipe *pipe, const sp_pipe_layout *layout, sp_frame *frame)
{
    frame->pp_schedule = pipe->schedule;
    frame->pp_chunks = (uint16_t)pipe->pp_chunks;
    frame->pp_layout = layout->kind;
    frame->cuts = layout->cuts;
}

/* Gives the frame the pipe's schedule and chunks. Returns a step's micro-batches, or 0 if the pipe takes no
 * count that the batch allows. */
double sp_pipe_micro_batches(const sp_job *job, const sp_pipe *pipe, int micro_batch, sp_frame *frame);

void sp_pipes_free(sp_pipes *pipes);

#endif
