/* From a split down to nodes. */
#ifndef SP_SEARCH_OPTIMIZE_DESCENT_H
#define SP_SEARCH_OPTIMIZE_DESCENT_H

#include "search/optimize/bound.h"

/* Follows a lead that is not yet a node. The bounder has it in hand if it is placed. */
void sp_descend(sp_bounder *bounder, const sp_lead *lead);

#endif
