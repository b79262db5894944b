#include "model/axes.h"

const sp_dim_row sp_dims[SP_N_DIMS] = {
#define SP_DIM(id, field, level, keys, usual, words, matters)                                                \
    {SP_SET_##id, SP_COL_##id, SP_LEVEL_##level, words},
#include "model/schema/axes.def"
#undef SP_DIM
};

sp_dim sp_dim_of_setting(sp_setting_id setting)
{
    sp_dim dim = 0;
    while (dim < SP_N_DIMS && sp_dims[dim].setting != setting)
        dim++;
    return dim;
}

sp_dim sp_dim_of_column(sp_column_id column)
{
    switch (column) {
#define SP_DIM(id, ...)                                                                                      \
    case SP_COL_##id:                                                                                        \
        return SP_DIM_##id;
#include "model/schema/axes.def"
#undef SP_DIM
    default:
        return SP_N_DIMS;
    }
}

void sp_set_dim(sp_plan *plan, sp_dim dim, int value)
{
    switch (dim) {
#define SP_DIM(id, field, ...)                                                                               \
    case SP_DIM_##id:                                                                                        \
        plan->field = value;                                                                                 \
        break;
#include "model/schema/axes.def"
#undef SP_DIM
    default:
        break;
    }
}

sp_plan sp_usual_plan(int cards)
{
    sp_plan plan = {0};
#define SP_DIM(id, field, ...) plan.field = sp_usual_value(&plan.frame, SP_DIM_##id);
#include "model/schema/axes.def"
#undef SP_DIM
    plan.frame.cards = cards;
    plan.fsdp = 1;
    return plan;
}

void sp_settle_plan(const sp_job *job, sp_plan *plan)
{
#define SP_DIM(id, field, ...)                                                                               \
    if (!sp_dim_matters(plan, SP_DIM_##id))                                                                  \
        plan->field = sp_usual_value(&plan->frame, SP_DIM_##id);
#include "model/schema/axes.def"
#undef SP_DIM
    /* A row shows these as the scenario has them, since its trainer may lack the usual one. */
    if (!sp_dim_matters(plan, SP_DIM_CP_STYLE))
        plan->option.cp_style = job->first_cp_style;
    if (!sp_dim_matters(plan, SP_DIM_DISPATCHER))
        plan->option.dispatcher = job->first_dispatcher;
}

int sp_plan_compare(const sp_plan *a, const sp_plan *b)
{
#define SP_DIM(id, field, ...)                                                                               \
    if (a->field != b->field)                                                                                \
        return a->field < b->field ? -1 : 1;
#include "model/schema/axes.def"
#undef SP_DIM
    if (!sp_same_cuts(&a->frame, &b->frame))
        return sp_compare_cuts(&a->frame.cuts, &b->frame.cuts);
    return a->trainer - b->trainer;
}

SP_INLINE bool is_within(int value, int least, int most)
{
    return value >= least && value <= most;
}

/* Each axis is read once, and not through sp_dim_value: under a sanitizer each call of that fills its array.
 */
SP_INLINE sp_features features_of(const sp_plan *plan)
{
    const sp_frame *frame = &plan->frame;
    const sp_option *option = &plan->option;
#define SP_DIM(id, field, level, keys, usual, words, condition)                                              \
    const int value_of_##id = plan->field;                                                                   \
    const bool matters_##id = (condition);                                                                   \
    (void)value_of_##id, (void)matters_##id;
#include "model/schema/axes.def"
#undef SP_DIM
    sp_features features = 0;
#define SP_JOB_FEATURE(...)
#define SP_AXIS_FEATURE(id, axis, least, most, name)                                                         \
    features |= matters_##axis && is_within(value_of_##axis, least, most) ? SP_HAS(id) : 0;
#include "model/schema/features.def"
#undef SP_AXIS_FEATURE
    /* The distributed optimizer has nothing to reshard. */
    return plan->frame.zero1 ? features & ~SP_HAS(NO_RESHARD) : features;
}

sp_features sp_plan_features(const sp_plan *plan)
{
    return features_of(plan);
}

sp_features sp_frame_features(const sp_frame *frame)
{
    return features_of(&(sp_plan){.frame = *frame, .option = {.reshard = true}}) & ~SP_HAS(RING);
}

sp_features sp_dim_features(sp_dim dim)
{
    sp_features features = 0;
#define SP_AXIS_FEATURE(id, axis, ...) features |= dim == SP_DIM_##axis ? SP_HAS(id) : 0;
#include "model/schema/features.def"
#undef SP_AXIS_FEATURE
#undef SP_JOB_FEATURE
    return features;
}
