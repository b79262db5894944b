/* Which cluster a table of runs calibrates, and which of its rows ran there. */
#ifndef SP_ENGINE_CALIBRATE_RUNS_CLUSTER_H
#define SP_ENGINE_CALIBRATE_RUNS_CLUSTER_H

#include "engine/input/scenario_table.h"
#include "model/presets/presets.h"

typedef struct {
    const sp_csv *csv;
    int column;
    bool takes_all;
    const char *name;        /* of --cluster; borrowed from the flags */
    const sp_preset *preset; /* what that rests on, or NULL */
} sp_row_choice;

/* Without a cluster among the flags, the rows must agree on one, which is put there. With one, it replaces
 * the rows' own; but where they name several, only its rows are chosen, and there must be one. Either way the
 * table stops reading its column of clusters. */
sp_status sp_choose_cluster(sp_scenario_table *table, const sp_read_options *options, sp_inputs *flags,
                            sp_row_choice *choice, sp_error *err);

bool sp_is_chosen_row(const sp_row_choice *choice, size_t row);

#endif
