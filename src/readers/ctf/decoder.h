// Reads the fields of a layout from the bits of a packet.
#pragma once

#include "base/buffer.h"
#include "readers/ctf/layout.h"

#define TKL_CTF_PADDING 16           // bytes that must be readable past the decoder's end
#define TKL_CTF_MAX_VALUES (1 << 22) // in one event

// A structure or an array is followed by the values within it, which have a greater `level`.
struct tkl_ctf_value {
    const struct tkl_ctf_field *field;
    union {
        uint64_t bits; // of a number, with its sign extended
        struct {
            uint32_t start, size; // of text or a blob, in the decoder's `bytes`
        };
    };
};

struct tkl_ctf_values {
    struct tkl_ctf_value *items;
    size_t count, capacity;
};

enum tkl_ctf_outcome {
    TKL_CTF_DECODED,
    TKL_CTF_SHORT, // the bits ran out
    TKL_CTF_NO_OPTION,
    TKL_CTF_TOO_WIDE,
    TKL_CTF_TOO_MANY,
    TKL_CTF_NO_MEMORY,
};

struct tkl_ctf_decoder {
    const uint8_t *bytes; // some of a file
    int64_t packet_start; // in `bytes`, and negative if it lies before them
    uint64_t at, end;     // in bits from the packet's start, which is what alignment counts from
    uint64_t *slots;
    uint64_t roles[TKL_CTF_ROLES]; // the latest value of each. The time is kept whole
    struct tkl_ctf_values *values;
    size_t max_values;
};

// Appends to `values`. On failure the decoder is left anywhere.
enum tkl_ctf_outcome tkl_ctf_decode(struct tkl_ctf_decoder *in, struct tkl_ctf_layout layout);

// A short time replaces the low bits of the last one, and has wrapped if that would step back.
static inline uint64_t tkl_ctf_extend_time(uint64_t last, uint64_t low, unsigned unused_bits)
{
    return last + ((low - last) & UINT64_MAX >> unused_bits);
}
