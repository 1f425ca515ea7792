// Writes the zones of one track from events in any order. They are sorted, paired and nested when
// the builder finishes, a track to a core. A zone that overlaps another without nesting is kept
// whole, on a further track like this one. Times are nanoseconds.
//
// A track has either this writer or the one in zones.h, which is faster but needs order.
#pragma once

#include "model/flows.h"

enum tkl_span_type {
    TKL_SPAN_BEGIN,
    TKL_SPAN_END,       // of the innermost open begin, or with a name the innermost of that name
    TKL_SPAN_WHOLE,     // a zone with its `dur`, which may be TKL_UNFINISHED
    TKL_SPAN_INSTANT,   // unlike a whole of no length, keeps its place among begins and ends of its
                        // time
    TKL_SPAN_GAP,       // events were lost: all open begins stay unfinished
    TKL_SPAN_MARK,      // flow marks for the zone around this time
    TKL_SPAN_MARK_NEXT, // and for the next zone to begin
};

// Begins and ends of the same time keep the order in which they are added. A mark that follows
// wholes of its own time is for the innermost of those, and not for one that is added later.
struct tkl_span {
    enum tkl_span_type type;
    int64_t ts, dur;
    tkl_name_id name;
    struct tkl_str args; // see args.h; an end's are added to its begin's
    const struct tkl_flow_mark *marks;
    size_t mark_count;
};

// Made on first use, and the builder's; or NULL. Any one thread at a time may use it.
struct tkl_span_writer *tkl_builder_spans(struct tkl_builder *builder, int64_t track_id);

void tkl_spans_add(struct tkl_span_writer *spans, const struct tkl_span *span);

// For a caller that does not keep the writer.
void tkl_builder_span(struct tkl_builder *builder, int64_t track_id, const struct tkl_span *span);
