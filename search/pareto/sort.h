/* A stable radix sort of items by a floating-point key, in linear time. */
#ifndef SP_SEARCH_PARETO_SORT_H
#define SP_SEARCH_PARETO_SORT_H

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key;
    uint32_t item;
} sp_keyed;

/* An integer that orders as the value does. Both zeros give the same one. */
uint64_t sp_sort_key(double value);

/* Sorts ascending, using `spare`, of the same length, as room. Returns whichever holds the result. */
sp_keyed *sp_sort_keyed(sp_keyed *items, sp_keyed *spare, size_t count);

#endif
