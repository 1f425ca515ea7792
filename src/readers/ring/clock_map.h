// Turns a counter's ticks into the time on the system's clock, by straight lines between readings
// of both. One map serves all threads, so their events keep their order.
#pragma once

#include <stddef.h>

#include "base/compiler.h"

// Times here are in units of this. Reading a counter takes about as long, and many advance no more
// often, so a finer digit would be noise, and the costliest part of the file.
#define TKL_CLOCK_UNIT_NS 10

struct tkl_tick_reading {
    uint64_t ticks;
    int64_t time;
};

// A zeroed map is empty. Older readings are thinned out, so it never fills.
struct tkl_clock_map {
    size_t count;
    struct tkl_tick_reading readings[1024];
    const struct tkl_tick_reading *borrowed; // in their place, in a map that is never added to
};

// Holds for `span` ticks from `start`.
struct tkl_clock_line {
    struct tkl_tick_reading start;
    uint64_t span;
    uint64_t slope; // units a tick, with 56 bits of fraction
};

void tkl_clock_map_add(struct tkl_clock_map *map, struct tkl_tick_reading reading);

// The line that holds at `ticks`. Before the first reading and after the last, time stands still.
struct tkl_clock_line tkl_clock_map_line(const struct tkl_clock_map *map, uint64_t ticks);

static inline bool tkl_clock_line_holds(const struct tkl_clock_line *line, uint64_t ticks)
{
    return ticks - line->start.ticks < line->span;
}

static inline int64_t tkl_clock_line_time(const struct tkl_clock_line *line, uint64_t ticks)
{
    return line->start.time + (int64_t)tkl_mul_high((ticks - line->start.ticks) << 8, line->slope);
}
