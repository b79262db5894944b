#include "engine/cli/call.h"
#include "engine/view/catalogue.h"
#include "model/schema/spelling.h"

typedef enum { MODELS, CLUSTERS, FRAMEWORKS, SETTINGS, COLUMNS } topic;
static const char *const topics[] = {"models", "clusters", "frameworks", "settings", "columns"};

static sp_status show_one_preset(sp_call *call, sp_preset_kind kind, const char *name, sp_error *err)
{
    const sp_preset *preset = sp_preset_find(kind, name);
    if (preset)
        return sp_view_preset(&call->out, &call->out_style, preset, err);
    preset = sp_preset_nearest(kind, name);
    const sp_nearest nearest = {.typed = name, .name = preset ? preset->name : NULL};
    return sp_refuse_unknown(&nearest, kind == SP_MODEL_PRESET ? "model" : "cluster", err);
}

static sp_status show_all_presets(sp_call *call, sp_preset_kind kind, sp_error *err)
{
    int count;
    const sp_preset *presets = sp_presets(kind, &count);
    for (int i = 0; i < count; i++) {
        sp_write_text(&call->out, i == 0 ? "" : "\n");
        SP_TRY(sp_view_preset(&call->out, &call->out_style, &presets[i], err));
    }
    return SP_OK;
}

static sp_status list_presets(sp_call *call, sp_preset_kind kind, sp_error *err)
{
    if (call->n_operands > 1)
        return show_one_preset(call, kind, call->operands[1], err);
    if (sp_call_switch(call, "sources"))
        return show_all_presets(call, kind, err);
    return (kind == SP_MODEL_PRESET ? sp_view_models : sp_view_clusters)(&call->out, &call->out_style, err);
}

static sp_status run_list(sp_call *call, sp_error *err)
{
    int index;
    SP_TRY(SP_NAME_FIND(call->operands[0], topics, "list", &index, err));
    if (index == MODELS || index == CLUSTERS)
        return list_presets(call, index == MODELS ? SP_MODEL_PRESET : SP_CLUSTER_PRESET, err);
    if (call->n_operands > 1 || sp_call_switch(call, "sources"))
        return SP_REFUSE(err, "only models and clusters take a name or --sources");
    if (index == FRAMEWORKS)
        sp_view_frameworks(&call->out, &call->out_style);
    else if (index == SETTINGS)
        sp_view_settings(&call->out, &call->out_style);
    else
        sp_view_columns(&call->out, &call->out_style);
    return SP_OK;
}

const sp_command sp_list_command = {
    .name = "list",
    .usage = "models|clusters|frameworks|settings|columns [NAME] [--sources]",
    .summary = "Show what is built in.",
    .description =
        "Lists the presets, the trainers, the settings or the columns. With the NAME of a model or a "
        "cluster, shows all its figures, where each comes from, and which are assumed.",
    .least_operands = 1,
    .most_operands = 2,
    .operand_words = "models,clusters,frameworks,settings,columns",
    .flags = {{.name = "sources", .help = "Show every preset in full, as for a NAME."}},
    .examples = {{"The models that --model knows by name", "shardplan list models"},
                 {"Where one cluster's figures come from", "shardplan list clusters ascend-910c"},
                 {"What each trainer can run", "shardplan list frameworks"}},
    .run = run_list,
};
