/* Joining the shards of a sweep. */
#ifndef SP_ENGINE_RESULT_MERGE_H
#define SP_ENGINE_RESULT_MERGE_H

#include "engine/io/read.h"
#include "engine/result/result.h"

/* Whether a setting changes how rows are found or written, but not which plans rank where. */
bool sp_setting_shapes_output(sp_setting_id id);

/* Refuses, by their numbers, the shards whose path is NULL. */
sp_status sp_check_shards_complete(const char *const *path_of_shard, int n_shards, sp_error *err);

/* The result that one sweep would have given, from the shards' CSVs in any order. Refuses a missing,
 * repeated, edited or foreign shard. `overrides` may be NULL, or hold such settings.
 * *result is NULL on failure. */
sp_status sp_result_merge(const char *const *paths, int n_paths, const sp_inputs *overrides,
                          const sp_read_options *options, sp_result **result, sp_error *err);

#endif
