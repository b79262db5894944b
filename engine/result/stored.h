/* A ranked CSV read back with its run record.
 *
 * A CSV whose bytes are those that the record describes is taken as it is. Any other, such as one that a
 * spreadsheet sorted and saved, must show the figures that the record's scenario gives for its plans. */
#ifndef SP_ENGINE_RESULT_STORED_H
#define SP_ENGINE_RESULT_STORED_H

#include "engine/input/record.h"
#include "engine/io/csv_read.h"
#include "engine/result/result.h"

typedef struct {
    /* Its sweep has the objectives too, and the file's rows in their present order: row i has the cells of
     * row i of the table. */
    sp_record record;
    sp_csv *table;
    int column_at[SP_N_COLUMNS]; /* in the table; -1 for a column that it lacks */
    char decimal_mark;
    bool is_verbatim; /* its bytes are as they were written */
} sp_stored;

/* Messages start with a file's path, and options->notes is told of a file that was saved again. A CSV without
 * plan_id is swept again for its plans, and must then be verbatim. *stored is NULL on failure. */
sp_status sp_stored_load(const char *path, const sp_read_options *options, sp_stored **stored, sp_error *err);

/* Accepts NULL. */
void sp_stored_free(sp_stored *stored);

/* The index of the row that `which` names: a number from 1, in the file's present order, or a plan_id. */
sp_status sp_stored_find(const sp_stored *stored, const char *which, size_t *row, sp_error *err);

/* A number as the file has it, which an older program may have computed otherwise than this one would. It
 * is computed now when the file lacks the column. */
double sp_stored_value(const sp_stored *stored, size_t row, sp_column_id column);

/* The rank that this program gives each row among the file's plans. The caller frees *ranks. */
sp_status sp_stored_ranks(const sp_stored *stored, int **ranks, sp_error *err);

/* Whether this version of the program wrote it. */
bool sp_stored_is_this_programs(const sp_stored *stored);

/* The result as it was ranked, whatever order the file has now, with this program's figures. */
sp_status sp_stored_to_result(const sp_stored *stored, sp_result **result, sp_error *err);

#endif
