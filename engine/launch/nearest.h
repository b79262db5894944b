/* The plan of a trainer that is closest to one it cannot run. */
#ifndef SP_ENGINE_LAUNCH_NEAREST_H
#define SP_ENGINE_LAUNCH_NEAREST_H

#include "model/estimate.h"

/* On the same cards, under job->framework. Distance is the sum of each degree's change in doublings, and one
 * for each other option changed. Plans that fit come first, then the nearest, then the fastest. tp, pp, cp
 * and ep may only shrink. Returns false when none is valid. */
bool sp_nearest_plan(const sp_job *job, const sp_plan *wanted, sp_estimate *nearest);

#endif
