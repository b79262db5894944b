/* Doubles as text that reads back to the same bits. */
#ifndef SP_ENGINE_IO_EXACT_H
#define SP_ENGINE_IO_EXACT_H

#include "model/base/format.h"

/* The fewest digits, of 15 to 17, that give the value back, without trailing zeros and in any locale. Whole
 * numbers up to 2^53 have no exponent. Also "NaN", "Infinity" and "-Infinity". Returns the length. */
size_t sp_format_exact(char out[SP_NUMBER_SIZE], double value);

#endif
