/* Which columns a result is written with. */
#ifndef SP_ENGINE_RESULT_SELECTION_H
#define SP_ENGINE_RESULT_SELECTION_H

#include "search/sweep.h"

typedef struct {
    int count;
    sp_column_id ids[SP_N_COLUMNS];
} sp_selection;

/* Reads a value of the setting `columns`: names separated by commas, where `default` and `all` stand for
 * many. The default has the objectives too. Refuses an unknown or repeated name, and a column that the job
 * does not have. */
sp_status sp_selection_parse(const char *text, const sp_job *job, const sp_objective *objectives,
                             int n_objectives, sp_selection *selection, sp_error *err);

bool sp_selection_has(const sp_selection *selection, sp_column_id column);

/* The groups that sp_estimate_groups must fill for these columns. */
unsigned sp_selection_groups(const sp_selection *selection);

#endif
