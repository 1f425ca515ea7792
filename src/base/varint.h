// Reads many LEB128 records at once. A record is a head, then an operand if the head is odd.
#pragma once

#include "base/cursor.h"

#define TKL_VARINT_RUN 256
#define TKL_VARINT_PADDING 8 // bytes that must be readable after the input
#define TKL_VARINT_MORE_BITS UINT64_C(0x8080808080808080)

// Joins the low seven bits of each byte.
static inline uint64_t tkl_varint_join(uint64_t x)
{
    x = (x & 0x007f007f007f007f) | (x & 0x7f007f007f007f00) >> 1;
    x = (x & 0x00003fff00003fff) | (x & 0x3fff00003fff0000) >> 2;
    return (x & 0x000000000fffffff) | (x & 0x0fffffff00000000) >> 4;
}

// tkl_cursor_varint for padded input, with no branch on the length of all but the longest.
static TKL_INLINE uint64_t tkl_varint_take_padded(struct tkl_cursor *in)
{
    uint64_t word = tkl_load(in->at, 8), ends = ~word & TKL_VARINT_MORE_BITS;
    if (TKL_UNLIKELY(!ends || tkl_lowest_bit(ends) / 8 >= tkl_cursor_left(in)))
        return tkl_cursor_varint(in);
    in->at += tkl_lowest_bit(ends) / 8 + 1;
    return tkl_varint_join(word & (ends ^ (ends - 1)));
}

// The same for input with no padding.
static TKL_INLINE uint64_t tkl_varint_take(struct tkl_cursor *in)
{
    return TKL_LIKELY(tkl_cursor_left(in) >= 8) ? tkl_varint_take_padded(in)
                                                : tkl_cursor_varint(in);
}

// tkl_store_varint with no branch on the length of all but the longest. It may write 8 bytes.
static inline uint8_t *tkl_varint_store_padded(uint8_t *to, uint64_t value)
{
    if (TKL_UNLIKELY(value >> 28))
        return tkl_store_varint(to, value);
    unsigned extra = tkl_highest_bit(value | 1) * 37 >> 8; // divides by 7
    value = (value & 0x3fff) | (value & 0xfffc000) << 2;
    value = (value & 0x007f007f) | (value & 0x3f803f80) << 1;
    tkl_store(to, value | UINT64_C(0x80808080) >> (32 - 8 * extra), 8);
    return to + extra + 1;
}

struct tkl_varint_run {
    size_t count;
    uint64_t heads[TKL_VARINT_RUN];
    uint32_t operands[TKL_VARINT_RUN]; // 0 after an even head
};

// Takes some of the records at the front of `in`. It stops before one that is incomplete or whose
// first byte has any of `stop_bits`, and may stop before a long one: so when it takes none, read
// the next record through the cursor.
void tkl_varint_read_run(struct tkl_cursor *in, uint8_t stop_bits, struct tkl_varint_run *run);

// The same without vector instructions, whatever the CPU has.
void tkl_varint_read_run_portably(struct tkl_cursor *in, uint8_t stop_bits,
                                  struct tkl_varint_run *run);
