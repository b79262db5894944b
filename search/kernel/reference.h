/* The plain twin of the fast kernel: every plan is estimated on its own, with no cache, bound or vector. */
#ifndef SP_SEARCH_KERNEL_REFERENCE_H
#define SP_SEARCH_KERNEL_REFERENCE_H

#include "search/kernel/harvest.h"
#include "search/space/region.h"

void sp_reference_kernel(const sp_region *region, sp_harvest *harvest);

#endif
