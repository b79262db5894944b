/* A look at a sweep's size before it starts. */
#ifndef SP_SEARCH_SIZE_H
#define SP_SEARCH_SIZE_H

#include "search/survey.h"

#define SP_MAX_PLANS 1e12 /* in one sweep or shard */

/* The survey's valid plans, estimated from a sample that does not depend on threads. */
sp_status sp_guess_plans(const sp_survey *survey, double *plans, sp_error *err);

/* The same, and refuses a survey that is past SP_MAX_PLANS or would keep more than SP_MAX_KEPT_ROWS. */
sp_status sp_check_size(const sp_survey *survey, double *plans, sp_error *err);

#endif
