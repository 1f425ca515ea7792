#include "view/layout.h"

#include <inttypes.h>

#include "analysis/threads.h"
#include "base/map.h"
#include "view/labels.h"
#include "view/reply.h"

enum {
    MOST_LOOSE_COUNTERS = 12, // more have a group of their own
    MOST_OPEN_PROCESSES = 4,
    MOST_JOINED_TRACKS = 16,
};

// In the order of the groups, but that the leading process comes before all.
enum group_kind {
    GPU,
    CPUS,
    WHOLE_TRACE,
    PROCESS, // with a upid of TKL_NONE, the threads that belong to none
};

// In the order of a group's rows.
enum tier {
    FRAME_THREAD,
    MAIN_THREAD,
    THREAD_WITH_ZONES,
    TRACK,
    COUNTER,
    OTHER_THREAD,
    CROWDED_COUNTER,
};

struct group {
    enum group_kind kind;
    int64_t upid;
    int64_t zones, activity, counters; // activity: threads' states and samples
    bool leads;
};

struct row {
    size_t group_index;
    const struct group *group;
    enum tier tier;
    int64_t order[4]; // within that
    int64_t utid;
    const struct tkl_stream *states, *samples, *stream; // at least one
};

struct layout {
    struct tkl_trace *trace;
    const struct tkl_filter *filter;
    int64_t frame_utid, frame_upid;
    TKL_ARRAY(struct group) groups;
    struct tkl_map group_of;    // by kind and upid
    struct tkl_map thread_row;  // by utid
    struct tkl_map first_track; // by owner and name
    TKL_ARRAY(struct row) rows;
    bool failed;
};

static void add_row(struct layout *layout, enum group_kind kind, int64_t upid, struct row row)
{
    size_t number = tkl_map_get(&layout->group_of, kind, (uint64_t)upid);
    if (!number && tkl_array_push(&layout->groups, (struct group){kind, upid}) &&
        tkl_map_set(&layout->group_of, kind, (uint64_t)upid, layout->groups.count))
        number = layout->groups.count;
    row.group_index = number - 1;
    if (!number || !tkl_array_push(&layout->rows, row)) {
        layout->failed = true;
        return;
    }
    struct group *group = &layout->groups.items[row.group_index];
    group->zones += row.stream && row.stream->kind == TKL_KIND_ZONES ? row.stream->row_count : 0;
    group->activity +=
        (row.states ? row.states->row_count : 0) + (row.samples ? row.samples->row_count : 0);
    group->counters += row.tier == COUNTER;
    group->leads |= row.tier == FRAME_THREAD || (upid != TKL_NONE && upid == layout->frame_upid);
}

// A thread's further tracks follow its own row, which `place` 0 is.
static void add_thread_row(struct layout *layout, int64_t utid, const struct tkl_stream *stream,
                           int64_t place)
{
    const struct tkl_thread *thread = tkl_trace_row(layout->trace, TKL_KIND_THREAD, utid);
    if (!thread)
        return;
    const struct tkl_process *process =
        tkl_trace_row(layout->trace, TKL_KIND_PROCESS, thread->upid);
    enum tier tier = utid == layout->frame_utid               ? FRAME_THREAD
                     : process && process->pid == thread->tid ? MAIN_THREAD
                     : stream                                 ? THREAD_WITH_ZONES
                                                              : OTHER_THREAD;
    struct row row = {.tier = tier,
                      .order = {thread->sort_hint, thread->tid, utid, place},
                      .utid = utid,
                      .stream = stream};
    if (!place) {
        row.states = tkl_trace_stream(layout->trace, TKL_KIND_THREAD_STATE, utid);
        row.samples = tkl_trace_stream(layout->trace, TKL_KIND_THREAD_SAMPLE, utid);
        layout->failed |= !tkl_map_set(&layout->thread_row, (uint64_t)utid, 0, 1);
    }
    add_row(layout, PROCESS, thread->upid, row);
}

// Zones that overlap are on several tracks of one name. They share a place, and so a row.
static int64_t place_of(struct layout *layout, const struct tkl_track *track, int64_t track_id)
{
    uint64_t owner = (uint64_t)track->utid << 32 ^ (uint32_t)track->upid;
    uint64_t name = (uint64_t)track->parent_id << 32 ^ (uint32_t)track->name;
    uint64_t first =
        track->name && !track->is_counter ? tkl_map_get(&layout->first_track, owner, name) : 0;
    if (!first)
        layout->failed |=
            !tkl_map_set(&layout->first_track, owner, name, first = (uint64_t)track_id + 1);
    return (int64_t)first;
}

static void add_track(struct layout *layout, const struct tkl_stream *stream)
{
    struct tkl_trace *trace = layout->trace;
    const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, stream->owner);
    if (!track || !tkl_filter_has_track(layout->filter, trace, stream->owner))
        return;
    bool is_counter = stream->kind == TKL_KIND_COUNTER;
    struct tkl_str type = tkl_name_text(tkl_trace_name(trace, track->type));
    struct row row = {.tier = is_counter ? COUNTER : TRACK,
                      .order = {track->cpu, 0, place_of(layout, track, stream->owner)},
                      .utid = TKL_NONE,
                      .stream = stream};
    int64_t upid = tkl_trace_track_process(trace, track);
    if (track->utid != TKL_NONE && !is_counter) {
        bool is_first_own = !tkl_track_place(trace, stream->owner) &&
                            !tkl_map_get(&layout->thread_row, (uint64_t)track->utid, 0);
        add_thread_row(layout, track->utid, stream, is_first_own ? 0 : row.order[2]);
    } else if (tkl_str_starts(type, TKL_STR("gpu"))) {
        add_row(layout, GPU, TKL_NONE, row);
    } else {
        add_row(layout,
                upid != TKL_NONE         ? PROCESS
                : track->cpu != TKL_NONE ? CPUS
                                         : WHOLE_TRACE,
                upid, row);
    }
}

static void add_stream(struct layout *layout, const struct tkl_stream *stream)
{
    struct row row = {.tier = MAIN_THREAD,
                      .order = {stream->kind, stream->owner},
                      .utid = TKL_NONE,
                      .stream = stream};
    if (stream->kind == TKL_KIND_ZONES || stream->kind == TKL_KIND_COUNTER)
        add_track(layout, stream);
    else if (stream->kind != TKL_KIND_THREAD_STATE && stream->kind != TKL_KIND_THREAD_SAMPLE)
        add_row(layout, stream->kind == TKL_KIND_SCHED ? CPUS : WHOLE_TRACE, TKL_NONE, row);
    else if (stream->owner != TKL_IDLE &&
             !tkl_map_get(&layout->thread_row, (uint64_t)stream->owner, 0) &&
             tkl_filter_has_owner(layout->filter, stream->owner, TKL_NONE))
        add_thread_row(layout, stream->owner, NULL, 0);
}

static int compare_groups(const struct group *a, const struct group *b)
{
    return a->leads != b->leads         ? TKL_ORDER(b->leads, a->leads)
           : a->kind != b->kind         ? TKL_ORDER(a->kind, b->kind)
           : a->zones != b->zones       ? TKL_ORDER(b->zones, a->zones)
           : a->activity != b->activity ? TKL_ORDER(b->activity, a->activity)
                                        : TKL_ORDER(a->upid, b->upid);
}

static int compare_rows(const void *first, const void *second)
{
    const struct row *a = first, *b = second;
    int order =
        a->group != b->group ? compare_groups(a->group, b->group) : TKL_ORDER(a->tier, b->tier);
    for (size_t i = 0; !order && i < TKL_COUNT_OF(a->order); i++)
        order = TKL_ORDER(a->order[i], b->order[i]);
    return order;
}

// With no frames, the process that has most zones leads.
static void sort(struct layout *layout)
{
    struct group *groups = layout->groups.items, *leader = NULL;
    for (size_t i = 0; i < layout->groups.count; i++)
        if (groups[i].kind == PROCESS && (groups[i].zones || groups[i].leads) &&
            (!leader || compare_groups(&groups[i], leader) < 0))
            leader = &groups[i];
    if (leader)
        leader->leads = true;
    for (size_t i = 0; i < layout->rows.count; i++) {
        struct row *row = &layout->rows.items[i];
        row->group = &groups[row->group_index];
        if (row->tier == COUNTER && row->group->counters > MOST_LOOSE_COUNTERS)
            row->tier = CROWDED_COUNTER;
    }
    tkl_array_sort(&layout->rows, compare_rows);
}

static void open_group(struct tkl_buffer *out, struct tkl_trace *trace, const struct row *first,
                       bool is_folded)
{
    static const char *const names[] = {"GPU", "CPUs", "Whole trace", "Threads"};
    const struct group *group = first->group;
    const struct tkl_process *process = tkl_trace_row(trace, TKL_KIND_PROCESS, group->upid);
    bool of_counters = first->tier == CROWDED_COUNTER;
    struct tkl_buffer text = {0};
    tkl_reply_open(out, NULL, '{');
    tkl_buffer_printf(&text, "g%u%s%" PRId64, group->kind, of_counters ? "n" : "_",
                      group->upid + 1);
    tkl_reply_take(out, "key", &text);
    if (process)
        tkl_put_process_label(&text, trace, group->upid);
    else
        tkl_buffer_put_str(&text, tkl_str_of(names[group->kind]));
    tkl_buffer_put_str(&text, tkl_str_of(of_counters ? ": counters" : ""));
    tkl_reply_take(out, "name", &text);
    if (process && process->name && process->pid != TKL_NONE)
        tkl_reply_int(out, "id", process->pid);
    tkl_reply_bool(out, "folded", is_folded);
    tkl_reply_open(out, "rows", '[');
}

// Takes the rows up to `end` that share its place, and returns the next.
static const struct row *put_row(struct tkl_buffer *out, struct tkl_trace *trace,
                                 const struct row *row, const struct row *end)
{
    const struct tkl_stream *stream = row->stream   ? row->stream
                                      : row->states ? row->states
                                                    : row->samples;
    const struct tkl_thread *thread = tkl_trace_row(trace, TKL_KIND_THREAD, row->utid);
    struct tkl_buffer label = {0};
    tkl_reply_open(out, NULL, '{');
    if (stream->kind == TKL_KIND_ZONES || stream->kind == TKL_KIND_COUNTER)
        tkl_put_track_label(&label, trace, stream->owner);
    else if (!row->stream)
        tkl_put_thread_label(&label, trace, stream->owner);
    else if (stream->kind == TKL_KIND_SCHED)
        tkl_buffer_printf(&label, "CPU %" PRId64, stream->owner);
    else
        tkl_buffer_put_str(&label, tkl_str_of(stream->kind == TKL_KIND_SAMPLE ? "Samples"
                                              : stream->kind == TKL_KIND_LOG  ? "Logs"
                                                                              : "Events"));
    tkl_reply_take(out, "name", &label);
    if (thread)
        tkl_reply_int(out, "utid", row->utid);
    if (thread && thread->name && thread->tid != TKL_NONE)
        tkl_reply_int(out, "id", thread->tid);
    if (stream->kind == TKL_KIND_COUNTER) {
        const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, stream->owner);
        tkl_reply_name(out, "unit", trace, track->unit);
    }
    tkl_reply_open(out, "streams", '[');
    const struct tkl_stream *parts[] = {row->states, row->samples, row->stream};
    for (size_t i = 0; i < TKL_COUNT_OF(parts); i++)
        if (parts[i])
            tkl_reply_stream(out, NULL, parts[i]->kind, parts[i]->owner);
    const struct row *next = row + 1;
    for (; next < end && next - row < MOST_JOINED_TRACKS && !compare_rows(row, next); next++)
        tkl_reply_stream(out, NULL, next->stream->kind, next->stream->owner);
    tkl_reply_close(out, ']');
    tkl_reply_close(out, '}');
    return next;
}

static void put_groups(struct tkl_buffer *out, const struct layout *layout)
{
    size_t processes = 0;
    tkl_reply_open(out, "groups", '[');
    for (size_t i = 0; i < layout->rows.count;) {
        const struct row *first = &layout->rows.items[i],
                         *end = layout->rows.items + layout->rows.count, *row = first;
        bool of_counters = first->tier == CROWDED_COUNTER;
        processes += first->group->kind == PROCESS && !of_counters;
        open_group(out, layout->trace, first,
                   of_counters ? i > 0
                               : first->group->kind == PROCESS && processes > 1 &&
                                     (processes > MOST_OPEN_PROCESSES || !first->group->zones));
        while (row < end && row->group == first->group &&
               (row->tier == CROWDED_COUNTER) == of_counters)
            row = put_row(out, layout->trace, row, end);
        i += (size_t)(row - first);
        tkl_reply_close(out, ']');
        tkl_reply_close(out, '}');
    }
    tkl_reply_close(out, ']');
}

bool tkl_reply_layout(struct tkl_buffer *out, const struct tkl_scene *scene)
{
    // Threads get their rows with their zones, and only then for their states or samples.
    static const enum tkl_kind kinds[] = {TKL_KIND_ZONES, TKL_KIND_THREAD_STATE, TKL_KIND_COUNTER,
                                          TKL_KIND_SCHED, TKL_KIND_SAMPLE,       TKL_KIND_LOG,
                                          TKL_KIND_EVENT, TKL_KIND_THREAD_SAMPLE};
    const struct tkl_frame_times *times = &scene->frames;
    const struct tkl_frame *frame =
        times->frames.count ? tkl_frame_times_worst(times, times->frames.count / 2) : NULL;
    struct layout layout = {scene->trace, &scene->filter,
                            frame ? tkl_frame_thread(scene->trace, frame) : TKL_NONE,
                            frame ? frame->upid : TKL_NONE};
    for (size_t k = 0; k < TKL_COUNT_OF(kinds); k++) {
        size_t count;
        const struct tkl_stream *streams = tkl_trace_streams(scene->trace, kinds[k], &count);
        for (size_t i = 0; i < count; i++)
            add_stream(&layout, &streams[i]);
    }
    sort(&layout);
    put_groups(out, &layout);
    free(layout.groups.items);
    free(layout.rows.items);
    tkl_map_deinit(&layout.group_of);
    tkl_map_deinit(&layout.thread_row);
    tkl_map_deinit(&layout.first_track);
    return !layout.failed;
}
