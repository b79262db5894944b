/* A rank table in HCCL's own JSON. */
#ifndef SP_ENGINE_LAUNCH_RANK_TABLE_JSON_H
#define SP_ENGINE_LAUNCH_RANK_TABLE_JSON_H

#include "engine/io/read.h"
#include "engine/io/sink.h"
#include "engine/launch/rank_table/table.h"

/* Reads and checks. The caller frees the table; it is empty on failure. */
sp_status sp_rank_table_load(const char *path, const sp_read_options *options, sp_rank_table *table,
                             sp_error *err);

/* The same for UTF-8 text in memory. `name` starts messages; notes may be NULL. */
sp_status sp_rank_table_parse(const char *text, const char *name, sp_notes *notes, sp_rank_table *table,
                              sp_error *err);

/* The first `cards` ranks of a checked table, with every scalar as a string, as HCCL wants them. */
void sp_rank_table_write(sp_sink *sink, const sp_rank_table *table, size_t cards);

#endif
