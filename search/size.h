/* A look at a sweep's size before it starts. */
#ifndef SP_SEARCH_SIZE_H
#define SP_SEARCH_SIZE_H

#include "search/survey.h"

#define SP_MAX_PLANS 1e12 /* in one sweep or shard */

typedef struct {
    double plans, frames; /* valid ones */
} sp_survey_size;

/* Estimated from a sample that does not depend on threads. */
sp_status sp_guess_size(const sp_survey *survey, sp_survey_size *size, sp_error *err);

/* Estimates the plans, and refuses a survey that is past SP_MAX_PLANS or would keep more than
 * SP_MAX_KEPT_ROWS. */
sp_status sp_check_size(const sp_survey *survey, double *plans, sp_error *err);

#endif
