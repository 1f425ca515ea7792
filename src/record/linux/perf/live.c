#include "record/linux/perf/live.h"

#include <inttypes.h>

#include "readers/perf/import.h"
#include "record/linux/proc.h"
#include "record/system.h"

static const struct tkl_stat samples_lost = {
    "perf_samples_lost", TKL_DATA_LOSS,
    "stack samples that the kernel dropped, as the recorder did not keep up"};
static const struct tkl_stat switches_lost = {"perf_task_records_lost", TKL_DATA_LOSS,
                                              "context switches, names and mappings that the "
                                              "kernel dropped, as the recorder did not keep up"};

bool tkl_perf_live_init(struct tkl_perf_live *live, struct tkl_builder *builder,
                        const struct tkl_perf_session *session, bool is_cpu_wide)
{
    live->builder = live->header.builder = builder;
    live->samples.builder = live->samples.binaries.builder = builder;
    live->samples.binaries.wants_tables = session->wants_stacks;
    tkl_perf_tasks_init(&live->tasks, &live->header, tkl_linux_create(builder, TKL_STR("")), 0);
    live->tasks.is_live = true;
    live->tasks.may_inherit = SIZE_MAX;
    live->switches =
        (struct tkl_perf_switches){&live->tasks, session->wants_switches && !is_cpu_wide,
                                   session->wants_switches && is_cpu_wide};
    tkl_builder_set_metadata(builder, "sampled_event", TKL_STR("cpu-clock"));
    tkl_builder_set_metadata(builder, "sample_rate_hz",
                             tkl_builder_text(builder, tkl_builder_intern_printf(
                                                           builder, "%" PRId64, session->rate_hz)));
    tkl_builder_count(builder, &samples_lost, 0);
    tkl_builder_count(builder, &switches_lost, 0);
    return live->tasks.kernel != NULL;
}

static void count_records(struct tkl_perf_live *live)
{
    for (uint32_t type = 0; type < TKL_PERF_TYPE_COUNT; type++) {
        if (live->counts[type])
            tkl_builder_count_records(
                live->builder, tkl_builder_intern_text(live->builder, tkl_perf_type_name(type)),
                live->counts[type]);
        live->counts[type] = 0;
    }
}

void tkl_perf_live_checkpoint(struct tkl_perf_live *live)
{
    count_records(live);
    tkl_scheduler_flush(tkl_linux_scheduler(live->tasks.kernel));
}

void tkl_perf_live_finish(struct tkl_perf_live *live)
{
    count_records(live);
    tkl_linux_finish(live->tasks.kernel);
    tkl_perf_samples_deinit(&live->samples);
    tkl_perf_switches_deinit(&live->switches);
    tkl_perf_tasks_deinit(&live->tasks);
    tkl_map_deinit(&live->comm_of);
    tkl_map_deinit(&live->described);
}

static void note(struct tkl_perf_live *live, struct tkl_map *map, int64_t id, uint64_t value)
{
    tkl_builder_allocated(live->builder, tkl_map_set(map, (uint64_t)id, 0, value));
}

static void name_thread(struct tkl_perf_live *live, int64_t pid, int64_t tid, tkl_name_id comm)
{
    int64_t utid = tkl_perf_thread(&live->tasks, pid, tid);
    note(live, &live->comm_of, tid, (uint64_t)comm + 1);
    tkl_linux_thread(live->tasks.kernel, tid, comm);
    struct tkl_process *process =
        tkl_builder_process(live->builder, tkl_builder_thread(live->builder, utid)->upid);
    if (pid == tid && comm && !process->cmdline) // else its probe has named it, in full
        process->name = comm;
}

static void meet_thread(struct tkl_perf_live *live, int64_t pid, int64_t tid)
{
    if (pid <= 0 || tid <= 0 || tkl_map_get(&live->comm_of, (uint64_t)tid, 0))
        return;
    char room[TKL_WIRE_THREAD_NAME_BYTES];
    struct tkl_str comm = tkl_thread_system_name(pid, tid, room);
    name_thread(live, pid, tid, comm.size ? tkl_builder_intern(live->builder, comm) : 0);
}

static void add_mapping(void *context, const struct tkl_perf_mmap *mmap)
{
    struct tkl_perf_live *live = context;
    const struct tkl_address_space *space = tkl_perf_map_code(&live->tasks, mmap);
    if (space)
        tkl_perf_samples_map(&live->samples, space, mmap);
}

void tkl_perf_live_meet(struct tkl_perf_live *live, int64_t pid, int64_t tid)
{
    meet_thread(live, pid, tid);
    if (pid <= 0 || tkl_map_get(&live->described, (uint64_t)pid, 0))
        return;
    note(live, &live->described, pid, true);
    tkl_proc_walk_code(pid, add_mapping, live);
}

void tkl_perf_live_meet_all(struct tkl_perf_live *live)
{
    struct tkl_proc_ids pids = {0};
    tkl_builder_allocated(live->builder, tkl_proc_list_processes(&pids));
    for (size_t i = 0; i < pids.list.count; i++)
        tkl_perf_live_meet(live, pids.list.items[i], pids.list.items[i]);
    free(pids.list.items);
}

// The scheduler must have them in order. A CPU that is held up, as a virtual one may be, can write
// a record long after it has read the clock.
static void add_switch(struct tkl_perf_live *live, struct tkl_perf_record *record)
{
    live->switched_ts = record->ts = TKL_MAX(record->ts, live->switched_ts);
    tkl_perf_switch(&live->switches, record);
}

// An exec gives the thread that calls it the main one's id.
static bool is_earlier_self(struct tkl_perf_live *live, int64_t utid,
                            const struct tkl_perf_record *record)
{
    const struct tkl_thread *thread = tkl_builder_thread(live->builder, utid);
    return thread->tid == record->tid ||
           (record->tid == record->pid && thread->upid != TKL_NONE &&
            tkl_builder_process(live->builder, thread->upid)->pid == record->pid);
}

// A thread that is running when its events begin has no record of arriving. And after an exec, its
// probe gives it a new row.
static void see_running(struct tkl_perf_live *live, const struct tkl_perf_record *record)
{
    if (!live->switches.has_task_records || record->tid <= 0)
        return;
    struct tkl_linux *kernel = live->tasks.kernel;
    int64_t running = tkl_scheduler_running(tkl_linux_scheduler(kernel), (uint32_t)record->cpu);
    if (running == tkl_perf_thread(&live->tasks, record->pid, record->tid))
        return;
    struct tkl_linux_switch change = {.next_tid = record->tid};
    if (running != TKL_NONE && is_earlier_self(live, running, record))
        change.prev_state = tkl_linux_state_named(kernel, TKL_STR("X"));
    else if (running != TKL_NONE)
        return;
    live->switched_ts = TKL_MAX(record->ts, live->switched_ts);
    tkl_linux_switch(kernel,
                     &(struct tkl_linux_origin){live->switched_ts, (uint32_t)record->cpu, TKL_NONE},
                     &change);
}

static bool add_sample(struct tkl_perf_live *live, const struct tkl_perf_record *sample)
{
    if (sample->tid <= 0) // idle, or all but gone
        return true;
    tkl_perf_live_meet(live, sample->pid, sample->tid);
    int64_t utid = tkl_perf_thread(&live->tasks, sample->pid, sample->tid);
    if (!live->lost[TKL_PERF_TASK_RING]) // or it may be in a gap, and leave unseen
        see_running(live, sample);
    return tkl_perf_samples_add(&live->samples, tkl_perf_space(&live->tasks, utid), utid, sample);
}

static void add_comm(struct tkl_perf_live *live, const struct tkl_perf_record *record)
{
    tkl_perf_comm(&live->tasks, record);
    struct tkl_cursor in = record->body;
    int64_t pid = tkl_perf_read_id(&in);
    int64_t tid = tkl_perf_read_id(&in);
    name_thread(live, pid, tid, tkl_builder_intern(live->builder, tkl_perf_read_text(&in)));
    if (record->misc & TKL_PERF_COMM_IS_EXEC) {
        note(live, &live->described, pid, true);
        see_running(live, record);
    }
}

static void add_fork(struct tkl_perf_live *live, const struct tkl_perf_record *record)
{
    struct tkl_perf_family family;
    tkl_perf_read_family(record, &family);
    tkl_perf_live_meet(live, family.parent_pid, family.parent_tid);
    tkl_perf_fork(&live->tasks, record);
    note(live, &live->described, family.pid, true);
    uint64_t comm = tkl_map_get(&live->comm_of, (uint64_t)family.parent_tid, 0);
    name_thread(live, family.pid, family.tid, comm ? (tkl_name_id)(comm - 1) : 0);
}

static void add_exit(struct tkl_perf_live *live, struct tkl_perf_record *record)
{
    see_running(live, record);
    tkl_perf_exit(&live->tasks, record);
    add_switch(live, record);
    note(live, &live->comm_of, record->tid, 0);
    int64_t utid = tkl_perf_thread(&live->tasks, record->pid, record->tid);
    if (!tkl_perf_space(&live->tasks, utid)->mapping_at.count) // it was the last of its process
        note(live, &live->described, record->pid, false);
}

static void lose(struct tkl_perf_live *live, enum tkl_perf_ring_kind kind, int64_t count,
                 struct tkl_gap gap)
{
    if (count <= 0)
        return;
    tkl_builder_lose(live->builder, kind == TKL_PERF_SAMPLE_RING ? &samples_lost : &switches_lost,
                     count, gap);
    live->lost[kind] += count;
}

void tkl_perf_live_lose(struct tkl_perf_live *live, enum tkl_perf_ring_kind kind, int64_t total)
{
    lose(live, kind, total - live->lost[kind], TKL_UNTIMED_GAP);
}

static void add_gap(struct tkl_perf_live *live, const struct tkl_perf_record *record,
                    enum tkl_perf_ring_kind kind)
{
    struct tkl_cursor in = record->body;
    tkl_cursor_u64le(&in); // an id
    lose(live, kind, (int64_t)tkl_cursor_u64le(&in), tkl_perf_gap(record));
    if (kind != TKL_PERF_TASK_RING)
        return;
    tkl_scheduler_lose(tkl_linux_scheduler(live->tasks.kernel), (uint32_t)record->cpu);
    tkl_map_deinit(&live->described); // mappings may be among what was lost
}

bool tkl_perf_live_add(struct tkl_perf_live *live, struct tkl_perf_record *record,
                       enum tkl_perf_ring_kind kind)
{
    struct tkl_perf_mmap mmap;
    switch (record->type) {
    case TKL_PERF_SAMPLE:
        if (!add_sample(live, record))
            return false;
        break;
    case TKL_PERF_SWITCH:
    case TKL_PERF_SWITCH_CPU_WIDE:
        meet_thread(live, record->pid, record->tid);
        if (record->misc & TKL_PERF_SWITCH_IS_OUT)
            see_running(live, record);
        add_switch(live, record);
        break;
    case TKL_PERF_MMAP2:
        if (tkl_perf_read_mmap(record, &mmap))
            add_mapping(live, &mmap);
        break;
    case TKL_PERF_COMM:
        add_comm(live, record);
        break;
    case TKL_PERF_FORK:
        add_fork(live, record);
        break;
    case TKL_PERF_EXIT:
        add_exit(live, record);
        break;
    case TKL_PERF_LOST:
        add_gap(live, record, kind);
        break;
    case TKL_PERF_THROTTLE:
        tkl_builder_lose(live->builder, &tkl_stat_perf_throttled, 1, tkl_perf_gap(record));
        break;
    default:
        break;
    }
    live->counts[record->type < TKL_PERF_TYPE_COUNT ? record->type : 0]++;
    return true;
}
