/* The built-in models and clusters: the JSON files beside this header, which the build embeds as text.
 * engine/input/presets.h turns one into settings. */
#ifndef SP_MODEL_PRESETS_PRESETS_H
#define SP_MODEL_PRESETS_PRESETS_H

#include "model/base/error.h"

typedef enum { SP_MODEL_PRESET, SP_CLUSTER_PRESET, SP_N_PRESET_KINDS } sp_preset_kind;

typedef struct {
    sp_preset_kind kind;
    const char *name, *json;
} sp_preset;

/* The presets of one kind, sorted by name. */
const sp_preset *sp_presets(sp_preset_kind kind, int *count);

/* Finds a preset under any spelling of its name ("H100", "Llama_3_8B"), or gives NULL. */
const sp_preset *sp_preset_find(sp_preset_kind kind, const char *name);

/* The preset that a mistyped or shortened name may mean, or NULL. */
const sp_preset *sp_preset_nearest(sp_preset_kind kind, const char *name);

#endif
