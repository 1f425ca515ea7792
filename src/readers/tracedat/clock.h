// From the kernel's timestamps to nanoseconds, with the corrections that trace-cmd recorded.
#pragma once

#include "base/array.h"
#include "base/cursor.h"
#include "model/builder.h"

struct tkl_tracedat;

struct tkl_tracedat_clock {
    tkl_name_id name;             // as in tracefs's trace_clock, or 0
    uint64_t multiplier, divisor; // both 0 for a clock that needs no scaling
    int64_t offset_ns;
    bool is_dated; // the offset makes times count from 1970
    bool interpolates;
    TKL_ARRAY(struct tkl_host_sample) samples; // of a guest's clock against its host's
    TKL_ARRAY(size_t) sample_ends;             // by CPU
};

void tkl_tracedat_clock_deinit(struct tkl_tracedat_clock *clock);

// Names the clock of an instance.
void tkl_tracedat_clock_name(struct tkl_tracedat *dat, struct tkl_str name);
// The options TSC2NSEC and TIME_SHIFT.
void tkl_tracedat_clock_read_scale(struct tkl_tracedat *dat, struct tkl_cursor *in);
void tkl_tracedat_clock_read_shift(struct tkl_tracedat *dat, struct tkl_cursor *in);
// Once all options have been read.
void tkl_tracedat_clock_settle(struct tkl_tracedat *dat);

int64_t tkl_tracedat_host_ticks(const struct tkl_tracedat_clock *clock, uint32_t cpu,
                                int64_t ticks);

static inline int64_t tkl_tracedat_ns(const struct tkl_tracedat_clock *clock, uint32_t cpu,
                                      int64_t ticks)
{
    if (cpu < clock->sample_ends.count)
        ticks = tkl_tracedat_host_ticks(clock, cpu, ticks);
    if (clock->multiplier)
        ticks = tkl_scale(ticks, clock->multiplier, clock->divisor);
    return tkl_add_clamped(ticks, clock->offset_ns);
}
