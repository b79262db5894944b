#include "engine/web/best_plan.h"

#include "engine/result/invalid.h"
#include "engine/result/run.h"
#include "engine/view/phrases.h"
#include "engine/view/text.h"
#include "engine/web/parts.h"
#include "model/scenario/axis_inputs.h"

/* A report's job brings settings of its own search, which have no field here. */
static sp_status open_the_plan(sp_whatif *state, sp_inputs *in, sp_error *err)
{
    SP_TRY(sp_keep_cards(state, err));
    for (sp_setting_id id = 0; id < SP_N_SETTINGS; id++)
        if (sp_settings[id].group == SP_GROUP_SEARCH ||
            (sp_is_of_plan(state, id) && !sp_changes_numerics(sp_dim_of_setting(id))))
            sp_whatif_drop(state, id);
    sp_outcome outcome;
    SP_TRY(sp_whatif_build(state, &outcome, err));
    *in = outcome.inputs;
    sp_unset_defaults(in);
    return sp_inputs_set(in, SP_SET_SEARCH, "all", SP_FROM_FLAG, err);
}

/* The trainer and the batch that the search chose are not stated, so that the next one chooses anew. */
static sp_status adopt(sp_whatif *state, const sp_result *result, sp_plan plan, sp_error *err)
{
    static const sp_setting_id budget[] = {SP_SET_CARDS, SP_SET_MAX_CARDS, SP_SET_CARDS_STEP};
    static const sp_setting_id batches[] = {SP_SET_GLOBAL_BATCH, SP_SET_GLOBAL_BATCH_TOKENS};
    for (size_t i = 0; i < SP_COUNT_OF(budget); i++)
        sp_whatif_untype(state, budget[i]);
    for (size_t i = 0; i < SP_COUNT_OF(batches); i++) {
        if (result->inputs.values[batches[i]].origin != SP_FROM_PRESET)
            continue;
        char text[SP_VALUE_TEXT_SIZE];
        sp_inputs_write(&result->inputs, batches[i], text);
        sp_whatif_drop(state, batches[i]);
        SP_TRY(sp_inputs_set(&state->scenario, batches[i], text, SP_FROM_PRESET, err));
    }
    if (plan.trainer) {
        sp_whatif_drop(state, SP_SET_FRAMEWORK);
        SP_TRY(sp_pin_trainer(plan.trainer, SP_FROM_PRESET, &state->scenario, err));
    }
    plan.trainer = 0;
    return sp_plan_to_inputs(&plan, SP_FROM_FILE, &state->scenario, err);
}

static void describe_best(sp_lang lang, const sp_result *result, char notice[SP_MESSAGE_SIZE])
{
    sp_estimate best;
    sp_estimate_row(&result->job, result->recommended, &best);
    sp_format(notice, SP_MESSAGE_SIZE, "%s", sp_label(lang, SP_LABEL_FOUND_BEST));
    if (!sp_inputs_stated(&result->inputs, SP_SET_GLOBAL_BATCH) &&
        !sp_inputs_stated(&result->inputs, SP_SET_GLOBAL_BATCH_TOKENS) && result->job.most_batch > 0)
        sp_append(notice, SP_MESSAGE_SIZE, "\n%s: %s", sp_label(lang, SP_LABEL_USUAL_BATCH),
                  sp_grouped(best.values[SP_COL_GLOBAL_BATCH], 0).text);
}

static sp_status conclude(sp_whatif *state, sp_lang lang, const sp_result *result,
                          const sp_sweep_control *control, sp_finding *finding, sp_error *err)
{
    const sp_sweep *sweep = &result->sweep;
    if (result->recommended) {
        describe_best(lang, result, finding->notice);
        return adopt(state, result, result->recommended->plan, err);
    }
    if (sweep->counts.plans == 0) {
        sp_why_none_is_valid(result, err);
        return SP_BAD_INPUT;
    }
    sp_fewest fewest;
    SP_TRY(sp_fewest_cards(&result->inputs, &result->job, control, &fewest, err));
    finding->fewest_cards = fewest.cards;
    sp_format(finding->notice, sizeof finding->notice, "%s\n%s: %s", sp_label(lang, SP_LABEL_FOUND_NONE),
              sp_label(lang, SP_LABEL_FEWEST_CARDS),
              fewest.cards > 0 ? sp_cards_phrase(lang, &result->job.cluster, fewest.cards).text
                               : sp_label(lang, SP_LABEL_NO_COUNT));
    return SP_OK;
}

sp_status sp_find_best_plan(sp_whatif *state, sp_lang lang, const sp_sweep_control *control,
                            sp_finding *finding, sp_error *err)
{
    *finding = (sp_finding){0};
    sp_inputs in;
    SP_TRY(open_the_plan(state, &in, err));
    sp_result *result;
    SP_TRY(sp_result_run(&in, NULL, control, &result, err));
    const sp_status status = conclude(state, lang, result, control, finding, err);
    sp_result_free(result);
    return status;
}
