#include "model/presets/presets.h"

#include "model/schema/spelling.h"

#include <string.h>

#include "preset_tables.inc"

const sp_preset *sp_presets(sp_preset_kind kind, int *count)
{
    const bool models = kind == SP_MODEL_PRESET;
    *count = (int)(models ? SP_COUNT_OF(model_presets) : SP_COUNT_OF(cluster_presets));
    return models ? model_presets : cluster_presets;
}

const sp_preset *sp_preset_find(sp_preset_kind kind, const char *name)
{
    int count = 0;
    const sp_preset *presets = sp_presets(kind, &count);
    for (int i = 0; i < count; i++) {
        if (sp_same_name(presets[i].name, name))
            return &presets[i];
    }
    return NULL;
}

/* Whether `typed` is the name without its first or last words: "910c", "a100", "qwen3-235b". */
static bool is_short_for(const char *typed, const char *name)
{
    for (const char *hyphen = strchr(name, '-'); hyphen; hyphen = strchr(hyphen + 1, '-')) {
        char start[64];
        sp_format(start, sizeof start, "%.*s", (int)(hyphen - name), name);
        if (sp_same_name(typed, start) || sp_same_name(typed, hyphen + 1))
            return true;
    }
    return false;
}

const sp_preset *sp_preset_nearest(sp_preset_kind kind, const char *name)
{
    const char *slash = strrchr(name, '/'); /* of a Hugging Face id: "Qwen/Qwen3-32B" */
    sp_nearest nearest = {.typed = slash ? slash + 1 : name};
    int count = 0;
    const sp_preset *presets = sp_presets(kind, &count);
    for (int i = 0; i < count; i++) {
        if (is_short_for(nearest.typed, presets[i].name))
            return &presets[i];
        sp_nearest_offer(&nearest, presets[i].name);
    }
    return nearest.name ? sp_preset_find(kind, nearest.name) : NULL;
}
