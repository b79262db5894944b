/* A Hugging Face config.json as settings of origin SP_FROM_PRESET. A structure that is not modelled is
 * refused by its key; what had to be assumed goes to `notes`, which may be NULL. */
#ifndef SP_ENGINE_INPUT_HF_CONFIG_H
#define SP_ENGINE_INPUT_HF_CONFIG_H

#include "engine/io/read.h"
#include "model/schema/inputs.h"

#include <cjson/cJSON.h>

/* `path` is the file or its folder. Messages start with the file's path. */
sp_status sp_hf_config_load(const char *path, const sp_read_options *options, sp_inputs *in, sp_notes *notes,
                            sp_error *err);

/* The same for a parsed file. The caller adds the path to a message. */
sp_status sp_hf_config_apply(const cJSON *root, sp_inputs *in, sp_notes *notes, sp_error *err);

/* Whether the object looks like a config.json, and so is not a scenario. */
bool sp_is_hf_config(const cJSON *root);

/* Says that the model declares multi-token-prediction layers, unless the user has stated mtp_layers. */
void sp_note_declared_mtp(const sp_inputs *in, int n_layers, sp_notes *notes);

#endif
