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

typedef struct {
    sp_framework_id framework; /* replaces the scenario's own, unless it is SP_N_FRAMEWORKS */
    bool was_ranked;           /* the plan is a row of a result, so the user knows its figures there */
    bool take_nearest;
} sp_transfer;

/* `given` is not built yet. A plan that the trainer cannot run is refused with the cause and the nearest one
 * that it can; with take_nearest that one is the result, and the cause a warning. */
sp_status sp_transfer_plan(const sp_inputs *given, sp_transfer transfer, sp_planned *planned, sp_notes *notes,
                           sp_error *err);

#endif
