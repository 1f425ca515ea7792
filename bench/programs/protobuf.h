// Writes protobuf fields.
#pragma once

#include "base/buffer.h"

static inline void put_number(struct tkl_buffer *out, uint64_t field, uint64_t value)
{
    tkl_buffer_put_varint(out, field << 3);
    tkl_buffer_put_varint(out, value);
}

static inline void put_bytes(struct tkl_buffer *out, uint64_t field, struct tkl_str bytes)
{
    tkl_buffer_put_varint(out, field << 3 | 2);
    tkl_buffer_put_varint(out, bytes.size);
    tkl_buffer_put_str(out, bytes);
}

// Leaves `message` empty.
static inline void put_message(struct tkl_buffer *out, uint64_t field, struct tkl_buffer *message)
{
    put_bytes(out, field, tkl_buffer_str(message));
    out->failed |= message->failed;
    message->size = 0;
}
