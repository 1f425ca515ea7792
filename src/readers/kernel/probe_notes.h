// What tickline's probe sends that neither dialect of markers has: frames, logs, spans and thread
// names. Each is an instant whose name starts with `tickline:`.
#pragma once

#include "readers/marks/timeline.h"

// Zeroed but for the timeline's builder, it is ready. Deinitialize the timeline.
struct tkl_probe_notes {
    struct tkl_mark_timeline timeline;
    int64_t clock_offset_ns; // from the probe's clock to the trace's
};

// False if `name` is no note.
bool tkl_probe_notes_add(struct tkl_probe_notes *notes, int64_t ts, int64_t utid,
                         struct tkl_str name);
