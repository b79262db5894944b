/* What FSDP2 holds beyond the shards of the weights and of the optimizer's state: gathered weights,
 * gradients, and the buffers of its collectives. Follows torch.distributed.fsdp.fully_shard of PyTorch 2.13.
 */
#ifndef SP_MODEL_MEMORY_FSDP_H
#define SP_MODEL_MEMORY_FSDP_H

#include "model/memory/memory.h"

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
    double params[SP_MAX_UNITS];
    double stage_params, largest_layer_params;
    double unsharded_params; /* of the stage, and in none of those */
} sp_shard;

void sp_fsdp_ledger(const sp_shard *shard, sp_ledger *ledger);

/* The most that the all-gather stream holds, from the largest layer and end as they are gathered. */
double sp_fsdp_pool_bytes(const sp_shard *shard, double layer_bytes, double end_bytes);

/* The sizes that the ledger is made of, for a caller that follows a step itself. */
typedef struct {
    double gathered_bytes, buffer_bytes; /* the weights, and their all-gather's output */
    double cut_bytes;                    /* a further copy while they leave that buffer */
    double computed_grad_bytes;          /* as autograd makes them */
    double main_grad_bytes;  /* in place of those, where products add into a buffer of the unit's */
    double whole_grad_bytes; /* a reduction's input, and what a pipeline accumulates in */
    double reducing_bytes;   /* at the height of its reduction */
} sp_fsdp_unit;

typedef struct {
    sp_fsdp_unit units[SP_MAX_UNITS];
    double shard_grads_bytes; /* of the stage, with the replicas' wide copies */
    bool has_root, looks_up_twice;
    double root_reducing_bytes;
} sp_fsdp_sizes;

sp_fsdp_sizes sp_fsdp_sizes_of(const sp_shard *shard);

#endif
