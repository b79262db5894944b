/* What a CSV file does not state: its delimiter, its header and its decimal mark. */
#ifndef SP_ENGINE_IO_CSV_SNIFF_H
#define SP_ENGINE_IO_CSV_SNIFF_H

#include "engine/io/csv_cells.h"

#include <stdbool.h>

enum { SP_MAX_CSV_TITLE_ROWS = 50 };

typedef bool sp_column_test(const char *name);

/* Takes the delimiter from a `sep=` line, which it blanks, or else the one that gives the best header. */
sp_status sp_csv_find_delimiter(char *text, sp_column_test *is_known, char *delimiter, sp_error *err);

/* The first row of several known names, else the row with most of them. */
size_t sp_csv_find_header(const sp_csv_cells *cells, sp_column_test *is_known);

/* Semicolons suggest decimal commas and tabs decimal points, unless the cells show otherwise. */
bool sp_csv_has_decimal_commas(const sp_csv_cells *cells, char delimiter);

#endif
