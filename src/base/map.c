#include "base/map.h"

#include <stdlib.h>

#include "base/huge_pages.h"

void tkl_map_deinit(struct tkl_map *map)
{
    free(map->slots);
    *map = (struct tkl_map){0};
}

static bool grow(struct tkl_map *map)
{
    struct tkl_map grown = {.capacity = TKL_MAX(map->capacity * 2, 8), .count = map->count};
    grown.slots = tkl_calloc_large(grown.capacity, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++) {
        const struct tkl_map_slot *slot = &map->slots[i];
        if (slot->value)
            *tkl_map_find(&grown, slot->key[0], slot->key[1]) = *slot;
    }
    free(map->slots);
    *map = grown;
    return true;
}

// Moves later slots back into the hole, so that no search stops short of its key.
static void vacate(struct tkl_map *map, size_t hole)
{
    size_t mask = map->capacity - 1;
    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        size_t home = tkl_map_home(map, map->slots[i].key[0], map->slots[i].key[1]);
        if (((i - home) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole] = (struct tkl_map_slot){0};
    map->count--;
}

bool tkl_map_set(struct tkl_map *map, uint64_t a, uint64_t b, uint64_t value)
{
    struct tkl_map_slot *slot = map->capacity ? tkl_map_find(map, a, b) : NULL;
    if (slot && slot->value) {
        slot->value = value;
        if (!value)
            vacate(map, (size_t)(slot - map->slots));
        return true;
    }
    if (!value)
        return true;
    if (!slot || map->count * 2 >= map->capacity) {
        if (!grow(map))
            return false;
        slot = tkl_map_find(map, a, b);
    }
    *slot = (struct tkl_map_slot){{a, b}, value};
    map->count++;
    return true;
}
