#include "model/filter.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "os/glob.h"

struct tkl_filter tkl_filter_of_trace(struct tkl_trace *trace)
{
    struct tkl_filter filter = TKL_FILTER_ALL;
    const char *range = tkl_trace_metadata(trace, "excerpt_range");
    if (range) {
        char *rest;
        filter.from_ts = strtoll(range, &rest, 10);
        filter.to_ts = strtoll(rest, NULL, 10);
    } else if (tkl_trace_metadata(trace, "saved_because")) { // an older flight recorder's file
        filter.from_ts = tkl_trace_bounds(trace).start_ts;
    }
    return filter.from_ts < filter.to_ts ? filter : TKL_FILTER_ALL;
}

bool tkl_filter_narrow_to_track(struct tkl_filter *filter, struct tkl_trace *trace,
                                int64_t track_id)
{
    const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, track_id);
    if (!track || !tkl_track_has_range(track))
        return true;
    if (track->from_ts != TKL_NONE)
        filter->from_ts = TKL_MAX(filter->from_ts, track->from_ts);
    if (track->to_ts != TKL_NONE)
        filter->to_ts = TKL_MIN(filter->to_ts, track->to_ts);
    return filter->from_ts < filter->to_ts;
}

bool tkl_filter_narrows_time(const struct tkl_filter *filter, struct tkl_trace *trace)
{
    struct tkl_filter whole = tkl_filter_of_trace(trace);
    return filter->from_ts > whole.from_ts || filter->to_ts < whole.to_ts;
}

static bool matches(struct tkl_trace *trace, const char *wanted, int64_t id, int64_t name)
{
    char number[24];
    snprintf(number, sizeof number, "%" PRId64, id);
    const char *text = tkl_trace_name(trace, name)->text;
    return (id != TKL_NONE && strcmp(wanted, number) == 0) ||
           (text && (strcmp(wanted, text) == 0 || tkl_glob_matches(wanted, text)));
}

static bool nothing_matches(const char *what, const char *wanted, struct tkl_error *err)
{
    return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET, "no %s matches \"%s\"", what, wanted);
}

bool tkl_filter_select(struct tkl_filter *filter, struct tkl_trace *trace, const char *thread,
                       const char *process, struct tkl_arena *arena, struct tkl_error *err)
{
    if (!thread && !process)
        return true;
    const struct tkl_thread *threads =
        tkl_trace_table(trace, TKL_KIND_THREAD, &filter->thread_count);
    const struct tkl_process *processes =
        tkl_trace_table(trace, TKL_KIND_PROCESS, &filter->process_count);
    bool *has_thread = tkl_arena_new(arena, bool, filter->thread_count);
    bool *has_process = tkl_arena_new(arena, bool, filter->process_count);
    if (!has_thread || !has_process)
        return tkl_fail_memory(err);
    filter->threads = has_thread;
    filter->processes = process ? has_process : NULL;

    bool any = !process;
    for (size_t i = 0; process && i < filter->process_count; i++)
        any |= has_process[i] = matches(trace, process, processes[i].pid, processes[i].name);
    if (!any)
        return nothing_matches("process", process, err);
    any = !thread;
    for (size_t i = 0; i < filter->thread_count; i++) {
        any |= has_thread[i] = tkl_filter_has_owner(filter, TKL_NONE, threads[i].upid) &&
                               (!thread || matches(trace, thread, threads[i].tid, threads[i].name));
    }
    filter->by_thread = thread != NULL;
    return any || nothing_matches("thread", thread, err);
}

bool tkl_filter_has_owner(const struct tkl_filter *filter, int64_t utid, int64_t upid)
{
    if (filter->by_thread && !filter->threads)
        return utid == filter->only_utid;
    if (utid != TKL_NONE)
        return !filter->threads || ((uint64_t)utid < filter->thread_count && filter->threads[utid]);
    return !filter->by_thread && (!filter->processes || ((uint64_t)upid < filter->process_count &&
                                                         filter->processes[upid]));
}

tkl_name_id tkl_track_place(struct tkl_trace *trace, int64_t track_id)
{
    const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, track_id);
    const struct tkl_name *type = tkl_trace_name(trace, track ? track->type : 0);
    bool is_own =
        tkl_str_is(tkl_name_text(type), "thread_execution") ||
        (track && track->utid != TKL_NONE && tkl_str_is(tkl_name_text(type), "track_event"));
    return is_own ? 0 : type->plain;
}

bool tkl_filter_has_track(const struct tkl_filter *filter, struct tkl_trace *trace,
                          int64_t track_id)
{
    const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, track_id);
    if (filter->by_place && tkl_track_place(trace, track_id) != filter->place)
        return false;
    if (filter->tracks)
        return track && filter->tracks[track_id];
    return tkl_filter_has_owner(filter, track ? track->utid : TKL_NONE,
                                track ? track->upid : TKL_NONE);
}
