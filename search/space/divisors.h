/* The divisors of a card count. */
#ifndef SP_SEARCH_SPACE_DIVISORS_H
#define SP_SEARCH_SPACE_DIVISORS_H

enum { SP_MAX_DIVISORS = 504 }; /* no count up to SP_MAX_CARDS has more */

typedef struct {
    int count;
    int values[SP_MAX_DIVISORS]; /* ascending */
} sp_divisors;

/* number is from 1 to SP_MAX_CARDS. */
void sp_divisors_of(int number, sp_divisors *divisors);

#endif
