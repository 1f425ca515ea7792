#include "readers/etl/xpress.h"

#include "base/bytes.h"
#include "base/compiler.h"

// Flags are used from the top. A set bit follows them, and is all that is left when they run out.
#define NO_FLAGS (UINT64_C(1) << 63)

enum {
    SHORTEST_MATCH = 3,
    SHORTEST_WIDE_LENGTH = 22,
};

// Of a match whose three bits of length are all set. Two such matches share a byte, a half each.
static TKL_INLINE size_t long_length(const uint8_t **in, const uint8_t **shared)
{
    bool is_first = !*shared;
    size_t nibble = *(is_first ? *in : *shared) >> (is_first ? 0 : 4) & 15;
    *shared = is_first ? *in : NULL;
    *in += is_first;
    if (nibble < 15)
        return 7 + nibble;
    size_t length = *(*in)++;
    if (length < 255)
        return 7 + 15 + length;
    length = tkl_load(*in, 2);
    *in += 2;
    if (!length) {
        length = tkl_load(*in, 4);
        *in += 4;
    }
    return length >= SHORTEST_WIDE_LENGTH ? length : UINT32_MAX;
}

static TKL_INLINE void copy_match(uint8_t *to, size_t distance, size_t length)
{
    const uint8_t *from = to - distance;
    if (TKL_LIKELY(distance >= 16)) {
        memcpy(to, from, 16);
        memcpy(to + 16, from + 16, 16);
        for (size_t i = 32; i < length; i += 16)
            memcpy(to + i, from + i, 16);
    } else if (distance >= 8) {
        for (size_t i = 0; i < length; i += 8)
            memcpy(to + i, from + i, 8);
    } else {
        for (size_t i = 0; i < length; i++)
            to[i] = from[i];
    }
}

// Reads and copies overshoot into the slack, so bounds are checked once a step, afterwards.
TKL_VECTORIZED
static size_t expand(const uint8_t *in, const uint8_t *in_end, uint8_t *out, size_t out_size)
{
    const uint8_t *shared = NULL;
    size_t made = 0;
    for (uint64_t flags = NO_FLAGS;;) {
        size_t literals = 63 - tkl_highest_bit(flags);
        memcpy(out + made, in, 32);
        if (TKL_UNLIKELY(in + literals >= in_end || made + literals >= out_size))
            return TKL_MIN(made + TKL_MIN(literals, (size_t)(in_end - in)), out_size);
        in += literals;
        made += literals;
        flags <<= literals;
        if (flags == NO_FLAGS) {
            flags = tkl_load(in, 4) << 32 | UINT64_C(1) << 31;
            in += 4;
            if (in > in_end)
                return made;
            continue;
        }
        flags <<= 1;
        size_t match = tkl_load(in, 2), distance = (match >> 3) + 1;
        in += 2;
        size_t length = SHORTEST_MATCH + ((match & 7) < 7 ? match & 7 : long_length(&in, &shared));
        if (TKL_UNLIKELY(in > in_end || distance > made || length > out_size - made))
            return made;
        copy_match(out + made, distance, length);
        made += length;
    }
}

size_t tkl_xpress_expand(const uint8_t *in, size_t in_size, uint8_t *out, size_t out_size)
{
    return expand(in, in + in_size, out, out_size);
}
