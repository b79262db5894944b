/* Joining the shards of a sweep. */
#ifndef SP_ENGINE_RESULT_MERGE_H
#define SP_ENGINE_RESULT_MERGE_H

#include "engine/io/read.h"
#include "engine/result/result.h"

/* The result that one sweep would have given, from the shards' CSVs in any order. Refuses a missing,
 * repeated, edited or foreign shard. `overrides` may be NULL, or hold settings that only shape the output.
 * *result is NULL on failure. */
sp_status sp_result_merge(const char *const *paths, int n_paths, const sp_inputs *overrides,
                          const sp_read_options *options, sp_result **result, sp_error *err);

#endif
