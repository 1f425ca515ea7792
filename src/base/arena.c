#include "base/arena.h"

#include <stdlib.h>

#include "base/compiler.h"
#include "base/huge_pages.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(at, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(at, size) ((void)0)
#endif

enum {
    ALIGNMENT = 8,
    SMALLEST_CHUNK = 4096,
    LARGEST_CHUNK = 16 << 20,
};

struct tkl_arena_chunk {
    struct tkl_arena_chunk *next;
    char data[];
};

void tkl_arena_deinit(struct tkl_arena *arena)
{
    for (struct tkl_arena_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *arena = (struct tkl_arena){0};
}

static bool add_chunk(struct tkl_arena *arena, size_t needed)
{
    size_t size = TKL_MAX(SMALLEST_CHUNK, TKL_MIN(arena->size_bytes, LARGEST_CHUNK));
    size = TKL_MAX(size, needed);
    struct tkl_arena_chunk *chunk = tkl_calloc_large(1, sizeof *chunk + size);
    if (!chunk)
        return false;
    ASAN_POISON_MEMORY_REGION(chunk->data, size);
    chunk->next = arena->chunks;
    *arena = (struct tkl_arena){chunk, chunk->data, size, arena->size_bytes + size};
    return true;
}

void *tkl_arena_alloc(struct tkl_arena *arena, size_t count, size_t item_size)
{
    if (item_size && count > SIZE_MAX / 2 / item_size)
        return NULL;
    size_t size = count * item_size;
    size_t padded = (TKL_MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (padded > arena->left && !add_chunk(arena, padded))
        return NULL;
    char *memory = arena->free;
    arena->free += padded;
    arena->left -= padded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

char *tkl_arena_copy(struct tkl_arena *arena, struct tkl_str text)
{
    char *copy = tkl_arena_alloc(arena, text.size + 1, 1);
    if (copy && text.size)
        memcpy(copy, text.data, text.size);
    return copy;
}
