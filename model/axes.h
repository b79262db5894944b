/* A plan as a row of axes (schema/axes.def). With a constant axis these calls fold away. */
#ifndef SP_MODEL_AXES_H
#define SP_MODEL_AXES_H

#include "model/plan.h"
#include "model/schema/columns.h"

typedef enum {
#define SP_DIM(id, ...) SP_DIM_##id,
#include "model/schema/axes.def"
#undef SP_DIM
    SP_N_DIMS
} sp_dim;

typedef enum {
    SP_LEVEL_CARDS,
    SP_LEVEL_FRAME,
    SP_LEVEL_SIDE,
    SP_LEVEL_SHAPE,
    SP_LEVEL_LOAD,
    SP_LEVEL_MODE
} sp_level;
typedef enum { SP_KEY_STAGES = 1, SP_KEY_SIDES = 2, SP_KEY_FOLD = 4 } sp_cache_key;

typedef struct {
    sp_setting_id setting;
    sp_column_id column;
    sp_level level;
    const char *words;
} sp_dim_row;

extern const sp_dim_row sp_dims[SP_N_DIMS];

/* The axis of a setting or a column; SP_N_DIMS if it has none. */
sp_dim sp_dim_of_setting(sp_setting_id setting);
sp_dim sp_dim_of_column(sp_column_id column);

SP_INLINE int sp_dim_value(const sp_plan *plan, sp_dim dim)
{
    const int values[] = {
#define SP_DIM(id, field, ...) plan->field,
#include "model/schema/axes.def"
#undef SP_DIM
    };
    return values[dim];
}

void sp_set_dim(sp_plan *plan, sp_dim dim, int value);

SP_INLINE bool sp_dim_matters(const sp_plan *plan, sp_dim dim)
{
    const sp_frame *frame = &plan->frame;
    const sp_option *option = &plan->option;
    const bool matters[] = {
#define SP_DIM(id, field, level, keys, usual, words, condition) condition,
#include "model/schema/axes.def"
#undef SP_DIM
    };
    return matters[dim];
}

SP_INLINE int sp_usual_value(const sp_frame *frame, sp_dim dim)
{
    const int values[] = {
#define SP_DIM(id, field, level, keys, usual, ...) usual,
#include "model/schema/axes.def"
#undef SP_DIM
    };
    return values[dim];
}

SP_INLINE bool sp_same_cuts(const sp_frame *a, const sp_frame *b)
{
    return a->pp_layout != SP_STATED_LAYOUT || sp_compare_cuts(&a->cuts, &b->cuts) == 0;
}

/* Whether two plans agree in every axis that a cached cost reads. */
SP_INLINE bool sp_same_key(const sp_plan *a, const sp_plan *b, sp_cache_key key)
{
    enum { STAGES = SP_KEY_STAGES, SIDES = SP_KEY_SIDES, FOLD = SP_KEY_FOLD };
    bool same = key != SP_KEY_SIDES || a->frame.zero1 == b->frame.zero1;
#define SP_DIM(id, field, level, keys, ...) same &= !((keys) & (int)key) || a->field == b->field;
#include "model/schema/axes.def"
#undef SP_DIM
    /* What is offloaded, and what hides a paired dispatch, depend on whether the layers are selective. */
    if (key == SP_KEY_FOLD && (a->option.offload_modules || a->option.ep_overlap == SP_BATCH_OVERLAP))
        same &= sp_uncovered_recompute(&a->option) == sp_uncovered_recompute(&b->option);
    return same && (key == SP_KEY_FOLD || sp_same_cuts(&a->frame, &b->frame));
}

/* Whether they differ only in the shard degrees and the mode. */
SP_INLINE bool sp_same_load(const sp_plan *a, const sp_plan *b)
{
    bool same = a->frame.zero1 == b->frame.zero1;
#define SP_DIM(id, field, level, ...)                                                                        \
    same &= SP_LEVEL_##level == SP_LEVEL_SIDE || SP_LEVEL_##level == SP_LEVEL_MODE || a->field == b->field;
#include "model/schema/axes.def"
#undef SP_DIM
    return same && sp_same_cuts(&a->frame, &b->frame);
}

static inline bool sp_changes_numerics(sp_dim dim)
{
    return dim == SP_DIM_FP8_PARAMS || dim == SP_DIM_FP8_DISPATCH || dim == SP_DIM_ROUTE_NODES;
}

/* Every axis at its usual value. */
sp_plan sp_usual_plan(int cards);

/* Gives each axis that does not matter the one value that it then has, so that a plan has one form. */
void sp_settle_plan(const sp_job *job, sp_plan *plan);

/* A total order on the axes, in the order of their columns: negative, 0 or positive. */
int sp_plan_compare(const sp_plan *a, const sp_plan *b);

/* What a plan needs of a trainer, beyond its job's features. */
sp_features sp_plan_features(const sp_plan *plan);

/* Those of a frame alone are the ones that it needs under every option. */
sp_features sp_frame_features(const sp_frame *frame);

/* Those that some value of an axis needs. */
sp_features sp_dim_features(sp_dim dim);

#endif
