#include "engine/io/exact.h"

#include "engine/io/c_locale.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

size_t sp_format_exact(char out[SP_NUMBER_SIZE], double value)
{
    if (!isfinite(value))
        return sp_format(out, SP_NUMBER_SIZE, "%s",
                         isnan(value) ? "NaN"
                         : value < 0  ? "-Infinity"
                                      : "Infinity");
    if (value == rint(value) && fabs(value) <= 0x1p53)
        return sp_format_fixed(out, value, 0);

    const locale_t previous = sp_enter_c_locale();
    int length = 0;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        length = snprintf(out, SP_NUMBER_SIZE, "%.*g", digits, value);
        if (strtod(out, NULL) == value)
            break;
    }
    sp_leave_c_locale(previous);
    return (size_t)length;
}
