/* An .xlsx file, written by libxlsxwriter one sheet and one row after another, as a CSV is. The first failure
 * sticks and makes later calls do nothing. */
#ifndef SP_ENGINE_IO_WORKBOOK_H
#define SP_ENGINE_IO_WORKBOOK_H

#include "engine/io/sink.h"

enum { SP_MAX_SHEET_ROWS = 1048575 /* below the header */ };

typedef struct sp_workbook sp_workbook;

/* `name` starts messages, and is borrowed. */
sp_status sp_workbook_begin(const char *name, sp_workbook **book, sp_error *err);

/* Writes the file's bytes to the sink and frees the workbook. The same cells give the same bytes. */
sp_status sp_workbook_end(sp_workbook *book, sp_sink *sink, sp_error *err);

/* Starts a sheet whose first row is a frozen header with filters. */
void sp_workbook_add_table(sp_workbook *book, const char *name);

/* Text is never taken for a formula. A number that is not finite leaves its cell empty. */
void sp_workbook_put_text(sp_workbook *book, const char *text);
void sp_workbook_put_number(sp_workbook *book, double value, int decimals);
void sp_workbook_put_truth(sp_workbook *book, bool value);
void sp_workbook_end_row(sp_workbook *book);

enum { SP_ANY_DECIMALS = -1 };

typedef struct {
    const char *name;
    size_t first_row, n_rows; /* from 0, below the header; a series without rows is left out */
    uint32_t colour;          /* 0xRRGGBB */
    uint8_t marker_size;
} sp_chart_series;

typedef struct {
    const char *sheet_name, *data_sheet_name, *title, *x_title, *y_title;
    int x_column, y_column;
    const sp_chart_series *series; /* later ones are drawn on top */
    size_t n_series;
} sp_scatter_chart;

/* A sheet with one chart, of the cells of a table that may be added later. */
void sp_workbook_add_chart(sp_workbook *book, const sp_scatter_chart *chart);

#endif
