/* The numbers of a ranked CSV, after a spreadsheet may have formatted them. */
#ifndef SP_ENGINE_RESULT_CELLS_H
#define SP_ENGINE_RESULT_CELLS_H

#include "engine/io/csv_read.h"
#include "model/schema/columns.h"

/* '.' or ','. One cell such as 74.586 cannot tell a decimal mark from a mark of thousands, but a table can.
 * column_at gives each column's place in the table, or -1. */
char sp_decimal_mark_of(const sp_csv *table, const int column_at[SP_N_COLUMNS]);

typedef struct {
    double value;
    double last_digit; /* its unit: 0.01 for "74.59", 1e9 for "1.23E+11" */
} sp_cell_number;

/* False for an empty cell, and for one that is not a number. */
bool sp_cell_number_parse(const char *cell, char decimal_mark, sp_cell_number *number);

#endif
