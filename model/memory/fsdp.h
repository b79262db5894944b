/* What FSDP2 holds beyond the shards of the weights and of the optimizer's state: gathered weights,
 * gradients, and the buffers of its collectives. Follows torch.distributed.fsdp.fully_shard of PyTorch 2.13.
 */
#ifndef SP_MODEL_MEMORY_FSDP_H
#define SP_MODEL_MEMORY_FSDP_H

#include "model/memory/phases.h"

/* One side of one stage. */
typedef struct {
    const sp_job *job;
    const sp_frame *frame;
    const sp_stage *stage;
    sp_side side;
    int degree;
    sp_state_mode mode;
    /* One of each unit before sharding, padding included; 0 for a unit that the stage lacks. A tied matrix is
     * in the embedding where both are on the stage. */
    double params[SP_N_UNITS];
    double stage_params;
} sp_shard;

void sp_fsdp_ledger(const sp_shard *shard, sp_ledger *ledger);

#endif
