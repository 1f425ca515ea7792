#include "base/number_set.h"

#define LEVELS 11 // of six bits each

static uint64_t bit_of(uint64_t number)
{
    return UINT64_C(1) << (number % 64);
}

void tkl_number_set_deinit(struct tkl_number_set *set)
{
    tkl_map_deinit(&set->masks);
}

bool tkl_number_set_add(struct tkl_number_set *set, uint64_t number)
{
    uint64_t mask = 0;
    for (unsigned level = 0; !mask && level < LEVELS; level++, number /= 64) {
        mask = tkl_map_get(&set->masks, number / 64, level);
        if (!tkl_map_set(&set->masks, number / 64, level, mask | bit_of(number)))
            return false;
    }
    return true;
}

void tkl_number_set_remove(struct tkl_number_set *set, uint64_t number)
{
    uint64_t mask = 0;
    for (unsigned level = 0; !mask && level < LEVELS; level++, number /= 64) {
        mask = tkl_map_get(&set->masks, number / 64, level) & ~bit_of(number);
        tkl_map_set(&set->masks, number / 64, level, mask); // adds no key, so cannot fail
    }
}

bool tkl_number_set_floor(const struct tkl_number_set *set, uint64_t limit, uint64_t *found)
{
    unsigned level = 0;
    uint64_t prefix = limit / 64;
    uint64_t mask = tkl_map_get(&set->masks, prefix, level) & (2 * bit_of(limit) - 1);
    while (!mask && ++level < LEVELS) {
        mask = tkl_map_get(&set->masks, prefix / 64, level) & (bit_of(prefix) - 1);
        prefix /= 64;
    }
    while (mask) {
        *found = prefix = prefix * 64 + tkl_highest_bit(mask);
        if (!level)
            return true;
        mask = tkl_map_get(&set->masks, prefix, --level);
    }
    return false;
}
