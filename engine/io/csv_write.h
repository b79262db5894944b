/* Writing CSV that a spreadsheet opens as it was meant. */
#ifndef SP_ENGINE_IO_CSV_WRITE_H
#define SP_ENGINE_IO_CSV_WRITE_H

#include "engine/io/sink.h"

/* All zeros is plain CSV. Decimal commas bring semicolons with them. */
typedef struct {
    bool bom, semicolons, decimal_comma;
} sp_csv_dialect;

typedef struct {
    sp_sink *sink;
    char delimiter;
    bool decimal_comma, in_row;
} sp_csv_writer;

/* Writes the byte order mark, if one is wanted. To format rows on several threads, give each a memory sink
 * and a dialect without `bom`. */
sp_csv_writer sp_csv_begin(sp_sink *sink, sp_csv_dialect dialect);

/* Quotes if needed, and puts an apostrophe before text that a spreadsheet would take for a formula. */
void sp_csv_put_text(sp_csv_writer *csv, const char *text);

void sp_csv_put_empty(sp_csv_writer *csv);
void sp_csv_end_row(sp_csv_writer *csv);

/* Whether the text, after any apostrophes, starts like a formula. The reader undoes the guard by this. */
bool sp_csv_needs_guard(const char *text);

#endif
