/* Exact conversion between doubles and decimal digits, in any locale. */
#ifndef SP_MODEL_SCHEMA_DECIMAL_H
#define SP_MODEL_SCHEMA_DECIMAL_H

#include "model/base/format.h"

enum { SP_MAX_DIGITS = 128 };

/* The double nearest to digits x 10^exponent, for at most SP_MAX_DIGITS digits. */
double sp_decimal_value(const char *digits, int n_digits, int exponent);

/* Writes the shortest text that reads back as the value, and returns its length. From 0.00001 to below 1e21
 * it has no exponent. What is not finite is written "NaN", "Infinity" or "-Infinity". */
size_t sp_number_write(char out[SP_NUMBER_SIZE], double value);

#endif
