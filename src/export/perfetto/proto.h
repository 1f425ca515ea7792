// Writes the fields of protobuf messages.
#pragma once

#include "base/buffer.h"

enum {
    TKL_PB_VARINT,
    TKL_PB_FIXED64,
    TKL_PB_BYTES,
};

#define TKL_PB_TAG(field, type) ((field) << 3 | (type))

static inline void tkl_pb_uint(struct tkl_buffer *out, uint32_t field, uint64_t value)
{
    tkl_buffer_put_varint(out, TKL_PB_TAG(field, TKL_PB_VARINT));
    tkl_buffer_put_varint(out, value);
}

static inline void tkl_pb_int(struct tkl_buffer *out, uint32_t field, int64_t value)
{
    tkl_pb_uint(out, field, (uint64_t)value);
}

static inline void tkl_pb_fixed64(struct tkl_buffer *out, uint32_t field, int64_t bits)
{
    tkl_buffer_put_varint(out, TKL_PB_TAG(field, TKL_PB_FIXED64));
    tkl_buffer_put(out, &bits, sizeof bits);
}

// Starts a field whose length is not known yet. The result is for tkl_pb_close.
static inline size_t tkl_pb_open(struct tkl_buffer *out, uint32_t field)
{
    tkl_buffer_put_varint(out, TKL_PB_TAG(field, TKL_PB_BYTES));
    tkl_buffer_put_u8(out, 0);
    return out->size;
}

// Most lengths fit the one byte that was left for them. Other fields move up.
static inline void tkl_pb_close(struct tkl_buffer *out, size_t start)
{
    size_t size = out->size - start;
    size_t extra = tkl_highest_bit(size | 1) / 7;
    if (out->failed || (extra && !tkl_buffer_reserve(out, extra)))
        return;
    if (extra)
        memmove(out->data + start + extra, out->data + start, size);
    tkl_store_varint(out->data + start - 1, size);
    out->size += extra;
}
