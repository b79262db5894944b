/* Bounds a placed lead or a node over its pipes, layouts and shardings. A pipe's mean stage bounds all its
 * layouts, and a placed lead bounds its nodes, so most are never looked at. */
#ifndef SP_SEARCH_OPTIMIZE_BOUND_H
#define SP_SEARCH_OPTIMIZE_BOUND_H

#include "search/optimize/room.h"

/* A layout that may win. */
typedef struct {
    double merit;
    const sp_pipe *pipe;
    const sp_pipe_layout *layout;
} sp_prospect;

/* One thread's. */
typedef struct {
    sp_scout *scout;
    const sp_thrift *thrift;
    sp_shardings shardings;
    double send_s;
    /* What is in hand. */
    sp_plan plan;
    bool is_node;
    sp_tariff tariff;
    sp_menu menu;
    double n_micro_batches;
    /* Where counts of cards are bounded together, the most micro-batches and the fewest; else 0. */
    double most_micro_batches, fewest_micro_batches;
    sp_pace pace;
    /* The least step of each sharding, infinite where it cannot win: under the placed lead, under the pipe in
     * hand, and under its layout. */
    double *placed_s, *piped_s, *steps_s;
    size_t step_capacity;
    double *pipe_merits; /* under the placed lead */
    sp_prospect *prospects;
    size_t n_prospects;
} sp_bounder;

/* It starts as all zeros. These two return false when out of memory. */
bool sp_bounder_init(sp_scout *scout, sp_bounder *bounder);

/* Takes the lead in hand as a placed one. */
bool sp_take_placed(sp_bounder *bounder, const sp_lead *lead);

/* Bounds a placed lead with a pipeline or ZeRO-1 on every count of cards from `fewest` up to its own. Gives
 * the least that a step takes for each micro-batch, or infinity if no count can win. Returns false when out
 * of memory. */
bool sp_bound_counts(sp_bounder *bounder, const sp_lead *lead, int fewest, double *each_s);

/* Takes one of the placed lead's nodes in hand. */
void sp_take_node(sp_bounder *bounder, const sp_plan *node, const sp_tariff *tariff);

/* No plan that can win has more; 0 if there is none. */
double sp_bound_merit(sp_bounder *bounder);

/* The same for a placed lead, whose nodes then leave out what it has ruled out. */
double sp_bound_nodes(sp_bounder *bounder);

/* Lists a node's layouts that may win, the likeliest first. */
void sp_list_prospects(sp_bounder *bounder);

/* Gives the plan that layout, and sets the pace and steps_s. Returns whether it may still win. */
bool sp_take_prospect(sp_bounder *bounder, const sp_prospect *prospect);

void sp_bounder_free(sp_bounder *bounder);

#endif
