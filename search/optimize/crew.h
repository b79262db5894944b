/* Runs one trainer's search on threads. */
#ifndef SP_SEARCH_OPTIMIZE_CREW_H
#define SP_SEARCH_OPTIMIZE_CREW_H

#include "search/control.h"
#include "search/optimize/quest.h"

typedef struct {
    sp_podium podium; /* starts with its aim */
    uint64_t n_timed;
    double n_covered; /* combinations of the axes, before the rules that join them */
    bool is_unproven; /* the work ran out */
} sp_quest_result;

/* The quest has its job, goal, space and shard; this fills the rest, and frees it. `is_plain` estimates every
 * plan. */
sp_status sp_run_quest(sp_quest *quest, bool is_plain, const sp_sweep_control *control,
                       sp_quest_result *result, sp_error *err);

#endif
