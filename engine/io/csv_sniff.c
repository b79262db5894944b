#include "engine/io/csv_sniff.h"

#include "search/heap.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { SAMPLE_BYTES = 1 << 17 };

static const char DELIMITERS[] = ",;\t", DIGITS[] = "0123456789";

typedef struct {
    size_t row, n_known, n_filled;
} header;

static header rate_row(const sp_csv_cells *cells, size_t row, sp_column_test *is_known)
{
    header rated = {.row = row};
    for (size_t i = 0; i < cells->rows[row].n_cells; i++) {
        const char *cell = sp_csv_cell_at(cells, row, i);
        rated.n_filled += *cell != '\0';
        rated.n_known += *cell && (!is_known || is_known(cell));
    }
    return rated;
}

/* A title is mostly one cell, so a tie goes to a row of several. */
static bool is_better(header a, header b)
{
    return a.n_known != b.n_known ? a.n_known > b.n_known : a.n_filled > 1 && b.n_filled <= 1;
}

static header best_header(const sp_csv_cells *cells, sp_column_test *is_known)
{
    header best = {0};
    for (size_t row = 0; row < cells->n_rows && row <= SP_MAX_CSV_TITLE_ROWS; row++) {
        const header rated = rate_row(cells, row, is_known);
        if (rated.n_known > 1 && 2 * rated.n_known >= rated.n_filled)
            return rated;
        if (is_better(rated, best))
            best = rated;
    }
    return best;
}

size_t sp_csv_find_header(const sp_csv_cells *cells, sp_column_test *is_known)
{
    return best_header(cells, is_known).row;
}

/* Excel's hint, which a spreadsheet may have quoted or padded on saving again. Returns 0 without one. */
static char take_sep_line(char *text)
{
    const char *hint = text + (*text == '"');
    if (strncasecmp(hint, "sep=", 4) != 0 || !hint[4] || strchr("\"\r\n", hint[4]))
        return '\0';
    const size_t length = strcspn(text, "\r\n");
    const char delimiter = hint[4];
    if (hint + 5 + strspn(hint + 5, "\" ,;\t") != text + length)
        return '\0';
    memset(text, ' ', length);
    return delimiter;
}

sp_status sp_csv_find_delimiter(char *text, sp_column_test *is_known, char *delimiter, sp_error *err)
{
    *delimiter = take_sep_line(text);
    if (*delimiter)
        return SP_OK;
    header best = {0};
    for (const char *candidate = DELIMITERS; *candidate; candidate++) {
        sp_csv_cells sample = {.text = sp_copy_text(text, strnlen(text, SAMPLE_BYTES))};
        /* A wrong delimiter, or the cut, may break the quoting; the rows before that are still evidence. */
        const sp_status status = sample.text
                                     ? sp_csv_split(&sample, *candidate, SP_MAX_CSV_TITLE_ROWS + 1, "", err)
                                     : SP_NO_MEMORY;
        const header found = best_header(&sample, is_known);
        sp_csv_cells_free(&sample);
        if (status == SP_NO_MEMORY)
            return SP_OUT_OF_MEMORY(err);
        if (candidate == DELIMITERS || is_better(found, best)) {
            best = found;
            *delimiter = *candidate;
        }
    }
    return SP_OK;
}

/* The digits after the mark, if the cell is digits, `mark`, digits and perhaps a percent sign. */
static const char *fraction_after(const char *cell, char mark)
{
    const char *at = cell + strspn(cell, DIGITS);
    if (at == cell || *at++ != mark)
        return NULL;
    const char *end = at + strspn(at, DIGITS);
    return end > at && (!*end || strcmp(end, "%") == 0) ? at : NULL;
}

/* "4,096" may be thousands and "8,16" a list; "70,5" and "0,85" are neither. */
static bool is_only_decimal(const char *cell, char mark)
{
    const char *fraction = fraction_after(cell, mark);
    if (!fraction)
        return false;
    if (cell[0] == '0')
        return true;
    const bool may_be_list = mark == ',' && fraction[0] != '0' && !strchr(fraction, '%') &&
                             strtoll(fraction, NULL, 10) > strtoll(cell, NULL, 10);
    return strspn(fraction, DIGITS) != 3 && !may_be_list;
}

/* Whether some cell can only be a number with this decimal mark, and none could have the other. */
static bool shows_mark(const sp_csv_cells *cells, char mark, char other)
{
    bool shown = false;
    for (size_t i = 0; i < cells->n_offsets; i++) {
        const char *cell = cells->text + cells->offsets[i];
        if (fraction_after(cell, other))
            return false;
        shown = shown || is_only_decimal(cell, mark);
    }
    return shown;
}

bool sp_csv_has_decimal_commas(const sp_csv_cells *cells, char delimiter)
{
    if (delimiter == ';')
        return !shows_mark(cells, '.', ',');
    return delimiter != ',' && shows_mark(cells, ',', '.');
}
