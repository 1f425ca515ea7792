// Memory with one lifetime: allocated piece by piece, freed all at once. A zeroed arena is empty.
#pragma once

#include "base/str.h"

struct tkl_arena {
    struct tkl_arena_chunk *chunks;
    char *free;
    size_t left;
    size_t size_bytes; // taken from the system so far
};

void tkl_arena_deinit(struct tkl_arena *arena);

// Zeroed and aligned to 8 bytes. NULL when memory runs out or the size overflows.
void *tkl_arena_alloc(struct tkl_arena *arena, size_t count, size_t item_size);
#define tkl_arena_new(arena, type, count) ((type *)tkl_arena_alloc(arena, count, sizeof(type)))

// A copy with a terminator, or NULL.
char *tkl_arena_copy(struct tkl_arena *arena, struct tkl_str text);
