// Reads many LEB128 records at once. A record is a head, then an operand if the head is odd.
#pragma once

#include "base/cursor.h"

#define TKL_VARINT_RUN 256
#define TKL_VARINT_PADDING 8 // bytes that must be readable after the input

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
