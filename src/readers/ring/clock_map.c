#include "readers/ring/clock_map.h"

#include "base/array.h"

void tkl_clock_map_add(struct tkl_clock_map *map, struct tkl_tick_reading reading)
{
    if (map->count && reading.ticks <= map->readings[map->count - 1].ticks)
        map->count = 0; // the counter was reset, as it may be when the machine sleeps
    if (map->count == TKL_COUNT_OF(map->readings)) {
        size_t old = map->count / 2, kept = 0;
        for (size_t i = 0; i < map->count; i += i < old ? 2 : 1)
            map->readings[kept++] = map->readings[i];
        map->count = kept;
    }
    map->readings[map->count++] = reading;
}

struct tkl_clock_line tkl_clock_map_line(const struct tkl_clock_map *map, uint64_t ticks)
{
    const struct tkl_tick_reading *readings = map->borrowed ? map->borrowed : map->readings;
    TKL_BISECT(after, map->count, readings[at].ticks > ticks)
    struct tkl_tick_reading from = readings[after ? after - 1 : 0];
    if (after == 0 || after == map->count)
        return (struct tkl_clock_line){{ticks, from.time}, 1, 0};
    struct tkl_tick_reading to = readings[after];
    uint64_t span = to.ticks - from.ticks;
    return (struct tkl_clock_line){from, span,
                                   tkl_scale(to.time - from.time, UINT64_C(1) << 56, span)};
}
