/* One plan, explained: what `eval` prints. */
#ifndef SP_ENGINE_VIEW_PLAN_VIEW_H
#define SP_ENGINE_VIEW_PLAN_VIEW_H

#include "engine/view/text.h"
#include "model/estimate.h"

/* The inputs are those that built the job. */
void sp_view_plan(sp_sink *sink, const sp_style *style, const sp_inputs *in, const sp_job *job,
                  const sp_estimate *estimate);

#endif
