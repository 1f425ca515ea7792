#include "model/identity.h"

#include "model/builder_state.h"

// `system_ids` has a thread under its pid and tid, and under TKL_NONE and its tid if it was the
// latest with that tid. A process is under its pid and TKL_NONE.

static int64_t find(const struct tkl_builder *builder, int64_t pid, int64_t tid)
{
    return (int64_t)tkl_map_get(&builder->system_ids, (uint64_t)pid, (uint64_t)tid) - 1;
}

static int64_t assign(struct tkl_builder *builder, int64_t pid, int64_t tid, int64_t id)
{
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

int64_t tkl_thread_started(struct tkl_builder *builder, int64_t ts, int64_t pid, int64_t tid)
{
    if (tid == TKL_NONE || tid == 0)
        return tkl_identify_thread(builder, TKL_NONE, tid);
    assign(builder, TKL_NONE, tid, TKL_NONE);
    assign(builder, pid, tid, TKL_NONE);
    if (pid == tid) {
        assign(builder, pid, TKL_NONE, TKL_NONE);
        tkl_builder_process(builder, tkl_identify_process(builder, pid))->start_ts = ts;
    }
    int64_t utid = tkl_identify_thread(builder, pid, tid);
    tkl_builder_thread(builder, utid)->start_ts = ts;
    return utid;
}

void tkl_thread_ended(struct tkl_builder *builder, int64_t ts, int64_t utid)
{
    if (utid == TKL_NONE || utid == TKL_IDLE)
        return;
    tkl_builder_thread(builder, utid)->end_ts = ts;
    struct tkl_thread thread = *tkl_builder_thread(builder, utid);
    struct tkl_process *process = tkl_builder_process(builder, thread.upid);
    release(builder, TKL_NONE, thread.tid, utid);
    release(builder, process->pid, thread.tid, utid);
    if (process->pid == thread.tid) {
        process->end_ts = ts;
        release(builder, process->pid, TKL_NONE, thread.upid);
    }
}
