/* The formula sheet's seven terms, as ledgers. The functions are those of memory.h. */
#ifndef SP_MODEL_MEMORY_SHEET_H
#define SP_MODEL_MEMORY_SHEET_H

#include "model/memory/memory.h"

void sp_sheet_side_ledger(const sp_job *job, const sp_frame *frame, sp_side side, int degree,
                          sp_state_mode mode, sp_ledger *ledger);
void sp_sheet_footprint(const sp_job *job, const sp_frame *frame, const sp_option *option,
                        sp_footprint *footprint);
void sp_sheet_load_ledger(const sp_job *job, const sp_frame *frame, const sp_option *option,
                          sp_ledger *ledger);

/* A side's parameters in one of the sheet's layers, on one ep rank. */
static inline double sp_sheet_layer_params(const sp_job *job, const sp_frame *frame, sp_side side)
{
    return side == SP_DENSE_SIDE ? job->totals.dense_params
                                 : job->totals.one_expert_params * job->arch.experts / frame->ep;
}

/* One layer's activations for a micro-batch. */
static inline double sp_sheet_activation_bytes(const sp_job *job, const sp_frame *frame,
                                               const sp_option *option)
{
    return job->totals.activation_bytes * option->micro_batch / frame->cp;
}

#endif
