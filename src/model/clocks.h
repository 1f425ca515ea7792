// How a source's clocks relate. A snapshot reads several at one moment; a time goes from one clock
// to another along the shortest chain of clocks that share snapshots, each step by the latest
// snapshot at or before it, or else the first. The caller numbers the clocks. A zeroed set is
// empty.
#pragma once

#include "base/array.h"
#include "base/map.h"

struct tkl_clock_reading {
    uint64_t clock;
    int64_t ns;
};

struct tkl_clocks {
    TKL_ARRAY(struct tkl_clock_link) links;
    struct tkl_map link_of;    // by the clocks at its ends
    struct tkl_map first_link; // by the clock that it leaves
    uint64_t snapshot_count;
};

void tkl_clocks_deinit(struct tkl_clocks *clocks);

// False when memory runs out.
bool tkl_clocks_add_snapshot(struct tkl_clocks *clocks, const struct tkl_clock_reading *readings,
                             size_t count);

// The readings of two clocks in the snapshot of that index among those that link them directly.
// False if there are no more.
bool tkl_clocks_pair(const struct tkl_clocks *clocks, uint64_t from, uint64_t to, size_t index,
                     int64_t *from_ns, int64_t *to_ns);

// The last answer, which mostly serves for the next time too. Start it zeroed.
struct tkl_clock_cache {
    uint64_t from, to, snapshot_count;
    int64_t first_ns, last_ns, offset_ns;
    bool found;
};

void tkl_clocks_look_up(const struct tkl_clocks *clocks, struct tkl_clock_cache *cache,
                        uint64_t from, uint64_t to, int64_t ns);

// False, leaving `ns` alone, if there is no chain. None leaves a clock that was seen to run
// backwards, since its times are ambiguous.
static inline bool tkl_clocks_convert(const struct tkl_clocks *clocks,
                                      struct tkl_clock_cache *cache, uint64_t from, uint64_t to,
                                      int64_t *ns)
{
    if (from == to)
        return true;
    if (TKL_UNLIKELY(cache->from != from || cache->to != to || *ns < cache->first_ns ||
                     *ns > cache->last_ns || cache->snapshot_count != clocks->snapshot_count))
        tkl_clocks_look_up(clocks, cache, from, to, *ns);
    *ns += cache->offset_ns;
    return cache->found;
}
