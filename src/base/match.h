// Looks at 64 bytes at once and answers with a bit for each, the first byte in the lowest bit.
#pragma once

#include "base/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

static inline uint64_t tkl_match_byte(const uint8_t bytes[64], uint8_t wanted)
{
    uint64_t bits = 0;
#ifdef __SSE2__
    for (int i = 0; i < 64; i += 16) {
        __m128i equal = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i *)(bytes + i)),
                                       _mm_set1_epi8((char)wanted));
        bits |= (uint64_t)(uint16_t)_mm_movemask_epi8(equal) << i;
    }
#else
    const uint64_t low7 = 0x7f7f7f7f7f7f7f7f;
    for (int i = 0; i < 64; i += 8) {
        uint64_t differs = tkl_load(bytes + i, 8) ^ (UINT64_C(0x0101010101010101) * wanted);
        uint64_t equal = ~(((differs & low7) + low7) | differs | low7);
        bits |= (equal * 0x0002040810204081) >> 56 << i;
    }
#endif
    return bits;
}
