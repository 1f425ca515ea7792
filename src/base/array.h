// Growing arrays that own their storage. A zeroed one is empty.
//
//     TKL_ARRAY(struct point) points = {0};
//     if (!tkl_array_push(&points, point))
//         return tkl_fail_memory(err);
//     free(points.items);
#pragma once

#include <stdbool.h>
#include <stdlib.h>

#define TKL_ARRAY(type)  \
    struct {             \
        type *items;     \
        size_t count;    \
        size_t capacity; \
    }

// Each is false when memory runs out, and leaves the array as it was. All evaluate `array` twice.

// Makes room for `total` items.
#define tkl_array_reserve(array, total) \
    ((total) <= (array)->capacity ||    \
     tkl_array_grow(&(array)->items, &(array)->capacity, (total), sizeof *(array)->items))

#define tkl_array_push(array, ...)                   \
    (tkl_array_reserve(array, (array)->count + 1) && \
     ((array)->items[(array)->count] = (__VA_ARGS__), (array)->count++, true))

// Adds zeroed items until there are at least `total`.
#define tkl_array_extend(array, total)   \
    ((total) <= (array)->count ||        \
     (tkl_array_reserve(array, total) && \
      tkl_array_zero((array)->items, &(array)->count, (total), sizeof *(array)->items)))

#define tkl_array_sort(array, compare) \
    tkl_sort((array)->items, (array)->count, sizeof *(array)->items, compare)

// As qsort, but equal items keep their order, so that every system gives the same result.
void tkl_sort(void *items, size_t count, size_t item_size,
              int (*compare)(const void *, const void *));

// Three-way comparison of two numbers, for such a `compare`.
#define TKL_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

// Declares `found`: the first index for which `reached`, an expression in `at`, holds; else
// `count`.
#define TKL_BISECT(found, count, reached)        \
    size_t found = 0;                            \
    for (size_t high = (count); found < high;) { \
        size_t at = found + (high - found) / 2;  \
        if (reached)                             \
            high = at;                           \
        else                                     \
            found = at + 1;                      \
    }

bool tkl_array_grow(void *items_pointer, size_t *capacity, size_t total, size_t item_size);
bool tkl_array_zero(void *items, size_t *count, size_t total, size_t item_size);
