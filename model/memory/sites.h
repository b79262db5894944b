/* The layers of a stage in whose backward the peak can fall, and the moments that belong to each. */
#ifndef SP_MODEL_MEMORY_SITES_H
#define SP_MODEL_MEMORY_SITES_H

#include "model/memory/phases.h"

typedef enum { SP_LAST_LAYER, SP_FIRST_MOE_LAYER, SP_FIRST_DENSE_LAYER, SP_N_SITES } sp_site_id;

/* A stage's dense layers are taken to come first, also in a model that interleaves them. */
typedef struct {
    sp_unit kind;
    int below[SP_N_KINDS], above[SP_N_KINDS]; /* layers whose backward is still to come, and is done */
    sp_point first_point;
    const sp_moment *moments; /* by point, from first_point on */
} sp_site;

/* False if the stage has no such layer. */
SP_INLINE bool sp_site_of(const sp_stage *stage, sp_site_id id, sp_site *site)
{
    static const sp_moment moments[SP_N_SITES][SP_N_POINTS] = {
        {SP_AT_LAST_COMBINE, SP_AT_LAST_GATHER, SP_AT_LAST_COMPUTE, SP_AT_LAST_REDUCE},
        {SP_AT_FIRST_MOE_COMBINE, SP_AT_FIRST_MOE_GATHER, SP_AT_FIRST_MOE_COMPUTE, SP_AT_FIRST_MOE_REDUCE},
        {[SP_IN_COMPUTE] = SP_AT_FIRST_DENSE_COMPUTE, [SP_IN_REDUCE] = SP_AT_FIRST_DENSE_REDUCE},
    };
    const bool moe = id == SP_LAST_LAYER ? stage->count[SP_MOE_LAYER] > 0 : id == SP_FIRST_MOE_LAYER;
    const sp_unit kind = moe ? SP_MOE_LAYER : SP_DENSE_LAYER;
    *site =
        (sp_site){.kind = kind, .first_point = moe ? SP_IN_COMBINE : SP_IN_COMPUTE, .moments = moments[id]};
    if (moe)
        site->below[SP_DENSE_LAYER] = stage->count[SP_DENSE_LAYER];
    else
        site->above[SP_MOE_LAYER] = stage->count[SP_MOE_LAYER];
    (id == SP_LAST_LAYER ? site->below : site->above)[kind] = stage->count[kind] - 1;
    return stage->count[kind] > 0;
}

/* Whether the embedding and the head form one unit, which stays gathered throughout. */
SP_INLINE bool sp_has_root_unit(const sp_job *job, const sp_stage *stage)
{
    return (job->impl.root_unit || job->arch.tied_embeddings) && stage->count[SP_EMBEDDING] &&
           stage->count[SP_HEAD];
}

/* A layer's backward runs beside the previous unit's reduce-scatter input. This is how much larger that is
 * for the layer before the last, which follows a layer, than for the last, which follows the head. Where
 * there is a surplus the sides count the layer before the last. */
SP_INLINE double sp_surplus_input_bytes(const sp_job *job, const sp_frame *frame, const sp_stage *stage,
                                        sp_unit kind)
{
    if (frame->pp > 1 || sp_is_megatron(job) || stage->count[kind] < 2)
        return 0;
    const double head_params =
        sp_has_root_unit(job, stage) ? 0 : sp_local_params(job, frame, SP_DENSE_SIDE, SP_HEAD);
    return sp_max(sp_local_params(job, frame, SP_DENSE_SIDE, kind) - head_params, 0) *
           job->impl.reduce_scatter_bytes;
}

#endif
