/* The first leads: the ways to split a layer. */
#ifndef SP_SEARCH_OPTIMIZE_SPLITS_H
#define SP_SEARCH_OPTIMIZE_SPLITS_H

#include "search/optimize/quest.h"

/* The options that a node adds to its split. Those that compute does not read come last. */
enum { SP_FIRST_SPLIT_OPTION = 1, SP_FIRST_EXCHANGE_OPTION = 5, SP_N_NODE_DIMS = 7 };
extern const sp_dim sp_node_dims[SP_N_NODE_DIMS];

bool sp_suits(const sp_quest *quest, sp_frame frame, int cards);

/* The least or the most of the counts that suit a split; 0 for none. */
int sp_find_cards(const sp_quest *quest, const sp_frame *frame, bool wants_most);

/* Gives a lead for each split that suits one of the quest's card counts. */
void sp_list_splits(sp_scout *scout);

#endif
