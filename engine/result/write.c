#include "engine/result/write.h"

#include "engine/input/record.h"
#include "search/heap.h"

/* A block's text stays in a core's cache until it is written. */
enum { BLOCK_ROWS = 2048 };

sp_csv_dialect sp_dialect_of(const sp_inputs *in)
{
    return (sp_csv_dialect){.bom = sp_inputs_number(in, SP_SET_BOM) != 0,
                            .semicolons = sp_inputs_number(in, SP_SET_SEMICOLONS) != 0,
                            .decimal_comma = sp_inputs_number(in, SP_SET_DECIMAL_COMMA) != 0};
}

void sp_csv_put_column(sp_csv_writer *csv, const sp_job *job, const sp_estimate *estimate,
                       sp_column_id column)
{
    const sp_column *row = &sp_columns[column];
    if (row->type == SP_COLUMN_NUMBER && row->decimals > 0 && sp_column_applies(job, column)) {
        sp_csv_put_number(csv, estimate->values[column], row->decimals);
        return;
    }
    sp_csv_put_empty(csv);
    char *room = sp_sink_reserve(csv->sink, SP_COLUMN_TEXT_SIZE);
    if (room)
        sp_sink_advance(csv->sink, sp_column_text(job, estimate, column, room));
}

static void write_block(const sp_result *result, size_t block, sp_sink *sink)
{
    sp_csv_dialect dialect = sp_dialect_of(&result->inputs);
    dialect.bom = false;
    sp_csv_writer csv = sp_csv_begin(sink, dialect);
    const sp_selection *columns = &result->columns;
    const unsigned groups = sp_selection_groups(columns);
    sp_row_cursor cursor = {0};
    for (size_t i = block * BLOCK_ROWS; i < (block + 1) * BLOCK_ROWS && i < result->n_written; i++) {
        sp_estimate_next_row(&result->job, &result->sweep.rows[i], groups, &cursor);
        for (int k = 0; k < columns->count; k++)
            sp_csv_put_column(&csv, &result->job, &cursor.estimate, columns->ids[k]);
        sp_csv_end_row(&csv);
    }
}

/* Each thread formats blocks into memory, and they reach the sink in order. */
static sp_status write_blocks_in_parallel(const sp_result *result, size_t n_blocks, int n_threads,
                                          sp_sink *sink, sp_error *err)
{
    bool out_of_memory = false; /* touched only in the ordered part */
#pragma omp parallel num_threads(n_threads)
    {
        sp_sink text = sp_sink_to_memory();
        bool gave_up = false;
#pragma omp for ordered schedule(dynamic)
        for (size_t block = 0; block < n_blocks; block++) {
            sp_sink_clear(&text);
            if (!gave_up)
                write_block(result, block, &text);
#pragma omp ordered
            {
                size_t length;
                const char *bytes = sp_sink_text(&text, &length);
                out_of_memory |= sp_sink_failed(&text);
                if (!out_of_memory)
                    sp_write(sink, bytes, length);
                gave_up = out_of_memory || sp_sink_failed(sink);
            }
        }
        sp_sink_free(&text);
    }
    return out_of_memory ? SP_OUT_OF_MEMORY(err) : SP_OK;
}

sp_status sp_result_write_csv(const sp_result *result, sp_sink *sink, sp_error *err)
{
    sp_csv_writer csv = sp_csv_begin(sink, sp_dialect_of(&result->inputs));
    for (int i = 0; i < result->columns.count; i++)
        sp_csv_put_text(&csv, sp_columns[result->columns.ids[i]].name);
    sp_csv_end_row(&csv);

    const size_t n_blocks = (result->n_written + BLOCK_ROWS - 1) / BLOCK_ROWS;
    const size_t n_threads = n_blocks > 1 ? (size_t)sp_thread_count(&result->inputs) : 1;
    if (n_threads > 1) {
        SP_TRY(write_blocks_in_parallel(result, n_blocks, (int)(n_threads < n_blocks ? n_threads : n_blocks),
                                        sink, err));
    } else {
        for (size_t block = 0; block < n_blocks && !sp_sink_failed(sink); block++)
            write_block(result, block, sink);
    }
    return sp_sink_flush(sink, err);
}

sp_status sp_result_open(sp_outputs *outputs, const char *path, sp_result_files *files, sp_error *err)
{
    *files = (sp_result_files){0};
    if (path && sp_path_has_extension(path, ".json"))
        return SP_REFUSE(err, "%s: a result is a CSV; its run record is written beside it", path);
    SP_TRY(sp_outputs_open(outputs, path, SP_OUTPUT_PLAIN, &files->table, err));
    if (!sp_outputs_is_file(outputs, files->table))
        return SP_OK;
    char record_path[SP_PATH_SIZE];
    SP_TRY(sp_path_with_extension(record_path, path, SP_RECORD_EXTENSION, err));
    return sp_outputs_open(outputs, record_path, SP_OUTPUT_RUN_RECORD, &files->record, err);
}

sp_status sp_result_write(const sp_result *result, const sp_result_files *files, sp_error *err)
{
    SP_TRY(sp_result_write_csv(result, files->table, err));
    if (files->record)
        sp_record_write(files->record, &result->inputs, &result->notes, &result->sweep, result->n_written,
                        sp_sink_hash(files->table));
    return SP_OK;
}
