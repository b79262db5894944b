/* A rank table from a CSV with one device a row. The columns are the table's own field names. Without a
 * rank_id column ranks follow the rows; no other value is ever made up. A column that only version 1.2 has
 * makes the table 1.2. */
#ifndef SP_ENGINE_LAUNCH_RANK_TABLE_HOSTS_H
#define SP_ENGINE_LAUNCH_RANK_TABLE_HOSTS_H

#include "engine/io/read.h"
#include "engine/launch/rank_table/table.h"

/* Reads and checks. The caller frees the table; it is empty on failure. */
sp_status sp_hosts_load(const char *path, const sp_read_options *options, sp_rank_table *table,
                        sp_error *err);

/* The same for UTF-8 text in memory. `name` starts messages. */
sp_status sp_hosts_parse(const char *text, const char *name, sp_rank_table *table, sp_error *err);

#endif
