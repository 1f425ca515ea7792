// What tickline's probe sends that neither dialect of markers has: frames, logs, spans and thread
// names. Each is an instant whose name starts with `tickline:`.
#pragma once

#include "readers/marks/timeline.h"

// False if `name` is no note.
bool tkl_probe_notes_add(struct tkl_mark_timeline *timeline, int64_t ts, int64_t utid,
                         struct tkl_str name);
