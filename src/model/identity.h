// Which thread or process an id of the system's means. Systems reuse ids, so a source that tells of
// starts and ends must be passed through here in order of time.
#pragma once

#include "model/builder.h"

// The process that has this pid now, made on first use. Pid 0 is TKL_IDLE.
int64_t tkl_identify_process(struct tkl_builder *builder, int64_t pid);
// The same, but TKL_NONE if there is none.
int64_t tkl_find_process(const struct tkl_builder *builder, int64_t pid);

// A new process takes over the pid, on a system where processes start apart from their threads.
int64_t tkl_process_started(struct tkl_builder *builder, int64_t ts, int64_t pid);

// The thread that has this tid now, made on first use. `pid` is TKL_NONE where the source does not
// say. A thread with no process yet joins this one; a thread of another process is another thread,
// since sandboxes and hand-written traces repeat tids. Tid 0 is TKL_IDLE, unless it has a process.
int64_t tkl_identify_thread(struct tkl_builder *builder, int64_t pid, int64_t tid);

// A new thread takes over the tid; if that is also its pid, so does a new process.
int64_t tkl_thread_started(struct tkl_builder *builder, int64_t ts, int64_t pid, int64_t tid);
// Frees the tid, and the pid too if it was the main thread.
void tkl_thread_ended(struct tkl_builder *builder, int64_t ts, int64_t utid);

// In a `live` builder several sources may tell of one start or end, some of them late. So an end
// frees no id, and a start takes up the thread that has the tid unless that ended earlier.
//
// The probe, which is read before the others, claims rows instead. It gets the one that has the id
// now, unless that has ended or been claimed before, as by the program before an exec.
int64_t tkl_claim_process(struct tkl_builder *builder, int64_t pid);
int64_t tkl_claim_thread(struct tkl_builder *builder, int64_t upid, int64_t tid);

// For a source that lists its threads first and then replays their lives. Each tid goes back to
// the first thread that had it, and tkl_thread_started takes up a listed thread instead of making
// another, unless tkl_identify_tid has met that thread since.
void tkl_identity_rewind(struct tkl_builder *builder);

// tkl_identify_thread, for a list that may be dated before the start of some of its threads. One
// that is new is taken up by its start in the same way.
int64_t tkl_thread_listed(struct tkl_builder *builder, int64_t pid, int64_t tid);

// For a source that is read after the probe has ended, and tells when each id came to mean what.
// All ids are freed, and it gives them back to the probe's rows as it comes to them.
void tkl_identity_forget(struct tkl_builder *builder);
void tkl_identity_recall_process(struct tkl_builder *builder, int64_t upid);
void tkl_identity_recall_thread(struct tkl_builder *builder, int64_t utid);

// The latest answers of tkl_identify_tid, which the functions above keep true.
#define TKL_CACHED_TIDS 8192
struct tkl_tid_cache {
    struct tkl_builder *builder;
    struct tkl_cached_tid {
        uint32_t tid, utid; // each plus 1, so that an empty slot says TKL_NONE is TKL_NONE
    } slots[TKL_CACHED_TIDS];
};

// The builder's own, made on first use; or NULL.
struct tkl_tid_cache *tkl_builder_tid_cache(struct tkl_builder *builder);
int64_t tkl_tid_cache_fill(struct tkl_tid_cache *cache, int64_t tid);

// tkl_identify_thread with no pid, for a caller that asks millions of times.
static inline int64_t tkl_identify_tid(struct tkl_tid_cache *cache, int64_t tid)
{
    struct tkl_cached_tid slot = cache->slots[(uint64_t)tid % TKL_CACHED_TIDS];
    return TKL_LIKELY(slot.tid == tid + 1) ? (int64_t)slot.utid - 1
                                           : tkl_tid_cache_fill(cache, tid);
}
