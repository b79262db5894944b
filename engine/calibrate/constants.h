/* Fits the constants of the time and memory models to measured runs. */
#ifndef SP_ENGINE_CALIBRATE_CONSTANTS_H
#define SP_ENGINE_CALIBRATE_CONSTANTS_H

#include "engine/calibrate/runs.h"

/* Starts from cluster->after, and leaves alone what logs have measured. Fills in the runs' `after` and
 * `held_out`, and sets time_error_pct and memory_error_pct from them. Fails only for lack of memory. */
sp_status sp_fit_constants(sp_runs *runs, sp_fitted_cluster *cluster, sp_notes *notes, sp_error *err);

#endif
