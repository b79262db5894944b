/* A side's ledger: weights and optimizer state, and then what FSDP or a distributed optimizer adds. */
#ifndef SP_MODEL_MEMORY_STATE_H
#define SP_MODEL_MEMORY_STATE_H

#include "model/memory/fsdp.h"

void sp_state_ledger(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                     int degree, sp_state_mode mode, sp_ledger *ledger);

double sp_optimizer_state_bytes(const sp_job *job, double params, double matrix_params);

/* The least that one of a unit adds to that ledger while a stage of a pipeline goes backward. */
typedef struct {
    double bytes, host_bytes;
    double gathered_bytes, whole_grad_bytes; /* of `bytes`, under FSDP */
    double largest_bytes;                    /* more, once, for the stage's largest layer */
} sp_unit_state;

sp_unit_state sp_least_unit_state(const sp_job *job, const sp_frame *frame, sp_side side, int degree,
                                  sp_state_mode mode, int unit);

/* The same side as sizes, and not as moments. */
typedef struct {
    double standing_bytes, updating_bytes; /* through the whole step; and more in the update */
    sp_fsdp_sizes fsdp;                    /* all 0 under ZeRO-1 */
} sp_side_sizes;

sp_side_sizes sp_side_sizes_of(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side,
                               int degree, sp_state_mode mode);

#endif
