/* A rank table as settings of a scenario. */
#ifndef SP_ENGINE_LAUNCH_RANK_TABLE_SHAPE_H
#define SP_ENGINE_LAUNCH_RANK_TABLE_SHAPE_H

#include "engine/launch/rank_table/table.h"
#include "model/schema/inputs.h"

/* Adds node_size and supernode_size to a command's flags, and refuses flags that say otherwise. */
sp_status sp_rank_table_set_shape(const sp_rank_table *table, sp_inputs *flags, sp_notes *notes,
                                  sp_error *err);

/* Adds cards, unless the flags ask for some; then refuses more than the table has. */
sp_status sp_rank_table_set_cards(const sp_rank_table *table, sp_inputs *flags, sp_error *err);

#endif
