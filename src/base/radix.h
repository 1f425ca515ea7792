// A stable sort by 64-bit keys, in time that depends on their range and not on their order.
#pragma once

#include <stddef.h>
#include <stdint.h>

struct tkl_ranked {
    int64_t key;
    size_t index;
};

// `spare` has room for `count` items, at most UINT32_MAX. Returns whichever holds the result.
const struct tkl_ranked *tkl_radix_sort(struct tkl_ranked *items, struct tkl_ranked *spare,
                                        size_t count);
