#include "search/space/divisors.h"

void sp_divisors_of(int number, sp_divisors *divisors)
{
    int count = 0;
    for (int small = 1; small <= number / small; small++)
        if (number % small == 0)
            divisors->values[count++] = small;
    for (int i = count - 1; i >= 0; i--) {
        const int large = number / divisors->values[i];
        if (large != divisors->values[i])
            divisors->values[count++] = large;
    }
    divisors->count = count;
}
