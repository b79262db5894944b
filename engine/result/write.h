/* Writing a result: the ranked CSV, and the run record beside it. */
#ifndef SP_ENGINE_RESULT_WRITE_H
#define SP_ENGINE_RESULT_WRITE_H

#include "engine/io/csv_write.h"
#include "engine/io/output.h"
#include "engine/result/result.h"

typedef struct {
    sp_sink *table;
    sp_sink *record;           /* NULL when the table goes to a pipe or a device */
    const char *workbook_path; /* borrowed; NULL when the table is a CSV */
} sp_result_files;

/* Opens both in the group, before the sweep, so that a bad path is reported at once. NULL is standard output.
 * A path that ends in .xlsx gets a workbook. The caller commits the group after sp_result_write. */
sp_status sp_result_open(sp_outputs *outputs, const char *path, sp_result_files *files, sp_error *err);

sp_status sp_result_write(const sp_result *result, const sp_result_files *files, sp_error *err);

/* The CSV alone. Large ones are formatted on the scenario's threads. */
sp_status sp_result_write_csv(const sp_result *result, sp_sink *sink, sp_error *err);

/* From the settings bom, semicolons and decimal_comma. */
sp_csv_dialect sp_dialect_of(const sp_inputs *in);

#endif
