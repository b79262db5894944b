/* The members "settings" and "origins" of a run record. */
#ifndef SP_ENGINE_INPUT_RECORD_SETTINGS_H
#define SP_ENGINE_INPUT_RECORD_SETTINGS_H

#include "engine/io/json_write.h"
#include "model/schema/inputs.h"

#include <cjson/cJSON.h>

/* Whether it is set, and is not one of those that belong to the machine and change no byte of the CSV. */
bool sp_is_recorded(const sp_inputs *in, sp_setting_id id);

/* Whether a value, whose text sp_inputs_write gave, is one number or one flag. */
bool sp_is_number_or_flag(const sp_inputs *in, sp_setting_id id, const char *text);

/* One member, in the JSON type that suits the value. The setting is set. */
void sp_json_put_setting(sp_json_writer *json, const sp_inputs *in, sp_setting_id id);

/* Whatever their origins. */
bool sp_have_same_value(const sp_inputs *a, const sp_inputs *b, sp_setting_id id);

void sp_record_put_settings(sp_json_writer *json, const sp_inputs *in);

/* Fills *in from nothing, so that building it gives every recorded value, even where this program's defaults
 * are not those of the one that wrote the record. */
sp_status sp_record_get_settings(const cJSON *root, sp_inputs *in, sp_error *err);

#endif
