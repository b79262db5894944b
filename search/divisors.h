/* The divisors of a card count. */
#ifndef SP_SEARCH_DIVISORS_H
#define SP_SEARCH_DIVISORS_H

enum { SP_MAX_DIVISORS = 1600 }; /* no int has more */

typedef struct {
    int count;
    int values[SP_MAX_DIVISORS]; /* ascending */
} sp_divisors;

/* number is at least 1. */
void sp_divisors_of(int number, sp_divisors *divisors);

#endif
