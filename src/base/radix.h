// A stable sort by 64-bit keys, in time that depends on their range and not on their order.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tkl_radix_item {
    int64_t key;
    size_t index;
};

// `spare` has room for `count` items, at most UINT32_MAX. Returns whichever holds the result.
const struct tkl_radix_item *tkl_radix_sort(struct tkl_radix_item *items,
                                            struct tkl_radix_item *spare, size_t count);
