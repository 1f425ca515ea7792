#include "readers/marks/timeline.h"

#define MARKS_BETWEEN_SETTLING 65536
#define CLOCK_SLACK_NS 100000

struct process {
    struct tkl_marked_process *marks;
};

void tkl_mark_timeline_deinit(struct tkl_mark_timeline *timeline)
{
    size_t at = 0;
    for (struct process *process; (process = tkl_slots_next(&timeline->processes, &at));)
        tkl_marked_process_destroy(process->marks);
    tkl_slots_deinit(&timeline->processes);
    tkl_slots_deinit(&timeline->threads);
}

static struct tkl_marked_thread *add_thread(struct tkl_mark_timeline *timeline, int64_t utid)
{
    struct tkl_builder *builder = timeline->builder;
    int64_t upid = tkl_builder_thread(builder, utid)->upid;
    struct process *process = tkl_slots_get(&timeline->processes, upid, 0, sizeof *process);
    struct tkl_marked_thread *thread = tkl_slots_get(&timeline->threads, utid, 0, sizeof *thread);
    if (!tkl_builder_allocated(builder, process && thread) || !process)
        return NULL;
    if (!process->marks)
        process->marks = tkl_marked_process_create(builder, upid, 1);
    int64_t track_id = tkl_builder_add_thread_track(builder, utid);
    tkl_marked_thread_init(thread, process->marks, utid, track_id);
    return thread;
}

void tkl_mark_timeline_add(struct tkl_mark_timeline *timeline, int64_t utid,
                           const struct tkl_mark *mark)
{
    struct tkl_marked_thread *thread = tkl_slots_find(&timeline->threads, utid, 0);
    thread = thread ? thread : add_thread(timeline, utid);
    if (thread && thread->own.zones)
        tkl_marked_thread_add(thread, mark);
    if (++timeline->unsettled < MARKS_BETWEEN_SETTLING)
        return;
    size_t at = timeline->unsettled = 0;
    for (struct process *process; (process = tkl_slots_next(&timeline->processes, &at));)
        if (process->marks)
            tkl_marked_process_settle(process->marks, mark->time);
}

static void lose(struct tkl_marked_thread *thread, int64_t ts)
{
    if (thread && thread->own.zones)
        tkl_marked_thread_lose(thread, ts, UINT64_MAX, true);
}

// Each write has its own delay. Spans nest only if they are all moved by the same amount.
int64_t tkl_mark_timeline_span_start(struct tkl_mark_timeline *timeline, int64_t ts, int64_t now_ns,
                                     int64_t start_ns)
{
    int64_t offset_ns = tkl_sub_clamped(ts, now_ns);
    int64_t change_ns = tkl_sub_clamped(offset_ns, timeline->clock_offset_ns);
    if (change_ns < -CLOCK_SLACK_NS || change_ns > CLOCK_SLACK_NS)
        timeline->clock_offset_ns = offset_ns;
    return tkl_add_clamped(start_ns, timeline->clock_offset_ns);
}

void tkl_mark_timeline_lose(struct tkl_mark_timeline *timeline, int64_t utid, int64_t ts)
{
    if (utid != TKL_NONE) {
        lose(tkl_slots_find(&timeline->threads, utid, 0), ts);
        return;
    }
    size_t at = 0;
    for (struct tkl_marked_thread *thread; (thread = tkl_slots_next(&timeline->threads, &at));)
        lose(thread, ts);
}
