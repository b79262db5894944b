/* The names of a batch's jobs, and of their files. */
#ifndef SP_ENGINE_BATCH_NAMES_H
#define SP_ENGINE_BATCH_NAMES_H

#include "engine/batch/index.h"
#include "engine/input/scenario_table.h"

/* Lists the jobs of the index's shard, each with its name, line and file. A row without a name is named after
 * its settings, so it keeps that name when rows move. Files are named over all the rows, so that shards
 * agree, and differ even where case is ignored. */
sp_status sp_name_jobs(const sp_scenario_table *table, const sp_inputs *flags, sp_batch_index *index,
                       sp_error *err);

#endif
