// Records of one type that come and go, found by a pair of numbers. A zeroed table is empty.
#pragma once

#include "base/map.h"

struct tkl_slots {
    struct tkl_map index;
    unsigned char *records;
    size_t record_bytes, used, capacity;
    size_t first_free; // the number of a record that holds the next one's; numbers start at 1
};

void tkl_slots_deinit(struct tkl_slots *slots);

// The key's record, a zeroed one if it had none; or NULL when memory runs out. Records may move
// when one is added. Their size must be a multiple of 8.
void *tkl_slots_get(struct tkl_slots *slots, uint64_t a, uint64_t b, size_t record_bytes);
void tkl_slots_remove(struct tkl_slots *slots, uint64_t a, uint64_t b);

// Or NULL.
static inline void *tkl_slots_find(const struct tkl_slots *slots, uint64_t a, uint64_t b)
{
    size_t number = tkl_map_get(&slots->index, a, b);
    return number ? slots->records + (number - 1) * slots->record_bytes : NULL;
}

// Walks the records, in no order, from an `*at` of 0. NULL after the last.
void *tkl_slots_next(const struct tkl_slots *slots, size_t *at);
