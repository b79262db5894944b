#include "engine/result/closed_axes.h"

#include "engine/result/run.h"
#include "model/memory/memory.h"
#include "model/scenario/axis_inputs.h"

static bool is_stated_as(const sp_inputs *in, sp_setting_id id, int value)
{
    return sp_inputs_stated(in, id) && sp_inputs_is_single(in, id) && sp_inputs_number(in, id) == value;
}

static bool could_matter(const sp_inputs *in, const sp_job *job, sp_dim dim)
{
    switch (dim) {
    case SP_DIM_TP:
    case SP_DIM_PP:
    case SP_DIM_RESHARD:
    case SP_DIM_LOSS_CHUNKS:
    case SP_DIM_OFFLOAD_MODULES:
    case SP_DIM_GRAPHS:
        return true;
    case SP_DIM_PP_CHUNKS:
    case SP_DIM_PP_SCHEDULE:
    case SP_DIM_PP_LAYOUT:
        return !is_stated_as(in, SP_SET_PP, 1);
    case SP_DIM_RECOMPUTE_LAYERS:
    case SP_DIM_RECOMPUTE_MODULES:
        return !is_stated_as(in, SP_SET_RECOMPUTE, SP_RECOMPUTE_NONE);
    case SP_DIM_CP_STYLE:
        return !is_stated_as(in, SP_SET_CP, 1);
    case SP_DIM_DISPATCHER:
    case SP_DIM_EP_OVERLAP:
        return sp_has_experts(job) && !is_stated_as(in, SP_SET_EP, 1);
    case SP_DIM_ETP:
        return sp_has_experts(job);
    default:
        return false;
    }
}

bool sp_axis_is_closed(const sp_inputs *in, const sp_job *job, sp_dim dim)
{
    if (job->searches_all)
        return false;
    const sp_features offered = job->framework->features & sp_dim_features(dim);
    /* Every cp_style is a feature, so one of them is no choice. */
    const bool has_choice = (dim == SP_DIM_CP_STYLE ? offered & (offered - 1) : offered) != 0;
    return job->accounting->has_phases && has_choice && !sp_inputs_stated(in, sp_dims[dim].setting) &&
           could_matter(in, job, dim);
}

static sp_status open_axes(const sp_estimate *best, sp_inputs *in, sp_error *err)
{
    static const sp_setting_id dropped[] = {SP_SET_MAX_CARDS, SP_SET_CARDS_STEP, SP_SET_GLOBAL_BATCH_TOKENS,
                                            SP_SET_BASELINE,  SP_SET_KERNEL,     SP_SET_MAX_ROWS,
                                            SP_SET_SHARD};
    sp_unset_defaults(in);
    for (size_t i = 0; i < SP_COUNT_OF(dropped); i++)
        sp_inputs_unset(in, dropped[i]);
    SP_TRY(sp_inputs_set_number(in, SP_SET_CARDS, best->plan.frame.cards, SP_FROM_ROW, err));
    SP_TRY(
        sp_inputs_set_number(in, SP_SET_GLOBAL_BATCH, best->values[SP_COL_GLOBAL_BATCH], SP_FROM_ROW, err));
    SP_TRY(sp_inputs_set(in, SP_SET_SEARCH, "all", SP_FROM_ROW, err));
    return sp_aim_at_first_row(in, "max:tokens_per_s", err);
}

/* A search that is refused gains nothing. */
sp_status sp_glance_beyond(const sp_result *result, const sp_sweep_control *control, sp_glance *glance,
                           sp_error *err)
{
    *glance = (sp_glance){0};
    bool is_closed = false;
    for (sp_dim dim = 0; dim < SP_N_DIMS; dim++)
        is_closed |= sp_axis_is_closed(&result->inputs, &result->job, dim);
    if (!is_closed || !result->recommended)
        return SP_OK;
    sp_estimate best, found;
    sp_estimate_row(&result->job, result->recommended, &best);
    sp_inputs in = result->inputs;
    sp_sweep_control quick = *control;
    quick.glances = true;
    sp_result *opened = NULL;
    sp_status status = open_axes(&best, &in, err);
    if (status == SP_OK)
        status = sp_result_run(&in, NULL, &quick, &opened, err);
    if (status == SP_OK && opened->recommended) {
        sp_estimate_row(&opened->job, opened->recommended, &found);
        const double gain_frac = found.values[SP_COL_TOKENS_PER_S] / best.values[SP_COL_TOKENS_PER_S] - 1;
        const sp_plan *plan = &opened->recommended->plan;
        *glance = (sp_glance){sp_max(100 * gain_frac, 0), *plan,
                              sp_job_of_plan(&opened->job, plan)->framework->name};
    }
    sp_result_free(opened);
    return status == SP_BAD_INPUT ? SP_OK : status;
}
