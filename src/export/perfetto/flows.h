// Turns arrows into the marks on zones that Perfetto joins. It joins them in order of time, and
// then of place in the file, so an arrow's head must be marked on an event that follows its tail.
#pragma once

#include "export/perfetto/piece.h"

// Sets the plan's `flow_marks`: a trace of its own, so that it can spill to disk. Its rows of
// TKL_KIND_ZONE_ARGS hold fields of TrackEvent, ready to be copied.
bool tkl_pf_mark_flows(struct tkl_pf_plan *plan, struct tkl_pf_piece *piece, struct tkl_error *err);

// The owner of those rows.
static inline int64_t tkl_pf_marks_owner(int64_t track_id, bool at_end)
{
    return 2 * track_id + at_end;
}
