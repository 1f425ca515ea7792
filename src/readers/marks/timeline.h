// The probe's marks as another tracer recorded them: those of all processes, in one order of time.
#pragma once

#include "base/slots.h"
#include "readers/marks/marks.h"

// Zeroed but for `builder`, it is ready.
struct tkl_mark_timeline {
    struct tkl_builder *builder;
    struct tkl_slots processes, threads; // by upid; by utid
    size_t unsettled;
    int64_t clock_offset_ns; // from the probe's clock to the trace's
};

// Writes what is held. Call it before the builder finishes.
void tkl_mark_timeline_deinit(struct tkl_mark_timeline *timeline);

// Times are nanoseconds. The thread's zones get a track of their own, so the reader may write to
// its usual one in any way.
void tkl_mark_timeline_add(struct tkl_mark_timeline *timeline, int64_t utid,
                           const struct tkl_mark *mark);
// A span's start on the trace's clock, from its start on the probe's, which read `now_ns` at `ts`.
int64_t tkl_mark_timeline_span_start(struct tkl_mark_timeline *timeline, int64_t ts, int64_t now_ns,
                                     int64_t start_ns);
// The tracer lost events here, of this thread or with TKL_NONE of any. Open zones stay unfinished.
void tkl_mark_timeline_lose(struct tkl_mark_timeline *timeline, int64_t utid, int64_t ts);
