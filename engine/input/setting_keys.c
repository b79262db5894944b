#include "engine/input/setting_keys.h"

#include "engine/io/json_read.h"
#include "engine/io/path.h"
#include "model/presets/presets.h"
#include "model/schema/characters.h"

#include <string.h>

static bool starts_with_word(const char *name, const char *word)
{
    for (; *word; word++)
        if (sp_lower(sp_next_plain_char(&name)) != *word)
            return false;
    const int next = sp_next_plain_char(&name);
    return next == '\0' || next == '_' || next == '-' || next == ' ';
}

bool sp_is_carried_name(const char *name)
{
    static const char *const words[] = {"note",    "notes",    "remark",  "remarks",
                                        "comment", "comments", "measured"};
    for (size_t i = 0; i < SP_COUNT_OF(words); i++)
        if (starts_with_word(name, words[i]))
            return true;
    return strcmp(name, "备注") == 0;
}

static sp_status join_items(const cJSON *list, const char *name, char out[SP_VALUE_TEXT_SIZE], sp_error *err)
{
    if (!list->child)
        return SP_REFUSE(err, "%s: the list is empty", name);
    size_t length = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        char number[SP_NUMBER_SIZE];
        const char *text = sp_json_scalar_text(item, number);
        if (!text)
            return SP_REFUSE(err, "%s: a list may hold only values, got %s", name, sp_json_kind(item));
        if (length + strlen(text) + 1 >= SP_VALUE_TEXT_SIZE)
            return SP_REFUSE(err, "%s: the list is longer than %d bytes; use a range", name,
                             SP_VALUE_TEXT_SIZE);
        length += sp_format(out + length, SP_VALUE_TEXT_SIZE - length, "%s%s", item == list->child ? "" : ",",
                            text);
    }
    return SP_OK;
}

sp_status sp_set_from_member(sp_inputs *in, const cJSON *member, sp_origin origin, sp_error *err)
{
    sp_setting_id id;
    SP_TRY(sp_setting_find(member->string, &id, err));
    const sp_setting *setting = &sp_settings[id];
    if (cJSON_IsNull(member))
        return SP_OK;
    if (in->values[id].origin == origin)
        return SP_REFUSE(err, "%s: duplicate key; %s is already given under another name", member->string,
                         setting->name);

    char buffer[SP_VALUE_TEXT_SIZE];
    const char *text = sp_json_scalar_text(member, buffer);
    const bool takes_list = setting->form >= SP_FORM_LIST || setting->type == SP_TYPE_TEXT;
    if (cJSON_IsArray(member) && (takes_list || cJSON_GetArraySize(member) == 1)) {
        SP_TRY(join_items(member, setting->name, buffer, err));
        text = buffer;
    }
    if (!text)
        return SP_REFUSE(err, "%s: must be one value, got %s", setting->name, sp_json_kind(member));
    if (cJSON_IsNumber(member) && !isfinite(member->valuedouble))
        return SP_REFUSE(err, "%s: must be a finite number, got %s", setting->name, text);
    return sp_inputs_set(in, id, text, origin, err);
}

/* A name with nothing beside the file stays as it is: it may be a mistyped preset, or the file a pipe. */
static sp_status anchor_path(sp_inputs *in, sp_setting_id id, sp_preset_kind kind, const char *file,
                             sp_error *err)
{
    const char *name = sp_inputs_text(in, id);
    if (!*name || sp_preset_find(kind, name))
        return SP_OK;
    char path[SP_PATH_SIZE];
    SP_TRY(sp_path_beside(path, file, name, err));
    return sp_path_exists(path) ? sp_inputs_set(in, id, path, in->values[id].origin, err) : SP_OK;
}

sp_status sp_anchor_paths(sp_inputs *in, const char *file, sp_error *err)
{
    SP_TRY(anchor_path(in, SP_SET_MODEL, SP_MODEL_PRESET, file, err));
    return anchor_path(in, SP_SET_CLUSTER, SP_CLUSTER_PRESET, file, err);
}
