// Which thread a system id means at a given time. Platform events know threads by that id alone. It
// can be tied to a trace thread before or after them, or never, and the system reuses ids. So each
// id has a series of holders, and the answer is known only at the end of the trace.
#pragma once

#include "readers/utrace/analyzers/import.h"

// Set `import` and leave the rest zero.
struct tkl_system_threads {
    struct tkl_utrace_import *import;
    TKL_ARRAY(struct tkl_id_holder) holders;
    struct tkl_map last_holder; // tid -> index + 1
    struct tkl_map ties;        // of a trace thread and a tid
    struct tkl_map start_ts_of; // utid -> ts, where that is above 0
};

void tkl_system_threads_deinit(struct tkl_system_threads *threads);

// What the trace says, in its own order.
void tkl_system_threads_tie(struct tkl_system_threads *threads, uint32_t tid, int64_t utid);
void tkl_system_threads_start(struct tkl_system_threads *threads, int64_t utid, int64_t ts);
void tkl_system_threads_name(struct tkl_system_threads *threads, uint32_t tid, uint32_t pid,
                             tkl_name_id name);
void tkl_system_threads_see(struct tkl_system_threads *threads, uint32_t tid, int64_t ts);

// Gives each holder its row of `thread`, and its process a row of `process`.
void tkl_system_threads_finish(struct tkl_system_threads *threads);
// After that, for an id that was seen.
int64_t tkl_system_threads_utid(const struct tkl_system_threads *threads, uint32_t tid, int64_t ts);
