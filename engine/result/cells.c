#include "engine/result/cells.h"

#include "model/schema/number.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS_LOOKED_AT = 100, GROUP_DIGITS = 3 };
static const char digits[] = "0123456789";

/* The cell's last mark if that cannot be one of thousands, else 0. */
static char certain_mark(const char *cell)
{
    const char *point = strrchr(cell, '.'), *comma = strrchr(cell, ',');
    if (point && comma)
        return point > comma ? '.' : ',';
    const char *mark = point ? point : comma;
    if (!mark || strspn(mark + 1, digits) == GROUP_DIGITS)
        return 0;
    return *mark;
}

char sp_decimal_mark_of(const sp_csv *table, const int column_at[SP_N_COLUMNS])
{
    bool has_comma = false;
    for (size_t row = 0; row < sp_csv_rows(table) && row < MOST_ROWS_LOOKED_AT; row++) {
        for (sp_column_id column = 0; column < SP_N_COLUMNS; column++) {
            const char *cell =
                sp_columns[column].decimals > 0 ? sp_csv_cell(table, row, column_at[column]) : "";
            if (certain_mark(cell))
                return certain_mark(cell);
            has_comma |= strchr(cell, ',') != NULL;
        }
    }
    return has_comma && sp_csv_decimal_comma(table) ? ',' : '.';
}

bool sp_cell_number_parse(const char *cell, char decimal_mark, sp_cell_number *number)
{
    char plain[SP_NUMBER_SIZE];
    size_t length = 0;
    if (strlen(cell) >= sizeof plain)
        return false;
    for (const char *at = cell; *at; at++) {
        if (*at == decimal_mark)
            plain[length++] = '.';
        else if (*at != '.' && *at != ',')
            plain[length++] = *at;
    }
    plain[length] = '\0';
    sp_error unreadable;
    if (sp_number_parse(plain, SP_CELL, SP_PERCENT, &number->value, &unreadable) != SP_OK)
        return false;
    const char *point = strchr(plain, '.'), *exponent = strpbrk(plain, "eE");
    const double decimals = point ? (double)strspn(point + 1, digits) : 0;
    number->last_digit = pow(10, (exponent ? (double)strtol(exponent + 1, NULL, 10) : 0) - decimals);
    return true;
}
