// Cycles to nanoseconds, exactly and with no division on the common path.
#pragma once

#include "base/compiler.h"

#define TKL_UTRACE_NS_PER_SECOND UINT64_C(1000000000)

struct tkl_utrace_clock {
    uint64_t start_cycle, frequency;
    uint64_t whole_ns, fraction; // of one cycle; the fraction is in units of 2^-63 ns
    uint64_t fast_cycles;        // below this, the short way cannot overflow
};

// A frequency of 0 stands for an unknown one.
static inline struct tkl_utrace_clock tkl_utrace_clock_of(uint64_t start_cycle, uint64_t frequency)
{
    const uint64_t second = TKL_UTRACE_NS_PER_SECOND;
    frequency = frequency ? TKL_MIN(frequency, INT64_MAX) : second;
    return (struct tkl_utrace_clock){
        .start_cycle = start_cycle,
        .frequency = frequency,
        .whole_ns = second / frequency,
        .fraction =
            (uint64_t)tkl_scale((int64_t)(second % frequency), UINT64_C(1) << 63, frequency),
        .fast_cycles = INT64_MAX / (second / frequency + 1),
    };
}

static inline int64_t tkl_utrace_clock_span_ns(const struct tkl_utrace_clock *clock, int64_t cycles)
{
    uint64_t count = (uint64_t)cycles;
    if (TKL_UNLIKELY(count >= clock->fast_cycles))
        return tkl_scale(cycles, TKL_UTRACE_NS_PER_SECOND, clock->frequency);
    // The estimate is at most one too low, which the remainder shows.
    uint64_t ns = count * clock->whole_ns + tkl_mul_high(count << 1, clock->fraction);
    uint64_t remainder = count * TKL_UTRACE_NS_PER_SECOND - ns * clock->frequency;
    return (int64_t)(ns + (remainder >= clock->frequency));
}

static inline int64_t tkl_utrace_clock_ns(const struct tkl_utrace_clock *clock, uint64_t cycle)
{
    return tkl_utrace_clock_span_ns(clock, (int64_t)(cycle - clock->start_cycle));
}
