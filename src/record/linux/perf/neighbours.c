#include "record/linux/perf/neighbours.h"

#include <time.h>

#include "model/cpu_use.h"
#include "model/identity.h"
#include "os/clock.h"
#include "record/linux/proc.h"
#include "record/system.h"

#define LOOK_EVERY_NS 50000000
#define BUSY_CPUS .1 // less is written as 0

struct neighbour {
    int64_t cpu_ns;
    int64_t upid; // 0 until it has been busy
    bool is_busy;
};

// Or TKL_NONE if the process is gone.
static int64_t cpu_time_ns(int64_t pid)
{
    clockid_t clock;
    struct timespec time;
    return clock_getcpuclockid((pid_t)pid, &clock) == 0 && clock_gettime(clock, &time) == 0
               ? time.tv_sec * 1000000000 + time.tv_nsec
               : TKL_NONE;
}

// 0 for a process that is recorded in its own right.
static int64_t add_process(struct tkl_builder *builder, int64_t pid)
{
    char room[TKL_WIRE_THREAD_NAME_BYTES];
    if (tkl_find_process(builder, pid) != TKL_NONE)
        return 0;
    tkl_name_id name = tkl_builder_intern(builder, tkl_thread_system_name(pid, pid, room));
    int64_t upid = tkl_identify_process(builder, pid);
    tkl_builder_process(builder, upid)->name = name;
    return upid;
}

static void add_value(struct tkl_neighbours *neighbours, int64_t upid, double cpus)
{
    struct tkl_builder *builder = neighbours->builder;
    tkl_name_id name = tkl_builder_intern_text(builder, TKL_CPU_USE);
    tkl_builder_counter(builder, tkl_builder_counter_track(builder, upid, name),
                        neighbours->looked_ts, cpus);
}

// Takes `is_busy` away from what was known before, if it still holds.
static struct neighbour look_at(struct tkl_neighbours *neighbours, int64_t pid, int64_t ts)
{
    struct neighbour *before = tkl_slots_find(&neighbours->by_pid, pid, 0);
    struct neighbour now = {cpu_time_ns(pid)};
    if (!before || before->cpu_ns == TKL_NONE)
        return now;
    // The first records of one of our own may come after it was taken for a neighbour.
    now.upid = tkl_find_process(neighbours->builder, pid) == before->upid ? before->upid : 0;
    double cpus = (double)(now.cpu_ns - before->cpu_ns) / (double)(ts - neighbours->looked_ts);
    if (cpus >= BUSY_CPUS && !now.upid)
        now.upid = add_process(neighbours->builder, pid);
    now.is_busy = cpus >= BUSY_CPUS && now.upid > 0;
    if (now.is_busy) {
        add_value(neighbours, now.upid, cpus);
        before->is_busy = false;
    }
    return now;
}

void tkl_neighbours_look(struct tkl_neighbours *neighbours)
{
    int64_t ts = tkl_monotonic_ns();
    if (ts - neighbours->looked_ts < LOOK_EVERY_NS)
        return;
    struct tkl_proc_ids pids = {0};
    struct tkl_slots by_pid = {0};
    bool ok = tkl_proc_list_processes(&pids);
    for (size_t i = 0; ok && i < pids.list.count; i++) {
        struct neighbour *slot = tkl_slots_get(&by_pid, pids.list.items[i], 0, sizeof *slot);
        ok = slot != NULL;
        if (slot)
            *slot = look_at(neighbours, pids.list.items[i], ts);
    }
    tkl_builder_allocated(neighbours->builder, ok);
    free(pids.list.items);
    size_t at = 0;
    for (const struct neighbour *left; (left = tkl_slots_next(&neighbours->by_pid, &at));)
        if (left->is_busy)
            add_value(neighbours, left->upid, 0);
    tkl_neighbours_deinit(neighbours);
    neighbours->by_pid = by_pid;
    neighbours->looked_ts = ts;
}

void tkl_neighbours_deinit(struct tkl_neighbours *neighbours)
{
    tkl_slots_deinit(&neighbours->by_pid);
}
