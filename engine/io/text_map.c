#include "engine/io/text_map.h"

#include "search/heap.h"

#include <stdbool.h>
#include <string.h>
#include <xxhash.h>

enum { FIRST_CAPACITY = 64 };

struct sp_text_slot {
    char *key; /* NULL in a free slot */
    size_t value;
};

uint64_t sp_text_hash(const char *text, uint64_t seed)
{
    return XXH64(text, strlen(text), seed);
}

/* Linear probing. The capacity is a power of two, and at most half of it is used. */
static struct sp_text_slot *find_slot(const sp_text_map *map, const char *key)
{
    size_t at = sp_text_hash(key, 0) & (map->capacity - 1);
    while (map->slots[at].key && strcmp(map->slots[at].key, key) != 0)
        at = (at + 1) & (map->capacity - 1);
    return &map->slots[at];
}

static bool grow(sp_text_map *map)
{
    sp_text_map larger = {.capacity = map->capacity ? 2 * map->capacity : FIRST_CAPACITY,
                          .count = map->count};
    larger.slots = sp_alloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].key)
            *find_slot(&larger, map->slots[i].key) = map->slots[i];
    sp_free(map->slots);
    *map = larger;
    return true;
}

size_t *sp_text_map_at(sp_text_map *map, const char *key)
{
    if (2 * map->count >= map->capacity && !grow(map))
        return NULL;
    struct sp_text_slot *slot = find_slot(map, key);
    if (!slot->key) {
        slot->key = sp_copy_text(key, strlen(key));
        if (!slot->key)
            return NULL;
        map->count++;
    }
    return &slot->value;
}

size_t sp_text_map_get(const sp_text_map *map, const char *key)
{
    return map->capacity ? find_slot(map, key)->value : 0;
}

void sp_text_map_free(sp_text_map *map)
{
    for (size_t i = 0; i < map->capacity; i++)
        sp_free(map->slots[i].key);
    sp_free(map->slots);
    *map = (sp_text_map){0};
}
