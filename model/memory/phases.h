/* `accounting: phases`: the ledgers of memory.h as PyTorch fills them. docs/memory.md derives each term. */
#ifndef SP_MODEL_MEMORY_PHASES_H
#define SP_MODEL_MEMORY_PHASES_H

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

/* Matrices of an MLP or an expert. */
static inline int sp_mlp_matrices(const sp_arch *arch)
{
    return arch->gated_mlp ? 3 : 2;
}

/* Inner width of a layer's MLP that every token passes: the dense one, or the shared experts together. */
static inline double sp_common_mlp_width(const sp_arch *arch, sp_unit kind)
{
    const double shared_width = arch->shared_expert_hidden ? arch->shared_expert_hidden : arch->expert_hidden;
    return kind == SP_DENSE_LAYER ? arch->ffn_hidden : arch->shared_experts * shared_width;
}

#endif
