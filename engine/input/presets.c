#include "engine/input/presets.h"

#include "engine/input/hf_config.h"
#include "engine/io/json_read.h"
#include "engine/io/path.h"
#include "model/schema/spelling.h"

#include <string.h>

/* The keys that a file set, to refuse two spellings of one and to tell which figures it replaces. */
typedef struct {
    bool has[SP_N_SETTINGS];
} setting_set;

static const cJSON *member(const cJSON *root, const char *name)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, root) {
        if (sp_same_name(item->string, name))
            return item;
    }
    return NULL;
}

static bool is_remark(const char *key)
{
    static const char *const remarks[] = {"format",  "format_version", "program_version",
                                          "name",    "note",           "description",
                                          "sources", "calibration",    "declared_mtp_layers"};
    for (size_t i = 0; i < SP_COUNT_OF(remarks); i++) {
        if (sp_same_name(key, remarks[i]))
            return true;
    }
    return false;
}

static sp_status scalar_text(const cJSON *item, char number[SP_NUMBER_SIZE], const char **text, sp_error *err)
{
    *text = sp_json_scalar_text(item, number);
    return *text ? SP_OK : SP_REFUSE(err, "%s: must be one value, got %s", item->string, sp_json_kind(item));
}

static sp_status set_figures(const cJSON *root, sp_preset_kind kind, sp_inputs *in, setting_set *given,
                             sp_error *err)
{
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, root) {
        if (is_remark(item->string))
            continue;
        sp_setting_id id;
        SP_TRY(sp_setting_find(item->string, &id, err));
        const sp_setting *setting = &sp_settings[id];
        if (kind == SP_CLUSTER_PRESET && setting->group != SP_GROUP_CLUSTER &&
            setting->group != SP_GROUP_CONSTANT)
            return SP_REFUSE(err, "%s: is not a figure of a cluster; put it in the scenario", setting->name);
        if (given->has[id])
            return SP_REFUSE(err, "%s: is given twice", setting->name);
        given->has[id] = true;
        if (id == SP_SET_CLUSTER || id == SP_SET_ASSUMED)
            continue;
        char number[SP_NUMBER_SIZE];
        const char *text = NULL;
        SP_TRY(scalar_text(item, number, &text, err));
        SP_TRY(sp_inputs_set(in, id, text, SP_FROM_PRESET, err));
    }
    return SP_OK;
}

/* Adds the settings that a comma-separated text names. */
static sp_status add_names(const char *names, setting_set *set, sp_error *err)
{
    for (const char *at = names + strspn(names, ", "); *at; at += strspn(at, ", ")) {
        const size_t length = strcspn(at, ",");
        char name[128];
        sp_format(name, sizeof name, "%.*s", (int)length, at);
        sp_setting_id id;
        if (sp_setting_find(name, &id, err) != SP_OK) {
            sp_error_prefix(err, "assumed");
            return SP_BAD_INPUT;
        }
        set->has[id] = true;
        at += length;
    }
    return SP_OK;
}

static sp_status store_assumed(const setting_set *assumed, sp_origin origin, sp_inputs *in, sp_error *err)
{
    char names[SP_VALUE_TEXT_SIZE] = "";
    for (int id = 0; id < SP_N_SETTINGS; id++) {
        if (assumed->has[id])
            sp_append(names, sizeof names, "%s%s", names[0] ? "," : "", sp_settings[id].name);
    }
    if (names[0])
        return sp_inputs_set(in, SP_SET_ASSUMED, names, origin, err);
    if (!sp_inputs_stated(in, SP_SET_ASSUMED))
        sp_inputs_unset(in, SP_SET_ASSUMED);
    return SP_OK;
}

/* What the file's base assumed and the file does not replace, and what the file assumes itself. */
static sp_status merge_assumed(const cJSON *root, const setting_set *given, sp_inputs *in, sp_error *err)
{
    setting_set assumed = {0};
    if (!sp_inputs_stated(in, SP_SET_ASSUMED))
        SP_TRY(add_names(sp_inputs_text(in, SP_SET_ASSUMED), &assumed, err));
    for (int id = 0; id < SP_N_SETTINGS; id++)
        assumed.has[id] = assumed.has[id] && !given->has[id];
    if (given->has[SP_SET_ASSUMED]) {
        char number[SP_NUMBER_SIZE];
        const char *names = NULL;
        SP_TRY(scalar_text(member(root, "assumed"), number, &names, err));
        SP_TRY(add_names(names, &assumed, err));
    }
    return store_assumed(&assumed, SP_FROM_PRESET, in, err);
}

sp_status sp_cluster_settle_assumed(sp_inputs *in, sp_error *err)
{
    setting_set assumed = {0};
    SP_TRY(add_names(sp_inputs_text(in, SP_SET_ASSUMED), &assumed, err));
    const sp_origin origin = in->values[SP_SET_ASSUMED].origin;
    bool changed = false;
    for (int id = 0; id < SP_N_SETTINGS; id++) {
        if (assumed.has[id] && in->values[id].origin > origin) {
            assumed.has[id] = false;
            changed = true;
        }
    }
    if (!changed)
        return SP_OK;
    sp_inputs_unset(in, SP_SET_ASSUMED);
    return store_assumed(&assumed, origin, in, err);
}

static sp_status apply_figures(const cJSON *root, sp_preset_kind kind, sp_inputs *in, sp_notes *notes,
                               sp_error *err)
{
    setting_set given = {0};
    SP_TRY(set_figures(root, kind, in, &given, err));
    if (kind == SP_CLUSTER_PRESET)
        return merge_assumed(root, &given, in, err);
    const cJSON *declared = cJSON_GetObjectItemCaseSensitive(root, "declared_mtp_layers");
    if (declared)
        sp_note_declared_mtp(in, (int)declared->valuedouble, notes);
    return SP_OK;
}

sp_status sp_preset_parse(const sp_preset *preset, cJSON **root, sp_error *err)
{
    return sp_json_parse(preset->json, preset->name, root, err);
}

sp_status sp_preset_apply(const sp_preset *preset, sp_inputs *in, sp_notes *notes, sp_error *err)
{
    cJSON *root = NULL;
    SP_TRY(sp_preset_parse(preset, &root, err));
    const sp_status status = apply_figures(root, preset->kind, in, notes, err);
    cJSON_Delete(root);
    return status;
}

static sp_status refuse_name(const char *key, sp_preset_kind kind, const char *name, const char *or_else,
                             sp_error *err)
{
    const sp_preset *nearest = sp_preset_nearest(kind, name);
    sp_error_set(err, "%s: \"%s\" is not a preset%s; ", key, name, or_else);
    if (nearest)
        sp_append(err->message, sizeof err->message, "did you mean %s?", nearest->name);
    else
        sp_append(err->message, sizeof err->message, "`shardplan list %ss` shows the presets",
                  kind == SP_MODEL_PRESET ? "model" : "cluster");
    return SP_BAD_INPUT;
}

sp_status sp_model_apply(const char *name, const sp_read_options *options, sp_inputs *in, sp_notes *notes,
                         sp_error *err)
{
    const sp_preset *preset = sp_preset_find(SP_MODEL_PRESET, name);
    if (preset)
        return sp_preset_apply(preset, in, notes, err);
    if (!sp_path_exists(name))
        return refuse_name("model", SP_MODEL_PRESET, name, ", a file or a folder", err);
    return sp_hf_config_load(name, options, in, notes, err);
}

static sp_status check_cluster_format(const cJSON *root, sp_error *err)
{
    if (!cJSON_IsObject(root))
        return SP_REFUSE(err, "a cluster file must be an object, got %s", sp_json_kind(root));
    const cJSON *format = member(root, "format");
    if (format && !sp_json_has_format(root, SP_CLUSTER_FORMAT))
        return sp_json_check_format(root, SP_CLUSTER_FORMAT, SP_CLUSTER_FORMAT_VERSION, err);
    const cJSON *version = member(root, "format_version");
    if (!version)
        return SP_OK;
    char number[SP_NUMBER_SIZE];
    const char *text = NULL;
    SP_TRY(scalar_text(version, number, &text, err));
    if (strcmp(text, "1") != 0)
        return SP_REFUSE(err,
                         "format_version: this program reads cluster files up to version %d, got %s; a newer "
                         "file needs a newer shardplan",
                         SP_CLUSTER_FORMAT_VERSION, text);
    return SP_OK;
}

static sp_status apply_cluster_file(const cJSON *root, sp_inputs *in, sp_notes *notes, sp_error *err)
{
    SP_TRY(check_cluster_format(root, err));
    const cJSON *base = member(root, "cluster");
    if (base) {
        char number[SP_NUMBER_SIZE];
        const char *name = NULL;
        SP_TRY(scalar_text(base, number, &name, err));
        const sp_preset *preset = sp_preset_find(SP_CLUSTER_PRESET, name);
        if (!preset)
            return refuse_name("cluster", SP_CLUSTER_PRESET, name, ", which a file's base must be", err);
        SP_TRY(sp_preset_apply(preset, in, notes, err));
    }
    return apply_figures(root, SP_CLUSTER_PRESET, in, notes, err);
}

sp_status sp_cluster_apply(const char *name, const sp_read_options *options, sp_inputs *in, sp_notes *notes,
                           sp_error *err)
{
    const sp_preset *preset = sp_preset_find(SP_CLUSTER_PRESET, name);
    if (preset)
        return sp_preset_apply(preset, in, notes, err);
    if (!sp_path_exists(name))
        return refuse_name("cluster", SP_CLUSTER_PRESET, name, " or a file", err);
    char path[SP_PATH_SIZE]; /* `name` may move when the inputs change */
    SP_TRY(sp_path_join(path, "", name, err));
    cJSON *root = NULL;
    SP_TRY(sp_json_load(path, options, &root, err));
    const sp_status status = apply_cluster_file(root, in, notes, err);
    cJSON_Delete(root);
    if (status != SP_OK)
        sp_error_prefix(err, "%s", path);
    return status;
}
