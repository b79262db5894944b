/* The axes that a sweep holds at their defaults. */
#ifndef SP_ENGINE_RESULT_CLOSED_AXES_H
#define SP_ENGINE_RESULT_CLOSED_AXES_H

#include "engine/result/result.h"
#include "model/axes.h"
#include "search/control.h"

/* Whether the user left the axis alone, the sweep tries one value of it, and the job could use another. Axes
 * that change the numerics are never a search's to open. The inputs are built. */
bool sp_axis_is_closed(const sp_inputs *in, const sp_job *job, sp_dim dim);

/* What a quick part of `optimize` finds on the cards and at the batch of a sweep's recommended plan. */
typedef struct {
    double gain_pct; /* in throughput; 0 if it finds nothing faster, or was not asked */
    sp_plan plan;
    const char *trainer;
} sp_glance;

/* Does nothing for a result without a recommended plan, or without a closed axis. */
sp_status sp_glance_beyond(const sp_result *result, const sp_sweep_control *control, sp_glance *glance,
                           sp_error *err);

#endif
