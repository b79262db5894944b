/* Turns the values of the settings `model` and `cluster` into settings of origin SP_FROM_PRESET. Whatever the
 * user stated is stronger, and may be set before or after. */
#ifndef SP_ENGINE_INPUT_PRESETS_H
#define SP_ENGINE_INPUT_PRESETS_H

#include "engine/io/read.h"
#include "model/presets/presets.h"
#include "model/schema/inputs.h"

#include <cjson/cJSON.h>

/* The "format" and newest "format_version" of a cluster file. Both may be left out of one. */
#define SP_CLUSTER_FORMAT "shardplan-cluster"
enum { SP_CLUSTER_FORMAT_VERSION = 1 };

/* Sets the figures of a built-in preset (see sp_preset_find). Reads no file. */
sp_status sp_preset_apply(const sp_preset *preset, sp_inputs *in, sp_notes *notes, sp_error *err);

/* The preset as a JSON object, for its "description" and "sources". The caller frees it with cJSON_Delete. */
sp_status sp_preset_parse(const sp_preset *preset, cJSON **root, sp_error *err);

/* `name` is a preset under any spelling, or else the path of a config.json or of its folder. A name that is
 * neither is refused, with the nearest preset. `name` may point into `in`. */
sp_status sp_model_apply(const char *name, const sp_read_options *options, sp_inputs *in, sp_notes *notes,
                         sp_error *err);

/* The same for a cluster preset or a cluster file (docs/clusters.md). */
sp_status sp_cluster_apply(const char *name, const sp_read_options *options, sp_inputs *in, sp_notes *notes,
                           sp_error *err);

/* The same for a parsed cluster file. The caller adds the path to a message. */
sp_status sp_cluster_file_apply(cJSON *root, sp_inputs *in, sp_notes *notes, sp_error *err);

/* Call once every source is in. Takes the figures that the user stated out of the cluster's `assumed`. */
sp_status sp_cluster_settle_assumed(sp_inputs *in, sp_error *err);

#endif
