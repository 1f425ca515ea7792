// Visits the zones that a filter selects, a block at a time, on every core.
#pragma once

#include "model/filter.h"
#include "model/slices.h"

// Summed over the visits, `self_dur` of rows 1 on is the self time within the filter's times, even
// for a zone that reaches past them. An unfinished zone's is still TKL_UNFINISHED.
struct tkl_zone_visit {
    const struct tkl_stream *stream;
    const struct tkl_filter *filter; // as it applies to this track
    const struct tkl_slices *slices;
    size_t first_new; // rows from here on are in no other visit's new rows
    bool cut;         // some of those may be outside the filter's times: ask tkl_filter_has_time
    unsigned worker;  // as in tkl_parallel_for
};

typedef bool tkl_zone_visitor(void *context, const struct tkl_zone_visit *visit,
                              struct tkl_error *err);

bool tkl_scan_zones(struct tkl_trace *trace, const struct tkl_filter *filter,
                    tkl_zone_visitor *visitor, void *context, struct tkl_error *err);
// The same, but a new row's `self_dur` is that of its whole zone.
bool tkl_scan_whole_zones(struct tkl_trace *trace, const struct tkl_filter *filter,
                          tkl_zone_visitor *visitor, void *context, struct tkl_error *err);
