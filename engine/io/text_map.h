/* A hash table from texts to counts. */
#ifndef SP_ENGINE_IO_TEXT_MAP_H
#define SP_ENGINE_IO_TEXT_MAP_H

#include <stddef.h>
#include <stdint.h>

/* Starts as all zeros. */
typedef struct {
    struct sp_text_slot *slots;
    size_t capacity, count;
} sp_text_map;

/* The count of a key, valid until the next call. A new key is copied, and starts at 0. NULL when out of
 * memory. */
size_t *sp_text_map_at(sp_text_map *map, const char *key);

/* 0 for a key that is not there. */
size_t sp_text_map_get(const sp_text_map *map, const char *key);

void sp_text_map_free(sp_text_map *map);

/* XXH64, the same on every machine. A hash of several texts passes each result on as the next seed. */
uint64_t sp_text_hash(const char *text, uint64_t seed);

#endif
