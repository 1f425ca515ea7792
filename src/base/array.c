#include "base/array.h"

#include <stdint.h>
#include <string.h>

#include "base/compiler.h"
#include "base/huge_pages.h"

bool tkl_array_grow(void *items_pointer, size_t *capacity, size_t total, size_t item_size)
{
    if (total > SIZE_MAX / 4 / item_size)
        return false;
    size_t grown = TKL_MAX(total, TKL_MAX(*capacity * 2, 4));
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = tkl_prefer_huge_pages(realloc(items, grown * item_size), grown * item_size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = grown;
    return true;
}

bool tkl_array_zero(void *items, size_t *count, size_t total, size_t item_size)
{
    memset((char *)items + *count * item_size, 0, (total - *count) * item_size);
    *count = total;
    return true;
}

static void merge_sort(char *items, size_t count, size_t size,
                       int (*compare)(const void *, const void *), char *spare)
{
    if (count < 2)
        return;
    char *right = items + count / 2 * size, *end = items + count * size;
    merge_sort(items, count / 2, size, compare, spare);
    merge_sort(right, count - count / 2, size, compare, spare);
    if (compare(right - size, right) <= 0)
        return;
    char *left = memcpy(spare, items, (size_t)(right - items));
    for (; items < right; items += size) {
        char **next = right < end && compare(left, right) > 0 ? &right : &left;
        if (size == sizeof(uint64_t)) // a move, rather than a call
            memcpy(items, *next, sizeof(uint64_t));
        else
            memcpy(items, *next, size);
        *next += size;
    }
}

void tkl_sort(void *items, size_t count, size_t item_size,
              int (*compare)(const void *, const void *))
{
    if (count < 2)
        return;
    char *spare = malloc(count / 2 * item_size);
    if (spare)
        merge_sort(items, count, item_size, compare, spare);
    else
        qsort(items, count, item_size, compare); // which needs no memory
    free(spare);
}
