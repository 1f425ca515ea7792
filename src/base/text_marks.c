#include "base/text_marks.h"

#include "base/match.h"

#define EACH_BYTE UINT64_C(0x0101010101010101)

static uint64_t match_solids(const uint8_t block[TKL_MARK_BLOCK])
{
    uint64_t bits = 0;
    for (int i = 0; i < TKL_MARK_BLOCK; i += 8) {
        uint64_t word = tkl_load(block + i, 8);
        uint64_t above_space = ((word & EACH_BYTE * 0x7f) + EACH_BYTE * (0x7f - ' ')) | word;
        bits |= ((above_space & EACH_BYTE * 0x80) * 0x0002040810204081) >> 56 << i;
    }
    return bits;
}

size_t tkl_text_mark_portably(const uint8_t *text, size_t blocks, struct tkl_text_marks marks)
{
    size_t lines = 0;
    for (size_t i = 0; i < blocks; i++, text += TKL_MARK_BLOCK) {
        marks.quotes[i] = tkl_match_byte(text, '"') | tkl_match_byte(text, '\\');
        marks.solids[i] = match_solids(text);
        lines += tkl_count_bits(tkl_match_byte(text, '\n'));
    }
    return lines;
}

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX2 __attribute__((target("avx2,popcnt")))

static AVX2 uint32_t equal_bits(__m256i a, __m256i b)
{
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b));
}

static AVX2 size_t mark_avx2(const uint8_t *text, size_t blocks, struct tkl_text_marks marks)
{
    size_t lines = 0;
    for (size_t half = 0; half < 2 * blocks; half++) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)text + half);
        uint32_t quotes =
            equal_bits(bytes, _mm256_set1_epi8('"')) | equal_bits(bytes, _mm256_set1_epi8('\\'));
        uint32_t solids = equal_bits(bytes, _mm256_max_epu8(bytes, _mm256_set1_epi8(' ' + 1)));
        tkl_store((uint8_t *)marks.quotes + 4 * half, quotes, 4);
        tkl_store((uint8_t *)marks.solids + 4 * half, solids, 4);
        lines += tkl_count_bits(equal_bits(bytes, _mm256_set1_epi8('\n')));
    }
    return lines;
}
#endif

size_t tkl_text_mark(const uint8_t *text, size_t blocks, struct tkl_text_marks marks)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx2"))
        return mark_avx2(text, blocks, marks);
#endif
    return tkl_text_mark_portably(text, blocks, marks);
}
