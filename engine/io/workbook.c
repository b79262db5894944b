#include "engine/io/workbook.h"

#include "engine/io/csv_read.h"
#include "engine/io/system_error.h"
#include "engine/io/workbook_check.h"
#include "search/heap.h"

#include <sys/mman.h>
#include <unistd.h>
#include <xlsxwriter.h>

enum { FILTER_BUTTON_WIDTH = 5, MAX_COLUMN_WIDTH = 60 };
enum { LIBRARY_BYTES = 4 << 20 };
enum { HEADER_COLOUR = 0xDDE6F0, GRID_COLOUR = 0xE3E3E3, CHART_SCALE = 2, TITLE_POINTS = 13 };

struct sp_workbook {
    const char *name;
    int fd; /* a file in memory: libxlsxwriter 1.1.4 writes only to a path */
    char path[SP_NUMBER_SIZE];
    lxw_workbook *workbook;
    lxw_format *header, *plain, *truth, *number[SP_MAX_DECIMALS + 1];
    lxw_error failure;
    lxw_worksheet *table; /* NULL once it is finished */
    size_t n_cells;
    lxw_row_t row;
    lxw_col_t column, n_columns;
    uint8_t widths[2 * SP_MAX_CSV_COLUMNS];
};

static void check(sp_workbook *book, lxw_error result)
{
    if (!book->failure)
        book->failure = result;
}

/* Passes on what the library made, and notes its absence. */
static void *made(sp_workbook *book, void *object)
{
    check(book, object ? LXW_NO_ERROR : LXW_ERROR_MEMORY_MALLOC_FAILED);
    return object;
}

/* Memory was seen to at the start, so what a sheet can lack is its temporary file. */
static lxw_worksheet *add_sheet(sp_workbook *book, const char *name)
{
    lxw_worksheet *sheet = workbook_add_worksheet(book->workbook, name);
    check(book, sheet ? LXW_NO_ERROR : LXW_ERROR_CREATING_TMPFILE);
    return sheet;
}

static void count_cell(sp_workbook *book, lxw_error result)
{
    check(book, result);
    book->n_cells++;
}

static void set_up(sp_workbook *book)
{
    /* A fixed date, the first that a zip file can hold, keeps the bytes the same from run to run. */
    lxw_doc_properties properties = {.created = 315532800};
    check(book, workbook_set_properties(book->workbook, &properties));
    book->header = made(book, workbook_add_format(book->workbook));
    book->plain = made(book, workbook_add_format(book->workbook));
    book->truth = made(book, workbook_add_format(book->workbook));
    if (book->failure)
        return;
    format_set_bold(book->header);
    format_set_bg_color(book->header, HEADER_COLOUR);
    lxw_format *const at_left[] = {book->header, book->plain, book->truth};
    for (size_t i = 0; i < SP_COUNT_OF(at_left); i++)
        format_set_indent(at_left[i], 1);
    /* Without a format of its own, LibreOffice shows a boolean beside a number as 1. */
    format_set_num_format(book->truth, "\"TRUE\";\"TRUE\";\"FALSE\"");
}

/* libxlsxwriter crashes or drops parts when an allocation fails. Row by row it needs little, and it is not
 * started without that. */
static bool has_room_for_library(void)
{
    void *room = sp_alloc(LIBRARY_BYTES, 1);
    const bool has_room = room != NULL;
    sp_free(room);
    return has_room;
}

sp_status sp_workbook_begin(const char *name, sp_workbook **book, sp_error *err)
{
    *book = NULL;
    if (!has_room_for_library())
        return SP_OUT_OF_MEMORY(err);
    const int fd = memfd_create("workbook", MFD_CLOEXEC);
    if (fd < 0)
        return sp_system_error(err, name, "write", errno);
    char path[SP_NUMBER_SIZE];
    sp_format(path, sizeof path, "/proc/self/fd/%d", fd);
    lxw_workbook_options options = {.constant_memory = LXW_TRUE};
    sp_workbook *own = sp_alloc(1, sizeof *own);
    if (own)
        own->workbook = workbook_new_opt(path, &options);
    if (!own || !own->workbook) {
        sp_free(own);
        close(fd);
        return SP_OUT_OF_MEMORY(err);
    }
    own->name = name;
    own->fd = fd;
    memcpy(own->path, path, sizeof path);
    set_up(own);
    *book = own;
    return SP_OK;
}

static void finish_table(sp_workbook *book)
{
    if (book->failure || !book->table || book->row == 0)
        return;
    for (lxw_col_t column = 0; column < book->n_columns; column++)
        check(book, worksheet_set_column(book->table, column, column, book->widths[column], NULL));
    check(book, worksheet_autofilter(book->table, 0, 0, book->row - 1, book->n_columns - 1));
    worksheet_freeze_panes(book->table, 1, 0);
    worksheet_set_landscape(book->table);
    check(book, worksheet_repeat_rows(book->table, 0, 0));
    if (ferror(book->table->optimize_tmpfile))
        check(book, LXW_ERROR_CREATING_TMPFILE);
    book->table = NULL;
}

void sp_workbook_add_table(sp_workbook *book, const char *name)
{
    finish_table(book);
    if (book->failure)
        return;
    book->table = add_sheet(book, name);
    book->row = book->column = book->n_columns = 0;
    memset(book->widths, 0, sizeof book->widths);
}

/* A byte counts as one digit's width, which also suits the three bytes of a Chinese character. */
static void end_cell(sp_workbook *book, size_t length)
{
    const size_t wanted = length + (book->row == 0 ? FILTER_BUTTON_WIDTH : 3);
    const uint8_t width = wanted < MAX_COLUMN_WIDTH ? (uint8_t)wanted : MAX_COLUMN_WIDTH;
    if (book->column < sizeof book->widths && width > book->widths[book->column])
        book->widths[book->column] = width;
    if (++book->column > book->n_columns && book->column <= sizeof book->widths)
        book->n_columns = book->column;
}

void sp_workbook_put_text(sp_workbook *book, const char *text)
{
    if (!book->failure && *text)
        count_cell(book, worksheet_write_string(book->table, book->row, book->column, text,
                                                book->row == 0 ? book->header : book->plain));
    end_cell(book, strlen(text));
}

static lxw_format *number_format(sp_workbook *book, int decimals)
{
    if (decimals == SP_ANY_DECIMALS)
        return book->plain;
    if (!book->number[decimals]) {
        char pattern[SP_NUMBER_SIZE];
        sp_format(pattern, sizeof pattern, "0%.*s", decimals > 0 ? decimals + 1 : 0, ".000000000000000");
        book->number[decimals] = made(book, workbook_add_format(book->workbook));
        if (book->number[decimals])
            format_set_num_format(book->number[decimals], pattern);
    }
    return book->number[decimals];
}

void sp_workbook_put_number(sp_workbook *book, double value, int decimals)
{
    char text[SP_NUMBER_SIZE];
    if (!book->failure && isfinite(value))
        count_cell(book, worksheet_write_number(book->table, book->row, book->column, value,
                                                number_format(book, decimals)));
    end_cell(book, isfinite(value) ? sp_format_fixed(text, value, decimals > 0 ? decimals : 0) : 0);
}

void sp_workbook_put_truth(sp_workbook *book, bool value)
{
    if (!book->failure)
        count_cell(book, worksheet_write_boolean(book->table, book->row, book->column, value, book->truth));
    end_cell(book, strlen("FALSE"));
}

void sp_workbook_end_row(sp_workbook *book)
{
    book->row++;
    book->column = 0;
}

static void add_series(sp_workbook *book, lxw_chart *drawing, const sp_scatter_chart *chart,
                       const sp_chart_series *own)
{
    lxw_chart_series *series = made(book, chart_add_series(drawing, NULL, NULL));
    if (!series)
        return;
    const lxw_row_t first = (lxw_row_t)own->first_row + 1, last = (lxw_row_t)(own->first_row + own->n_rows);
    const lxw_col_t x = (lxw_col_t)chart->x_column, y = (lxw_col_t)chart->y_column;
    chart_series_set_categories(series, chart->data_sheet_name, first, x, last, x);
    chart_series_set_values(series, chart->data_sheet_name, first, y, last, y);
    chart_series_set_name(series, own->name);
    chart_series_set_marker_type(series, LXW_CHART_MARKER_CIRCLE);
    chart_series_set_marker_size(series, own->marker_size);
    chart_series_set_marker_fill(series, &(lxw_chart_fill){.color = own->colour});
    chart_series_set_marker_line(series, &(lxw_chart_line){.color = own->colour});
}

static void label_axis(lxw_chart_axis *axis, const char *title)
{
    chart_axis_set_name(axis, title);
    chart_axis_set_num_format(axis, "[>=1000]#,##0;General");
    chart_axis_major_gridlines_set_visible(axis, LXW_TRUE);
    chart_axis_major_gridlines_set_line(axis, &(lxw_chart_line){.color = GRID_COLOUR});
}

void sp_workbook_add_chart(sp_workbook *book, const sp_scatter_chart *chart)
{
    finish_table(book);
    if (book->failure)
        return;
    lxw_worksheet *sheet = add_sheet(book, chart->sheet_name);
    lxw_chart *drawing = made(book, workbook_add_chart(book->workbook, LXW_CHART_SCATTER));
    if (!sheet || !drawing)
        return;
    for (size_t i = 0; i < chart->n_series; i++)
        if (chart->series[i].n_rows > 0)
            add_series(book, drawing, chart, &chart->series[i]);
    chart_title_set_name(drawing, chart->title);
    chart_title_set_name_font(drawing, &(lxw_chart_font){.size = TITLE_POINTS});
    chart_legend_set_position(drawing, LXW_CHART_LEGEND_BOTTOM);
    label_axis(drawing->x_axis, chart->x_title);
    label_axis(drawing->y_axis, chart->y_title);
    worksheet_gridlines(sheet, LXW_HIDE_ALL_GRIDLINES);
    worksheet_set_landscape(sheet);
    worksheet_fit_to_pages(sheet, 1, 1);
    lxw_chart_options size = {.x_scale = CHART_SCALE, .y_scale = CHART_SCALE};
    if (!book->failure)
        check(book, worksheet_insert_chart_opt(sheet, 0, 0, drawing, &size));
}

static sp_status copy_bytes(const sp_workbook *book, sp_sink *sink, sp_error *err)
{
    sp_content content;
    SP_TRY(sp_read_bytes(book->path, SP_MAX_CSV_BYTES, NULL, &content, err));
    const sp_status status = sp_check_workbook(content.data, content.length, book->n_cells, book->name, err);
    if (status == SP_OK)
        sp_write(sink, content.data, content.length);
    sp_free(content.data);
    return status == SP_OK ? sp_sink_flush(sink, err) : status;
}

static sp_status close_workbook(sp_workbook *book, sp_error *err)
{
    if (book->failure)
        lxw_workbook_free(book->workbook);
    else
        check(book, workbook_close(book->workbook));
    if (book->failure == LXW_ERROR_MEMORY_MALLOC_FAILED)
        return SP_OUT_OF_MEMORY(err);
    if (book->failure == LXW_ERROR_CREATING_TMPFILE)
        return SP_FAIL(err, SP_IO, "%s: cannot write its temporary files; is /tmp full?", book->name);
    if (book->failure)
        return SP_FAIL(err, SP_IO, "%s: cannot write: %s", book->name, lxw_strerror(book->failure));
    return SP_OK;
}

sp_status sp_workbook_end(sp_workbook *book, sp_sink *sink, sp_error *err)
{
    finish_table(book);
    sp_status status = close_workbook(book, err);
    if (status == SP_OK)
        status = copy_bytes(book, sink, err);
    close(book->fd);
    sp_free(book);
    return status;
}
