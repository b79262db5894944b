#include "tests/support/check.h"

#include <math.h>
#include <string.h>

void check_within(const char *what, double got, double want, double absolute)
{
    if (!(fabs(got - want) <= absolute))
        fail_msg("%s: got %.17g, want %.17g within %.3g", what, got, want, absolute);
}

void check_close(const char *what, double got, double want, double relative)
{
    check_within(what, got, want, relative * fabs(want));
}

void check_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("'%s' is not in '%s'", part, text);
}

uint64_t random_below(uint64_t *state, uint64_t bound)
{
    uint64_t mixed = *state += 0x9E3779B97F4A7C15U;
    mixed = (mixed ^ (mixed >> 30)) * 0xBF58476D1CE4E5B9U;
    mixed = (mixed ^ (mixed >> 27)) * 0x94D049BB133111EBU;
    return (mixed ^ (mixed >> 31)) % bound;
}
