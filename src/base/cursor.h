// Checked reading of bytes. A read past the end yields zero and marks the cursor failed, and later
// reads fail too: decode a whole record, call tkl_cursor_check once, and only then use it.
#pragma once

#include "base/bytes.h"
#include "base/error.h"
#include "base/str.h"

struct tkl_cursor {
    const uint8_t *at; // after a failure, where it happened
    const uint8_t *end;
    uint64_t origin; // added to an address, gives its offset in the file
    bool failed;
};

// `offset` is the place of `data` in its file, for messages.
static inline struct tkl_cursor tkl_cursor_over(const void *data, size_t size, int64_t offset)
{
    const uint8_t *at = data ? data : "";
    return (struct tkl_cursor){at, at + size, (uint64_t)offset - (uintptr_t)at, false};
}

static inline struct tkl_cursor tkl_cursor_of(struct tkl_str bytes)
{
    return tkl_cursor_over(bytes.data, bytes.size, 0);
}

static inline size_t tkl_cursor_left(const struct tkl_cursor *in)
{
    return (size_t)(in->end - in->at);
}

static inline int64_t tkl_cursor_offset(const struct tkl_cursor *in)
{
    return (int64_t)(in->origin + (uintptr_t)in->at);
}

static inline void tkl_cursor_fail(struct tkl_cursor *in)
{
    in->end = in->at;
    in->failed = true;
}

// Passes over `size` bytes and returns them, or NULL.
static inline const uint8_t *tkl_cursor_bytes(struct tkl_cursor *in, uint64_t size)
{
    if (TKL_UNLIKELY(size > tkl_cursor_left(in))) {
        tkl_cursor_fail(in);
        return NULL;
    }
    const uint8_t *bytes = in->at;
    in->at += size;
    return bytes;
}

// `size` is at most 8.
static inline uint64_t tkl_cursor_uint(struct tkl_cursor *in, size_t size)
{
    const uint8_t *bytes = tkl_cursor_bytes(in, size);
    return bytes ? tkl_load(bytes, size) : 0;
}

static inline uint8_t tkl_cursor_u8(struct tkl_cursor *in)
{
    return (uint8_t)tkl_cursor_uint(in, 1);
}

static inline uint16_t tkl_cursor_u16le(struct tkl_cursor *in)
{
    return (uint16_t)tkl_cursor_uint(in, 2);
}

static inline uint32_t tkl_cursor_u32le(struct tkl_cursor *in)
{
    return (uint32_t)tkl_cursor_uint(in, 4);
}

static inline uint64_t tkl_cursor_u64le(struct tkl_cursor *in)
{
    return tkl_cursor_uint(in, 8);
}

static inline double tkl_cursor_f64le(struct tkl_cursor *in)
{
    return tkl_real_from_bits(tkl_cursor_u64le(in));
}

// Unsigned LEB128, of ten bytes at most.
static inline uint64_t tkl_cursor_varint(struct tkl_cursor *in)
{
    uint64_t value = 0;
    const uint8_t *at = in->at;
    for (unsigned shift = 0; at < in->end && shift < 64; shift += 7) {
        uint8_t byte = *at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            in->at = at;
            return value;
        }
    }
    tkl_cursor_fail(in);
    return 0;
}

static inline struct tkl_str tkl_cursor_str(struct tkl_cursor *in, uint64_t size)
{
    const uint8_t *bytes = tkl_cursor_bytes(in, size);
    return bytes ? (struct tkl_str){(const char *)bytes, size} : TKL_STR("");
}

// All that is left, without passing over it.
static inline struct tkl_str tkl_cursor_rest(const struct tkl_cursor *in)
{
    return (struct tkl_str){(const char *)in->at, tkl_cursor_left(in)};
}

// A cursor over the next `size` bytes. It keeps file offsets and inherits a failure.
static inline struct tkl_cursor tkl_cursor_take(struct tkl_cursor *in, uint64_t size)
{
    struct tkl_cursor part = *in;
    tkl_cursor_bytes(in, size);
    part.end = in->at;
    part.failed = in->failed;
    return part;
}

// `what` names the record that was being read.
static inline bool tkl_cursor_check(const struct tkl_cursor *in, const char *what,
                                    struct tkl_error *err)
{
    return !in->failed || tkl_fail(err, TKL_ERROR_MALFORMED, tkl_cursor_offset(in),
                                   "%s ends before its contents do", what);
}
