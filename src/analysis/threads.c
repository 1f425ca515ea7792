#include "analysis/threads.h"

#include "base/map.h"

static int compare_threads(const void *first, const void *second)
{
    const struct tkl_thread_time *a = first, *b = second;
    if (a->activity.ns[TKL_RUNNING] != b->activity.ns[TKL_RUNNING])
        return TKL_ORDER(b->activity.ns[TKL_RUNNING], a->activity.ns[TKL_RUNNING]);
    return a->busy_ns != b->busy_ns ? TKL_ORDER(b->busy_ns, a->busy_ns)
                                    : TKL_ORDER(a->utid, b->utid);
}

static void add_zones(struct tkl_thread_times *times, struct tkl_trace *trace,
                      const struct tkl_profile *profile)
{
    for (size_t i = 0; i < profile->tracks.count; i++) {
        const struct tkl_track_time *time = &profile->tracks.items[i];
        const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, time->track_id);
        if (!track || (uint64_t)track->utid >= times->count ||
            tkl_track_place(trace, time->track_id))
            continue;
        struct tkl_thread_time *thread = &times->items[track->utid];
        thread->zone_count += time->zone_count;
        thread->busy_ns = TKL_MAX(thread->busy_ns, time->busy_ns);
    }
}

bool tkl_thread_times_init(struct tkl_thread_times *times, struct tkl_trace *trace,
                           const struct tkl_filter *filter, const struct tkl_profile *profile,
                           const struct tkl_scheduling *scheduling, struct tkl_error *err)
{
    *times = (struct tkl_thread_times){0};
    size_t count;
    const struct tkl_thread *threads = tkl_trace_table(trace, TKL_KIND_THREAD, &count);
    if (!tkl_array_extend(times, count))
        return tkl_fail_memory(err);
    add_zones(times, trace, profile);
    struct tkl_map processes = {0};
    bool ok = true;
    times->count = 0;
    for (int64_t utid = 0; ok && utid < (int64_t)count; utid++) {
        if (!tkl_filter_has_owner(filter, utid, TKL_NONE) ||
            (utid == TKL_IDLE && !times->items[utid].zone_count))
            continue;
        times->items[utid].utid = utid;
        times->items[utid].activity = tkl_scheduling_of(scheduling, utid);
        times->items[times->count++] = times->items[utid];
        ok = threads[utid].upid == TKL_NONE ||
             tkl_map_set(&processes, (uint64_t)threads[utid].upid, 0, 1);
    }
    times->process_count = processes.count;
    tkl_map_deinit(&processes);
    tkl_array_sort(times, compare_threads);
    return ok || tkl_fail_memory(err);
}

int64_t tkl_frame_thread(struct tkl_trace *trace, const struct tkl_frame *frame)
{
    const struct tkl_process *process = tkl_trace_row(trace, TKL_KIND_PROCESS, frame->upid);
    size_t count;
    const struct tkl_thread *threads = tkl_trace_table(trace, TKL_KIND_THREAD, &count);
    for (size_t utid = 0; frame->utid == TKL_NONE && process && utid < count; utid++) {
        if (threads[utid].upid == frame->upid && threads[utid].tid == process->pid)
            return (int64_t)utid;
    }
    return frame->utid;
}
