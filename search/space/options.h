/* The options of a region. */
#ifndef SP_SEARCH_SPACE_OPTIONS_H
#define SP_SEARCH_SPACE_OPTIONS_H

#include "search/space/region.h"

/* Sets the shapes, loads and flags of a region that has its frame and stages. Returns false when out of
 * memory. */
bool sp_list_options(sp_region *region, const sp_space *space, uint64_t rejected[SP_N_VERDICTS]);

#endif
