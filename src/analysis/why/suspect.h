// Who may have had a CPU, where the trace has no more of other programs than model/cpu_use.h.
#pragma once

#include "model/trace.h"

// The process that was busiest between these times, or NULL if none was notably so.
const struct tkl_process *tkl_busiest_neighbour(struct tkl_trace *trace, int64_t from_ts,
                                                int64_t to_ts);
