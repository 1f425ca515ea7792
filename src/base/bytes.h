// Little-endian numbers at any alignment. Nothing here checks bounds: input goes through cursor.h.
#pragma once

#include <stdint.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "only little-endian hosts are supported");

#define TKL_VARINT_MAX 10

// `size` is at most 8.
static inline uint64_t tkl_load(const void *from, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, from, size);
    return value;
}

static inline void tkl_store(void *to, uint64_t value, size_t size)
{
    memcpy(to, &value, size);
}

// Writes unsigned LEB128 and returns the byte after it.
static inline uint8_t *tkl_store_varint(uint8_t *to, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *to++ = (uint8_t)(value | 0x80);
    *to = (uint8_t)value;
    return to + 1;
}

static inline uint64_t tkl_zigzag(int64_t value)
{
    return ((uint64_t)value << 1) ^ (uint64_t)(value >> 63);
}

static inline int64_t tkl_unzigzag(uint64_t value)
{
    return (int64_t)(value >> 1) ^ -(int64_t)(value & 1);
}

// Reads the low `size` bytes (1 to 8) as a signed number.
static inline int64_t tkl_sign_extend(uint64_t value, size_t size)
{
    unsigned unused = (unsigned)(64 - 8 * size);
    return (int64_t)(value << unused) >> unused;
}

static inline double tkl_real_from_bits(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline float tkl_float_from_bits(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline int64_t tkl_real_bits(double value)
{
    return (int64_t)tkl_load(&value, sizeof value);
}
