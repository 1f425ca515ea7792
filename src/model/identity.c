#include "model/identity.h"

#include "model/builder_state.h"

// `system_ids` has a thread under its pid and tid, and under TKL_NONE and its tid if it was the
// latest with that tid. A process is under its pid and TKL_NONE. A row that has been claimed is
// under one of these and its id.
#define CLAIMED_PROCESS (-2)
#define CLAIMED_THREAD (-3)

static int64_t find(const struct tkl_builder *builder, int64_t pid, int64_t tid)
{
    return (int64_t)tkl_map_get(&builder->system_ids, (uint64_t)pid, (uint64_t)tid) - 1;
}

static int64_t assign(struct tkl_builder *builder, int64_t pid, int64_t tid, int64_t id)
{
    if (pid == TKL_NONE && builder->tid_cache)
        builder->tid_cache->slots[(uint64_t)tid % TKL_CACHED_TIDS] = (struct tkl_cached_tid){0};
    tkl_builder_allocated(
        builder, tkl_map_set(&builder->system_ids, (uint64_t)pid, (uint64_t)tid, (uint64_t)id + 1));
    return id;
}

static void release(struct tkl_builder *builder, int64_t pid, int64_t tid, int64_t id)
{
    if (find(builder, pid, tid) == id)
        assign(builder, pid, tid, TKL_NONE);
}

int64_t tkl_identify_process(struct tkl_builder *builder, int64_t pid)
{
    if (pid == TKL_NONE)
        return TKL_NONE;
    if (pid == 0) {
        tkl_builder_process(builder, TKL_IDLE)->pid = 0;
        return TKL_IDLE;
    }
    int64_t upid = find(builder, pid, TKL_NONE);
    return upid != TKL_NONE ? upid
                            : assign(builder, pid, TKL_NONE, tkl_builder_add_process(builder, pid));
}

int64_t tkl_find_process(const struct tkl_builder *builder, int64_t pid)
{
    return find(builder, pid, TKL_NONE);
}

int64_t tkl_process_started(struct tkl_builder *builder, int64_t ts, int64_t pid)
{
    assign(builder, pid, TKL_NONE, TKL_NONE);
    int64_t upid = tkl_identify_process(builder, pid);
    tkl_builder_process(builder, upid)->start_ts = ts;
    return upid;
}

static int64_t idle_thread(struct tkl_builder *builder)
{
    struct tkl_thread *idle = tkl_builder_thread(builder, TKL_IDLE);
    if (idle->tid == TKL_NONE) {
        idle->tid = 0;
        idle->upid = tkl_identify_process(builder, 0);
        idle->name = tkl_builder_intern_text(builder, "swapper");
    }
    return TKL_IDLE;
}

int64_t tkl_identify_thread(struct tkl_builder *builder, int64_t pid, int64_t tid)
{
    if (tid == TKL_NONE)
        return TKL_NONE;
    if (tid == 0 && pid == TKL_NONE)
        return idle_thread(builder);
    int64_t utid = find(builder, pid, tid);
    if (pid == TKL_NONE)
        return utid != TKL_NONE
                   ? utid
                   : assign(builder, pid, tid, tkl_builder_add_thread(builder, TKL_NONE, tid));
    int64_t upid = tkl_identify_process(builder, pid);
    if (utid != TKL_NONE && tkl_builder_thread(builder, utid)->upid == upid)
        return utid;
    utid = find(builder, TKL_NONE, tid);
    if (utid == TKL_NONE || tkl_builder_thread(builder, utid)->upid != TKL_NONE)
        utid = assign(builder, TKL_NONE, tid, tkl_builder_add_thread(builder, upid, tid));
    tkl_builder_thread(builder, utid)->upid = upid;
    return assign(builder, pid, tid, utid);
}

static bool is_awaited(const struct tkl_builder *builder, int64_t utid)
{
    return (uint64_t)utid < builder->awaited.count && builder->awaited.items[utid];
}

static int64_t meet(struct tkl_builder *builder, int64_t utid)
{
    if (is_awaited(builder, utid))
        builder->awaited.items[utid] = false;
    return utid;
}

static bool is_alive_at(const struct tkl_builder *builder, int64_t end_ts, int64_t ts)
{
    return builder->live && (end_ts == TKL_NONE || end_ts >= ts);
}

static bool is_taken_up(struct tkl_builder *builder, int64_t utid, int64_t ts)
{
    return is_awaited(builder, utid) ||
           (utid != TKL_NONE &&
            is_alive_at(builder, tkl_builder_thread(builder, utid)->end_ts, ts));
}

int64_t tkl_thread_started(struct tkl_builder *builder, int64_t ts, int64_t pid, int64_t tid)
{
    if (tid == TKL_NONE || tid == 0)
        return tkl_identify_thread(builder, TKL_NONE, tid);
    if (!is_taken_up(builder, find(builder, TKL_NONE, tid), ts))
        assign(builder, TKL_NONE, tid, TKL_NONE);
    if (!is_taken_up(builder, find(builder, pid, tid), ts)) {
        assign(builder, pid, tid, TKL_NONE);
        int64_t end_ts = tkl_builder_process(builder, find(builder, pid, TKL_NONE))->end_ts;
        if (pid == tid && !is_alive_at(builder, end_ts, ts))
            assign(builder, pid, TKL_NONE, TKL_NONE);
    }
    int64_t utid = meet(builder, tkl_identify_thread(builder, pid, tid));
    struct tkl_thread *thread = tkl_builder_thread(builder, utid);
    thread->start_ts = ts;
    if (pid == tid)
        tkl_builder_process(builder, thread->upid)->start_ts = ts;
    return assign(builder, TKL_NONE, tid, utid);
}

void tkl_thread_ended(struct tkl_builder *builder, int64_t ts, int64_t utid)
{
    if (utid == TKL_NONE || utid == TKL_IDLE)
        return;
    tkl_builder_thread(builder, utid)->end_ts = ts;
    struct tkl_thread thread = *tkl_builder_thread(builder, utid);
    struct tkl_process *process = tkl_builder_process(builder, thread.upid);
    if (process->pid == thread.tid)
        process->end_ts = ts;
    if (builder->live)
        return;
    release(builder, TKL_NONE, thread.tid, utid);
    release(builder, process->pid, thread.tid, utid);
    if (process->pid == thread.tid)
        release(builder, process->pid, TKL_NONE, thread.upid);
}

int64_t tkl_claim_process(struct tkl_builder *builder, int64_t pid)
{
    int64_t upid = find(builder, pid, TKL_NONE);
    if (upid == TKL_NONE || tkl_builder_process(builder, upid)->end_ts != TKL_NONE ||
        find(builder, CLAIMED_PROCESS, upid) != TKL_NONE)
        upid = assign(builder, pid, TKL_NONE, tkl_builder_add_process(builder, pid));
    return assign(builder, CLAIMED_PROCESS, upid, upid);
}

int64_t tkl_claim_thread(struct tkl_builder *builder, int64_t upid, int64_t tid)
{
    int64_t pid = tkl_builder_process(builder, upid)->pid, utid = find(builder, TKL_NONE, tid);
    struct tkl_thread known = *tkl_builder_thread(builder, utid);
    bool is_current = tid > 0 && find(builder, pid, TKL_NONE) == upid;
    if (utid == TKL_NONE || (known.upid != upid && known.upid != TKL_NONE) ||
        known.end_ts != TKL_NONE || find(builder, CLAIMED_THREAD, utid) != TKL_NONE)
        utid = tkl_builder_add_thread(builder, upid, tid);
    tkl_builder_thread(builder, utid)->upid = upid;
    if (is_current)
        assign(builder, pid, tid, assign(builder, TKL_NONE, tid, utid));
    return assign(builder, CLAIMED_THREAD, utid, utid);
}

void tkl_identity_rewind(struct tkl_builder *builder)
{
    size_t count = tkl_builder_row_count(builder, TKL_KIND_THREAD);
    if (!tkl_builder_allocated(builder, tkl_array_extend(&builder->awaited, count)))
        return;
    for (int64_t utid = (int64_t)count - 1; utid > TKL_IDLE; utid--) {
        int64_t tid = tkl_builder_thread(builder, utid)->tid;
        builder->awaited.items[utid] = true;
        if (tid > 0)
            assign(builder, TKL_NONE, tid, utid);
    }
}

int64_t tkl_thread_listed(struct tkl_builder *builder, int64_t pid, int64_t tid)
{
    size_t count = tkl_builder_row_count(builder, TKL_KIND_THREAD);
    int64_t utid = tkl_identify_thread(builder, pid, tid);
    if (utid == (int64_t)count && pid != tid &&
        tkl_builder_allocated(builder, tkl_array_extend(&builder->awaited, count + 1)))
        builder->awaited.items[utid] = true;
    return utid;
}

void tkl_identity_forget(struct tkl_builder *builder)
{
    tkl_map_deinit(&builder->system_ids);
    if (builder->tid_cache)
        *builder->tid_cache = (struct tkl_tid_cache){builder};
}

void tkl_identity_recall_process(struct tkl_builder *builder, int64_t upid)
{
    assign(builder, tkl_builder_process(builder, upid)->pid, TKL_NONE, upid);
}

void tkl_identity_recall_thread(struct tkl_builder *builder, int64_t utid)
{
    struct tkl_thread thread = *tkl_builder_thread(builder, utid);
    assign(builder, tkl_builder_process(builder, thread.upid)->pid, thread.tid, utid);
    assign(builder, TKL_NONE, thread.tid, utid);
}

struct tkl_tid_cache *tkl_builder_tid_cache(struct tkl_builder *builder)
{
    if (!builder->tid_cache)
        builder->tid_cache = calloc(1, sizeof *builder->tid_cache);
    if (builder->tid_cache)
        builder->tid_cache->builder = builder;
    tkl_builder_allocated(builder, builder->tid_cache != NULL);
    return builder->tid_cache;
}

int64_t tkl_tid_cache_fill(struct tkl_tid_cache *cache, int64_t tid)
{
    int64_t utid = meet(cache->builder, tkl_identify_thread(cache->builder, TKL_NONE, tid));
    if ((uint64_t)tid < UINT32_MAX)
        cache->slots[tid % TKL_CACHED_TIDS] =
            (struct tkl_cached_tid){(uint32_t)tid + 1, (uint32_t)(utid + 1)};
    return utid;
}
