#include "readers/utrace/analyzers/platform/system_threads.h"

struct tkl_id_holder {
    uint32_t tid;
    tkl_name_id name;
    size_t arrival;
    size_t earlier_count; // holders of the same id
    int64_t utid;         // until the end, TKL_NONE unless it is a trace thread
    int64_t pid;          // or TKL_NONE
    int64_t start_ts, last_seen_ts;
};

void tkl_system_threads_deinit(struct tkl_system_threads *threads)
{
    free(threads->holders.items);
    tkl_map_deinit(&threads->last_holder);
    tkl_map_deinit(&threads->ties);
    tkl_map_deinit(&threads->start_ts_of);
}

static int64_t *traced_pid(const struct tkl_system_threads *threads)
{
    return &tkl_builder_process(threads->import->builder, threads->import->upid)->pid;
}

static struct tkl_id_holder *last_holder(const struct tkl_system_threads *threads, uint32_t tid)
{
    uint64_t place = tkl_map_get(&threads->last_holder, tid, 0);
    return place && threads->holders.items ? &threads->holders.items[place - 1] : NULL;
}

// NULL when memory runs out.
static struct tkl_id_holder *add_holder(struct tkl_system_threads *threads, uint32_t tid)
{
    const struct tkl_id_holder *last = last_holder(threads, tid);
    struct tkl_id_holder holder = {
        .tid = tid,
        .arrival = threads->holders.count,
        .earlier_count = last ? last->earlier_count + 1 : 0,
        .utid = TKL_NONE,
        .pid = TKL_NONE,
        .start_ts = INT64_MIN,
        .last_seen_ts = last ? last->last_seen_ts : INT64_MIN,
    };
    bool ok = tkl_array_push(&threads->holders, holder) &&
              tkl_map_set(&threads->last_holder, tid, 0, threads->holders.count);
    return tkl_builder_allocated(threads->import->builder, ok) ? last_holder(threads, tid) : NULL;
}

static bool could_be_equal(int64_t a, int64_t b)
{
    return a == TKL_NONE || b == TKL_NONE || a == b;
}

// The traced program's pid is given nowhere but in the names of its threads.
static void learn_traced_pid(struct tkl_system_threads *threads, const struct tkl_id_holder *holder)
{
    if (holder->utid != TKL_NONE && holder->pid != TKL_NONE)
        *traced_pid(threads) = holder->pid;
}

void tkl_system_threads_tie(struct tkl_system_threads *threads, uint32_t tid, int64_t utid)
{
    if (utid == TKL_NONE || tkl_map_get(&threads->ties, (uint64_t)utid, tid))
        return;
    tkl_builder_allocated(threads->import->builder,
                          tkl_map_set(&threads->ties, (uint64_t)utid, tid, true));
    struct tkl_id_holder *holder = last_holder(threads, tid);
    if (!holder || holder->utid != TKL_NONE || !could_be_equal(holder->pid, *traced_pid(threads)))
        holder = add_holder(threads, tid);
    if (holder) {
        holder->utid = utid;
        learn_traced_pid(threads, holder);
    }
}

void tkl_system_threads_start(struct tkl_system_threads *threads, int64_t utid, int64_t ts)
{
    if (ts > 0 && !tkl_map_get(&threads->start_ts_of, (uint64_t)utid, 0))
        tkl_builder_allocated(threads->import->builder,
                              tkl_map_set(&threads->start_ts_of, (uint64_t)utid, 0, (uint64_t)ts));
}

void tkl_system_threads_name(struct tkl_system_threads *threads, uint32_t tid, uint32_t pid,
                             tkl_name_id name)
{
    struct tkl_id_holder *holder = last_holder(threads, tid);
    if (!holder ||
        !could_be_equal(holder->utid == TKL_NONE ? holder->pid : *traced_pid(threads), pid))
        holder = add_holder(threads, tid);
    if (holder) {
        holder->pid = pid;
        holder->name = name ? name : holder->name;
        learn_traced_pid(threads, holder);
    }
}

void tkl_system_threads_see(struct tkl_system_threads *threads, uint32_t tid, int64_t ts)
{
    struct tkl_id_holder *holder = last_holder(threads, tid);
    if (holder || (holder = add_holder(threads, tid)))
        holder->last_seen_ts = TKL_MAX(holder->last_seen_ts, ts);
}

static int compare_holders(const void *first, const void *second)
{
    const struct tkl_id_holder *a = first, *b = second;
    return a->tid != b->tid ? TKL_ORDER(a->tid, b->tid) : TKL_ORDER(a->arrival, b->arrival);
}

// A holder takes over at its own first event if that is known, and else from where the trace had
// got to when it was announced.
static int64_t takeover_ts(const struct tkl_system_threads *threads,
                           const struct tkl_id_holder *before, const struct tkl_id_holder *holder)
{
    int64_t before_ts = (int64_t)tkl_map_get(&threads->start_ts_of, (uint64_t)before->utid, 0);
    int64_t own_ts = (int64_t)tkl_map_get(&threads->start_ts_of, (uint64_t)holder->utid, 0);
    int64_t ts = own_ts > before_ts ? own_ts : tkl_add_clamped(before->last_seen_ts, 1);
    return TKL_MAX(ts, before->start_ts);
}

static int64_t upid_of(struct tkl_system_threads *threads, struct tkl_map *upids, int64_t pid)
{
    if (pid == TKL_NONE || pid == *traced_pid(threads))
        return pid == TKL_NONE ? TKL_NONE : threads->import->upid;
    struct tkl_builder *builder = threads->import->builder;
    int64_t upid = (int64_t)tkl_map_get(upids, (uint64_t)pid, 0) - 1;
    if (upid == TKL_NONE) {
        upid = tkl_builder_add_process(builder, pid);
        tkl_builder_allocated(builder, tkl_map_set(upids, (uint64_t)pid, 0, (uint64_t)upid + 1));
    }
    return upid;
}

static void add_row(struct tkl_system_threads *threads, struct tkl_map *upids,
                    struct tkl_id_holder *holder)
{
    struct tkl_builder *builder = threads->import->builder;
    if (holder->utid == TKL_NONE)
        holder->utid =
            holder->tid
                ? tkl_builder_add_thread(builder, upid_of(threads, upids, holder->pid), holder->tid)
                : TKL_IDLE;
    struct tkl_thread *thread = tkl_builder_thread(builder, holder->utid);
    if (!thread->name)
        thread->name = holder->name;
}

void tkl_system_threads_finish(struct tkl_system_threads *threads)
{
    tkl_array_sort(&threads->holders, compare_holders);
    struct tkl_map upids = {0};
    for (size_t i = 0; i < threads->holders.count; i++) {
        struct tkl_id_holder *holder = &threads->holders.items[i];
        if (holder->earlier_count)
            holder->start_ts = takeover_ts(threads, holder - 1, holder);
        add_row(threads, &upids, holder);
        tkl_builder_allocated(threads->import->builder,
                              tkl_map_set(&threads->last_holder, holder->tid, 0, i + 1));
    }
    tkl_map_deinit(&upids);
}

int64_t tkl_system_threads_utid(const struct tkl_system_threads *threads, uint32_t tid, int64_t ts)
{
    const struct tkl_id_holder *last = last_holder(threads, tid);
    if (!last)
        return TKL_NONE;
    const struct tkl_id_holder *first = last - last->earlier_count;
    TKL_BISECT(holder, last->earlier_count, first[at + 1].start_ts > ts)
    return first[holder].utid;
}
