// Linux's tasks: their names and lives, and their turns on the CPUs.
#include <stdio.h>

#include "model/args.h"
#include "model/row_writer.h"
#include "readers/kernel/linux_state.h"

static const struct tkl_stat events_lost = {
    "ftrace_events_lost", TKL_DATA_LOSS, "kernel events that were lost, as when a buffer was full"};
static const struct tkl_stat gaps = {"ftrace_gaps", TKL_DATA_LOSS,
                                     "places where a CPU lost an unknown number of kernel events"};

struct tkl_birth {
    int64_t parent_utid, utid;
    bool is_thread;
};

static unsigned parse_version(struct tkl_str release)
{
    char text[16];
    snprintf(text, sizeof text, "%.*s", TKL_STR_ARGS(release));
    char *end;
    unsigned long major = strtoul(text, &end, 10);
    unsigned long minor = *end == '.' ? strtoul(end + 1, NULL, 10) : 0;
    return (unsigned)(major * 100 + minor);
}

// A process's first thread has its id.
static void add_main_threads(struct tkl_builder *builder)
{
    for (size_t upid = tkl_builder_row_count(builder, TKL_KIND_PROCESS); upid--;) {
        int64_t pid = tkl_builder_process(builder, (int64_t)upid)->pid;
        if (pid > 0)
            tkl_identify_thread(builder, pid, pid);
    }
}

struct tkl_linux *tkl_linux_create(struct tkl_builder *builder, struct tkl_str release)
{
    struct tkl_linux *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        tkl_builder_allocated(builder, false);
        return NULL;
    }
    kernel->builder = kernel->markers.builder = builder;
    kernel->gpuvis.markers = &kernel->markers;
    kernel->version = parse_version(release);
    kernel->scheduler = tkl_scheduler_create(builder, "linux");
    kernel->tids = tkl_builder_tid_cache(builder);
    if (!kernel->scheduler || !kernel->tids) {
        tkl_linux_finish(kernel);
        return NULL;
    }
    add_main_threads(builder);
    tkl_identity_rewind(builder);
    return kernel;
}

// Whichever of a thread and its creator is known to be in a process tells of the other.
static void share_process(struct tkl_builder *builder, const struct tkl_birth *birth)
{
    int64_t *parent = &tkl_builder_thread(builder, birth->parent_utid)->upid;
    int64_t *child = &tkl_builder_thread(builder, birth->utid)->upid;
    if (!birth->is_thread)
        tkl_builder_process(builder, *child)->parent_upid = *parent;
    else if (*child == TKL_NONE)
        *child = *parent;
    else if (*parent == TKL_NONE)
        *parent = *child;
}

static void complete_processes(struct tkl_linux *kernel)
{
    struct tkl_builder *builder = kernel->builder;
    for (size_t i = kernel->births.count; i--;) {
        if (kernel->births.items[i].is_thread)
            share_process(builder, &kernel->births.items[i]);
    }
    for (size_t utid = 1; utid < kernel->comms.count; utid++) {
        struct tkl_thread *thread = tkl_builder_thread(builder, (int64_t)utid);
        if (thread->upid == TKL_NONE && thread->end_ts == TKL_NONE)
            thread->upid = tkl_find_process(builder, thread->tid);
        struct tkl_process *process = tkl_builder_process(builder, thread->upid);
        if (process->pid == thread->tid && !process->name)
            process->name = thread->name;
    }
    for (size_t i = 0; i < kernel->births.count; i++)
        share_process(builder, &kernel->births.items[i]);
}

void tkl_linux_finish(struct tkl_linux *kernel)
{
    if (!kernel)
        return;
    tkl_scheduler_finish(kernel->scheduler);
    tkl_gpuvis_finish(&kernel->gpuvis);
    tkl_markers_finish(&kernel->markers);
    complete_processes(kernel);
    tkl_buffer_deinit(&kernel->args);
    free(kernel->comms.items);
    free(kernel->births.items);
    tkl_map_deinit(&kernel->state_of_letters);
    tkl_map_deinit(&kernel->device_tracks);
    tkl_map_deinit(&kernel->timeline_of);
    free(kernel->timelines.items);
    free(kernel);
}

struct tkl_scheduler *tkl_linux_scheduler(struct tkl_linux *kernel)
{
    return kernel->scheduler;
}

// The kernel cuts names to 15 bytes, so one from another source is kept.
static TKL_COLD void rename_thread(struct tkl_linux *kernel, int64_t utid, tkl_name_id comm)
{
    if (!tkl_builder_allocated(kernel->builder, tkl_array_extend(&kernel->comms, (size_t)utid + 1)))
        return;
    struct tkl_thread *thread = tkl_builder_thread(kernel->builder, utid);
    if (!thread->name || thread->name == kernel->comms.items[utid])
        thread->name = comm;
    kernel->comms.items[utid] = comm;
}

static TKL_INLINE int64_t named_thread(struct tkl_linux *kernel, int64_t tid, tkl_name_id comm)
{
    int64_t utid = tkl_identify_tid(kernel->tids, tid);
    tkl_name_id known = (uint64_t)utid < kernel->comms.count ? kernel->comms.items[utid] : 0;
    if (TKL_UNLIKELY((comm != known) & (comm != 0) & (utid > TKL_IDLE)))
        rename_thread(kernel, utid, comm);
    return utid;
}

int64_t tkl_linux_thread(struct tkl_linux *kernel, int64_t tid, tkl_name_id comm)
{
    return named_thread(kernel, tid, comm);
}

static int64_t running_thread(struct tkl_linux *kernel, const struct tkl_linux_origin *origin)
{
    return origin->tid == TKL_NONE ? tkl_scheduler_running(kernel->scheduler, origin->cpu)
                                   : tkl_identify_tid(kernel->tids, origin->tid);
}

void tkl_linux_switch(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                      const struct tkl_linux_switch *event)
{
    struct tkl_switch change = {origin->ts, origin->cpu, TKL_NONE, .priority = event->next_priority,
                                .state = event->prev_state};
    if (origin->tid != TKL_NONE)
        change.from_utid = named_thread(kernel, origin->tid, event->prev_comm);
    change.to_utid = named_thread(kernel, event->next_tid, event->next_comm);
    tkl_scheduler_switch(kernel->scheduler, &change);
}

void tkl_linux_wakeup_new(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                          int64_t tid, tkl_name_id comm)
{
    int64_t waker = running_thread(kernel, origin);
    tkl_scheduler_wake(kernel->scheduler, origin->ts, named_thread(kernel, tid, comm), waker,
                       origin->context);
}

void tkl_linux_waking(struct tkl_linux *kernel, const struct tkl_linux_origin *origin, int64_t tid,
                      tkl_name_id comm)
{
    kernel->has_wakings = true;
    tkl_linux_wakeup_new(kernel, origin, tid, comm);
}

void tkl_linux_wakeup(struct tkl_linux *kernel, int64_t ts, int64_t tid, tkl_name_id comm)
{
    int64_t utid = named_thread(kernel, tid, comm);
    if (!kernel->has_wakings)
        tkl_scheduler_wake(kernel->scheduler, ts, utid, TKL_NONE, TKL_CONTEXT_UNKNOWN);
}

void tkl_linux_blocked_reason(struct tkl_linux *kernel, int64_t tid, bool io_wait,
                              tkl_name_id function)
{
    tkl_scheduler_explain(kernel->scheduler, tkl_identify_tid(kernel->tids, tid), io_wait,
                          function);
}

void tkl_linux_task_new(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                        int64_t tid, tkl_name_id comm, uint64_t clone_flags)
{
    struct tkl_builder *builder = kernel->builder;
    struct tkl_birth birth = {running_thread(kernel, origin),
                              .is_thread = (clone_flags & TKL_CLONE_THREAD) != 0};
    int64_t upid = tkl_builder_thread(builder, birth.parent_utid)->upid;
    int64_t pid = birth.is_thread ? tkl_builder_process(builder, upid)->pid : tid;
    birth.utid = tkl_thread_started(builder, origin->ts, pid, tid);
    if (birth.utid > TKL_IDLE && birth.parent_utid != TKL_NONE)
        tkl_builder_allocated(builder, tkl_array_push(&kernel->births, birth));
    struct tkl_linux_origin parent = {origin->ts, origin->cpu, origin->tid, TKL_CONTEXT_THREAD};
    tkl_linux_wakeup_new(kernel, &parent, tid, comm);
}

void tkl_linux_task_free(struct tkl_linux *kernel, int64_t ts, int64_t tid)
{
    tkl_thread_ended(kernel->builder, ts, tkl_identify_tid(kernel->tids, tid));
}

void tkl_linux_count_loss(struct tkl_builder *builder, int64_t count, struct tkl_gap gap)
{
    if (count)
        tkl_builder_lose(builder, count < 0 ? &gaps : &events_lost, TKL_MAX(count, 1), gap);
}

void tkl_linux_mark_loss(struct tkl_builder *builder, int64_t count, struct tkl_gap gap)
{
    tkl_builder_mark_loss(builder, count < 0 ? &gaps : &events_lost, count < 0 ? 1 : count, gap);
}

void tkl_linux_lost(struct tkl_linux *kernel, const struct tkl_linux_origin *origin)
{
    tkl_scheduler_lose(kernel->scheduler, origin->cpu);
    tkl_gpuvis_lose(&kernel->gpuvis, origin->ts);
    tkl_markers_lose(&kernel->markers, origin->ts);
}

void tkl_linux_leave_plain_markers(struct tkl_linux *kernel)
{
    kernel->gpuvis.needs_token = true;
}

void tkl_linux_marker(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                      const struct tkl_marker *marker)
{
    tkl_markers_add(&kernel->markers, origin->ts, running_thread(kernel, origin), marker);
}

void tkl_linux_print(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                     struct tkl_str text)
{
    struct tkl_builder *builder = kernel->builder;
    struct tkl_marker marker;
    if (tkl_marker_parse(text, &marker)) {
        tkl_linux_marker(kernel, origin, &marker);
        return;
    }
    if (tkl_gpuvis_add(&kernel->gpuvis, origin->ts, running_thread(kernel, origin), text))
        return;
    kernel->args.size = 0;
    tkl_args_put(&kernel->args, (struct tkl_arg){tkl_builder_intern_text(builder, "buf"),
                                                 TKL_ARG_TYPE_TEXT, .text = text});
    if (tkl_builder_allocated(builder, !kernel->args.failed))
        tkl_linux_event(kernel, origin, tkl_builder_intern_text(builder, "print"),
                        tkl_buffer_str(&kernel->args));
}

void tkl_linux_event(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                     tkl_name_id name, struct tkl_str args)
{
    struct tkl_event row = {origin->ts, name, origin->cpu, running_thread(kernel, origin)};
    if (!kernel->events)
        kernel->events = tkl_builder_rows(kernel->builder, TKL_KIND_EVENT, 0);
    if (kernel->events)
        tkl_rows_append(kernel->events, &row, args);
}
