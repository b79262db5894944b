/* The keys of a JSON file and the cells of a CSV row as settings. The caller adds the file to a message. */
#ifndef SP_ENGINE_INPUT_SETTING_KEYS_H
#define SP_ENGINE_INPUT_SETTING_KEYS_H

#include "model/schema/inputs.h"

#include <cjson/cJSON.h>

/* `note`, `note_*` and `measured_*` under any spelling, and the usual other words for a note: the user's own
 * columns, which are no settings. */
bool sp_is_carried_name(const char *name);

/* Stores a member of an object: a scalar, or a list of scalars. null is not given. A setting that `in`
 * already has from this origin is refused, as a second spelling of its key. */
sp_status sp_set_from_member(sp_inputs *in, const cJSON *member, sp_origin origin, sp_error *err);

/* Makes a `model` or `cluster` that is a path relative to the folder of `file`. */
sp_status sp_anchor_paths(sp_inputs *in, const char *file, sp_error *err);

#endif
