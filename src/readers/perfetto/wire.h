// The protobuf wire format.
//
//     for (struct tkl_field field; tkl_field_next(&message, &field);)
//         switch (field.number) ...
//     if (message.failed) ...
#pragma once

#include "base/varint.h"

enum tkl_wire_type {
    TKL_WIRE_VARINT = 0,
    TKL_WIRE_FIXED64 = 1,
    TKL_WIRE_BYTES = 2,
    TKL_WIRE_FIXED32 = 5,
};

// Whatever a field's type, both readings are safe: a number has no bytes, and bytes have value 0.
struct tkl_field {
    uint32_t number;
    enum tkl_wire_type type;
    uint64_t value;
    struct tkl_cursor bytes;
};

static TKL_INLINE uint64_t tkl_wire_varint(struct tkl_cursor *in)
{
    if (TKL_LIKELY(in->at < in->end && *in->at < 0x80))
        return *in->at++;
    if (tkl_cursor_left(in) >= 2 && in->at[1] < 0x80) {
        in->at += 2;
        return (in->at[-2] & 0x7fu) | (uint64_t)in->at[-1] << 7;
    }
    return tkl_varint_take(in);
}

// False at the end of the message, or at a malformed field, which fails the cursor.
static TKL_INLINE bool tkl_field_next(struct tkl_cursor *in, struct tkl_field *field)
{
    if (!tkl_cursor_left(in))
        return false;
    uint64_t tag = tkl_wire_varint(in), size = 0;
    field->number = (uint32_t)(tag >> 3);
    field->type = (enum tkl_wire_type)(tag & 7);
    field->value = 0;
    if (field->type == TKL_WIRE_VARINT)
        field->value = tkl_wire_varint(in);
    else if (field->type == TKL_WIRE_BYTES)
        size = tkl_wire_varint(in);
    else if (field->type == TKL_WIRE_FIXED64)
        field->value = tkl_cursor_u64le(in);
    else if (field->type == TKL_WIRE_FIXED32)
        field->value = tkl_cursor_u32le(in);
    else
        tkl_cursor_fail(in);
    if (TKL_UNLIKELY(tag < 8 || tag > UINT32_MAX))
        tkl_cursor_fail(in);
    field->bytes = tkl_cursor_take(in, size);
    return !in->failed;
}

static inline struct tkl_str tkl_field_text(const struct tkl_field *field)
{
    return tkl_cursor_rest(&field->bytes);
}

// Takes the next number of a repeated field whose elements have this type, packed or not.
static inline bool tkl_field_take(struct tkl_field *field, enum tkl_wire_type type, uint64_t *value)
{
    if (field->type != TKL_WIRE_BYTES) {
        *value = field->value;
        field->type = TKL_WIRE_BYTES; // with none left
        return true;
    }
    if (!tkl_cursor_left(&field->bytes))
        return false;
    *value = type == TKL_WIRE_VARINT
                 ? tkl_wire_varint(&field->bytes)
                 : tkl_cursor_uint(&field->bytes, type == TKL_WIRE_FIXED64 ? 8 : 4);
    return !field->bytes.failed;
}

// One field of a message: the last with that number, as protobuf has it, or else an empty one.
static inline struct tkl_field tkl_message_field(struct tkl_cursor message, uint32_t number)
{
    struct tkl_field found = {.bytes = tkl_cursor_of(TKL_STR(""))};
    for (struct tkl_field field; tkl_field_next(&message, &field);) {
        if (field.number == number)
            found = field;
    }
    return found;
}

static inline uint64_t tkl_message_number(struct tkl_cursor message, uint32_t number)
{
    return tkl_message_field(message, number).value;
}

static inline struct tkl_str tkl_message_text(struct tkl_cursor message, uint32_t number)
{
    struct tkl_field field = tkl_message_field(message, number);
    return tkl_field_text(&field);
}
