/* Which layers each pipeline stage holds.
 *
 * The model is cut into pp x pp_chunks slots, and slot j goes to stage j mod pp. When the layers divide
 * evenly each slot has the same number. Otherwise the embedding and the head count as one layer each, and the
 * first slots take the remainder. Multi-token-prediction layers stay with the head. */
#ifndef SP_MODEL_MESH_STAGES_H
#define SP_MODEL_MESH_STAGES_H

#include "model/plan.h"

typedef struct {
    int index;
    int count[SP_N_UNITS];
    /* The most micro-batches whose activations wait for backward, if the step has enough of them. With chunks
     * it is fractional: layers in flight over the stage's layers. */
    double in_flight;
} sp_stage;

enum { SP_MAX_STAGES = 8 };

/* The stages that can be the fullest or the slowest. A stage is left out when another has at least as much of
 * everything. Should more than SP_MAX_STAGES remain, the last entry is an upper bound on the rest. */
typedef struct {
    int count;
    sp_stage items[SP_MAX_STAGES];
    int most_layers; /* on any one stage */
} sp_stages;

/* Transformer layers in a slot, without multi-token-prediction layers. */
int sp_slot_layers(const sp_job *job, int n_slots, int slot);

void sp_stage_at(const sp_job *job, int pp, int pp_chunks, int index, sp_stage *stage);
void sp_stages_of(const sp_job *job, int pp, int pp_chunks, sp_stages *stages);

/* sp_stages.most_layers alone. */
int sp_most_stage_layers(const sp_job *job, int pp, int pp_chunks);

static inline int sp_stage_layers(const sp_stage *stage)
{
    return stage->count[SP_DENSE_LAYER] + stage->count[SP_MOE_LAYER];
}

/* Layers of a kind under full recompute. It covers the stage's first layers, and dense ones come first. */
static inline int sp_recomputed_layers(const sp_stage *stage, const sp_option *option, sp_unit kind)
{
    const int left = option->recompute_layers - (kind == SP_MOE_LAYER ? stage->count[SP_DENSE_LAYER] : 0);
    return left < 0 ? 0 : left < stage->count[kind] ? left : stage->count[kind];
}

/* A side's parameters in one unit on one tp and ep rank, before fsdp or efsdp shards them. */
static inline double sp_local_params(const sp_job *job, const sp_frame *frame, sp_side side, sp_unit unit)
{
    const sp_unit_params *params = &job->params.units[unit];
    return side == SP_EXPERT_SIDE ? params->expert_params / frame->ep
                                  : params->split_params / frame->tp + params->whole_params;
}

/* The same over a whole stage. A tied matrix counts once where the embedding and the head meet. */
double sp_stage_params(const sp_job *job, const sp_frame *frame, const sp_stage *stage, sp_side side);

#endif
