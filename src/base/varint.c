#include "base/varint.h"

#define MAX_OPERAND_BYTES 4

// One load holds a whole record, so no branch depends on a length or on whether it has an operand.
void tkl_varint_read_run_portably(struct tkl_cursor *in, uint8_t stop_bits,
                                  struct tkl_varint_run *run)
{
    const uint8_t *at = in->at, *end = in->end;
    size_t count = 0;
    for (; count < TKL_VARINT_RUN && at < end; count++) {
        uint64_t word = tkl_load(at, 8);
        uint64_t ends = ~word & TKL_VARINT_MORE_BITS;
        uint64_t last = ends & (ends - (word & 1));
        if (!last || (word & stop_bits))
            break;
        size_t size = tkl_lowest_bit(last) / 8 + 1, head_size = tkl_lowest_bit(ends) / 8 + 1;
        if (size > (size_t)(end - at) || size - head_size > MAX_OPERAND_BYTES)
            break;
        uint64_t both = tkl_varint_join(word & (last ^ (last - 1)));
        run->heads[count] = both & ((UINT64_C(1) << 7 * head_size) - 1);
        run->operands[count] = (uint32_t)(both >> 7 * head_size);
        at += size;
    }
    in->at = at;
    run->count = count;
}

#if defined(__x86_64__)
#include <immintrin.h>

#define AVX512 __attribute__((target("avx512f,avx512bw,avx512vbmi,avx512vbmi2,bmi,bmi2,popcnt")))
#define WINDOW 64
#define PREFETCH_BYTES 768 // the input is often fresh from another core

// Which varints are operands, given which are odd: in a run of odd ones, every second one is, and
// so is the one after a run of odd length. The subtraction carries each run's parity along it.
static uint64_t operands_among(uint64_t odd)
{
    const uint64_t odd_places = 0xaaaaaaaaaaaaaaaa;
    uint64_t in_record = (((odd << 1) | odd_places) - odd) ^ odd_places;
    return in_record ^ odd;
}

// Bit i of each mask tells of byte i of a window.
struct records {
    uint64_t heads, head_ends; // of the records that can be taken
    unsigned size;
};

static AVX512 struct records find_records(__m512i bytes, uint64_t valid, uint8_t stop_bits)
{
    uint64_t more = _mm512_movepi8_mask(bytes), ends = ~more & valid, starts = ends << 1 | 1;
    uint64_t odd = _pext_u64(_mm512_test_epi8_mask(bytes, _mm512_set1_epi8(1)), starts);
    uint64_t is_operand = operands_among(odd);
    uint64_t heads = _pdep_u64(~is_operand, starts);
    uint64_t record_ends = _pdep_u64(is_operand | ~odd, ends);

    uint64_t more2 = more & more >> 1, more4 = more2 & more2 >> 2, more8 = more4 & more4 >> 4;
    uint64_t stops = _mm512_test_epi8_mask(bytes, _mm512_set1_epi8((char)stop_bits));
    uint64_t unfit = (heads & (more8 | stops)) | (starts & ~heads & more4);
    record_ends &= ~unfit & (unfit - 1);
    unsigned size = record_ends ? tkl_highest_bit(record_ends) + 1 : 0;
    return (struct records){_bzhi_u64(heads, size), _pdep_u64(~is_operand, ends), size};
}

// From lanes that each start with a varint, the values of their 32-bit halves.
static AVX512 __m512i pack_lanes(__m512i lanes, __m512i ends, __m512i ends_less_one)
{
    __m512i groups = lanes & (ends ^ ends_less_one) & _mm512_set1_epi8(0x7f);
    __m512i pairs = _mm512_maddubs_epi16(_mm512_set1_epi16((short)0x8001), groups);
    return _mm512_madd_epi16(pairs, _mm512_set1_epi32(0x40000001));
}

// Eight varints of up to eight bytes. Each lane of `places` is where one starts, eight times over.
static AVX512 __m512i read_heads(__m512i bytes, __m512i places)
{
    __m512i steps = _mm512_set1_epi64(0x0706050403020100);
    __m512i lanes = _mm512_permutexvar_epi8(_mm512_add_epi8(places, steps), bytes);
    __m512i ends = ~lanes & _mm512_set1_epi8((char)0x80);
    __m512i halves = pack_lanes(lanes, ends, _mm512_sub_epi64(ends, _mm512_set1_epi64(1)));
    return (halves & _mm512_set1_epi64(0x0fffffff)) |
           _mm512_slli_epi64(_mm512_srli_epi64(halves, 32), 28);
}

// Sixteen of up to four bytes, each of which follows one of `places`.
static AVX512 __m512i read_operands(__m512i bytes, __m512i places)
{
    __m512i steps = _mm512_set1_epi32(0x04030201);
    __m512i lanes = _mm512_permutexvar_epi8(_mm512_add_epi8(places, steps), bytes);
    __m512i ends = ~lanes & _mm512_set1_epi8((char)0x80);
    return pack_lanes(lanes, ends, _mm512_sub_epi32(ends, _mm512_set1_epi32(1)));
}

static AVX512 void read_run_avx512(struct tkl_cursor *in, uint8_t stop_bits,
                                   struct tkl_varint_run *run)
{
    const __m512i by_eights = _mm512_set_epi64(
        0x0707070707070707, 0x0606060606060606, 0x0505050505050505, 0x0404040404040404,
        0x0303030303030303, 0x0202020202020202, 0x0101010101010101, 0);
    const __m512i places = _mm512_slli_epi64(by_eights, 3) | _mm512_set1_epi64(0x0706050403020100);
    const __m512i by_fours = _mm512_srli_epi64(places, 2) & _mm512_set1_epi8(15);
    const uint8_t *at = in->at, *end = in->end;
    size_t count = 0;
    while (at < end && count + WINDOW <= TKL_VARINT_RUN) {
        uint64_t valid = _bzhi_u64(UINT64_MAX, (unsigned)TKL_MIN(end - at, WINDOW));
        __m512i bytes = _mm512_maskz_loadu_epi8(valid, at);
        __builtin_prefetch(at + PREFETCH_BYTES);
        struct records found = find_records(bytes, valid, stop_bits);
        if (!found.size)
            break;
        __m512i heads = _mm512_maskz_compress_epi8(found.heads, places);
        __m512i head_ends = _mm512_maskz_compress_epi8(found.head_ends, places);
        uint64_t odd = _pext_u64(_mm512_test_epi8_mask(bytes, _mm512_set1_epi8(1)), found.heads);
        unsigned total = tkl_count_bits(found.heads);
        for (unsigned i = 0; i < total; i += 16) {
            for (unsigned half = i; half < i + 16; half += 8) {
                __m512i which = _mm512_add_epi8(by_eights, _mm512_set1_epi8((char)half));
                _mm512_storeu_si512(run->heads + count + half,
                                    read_heads(bytes, _mm512_permutexvar_epi8(which, heads)));
            }
            __m512i which = _mm512_add_epi8(by_fours, _mm512_set1_epi8((char)i));
            __m512i operands = read_operands(bytes, _mm512_permutexvar_epi8(which, head_ends));
            _mm512_storeu_si512(run->operands + count + i,
                                _mm512_maskz_mov_epi32((__mmask16)(odd >> i), operands));
        }
        count += total;
        at += found.size;
    }
    in->at = at;
    run->count = count;
}
#endif

void tkl_varint_read_run(struct tkl_cursor *in, uint8_t stop_bits, struct tkl_varint_run *run)
{
#if defined(__x86_64__)
    if (__builtin_cpu_supports("avx512vbmi2")) {
        read_run_avx512(in, stop_bits, run);
        return;
    }
#endif
    tkl_varint_read_run_portably(in, stop_bits, run);
}
