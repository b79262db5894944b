/* How a step's batch is divided. */
#ifndef SP_MODEL_MESH_BATCH_H
#define SP_MODEL_MESH_BATCH_H

#include "model/plan.h"

/* Ranks that read different sequences. */
static inline double sp_data_ranks(const sp_frame *frame)
{
    return frame->cards / ((double)frame->tp * frame->pp * frame->cp);
}

/* Tokens of one micro-batch on one context-parallel rank, before tp divides them. */
static inline double sp_rank_tokens(const sp_job *job, const sp_frame *frame, const sp_option *option)
{
    return (double)job->seq_len * option->micro_batch / frame->cp;
}

/* Rows that the experts of the busiest rank receive for one micro-batch. No rank can receive more than all.
 */
static inline double sp_routed_rows(const sp_job *job, const sp_frame *frame, const sp_option *option)
{
    const double imbalance = sp_min(job->impl.expert_imbalance, frame->ep);
    return sp_rank_tokens(job, frame, option) / frame->tp * job->arch.topk * imbalance;
}

/* Micro-batches that each rank runs in a step: 1 without a global batch, else the whole number that comes
 * nearest the job's aim within its bounds, and a multiple of pp where a range leaves that choice to an
 * interleaved pipeline. 0 when there is none. */
double sp_micro_batches(const sp_job *job, const sp_frame *frame, int micro_batch);

static inline double sp_global_batch(const sp_frame *frame, int micro_batch, double n_micro_batches)
{
    return sp_data_ranks(frame) * micro_batch * n_micro_batches;
}

#endif
