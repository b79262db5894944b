/* The longest chain of passes through a pipeline's step, each waiting for its stage and for its input. */
#ifndef SP_MODEL_TIME_PATH_H
#define SP_MODEL_TIME_PATH_H

#include "model/schedules/schedule.h"

#include <stdint.h>

/* Those of sp_pass_kind, and then the two of a pair. */
enum { SP_PAIRED_FORWARD = SP_N_PASS_KINDS, SP_PAIRED_BACKWARD, SP_N_PASS_FORMS };

typedef struct {
    double busy_s;    /* of its stage */
    double transit_s; /* from then until its result has arrived */
} sp_pass_cost;

/* No schedule runs more than two rounds of pp micro-batches ahead. So of four rounds, the first two end while
 * the pipeline is full. */
enum { SP_PATH_ROUNDS = 4 };
enum { SP_MAX_PATH_CHUNKS = 1024, SP_MAX_PATH_PASSES = 1 << 15 };

typedef struct {
    uint16_t stage, micro_batch;
    uint16_t cost; /* (stage x pp_chunks + chunk) x SP_N_PASS_FORMS + form */
    uint8_t form;
} sp_path_pass;

/* The passes of a short step, each after those that it waits for. They depend on no duration, so one order
 * serves many plans. Starts with a pipeline of all zeros. */
typedef struct {
    sp_pipeline pipeline;
    int n_passes; /* 0 if there are too many */
    sp_path_pass passes[SP_MAX_PATH_PASSES];
} sp_pass_order;

bool sp_order_suits(const sp_pass_order *order, const sp_pipeline *pipeline);

/* Does nothing if the order suits the pipeline already. */
void sp_order_passes(const sp_pipeline *pipeline, sp_pass_order *order);

typedef struct {
    double span_s;   /* of the order's own count of micro-batches */
    double period_s; /* between two micro-batches once the pipeline is full; 0 if it never is */
} sp_path;

sp_path sp_longest_path(const sp_pass_order *order, const sp_pass_cost *costs);

#endif
