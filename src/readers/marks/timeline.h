// The probe's marks as another tracer recorded them: those of all processes, in one order of time.
#pragma once

#include "base/slots.h"
#include "readers/marks/marks.h"

// Zeroed but for `builder`, it is ready.
struct tkl_mark_timeline {
    struct tkl_builder *builder;
    struct tkl_slots processes, threads; // by upid; by utid
    size_t unsettled;
};

// Writes what is held. Call it before the builder finishes.
void tkl_mark_timeline_deinit(struct tkl_mark_timeline *timeline);

// Times are nanoseconds. The thread's zones get a track of their own, so the reader may write to
// its usual one in any way.
void tkl_mark_timeline_add(struct tkl_mark_timeline *timeline, int64_t utid,
                           const struct tkl_mark *mark);
// The tracer lost events here, of this thread or with TKL_NONE of any. Open zones stay unfinished.
void tkl_mark_timeline_lose(struct tkl_mark_timeline *timeline, int64_t utid, int64_t ts);
