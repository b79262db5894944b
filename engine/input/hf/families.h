/* The model families of Hugging Face transformers: which key of a config.json gives which setting. */
#ifndef SP_ENGINE_INPUT_HF_FAMILIES_H
#define SP_ENGINE_INPUT_HF_FAMILIES_H

#include "model/schema/settings.h"

#include <cjson/cJSON.h>
#include <stdbool.h>

/* A setting comes from `key`, and is `absent` where the file lacks it, as in the family's configuration
 * class. A rule without a key is a trait of the family. A null counts as 0, which leaves the setting to its
 * default. */
typedef struct {
    sp_setting_id id;
    const char *key;
    int absent;
} sp_hf_rule;

typedef struct {
    const sp_hf_rule *items;
    size_t count;
} sp_hf_rules;

/* Which layers have the window where the file has no layer_types. */
typedef enum {
    SP_HF_EVERY_LAYER,     /* but for full_attention_step */
    SP_HF_OPT_IN,          /* every layer, with use_sliding_window */
    SP_HF_OPT_IN_LATE,     /* with use_sliding_window, those from max_window_layers on */
    SP_HF_OPT_IN_ALTERNATE /* with use_sliding_window, every other one before max_window_layers */
} sp_hf_window;

typedef struct {
    const char *model_type;
    const char *class_stem;           /* "Qwen3Moe" of "Qwen3MoeForCausalLM" */
    int layers, hidden, heads, vocab; /* defaults; only a nested text_config may leave these out */
    sp_hf_rules rules;
    sp_hf_window window;
} sp_hf_family;

/* Each gives NULL for a family that is not known. */
const sp_hf_family *sp_hf_family_of_type(const char *model_type);
const sp_hf_family *sp_hf_family_of_class(const char *class_name);

/* The family that the keys look most like. Never NULL. */
const sp_hf_family *sp_hf_family_of_keys(const cJSON *config);

/* What the keys of an unknown family mean, for the settings on which its look-alike has no rule with a key.
 */
extern const sp_hf_rules sp_hf_common_rules;

#endif
