/* Takes a scenario's plan to a trainer, which may not be the framework that it was ranked under. */
#ifndef SP_ENGINE_LAUNCH_TRANSFER_H
#define SP_ENGINE_LAUNCH_TRANSFER_H

#include "model/plan.h"

/* Built inputs, their job, and a plan that is valid for it. */
typedef struct {
    sp_inputs inputs;
    sp_job job;
    sp_plan plan;
} sp_planned;

/* `scenario` is not built yet. `framework` replaces its own, unless it is SP_N_FRAMEWORKS. A plan that the
 * trainer cannot run is refused with the cause and the nearest one that it can; with take_nearest that one is
 * the result, and the cause a warning. */
sp_status sp_transfer_plan(const sp_inputs *scenario, sp_framework_id framework, bool take_nearest,
                           sp_planned *planned, sp_notes *notes, sp_error *err);

#endif
