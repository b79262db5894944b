#include "engine/calibrate/runs_cluster.h"

#include "engine/calibrate/cluster.h"
#include "engine/io/path.h"
#include "model/schema/characters.h"

#include <string.h>

static bool is_same_cluster(const char *a, const char *b)
{
    const sp_preset *preset = sp_preset_find(SP_CLUSTER_PRESET, a);
    return preset ? preset == sp_preset_find(SP_CLUSTER_PRESET, b) : strcmp(a, b) == 0;
}

static bool names_base(const sp_row_choice *choice, const char *cell)
{
    return !*cell || is_same_cluster(cell, choice->name) ||
           (choice->preset && is_same_cluster(cell, choice->preset->name));
}

bool sp_is_chosen_row(const sp_row_choice *choice, size_t row)
{
    return choice->takes_all || names_base(choice, sp_csv_cell(choice->csv, row, choice->column));
}

/* The first row that names a cluster other than `name`; the count of rows if none does. */
static size_t first_other_row(const sp_row_choice *choice, const char *name)
{
    size_t row = 0;
    for (; row < sp_csv_rows(choice->csv); row++) {
        const char *cell = sp_csv_cell(choice->csv, row, choice->column);
        if (*cell && !is_same_cluster(cell, name))
            break;
    }
    return row;
}

static sp_status take_rows_cluster(const sp_csv *csv, const char *name, sp_inputs *flags, sp_error *err)
{
    char path[SP_PATH_SIZE];
    if (sp_preset_find(SP_CLUSTER_PRESET, name))
        return sp_inputs_set(flags, SP_SET_CLUSTER, name, SP_FROM_FLAG, err);
    SP_TRY(sp_path_beside(path, sp_csv_path(csv), name, err));
    return sp_inputs_set(flags, SP_SET_CLUSTER, sp_path_exists(path) ? path : name, SP_FROM_FLAG, err);
}

static sp_status choose_among_rows(const sp_row_choice *choice, const char *first_name, sp_notes *notes,
                                   sp_error *err)
{
    const char *path = sp_csv_path(choice->csv);
    char quoted[SP_QUOTED_SIZE];
    if (choice->takes_all) {
        if (!names_base(choice, first_name))
            sp_note(notes, SP_WARNING, "%s names the cluster %s, but its rows were taken to have run on %s",
                    path, sp_quoted(first_name, quoted), choice->name);
        return SP_OK;
    }
    size_t n_chosen = 0;
    for (size_t row = 0; row < sp_csv_rows(choice->csv); row++)
        n_chosen += sp_is_chosen_row(choice, row);
    if (n_chosen == 0)
        return SP_REFUSE(err, "%s: the rows ran on several clusters, and none on %s", path, choice->name);
    sp_note(notes, SP_WARNING, "%s: %zu of its %zu rows ran on other clusters than %s, and were left out",
            path, sp_csv_rows(choice->csv) - n_chosen, sp_csv_rows(choice->csv), choice->name);
    return SP_OK;
}

sp_status sp_choose_cluster(sp_scenario_table *table, const sp_read_options *options, sp_inputs *flags,
                            sp_row_choice *choice, sp_error *err)
{
    const sp_csv *csv = table->csv;
    *choice = (sp_row_choice){.csv = csv, .column = table->column_of[SP_SET_CLUSTER], .takes_all = true};
    table->column_of[SP_SET_CLUSTER] = -1;
    const size_t first = first_other_row(choice, "");
    if (first == sp_csv_rows(csv))
        return SP_OK;
    const char *first_name = sp_csv_cell(csv, first, choice->column);
    const size_t second = first_other_row(choice, first_name);
    choice->takes_all = second == sp_csv_rows(csv);

    if (sp_inputs_has(flags, SP_SET_CLUSTER)) {
        choice->name = sp_inputs_text(flags, SP_SET_CLUSTER);
        SP_TRY(sp_base_preset(choice->name, options, &choice->preset, err));
        return choose_among_rows(choice, first_name, options ? options->notes : NULL, err);
    }
    char quoted[2][SP_QUOTED_SIZE];
    if (!choice->takes_all)
        return SP_REFUSE(
            err,
            "%s:%zu: cluster: %s is not the %s of line %zu; a cluster file describes one cluster, so "
            "choose it with --cluster",
            sp_csv_path(csv), sp_csv_line(csv, second),
            sp_quoted(sp_csv_cell(csv, second, choice->column), quoted[0]), sp_quoted(first_name, quoted[1]),
            sp_csv_line(csv, first));
    return take_rows_cluster(csv, first_name, flags, err);
}
