/* The state of the what-if page: a scenario, and the texts typed over it, which act as eval's flags do. */
#ifndef SP_ENGINE_WEB_WHATIF_H
#define SP_ENGINE_WEB_WHATIF_H

#include "model/estimate.h"

/* Starts as all zeros. */
typedef struct {
    sp_inputs scenario;         /* with its presets in */
    sp_notes notes;             /* from reading it */
    char *edits[SP_N_SETTINGS]; /* NULL where nothing was typed; "" where the value was taken away */
} sp_whatif;

typedef struct {
    sp_inputs inputs; /* built */
    sp_job job;
    sp_notes notes;
    sp_estimate estimate;
} sp_outcome;

/* Replaces the scenario, and forgets the edits. notes may be NULL. */
void sp_whatif_reset(sp_whatif *state, const sp_inputs *scenario, const sp_notes *notes);

/* A bad text is kept too, for sp_whatif_evaluate to refuse. Naming a model or a cluster takes away the
 * figures of the one before, and a model also the plan, but for its cards. */
sp_status sp_whatif_edit(sp_whatif *state, sp_setting_id id, const char *text, sp_error *err);

/* Refuses an edit that is not a value of its setting. */
sp_status sp_whatif_check_edit(const sp_whatif *state, sp_setting_id id, sp_error *err);

sp_status sp_whatif_evaluate(const sp_whatif *state, sp_outcome *outcome, sp_error *err);

#endif
