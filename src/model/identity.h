// Which thread or process an id of the system's means. Systems reuse ids, so a source that tells of
// starts and ends must be passed through here in order of time.
#pragma once

#include "model/builder.h"

// The process that has this pid now, made on first use. Pid 0 is TKL_IDLE.
int64_t tkl_identify_process(struct tkl_builder *builder, int64_t pid);

// The thread that has this tid now, made on first use. `pid` is TKL_NONE where the source does not
// say. A thread with no process yet joins this one; a thread of another process is another thread,
// since sandboxes and hand-written traces repeat tids. Tid 0 is TKL_IDLE, unless it has a process.
int64_t tkl_identify_thread(struct tkl_builder *builder, int64_t pid, int64_t tid);

// A new thread takes over the tid; if that is also its pid, so does a new process.
int64_t tkl_thread_started(struct tkl_builder *builder, int64_t ts, int64_t pid, int64_t tid);
// Frees the tid, and the pid too if it was the main thread.
void tkl_thread_ended(struct tkl_builder *builder, int64_t ts, int64_t utid);
