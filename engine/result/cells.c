#include "engine/result/cells.h"

#include "model/schema/number.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_ROWS_LOOKED_AT = 100, GROUP_DIGITS = 3 };
static const char digits[] = "0123456789";

static char other_mark(char mark)
{
    return mark == '.' ? ',' : '.';
}

/* The decimal mark that a cell proves, or 0. */
static char certain_mark(const char *cell, bool is_whole)
{
    const char *point = strrchr(cell, '.'), *comma = strrchr(cell, ',');
    if (point && comma)
        return point > comma ? '.' : ',';
    const char *mark = point ? point : comma;
    if (!mark)
        return 0;
    if (strspn(mark + 1, digits) != GROUP_DIGITS || strpbrk(mark, "eE"))
        return *mark;
    const bool groups_thousands =
        mark != strchr(cell, *mark) || (is_whole && strspn(mark + 1, "0") < GROUP_DIGITS);
    if (!groups_thousands)
        return 0;
    return other_mark(*mark);
}

char sp_decimal_mark_of(const sp_csv *table, const int column_at[SP_N_COLUMNS])
{
    bool has_comma = false;
    for (size_t row = 0; row < sp_csv_rows(table) && row < MOST_ROWS_LOOKED_AT; row++) {
        for (sp_column_id column = 0; column < SP_N_COLUMNS; column++) {
            if (sp_columns[column].type != SP_COLUMN_NUMBER)
                continue;
            const char *cell = sp_csv_cell(table, row, column_at[column]);
            const char mark = certain_mark(cell, sp_columns[column].decimals == 0);
            if (mark)
                return mark;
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
