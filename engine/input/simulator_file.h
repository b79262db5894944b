/* The web simulator's files: its two nested exports, its flat form and its presets file. The keys themselves
 * are in model/schema/simulator.h. */
#ifndef SP_ENGINE_INPUT_SIMULATOR_FILE_H
#define SP_ENGINE_INPUT_SIMULATOR_FILE_H

#include "model/plan.h"

#include <cjson/cJSON.h>

bool sp_is_simulator_file(const cJSON *root);
bool sp_is_simulator_presets_file(const cJSON *root);

/* Stores the file's settings. With `baseline`, its plan goes there, on the cards of one domain, and not into
 * the inputs; it has 0 cards if the file gives no degrees. preset_id may be NULL. The caller adds the path
 * to a message. */
sp_status sp_simulator_file_apply(const cJSON *root, const char *preset_id, sp_inputs *in, sp_plan *baseline,
                                  sp_notes *notes, sp_error *err);

#endif
