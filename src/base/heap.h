// A priority queue for merging sorted sources: the least key is at items[0].
#pragma once

#include <stdint.h>

#include "base/array.h"

struct tkl_heap_item {
    int64_t key;
    size_t source; // breaks ties, which keeps a merge stable
};

struct tkl_heap {
    struct tkl_heap_item *items; // the owner frees it
    size_t count;
    size_t capacity;
};

static inline bool tkl_heap_before(struct tkl_heap_item a, struct tkl_heap_item b)
{
    return (a.key < b.key) | ((a.key == b.key) & (a.source < b.source));
}

// False when memory runs out.
static inline bool tkl_heap_push(struct tkl_heap *heap, int64_t key, size_t source)
{
    struct tkl_heap_item item = {key, source};
    if (!tkl_array_reserve(heap, heap->count + 1))
        return false;
    size_t i = heap->count++;
    for (; i > 0 && tkl_heap_before(item, heap->items[(i - 1) / 2]); i = (i - 1) / 2)
        heap->items[i] = heap->items[(i - 1) / 2];
    heap->items[i] = item;
    return true;
}

// Gives the first item a new key and puts it in its place.
static inline void tkl_heap_update(struct tkl_heap *heap, int64_t key)
{
    struct tkl_heap_item item = {key, heap->items[0].source};
    size_t i = 0;
    for (size_t child; (child = 2 * i + 1) < heap->count; i = child) {
        if (child + 1 < heap->count)
            child += tkl_heap_before(heap->items[child + 1], heap->items[child]);
        if (!tkl_heap_before(heap->items[child], item))
            break;
        heap->items[i] = heap->items[child];
    }
    heap->items[i] = item;
}

static inline void tkl_heap_pop(struct tkl_heap *heap)
{
    heap->items[0] = heap->items[--heap->count];
    tkl_heap_update(heap, heap->items[0].key);
}
