// Finds zones by their names.
#pragma once

#include "model/filter.h"

// In either case of ASCII.
bool tkl_text_holds(struct tkl_str whole, struct tkl_str text);

// The owner frees `has`.
struct tkl_name_set {
    bool *has; // by id
    size_t count;
    bool is_empty;
};

// Those that hold this text. Both are false when memory runs out.
bool tkl_names_holding(struct tkl_name_set *names, struct tkl_trace *trace, struct tkl_str text);
// Those with the same text as this one.
bool tkl_names_like(struct tkl_name_set *names, struct tkl_trace *trace, tkl_name_id name);

static inline bool tkl_name_set_has(const struct tkl_name_set *names, tkl_name_id name)
{
    return name < names->count && names->has[name];
}

// Zones are in the order of these three.
struct tkl_zone_place {
    int64_t ts, track_id, ordinal;
};

// Moves `place` to the next selected zone with such a name, or the previous one; or sets its track
// to TKL_NONE. The time taken goes with the distance, not with the size of the trace.
bool tkl_find_zone(struct tkl_zone_place *place, struct tkl_trace *trace,
                   const struct tkl_filter *filter, const struct tkl_name_set *names, bool backward,
                   struct tkl_error *err);

bool tkl_count_zones(int64_t *count, struct tkl_trace *trace, const struct tkl_filter *filter,
                     const struct tkl_name_set *names, struct tkl_error *err);
