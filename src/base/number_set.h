// A set of 64-bit numbers that can find the nearest one below. Every operation takes a bounded
// number of steps. A zeroed set is empty.
#pragma once

#include "base/map.h"

// A tree of 64-bit masks, each saying which of its 64 children exist.
struct tkl_number_set {
    struct tkl_map masks; // by prefix and level
};

void tkl_number_set_deinit(struct tkl_number_set *set);

// False when memory runs out.
bool tkl_number_set_add(struct tkl_number_set *set, uint64_t number);
void tkl_number_set_remove(struct tkl_number_set *set, uint64_t number);

// The greatest member that is at most `limit`. False if there is none.
bool tkl_number_set_floor(const struct tkl_number_set *set, uint64_t limit, uint64_t *found);
