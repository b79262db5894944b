/* The last step of the search: every pipe, layout and load of one node. */
#ifndef SP_SEARCH_OPTIMIZE_NODE_H
#define SP_SEARCH_OPTIMIZE_NODE_H

#include "search/optimize/bench.h"

/* One thread's working memory. Starts as all zeros. */
typedef struct {
    sp_bounder *bounder;
    sp_folds folds;
    sp_bench bench;
} sp_node_solver;

/* Returns false when out of memory. */
bool sp_node_solver_init(sp_bounder *bounder, sp_node_solver *solver);

/* The bounder has the node's placed lead in hand. */
void sp_solve_node(sp_node_solver *solver, const sp_plan *node);

void sp_node_solver_free(sp_node_solver *solver);

#endif
