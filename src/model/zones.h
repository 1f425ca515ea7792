// Writes the zones of one track, from begins and ends in time order. An end closes the innermost
// open zone. A stray end, time that runs backwards and nesting past the limit are counted in
// `stats` and do no harm.
#pragma once

#include "model/builder.h"

#define TKL_MAX_DEPTH 65535
#define TKL_ZONE_END UINT32_MAX // in place of a name

// For a reader that can tell a stray end itself.
extern const struct tkl_stat tkl_stat_unmatched_ends;

// From now on times are in units of this many nanoseconds, which packs a coarse clock better.
// Call it before the first zone, if at all.
void tkl_zones_set_unit(struct tkl_zone_writer *zones, uint32_t unit_ns);

// The fast way in: a few hundred events at a time, each a begin with that name or TKL_ZONE_END.
void tkl_zones_append(struct tkl_zone_writer *zones, const int64_t *times, const tkl_name_id *names,
                      size_t count);

void tkl_zones_begin(struct tkl_zone_writer *zones, int64_t time, tkl_name_id name);
void tkl_zones_end(struct tkl_zone_writer *zones, int64_t time);
// A zone of no length.
void tkl_zones_instant(struct tkl_zone_writer *zones, int64_t time, tkl_name_id name,
                       struct tkl_str args);
// Gives up on the innermost open zone, whose end was lost: it stays unfinished.
void tkl_zones_abandon(struct tkl_zone_writer *zones, int64_t time);

// Ends a zone some of whose children were left out, and gives it its true self time. This starts a
// new block.
void tkl_zones_end_exactly(struct tkl_zone_writer *zones, int64_t time, int64_t self_time);

// How many zones are open.
size_t tkl_zones_depth(const struct tkl_zone_writer *zones);
// The innermost open zone's number among its track's begins, or TKL_NONE.
int64_t tkl_zones_ordinal(const struct tkl_zone_writer *zones);
// Adds a set (see args.h) to the innermost open zone.
void tkl_zones_add_args(struct tkl_zone_writer *zones, struct tkl_str args);

// Seals what is buffered and frees the buffers, as for a thread that has ended. The writer can
// still be used.
void tkl_zones_flush(struct tkl_zone_writer *zones);
