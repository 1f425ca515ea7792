// Large allocations are cheaper in huge pages: to touch for the first time, and to read at random.
#pragma once

#include <stdlib.h>

// Takes what an allocator returned, even NULL, and passes it on. Small sizes are left alone.
void *tkl_prefer_huge_pages(void *memory, size_t size_bytes);

// As calloc, for memory that will be used all over.
static inline void *tkl_calloc_large(size_t count, size_t item_size)
{
    return tkl_prefer_huge_pages(calloc(count, item_size), count * item_size);
}
