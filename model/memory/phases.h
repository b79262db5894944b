/* `accounting: phases`: the ledgers of memory.h as PyTorch fills them. docs/memory.md derives each term. */
#ifndef SP_MODEL_MEMORY_PHASES_H
#define SP_MODEL_MEMORY_PHASES_H

#include "model/arch/matrices.h"
#include "model/memory/memory.h"

void sp_phases_side_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                           int degree, sp_state_mode mode, sp_ledger *ledger);
void sp_phases_footprint(const sp_job *job, const sp_frame *frame, const sp_option *option,
                         sp_footprint *footprint);
void sp_phases_load_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage,
                           const sp_option *option, const sp_footprint *footprint, double n_micro_batches,
                           sp_ledger *ledger);

/* Megatron Core with Transformer Engine, in place of FSDP2 and DTensor. */
static inline bool sp_is_megatron(const sp_job *job)
{
    return job->framework == &sp_frameworks[SP_FRAMEWORK_MEGATRON];
}

#endif
