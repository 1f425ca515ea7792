// Copies the part of a trace that a filter selects into a builder, which may hold other things.
//
// Nothing is cut: a zone or span that reaches into the range keeps its start, end, depth, self time
// and arguments, and so does a zone that ends just as the range starts. A counter also keeps its
// last value from before the range. A flow is kept if both of its zones are. Threads that live in
// the range come along, and whatever else the rows refer to, all under new ids. `stats`, `metadata`
// and `event_type` tell of the whole trace, and are copied whole.
#pragma once

#include "model/builder.h"
#include "model/filter.h"

// No other thread may be reading the trace. See also tkl_builder_confine.
bool tkl_builder_copy(struct tkl_builder *builder, struct tkl_trace *trace,
                      const struct tkl_filter *filter, struct tkl_error *err);

// Where a trace goes among others.
struct tkl_placement {
    const char *name;             // for the details in `stats`
    int64_t shift_ns, first_cpu;  // added to each time and to each CPU
    int64_t end_ts;               // of them all
    const int64_t *utids, *upids; // by old id: the rows that the builder has for them already
    // Writes a row of `sched` or `thread_state`, or as much of it as is wanted.
    void (*add_scheduling)(struct tkl_placement *placement, struct tkl_row_writer *writer,
                           enum tkl_kind kind, const void *row);
};

// The same, but it leaves `metadata` and the bounds to the caller. The filter is of the old trace.
bool tkl_builder_place(struct tkl_builder *builder, struct tkl_trace *trace,
                       const struct tkl_filter *filter, struct tkl_placement *placement,
                       struct tkl_error *err);
