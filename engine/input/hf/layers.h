/* Which layers of a config.json have experts, and which a window. Configs say so by rule or by list. A list
 * that follows a rule is stored as that rule, so that it still holds when the user overrides `layers`. */
#ifndef SP_ENGINE_INPUT_HF_LAYERS_H
#define SP_ENGINE_INPUT_HF_LAYERS_H

#include "engine/input/hf/families.h"
#include "model/schema/inputs.h"

/* A config while it is read: the settings so far, by id, with 0 for one left to its default. */
typedef struct {
    const cJSON *config;
    const sp_hf_family *family;
    bool is_guess; /* the family was chosen by its keys, so its default sizes do not apply */
    int values[SP_N_SETTINGS];
    bool listed_dense[SP_MAX_LAYERS]; /* dense_layer_ids */
    sp_inputs scratch;
} sp_hf_reading;

/* Refuses layer_types that are not softmax attention. */
sp_status sp_hf_check_layer_types(const cJSON *config, sp_error *err);

/* Both refine the values that the family's rules gave. */
sp_status sp_hf_read_moe_layers(sp_hf_reading *reading, sp_error *err);
sp_status sp_hf_read_window_layers(sp_hf_reading *reading, sp_error *err);

#endif
