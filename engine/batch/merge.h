/* Joining the shards of a batch. */
#ifndef SP_ENGINE_BATCH_MERGE_H
#define SP_ENGINE_BATCH_MERGE_H

#include "engine/batch/folder.h"

/* As sp_batch_run, from the shards' folders in any order: the files are those that one run would have
 * written. Refuses a missing, repeated, edited or foreign shard. */
sp_status sp_batch_merge(const char *const *parts, int n_parts, const sp_read_options *options,
                         const char *path, sp_summary *summary, sp_batch_folder *folder, sp_error *err);

#endif
