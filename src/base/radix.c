#include "base/radix.h"

#include <string.h>

#include "base/compiler.h"

enum {
    MOST_DIGIT_BITS = 11
};

static void sort_by_digit(const struct tkl_radix_item *restrict from,
                          struct tkl_radix_item *restrict to, size_t count, int64_t least,
                          unsigned shift, unsigned bits)
{
    uint32_t places[1 << MOST_DIGIT_BITS];
    uint64_t mask = (UINT64_C(1) << bits) - 1;
    memset(places, 0, sizeof *places << bits);
    for (size_t i = 0; i < count; i++)
        places[(uint64_t)(from[i].key - least) >> shift & mask]++;
    for (uint32_t digit = 0, place = 0; digit <= mask; digit++) {
        place += places[digit];
        places[digit] = place - places[digit];
    }
    for (size_t i = 0; i < count; i++)
        to[places[(uint64_t)(from[i].key - least) >> shift & mask]++] = from[i];
}

const struct tkl_radix_item *tkl_radix_sort(struct tkl_radix_item *items,
                                            struct tkl_radix_item *spare, size_t count)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = TKL_MIN(least, items[i].key);
        most = TKL_MAX(most, items[i].key);
    }
    if (least >= most)
        return items;
    unsigned range_bits = tkl_highest_bit((uint64_t)(most - least)) + 1;
    unsigned passes = (range_bits + MOST_DIGIT_BITS - 1) / MOST_DIGIT_BITS;
    unsigned bits = (range_bits + passes - 1) / passes;
    for (unsigned shift = 0; shift < range_bits; shift += bits) {
        sort_by_digit(items, spare, count, least, shift, bits);
        struct tkl_radix_item *sorted = spare;
        spare = items;
        items = sorted;
    }
    return items;
}
