/* What HCCL asks of a rank table as a whole. Each check takes O(n log n). */
#ifndef SP_ENGINE_LAUNCH_RANK_TABLE_RULES_H
#define SP_ENGINE_LAUNCH_RANK_TABLE_RULES_H

#include "engine/launch/rank_table/table.h"

/* In the order as read: the servers of one supernode are listed together. */
sp_status sp_rank_table_check_listing(const sp_rank_table *table, sp_error *err);

/* Sorts by rank. Ranks are unique and complete; those of a server, and of a supernode, are consecutive; ids
 * and addresses are unique, and present where HCCL needs them. */
sp_status sp_rank_table_check(sp_rank_table *table, sp_error *err);

#endif
