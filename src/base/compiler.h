// What C11 lacks and the compiler provides. Other modules use extensions only through this file.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TKL_LIKELY(x) __builtin_expect(!!(x), 1)
#define TKL_UNLIKELY(x) __builtin_expect(!!(x), 0)
#define TKL_PREFETCH(address) __builtin_prefetch(address)
#define TKL_COLD __attribute__((cold, noinline))
#define TKL_INLINE inline __attribute__((always_inline))
#define TKL_NOINLINE __attribute__((noinline))
#ifdef __clang__
#define TKL_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else // for which plain `printf` means Microsoft's on Windows, where mingw-w64's own is used
#define TKL_PRINTF(text, first) __attribute__((format(gnu_printf, text, first)))
#endif

#define TKL_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define TKL_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TKL_MAX(a, b) ((a) > (b) ? (a) : (b))

// Compiles a static function once for each vector width; the loader picks one for this CPU.
#if defined(__x86_64__) && defined(__linux__) && !defined(__clang__) && __GNUC__ >= 12 && \
    !defined(TKL_SANITIZED)
#define TKL_VECTORIZED __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define TKL_VECTORIZED
#endif

// `bits` must not be zero.
static inline unsigned tkl_lowest_bit(uint64_t bits)
{
    return (unsigned)__builtin_ctzll(bits);
}

// `bits` must not be zero.
static inline unsigned tkl_highest_bit(uint64_t bits)
{
    return 63 - (unsigned)__builtin_clzll(bits);
}

static inline unsigned tkl_count_bits(uint64_t bits)
{
    return (unsigned)__builtin_popcountll(bits);
}

static inline uint64_t tkl_swap_bytes(uint64_t value)
{
    return __builtin_bswap64(value);
}

// Sums and products of values from a file stop at the ends of the range instead of overflowing.
static inline int64_t tkl_add_clamped(int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? (b < 0 ? INT64_MIN : INT64_MAX) : sum;
}

static inline int64_t tkl_sub_clamped(int64_t a, int64_t b)
{
    int64_t difference;
    return __builtin_sub_overflow(a, b, &difference) ? (b < 0 ? INT64_MAX : INT64_MIN) : difference;
}

static inline int64_t tkl_distance(int64_t a, int64_t b)
{
    return a > b ? tkl_sub_clamped(a, b) : tkl_sub_clamped(b, a);
}

static inline int64_t tkl_mul_clamped(int64_t a, int64_t b)
{
    int64_t product;
    if (__builtin_mul_overflow(a, b, &product))
        return (a < 0) != (b < 0) ? INT64_MIN : INT64_MAX;
    return product;
}

// The upper half of the 128-bit product.
static inline uint64_t tkl_mul_high(uint64_t a, uint64_t b)
{
    return (uint64_t)(((unsigned __int128)a * b) >> 64);
}

// value * numerator / denominator, rounded towards zero, with no overflow on the way.
static inline int64_t tkl_scale(int64_t value, uint64_t numerator, uint64_t denominator)
{
    __int128 result = (__int128)value * numerator / denominator;
    return result > INT64_MAX ? INT64_MAX : result < INT64_MIN ? INT64_MIN : (int64_t)result;
}
