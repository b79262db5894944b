#include "engine/analyse/sensitivity.h"

#include "engine/result/run.h"
#include "model/scenario/axis_inputs.h"

/* One objective and one front let the search cut the most. */
static sp_status narrow_search(sp_inputs *in, int cards, sp_error *err)
{
    static const sp_setting_id dropped[] = {SP_SET_MAX_CARDS,     SP_SET_CARDS_STEP, SP_SET_BASELINE,
                                            SP_SET_INCLUDE_UNFIT, SP_SET_MAX_ROWS,   SP_SET_COLUMNS};
    for (size_t i = 0; i < SP_COUNT_OF(dropped); i++)
        sp_inputs_unset(in, dropped[i]);
    SP_TRY(sp_inputs_set_number(in, SP_SET_CARDS, cards, SP_FROM_ROW, err));
    SP_TRY(sp_inputs_set(in, SP_SET_OBJECTIVES, "max:tokens_per_s", SP_FROM_ROW, err));
    return sp_inputs_set_number(in, SP_SET_FRONTS, 1, SP_FROM_ROW, err);
}

static sp_status require_margin(sp_inputs *in, sp_error *err)
{
    const char *stated = sp_inputs_text(in, SP_SET_REQUIRE);
    char conditions[SP_VALUE_TEXT_SIZE];
    sp_format(conditions, sizeof conditions, "margin_gib>=%.6f%s%s",
              sp_inputs_number(in, SP_SET_HBM_GIB) * sp_inputs_number(in, SP_SET_MEMORY_ERROR_PCT) / 100,
              *stated ? "," : "", stated);
    return sp_inputs_set(in, SP_SET_REQUIRE, conditions, SP_FROM_ROW, err);
}

/* Of equally fast plans it takes the leanest, as the default objectives do. */
static sp_status search(const sp_inputs *in, const sp_sweep_control *control, sp_fastest *fastest,
                        sp_error *err)
{
    sp_result *result;
    const sp_status status = sp_result_run(in, NULL, control, &result, err);
    if (status == SP_OK && result->recommended) {
        sp_estimate best;
        sp_estimate_row(&result->job, result->job.searches_all ? result->recommended : result->leanest,
                        &best);
        *fastest =
            (sp_fastest){true, best.plan, best.values[SP_COL_TOKENS_PER_S], best.values[SP_COL_MFU_PCT]};
    }
    sp_result_free(result);
    return status == SP_BAD_INPUT ? SP_OK : status;
}

/* That search knows tight plans by itself, and without a tolerance recommends the fastest of the others. */
static sp_status search_all(sp_inputs *in, sp_framework_id trainer, const sp_sweep_control *control,
                            sp_fastest *fastest, sp_error *err)
{
    if (trainer)
        SP_TRY(sp_pin_trainer(trainer, SP_FROM_ROW, in, err));
    sp_inputs_unset(in, SP_SET_FRONTS);
    SP_TRY(sp_inputs_set_number(in, SP_SET_TOLERANCE_PCT, 0, SP_FROM_ROW, err));
    SP_TRY(search(in, control, fastest, err));
    fastest->plan.trainer = (uint8_t)trainer;
    return SP_OK;
}

sp_status sp_fastest_on(const sp_inputs *in, const sp_plan *like, int cards, const sp_sweep_control *control,
                        sp_fastest *fastest, sp_error *err)
{
    *fastest = (sp_fastest){0};
    sp_inputs any = *in;
    SP_TRY(narrow_search(&any, cards, err));
    if (sp_inputs_number(in, SP_SET_SEARCH) != 0)
        return search_all(&any, like->trainer, control, fastest, err);
    sp_inputs not_tight = any;
    SP_TRY(require_margin(&not_tight, err));
    SP_TRY(search(&not_tight, control, fastest, err));
    return fastest->found ? SP_OK : search(&any, control, fastest, err);
}

sp_status sp_sensitivity_of(const sp_result *result, const sp_sweep_control *control,
                            sp_sensitivity *sensitivity, sp_error *err)
{
    const sp_cluster *cluster = &result->job.cluster;
    const double *tiers = cluster->tier_bytes_per_s;
    const bool has_supernodes = cluster->supernode_size > cluster->node_size;
    const struct {
        sp_setting_id setting;
        double amount;
    } resources[SP_MAX_RESOURCES] = {
        {SP_SET_HBM_GIB, cluster->hbm_bytes},
        {SP_SET_NODE_GIB_PER_S, tiers[SP_TIER_NODE]},
        {SP_SET_SUPERNODE_GIB_PER_S, has_supernodes ? tiers[SP_TIER_SUPERNODE] : 0},
        {SP_SET_INTER_GIB_PER_S, tiers[SP_TIER_INTER]},
        {SP_SET_HOST_GIB_PER_S, sp_inputs_number(&result->inputs, SP_SET_HOST_GIB_PER_S) * SP_GIB}};
    const sp_plan *like = &result->recommended->plan;
    const int cards = like->frame.cards;
    *sensitivity = (sp_sensitivity){0};

    /* Stated, so that it does not follow node_gib_per_s up. */
    sp_inputs in = result->inputs;
    SP_TRY(sp_inputs_set_number(&in, SP_SET_SUPERNODE_GIB_PER_S, tiers[SP_TIER_SUPERNODE] / SP_GIB,
                                SP_FROM_ROW, err));
    SP_TRY(sp_fastest_on(&in, like, cards, control, &sensitivity->as_it_is, err));
    for (int i = 0; i < SP_MAX_RESOURCES; i++) {
        const sp_setting_id setting = resources[i].setting;
        const double raised_to = SP_SENSITIVITY_FACTOR * resources[i].amount / SP_GIB;
        if (raised_to == 0 || raised_to > sp_settings[setting].most)
            continue;
        sp_inputs raised = in;
        const int at = sensitivity->count++;
        sensitivity->resources[at].setting = setting;
        sensitivity->resources[at].raised_to = raised_to;
        SP_TRY(sp_inputs_set_number(&raised, setting, raised_to, SP_FROM_ROW, err));
        SP_TRY(sp_fastest_on(&raised, like, cards, control, &sensitivity->resources[at].fastest, err));
    }
    return SP_OK;
}
