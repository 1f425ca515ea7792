#include "readers/kernel/late_zones.h"

#include "base/compiler.h"

// Past these the depths mislead, as when a parent ended while tracing was off.
#define LONGEST_DELAY_NS 50000000
#define MOST_OVERLAP_NS 10000

bool tkl_late_zones_place(struct tkl_late_zones *zones, struct tkl_siblings *zone)
{
    struct tkl_siblings *runs = zones->runs.items;
    size_t count = zones->runs.count;
    int64_t written_ts = zone->ts, dur = tkl_sub_clamped(zone->end_ts, zone->ts);
    if (count)
        zone->end_ts = TKL_MAX(zone->end_ts, tkl_add_clamped(runs[count - 1].end_ts, 1));
    for (; count && runs[count - 1].depth > zone->depth; count--)
        if (dur && tkl_sub_clamped(written_ts, runs[count - 1].ts) < LONGEST_DELAY_NS)
            zone->ts = TKL_MIN(zone->ts, tkl_sub_clamped(runs[count - 1].ts, 1));
    // Leaves a nanosecond for each parent to begin in. The two clocks may drift over a long zone.
    int64_t earliest_ts =
        count ? tkl_add_clamped(runs[count - 1].end_ts, 1 + (int64_t)zone->depth) : INT64_MIN;
    if (tkl_sub_clamped(earliest_ts, zone->ts) < MOST_OVERLAP_NS + dur / 1000)
        zone->ts = TKL_MAX(zone->ts, earliest_ts);
    zone->end_ts = TKL_MAX(zone->end_ts, zone->ts);
    zone->ts = dur ? zone->ts : zone->end_ts;
    zones->runs.count = count;
    if (!count || runs[count - 1].depth < zone->depth)
        return tkl_array_push(&zones->runs, *zone);
    runs[count - 1].end_ts = zone->end_ts;
    return true;
}
