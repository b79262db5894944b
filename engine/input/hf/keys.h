/* The keys of a config.json: their other names, their values, and those of structures that are not modelled.
 */
#ifndef SP_ENGINE_INPUT_HF_KEYS_H
#define SP_ENGINE_INPUT_HF_KEYS_H

#include "model/schema/inputs.h"

#include <cjson/cJSON.h>

/* The key, or else another name that configs use for the same thing; NULL when there is none. */
const cJSON *sp_hf_find(const cJSON *config, const char *key);

/* False for NULL, null, false, 0 and what is empty. */
bool sp_hf_is_on(const cJSON *item);

/* Parses an item as a value of the setting, into `scratch`; null gives 0. A message names the item's key. */
sp_status sp_hf_value(const cJSON *item, sp_setting_id like, sp_inputs *scratch, int *value, sp_error *err);

/* Refuses the first key that asks for weights or layers which the settings cannot describe. */
sp_status sp_hf_check_structure(const cJSON *config, sp_error *err);

/* Refuses a key as asking for `structure`, and says what the user can do. */
sp_status sp_hf_refuse_structure(const char *key, const char *structure, sp_error *err);

#endif
