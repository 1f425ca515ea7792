#include "base/array.h"

#include <stdint.h>
#include <string.h>

#include "base/compiler.h"

bool tkl_array_grow(void *items_pointer, size_t *capacity, size_t total, size_t item_size)
{
    if (total > SIZE_MAX / 4 / item_size)
        return false;
    size_t grown = TKL_MAX(total, TKL_MAX(*capacity * 2, 4));
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, grown * item_size);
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
