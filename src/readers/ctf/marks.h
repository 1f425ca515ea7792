// What the events of the probe's own provider, `tickline`, mean: see docs/probe/lttng.md.
#pragma once

#include "readers/ctf/digest.h"
#include "readers/marks/timeline.h"

// Set the timeline's `builder` and leave the rest zero.
struct tkl_ctf_marks {
    struct tkl_mark_timeline timeline;
    TKL_ARRAY(struct tkl_ctf_marker) threads; // by utid
    struct tkl_map marked_processes;          // by upid
    struct tkl_map sites;
};

void tkl_ctf_marks_finish(struct tkl_ctf_marks *marks);

// Whether the event starts a thread or process whose id an earlier one has used.
bool tkl_ctf_marks_reuses_id(const struct tkl_ctf_marks *marks, const struct tkl_ctf_event *event,
                             int64_t utid, int64_t upid);
// Events come in order of time.
void tkl_ctf_marks_add(struct tkl_ctf_marks *marks, const struct tkl_ctf_batch *batch,
                       const struct tkl_ctf_event *event, int64_t utid);
