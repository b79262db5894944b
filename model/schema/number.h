/* One number or truth value, as people and spreadsheets write it. */
#ifndef SP_MODEL_SCHEMA_NUMBER_H
#define SP_MODEL_SCHEMA_NUMBER_H

#include "model/base/error.h"
#include "model/schema/decimal.h"

#include <stdbool.h>

/* How the numbers of a text are punctuated, where its source tells. */
typedef enum {
    SP_TYPED,             /* a flag or a JSON string: in a list, a comma is expected to separate items */
    SP_CELL,              /* a CSV cell: a comma is as likely to group thousands */
    SP_CELL_DECIMAL_COMMA /* a cell of a file with semicolons: 70,5 is a number */
} sp_notation;

/* What a number measures, which decides the suffixes that it may have. */
typedef enum {
    SP_PLAIN_NUMBER,
    SP_WHOLE_NUMBER,
    SP_LENGTH,      /* whole; 8k is 8192 and 1M is 1048576 */
    SP_TOKEN_COUNT, /* whole; k, M, B or G, and T are powers of 1000 */
    SP_BILLIONS,    /* 66M is 0.066 */
    SP_PERCENT,     /* 80% is 80 */
    SP_FRACTION     /* 80% is 0.8 */
} sp_quantity;

/* Reads a finite number, correctly rounded, in any locale. Digits may be full-width and grouped in threes.
 * Text that has two readings is refused. The message quotes the text; the caller adds its place. A whole
 * quantity is not checked for being whole: that only chooses between readings. */
sp_status sp_number_parse(const char *text, sp_notation notation, sp_quantity quantity, double *number,
                          sp_error *err);

/* Reads true, yes, on, 1 and their opposites in any spelling, and a spreadsheet's words for them in German,
 * French, Spanish and Chinese. False for anything else. */
bool sp_truth_parse(const char *text, bool *truth);

#endif
