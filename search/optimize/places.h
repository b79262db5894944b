/* From a split to its counts of cards and depths of pipeline. */
#ifndef SP_SEARCH_OPTIMIZE_PLACES_H
#define SP_SEARCH_OPTIMIZE_PLACES_H

#include "search/optimize/bound.h"

/* Gives the placed leads that may win. The split has its thrift, and one micro-batch takes work_s or more in
 * the whole model. Returns false when out of memory. */
bool sp_place_split(sp_bounder *bounder, const sp_lead *split, double work_s);

#endif
