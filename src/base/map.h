// A hash table from a pair of 64-bit numbers to one. Zero is the value of an absent key, so store
// an index as index + 1. A zeroed map is empty.
#pragma once

#include <stddef.h>

#include "base/compiler.h"

struct tkl_map_slot {
    uint64_t key[2];
    uint64_t value; // 0 in a free slot
};

struct tkl_map {
    struct tkl_map_slot *slots; // walk `capacity` of them, skipping the free ones
    size_t capacity;            // a power of two, or 0
    size_t count;
};

void tkl_map_deinit(struct tkl_map *map);

// Sets a key's value; 0 removes the key. False when memory runs out.
bool tkl_map_set(struct tkl_map *map, uint64_t a, uint64_t b, uint64_t value);

static inline size_t tkl_map_home(const struct tkl_map *map, uint64_t a, uint64_t b)
{
    uint64_t mixed = a + b * 0xd6e8feb86659fd93;
    mixed = tkl_mul_high(mixed, 0x9e3779b97f4a7c15) ^ (mixed * 0x9e3779b97f4a7c15);
    return (mixed ^ (mixed >> 32)) & (map->capacity - 1);
}

// The key's slot, or the free one where it would go. The map must have slots.
static inline struct tkl_map_slot *tkl_map_find(const struct tkl_map *map, uint64_t a, uint64_t b)
{
    for (size_t i = tkl_map_home(map, a, b);; i = (i + 1) & (map->capacity - 1)) {
        struct tkl_map_slot *slot = &map->slots[i];
        if ((slot->key[0] == a && slot->key[1] == b) || !slot->value)
            return slot;
    }
}

static inline uint64_t tkl_map_get(const struct tkl_map *map, uint64_t a, uint64_t b)
{
    return map->count ? tkl_map_find(map, a, b)->value : 0;
}
