/* The operators of one layer, whichever way the model was given. Widths are whole, before tp divides them. */
#ifndef SP_MODEL_TIME_SHAPE_H
#define SP_MODEL_TIME_SHAPE_H

#include "model/arch/matrices.h"
#include "model/job.h"

typedef struct {
    sp_matrices common, expert; /* those that every token passes, and those of one routed expert */
    sp_matrix router;           /* has no outputs where there is none to cost */
    double query_width, key_width, value_width, output_width; /* of attention, over all heads */
    double mlp_width, expert_width;                           /* inner widths; the MLP is dense or shared */
} sp_layer_shape;

/* For totals, attention is taken as `hidden` wide, and the parameters as gated MLPs. */
void sp_layer_shape_of(const sp_job *job, sp_unit kind, sp_layer_shape *shape);

/* Keys that a query attends to, as a mean over a causal sequence and over the layers with and without a
 * window. */
double sp_mean_keys(const sp_job *job);

/* Time of a memory-bound operator. */
static inline double sp_memory_s(const sp_job *job, double bytes)
{
    return bytes / (job->cluster.hbm_bytes_per_s * job->constants.hbm_efficiency);
}

/* Bytes that an operator moves, over the least that it could. */
static inline double sp_traffic_ratio(const sp_job *job, bool fused)
{
    return fused || job->impl.compile ? 1 : job->constants.eager_traffic;
}

/* Forward FLOPs of attention's two products, for one query and one key in all heads. */
static inline double sp_score_flops(const sp_layer_shape *shape)
{
    return 2 * (shape->query_width + shape->output_width);
}

#endif
