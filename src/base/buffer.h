// Bytes being written. Like a cursor, it remembers running out of memory and ignores later writes,
// so a writer checks `failed` once at the end. A zeroed buffer is empty.
#pragma once

#include <stdarg.h>

#include "base/bytes.h"
#include "base/compiler.h"
#include "base/str.h"

struct tkl_buffer {
    uint8_t *data;
    size_t size;
    size_t capacity;
    bool failed;
};

void tkl_buffer_deinit(struct tkl_buffer *out);
uint8_t *tkl_buffer_grow(struct tkl_buffer *out, size_t more);
TKL_PRINTF(2, 3) void tkl_buffer_printf(struct tkl_buffer *out, const char *format, ...);
TKL_PRINTF(2, 0) void tkl_buffer_vprintf(struct tkl_buffer *out, const char *format, va_list args);

// Room for `more` bytes at the end, or NULL. The caller adds what it used to `size`.
static inline uint8_t *tkl_buffer_reserve(struct tkl_buffer *out, size_t more)
{
    return TKL_LIKELY(more < out->capacity - out->size) ? out->data + out->size
                                                        : tkl_buffer_grow(out, more);
}

static inline void tkl_buffer_put(struct tkl_buffer *out, const void *data, size_t size)
{
    uint8_t *room = size ? tkl_buffer_reserve(out, size) : NULL;
    if (room) {
        memcpy(room, data, size);
        out->size += size;
    }
}

static inline void tkl_buffer_put_str(struct tkl_buffer *out, struct tkl_str text)
{
    tkl_buffer_put(out, text.data, text.size);
}

// The low `size` bytes, little-endian.
static inline void tkl_buffer_put_uint(struct tkl_buffer *out, uint64_t value, size_t size)
{
    tkl_buffer_put(out, &value, size);
}

static inline void tkl_buffer_put_u8(struct tkl_buffer *out, uint8_t value)
{
    tkl_buffer_put(out, &value, 1);
}

static inline void tkl_buffer_put_varint(struct tkl_buffer *out, uint64_t value)
{
    uint8_t *room = tkl_buffer_reserve(out, TKL_VARINT_MAX);
    if (room)
        out->size += (size_t)(tkl_store_varint(room, value) - room);
}

// Valid until the next write.
static inline struct tkl_str tkl_buffer_str(const struct tkl_buffer *out)
{
    return (struct tkl_str){out->data ? (const char *)out->data : "", out->size};
}
