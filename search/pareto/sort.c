#include "search/pareto/sort.h"

#include <string.h>

enum { DIGIT_BITS = 10, DIGITS = 1 << DIGIT_BITS, FEW_ITEMS = 48 };

uint64_t sp_sort_key(double value)
{
    const uint64_t sign = UINT64_C(1) << 63;
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    /* Negating, not inverting, keeps a whole number's low bits zero, which saves passes. */
    return bits & sign ? sign - (bits & ~sign) : sign + bits;
}

static void sort_by_insertion(sp_keyed *items, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        const sp_keyed moving = items[i];
        size_t at = i;
        for (; at > 0 && items[at - 1].key > moving.key; at--)
            items[at] = items[at - 1];
        items[at] = moving;
    }
}

static void sort_by_digit(const sp_keyed *from, sp_keyed *to, size_t count, int shift)
{
    uint32_t next[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        next[(from[i].key >> shift) % DIGITS]++;
    uint32_t before = 0;
    for (int digit = 0; digit < DIGITS; digit++) {
        const uint32_t with_digit = next[digit];
        next[digit] = before;
        before += with_digit;
    }
    for (size_t i = 0; i < count; i++)
        to[next[(from[i].key >> shift) % DIGITS]++] = from[i];
}

sp_keyed *sp_sort_keyed(sp_keyed *items, sp_keyed *spare, size_t count)
{
    if (count <= FEW_ITEMS) {
        sort_by_insertion(items, count);
        return items;
    }
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= items[i].key ^ items[0].key;
    while (varying != 0) {
        const int shift = __builtin_ctzll(varying);
        sort_by_digit(items, spare, count, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        sp_keyed *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}
