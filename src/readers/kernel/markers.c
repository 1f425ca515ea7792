#include "readers/kernel/markers.h"

#include "model/async.h"
#include "model/identity.h"
#include "model/zones.h"

struct tkl_marking_thread {
    struct tkl_span_writer *spans;
    struct tkl_late_zones late;
    size_t depth;
    size_t note_depth; // 1 + the depth at which a note began as a zone, as on Android; or 0
    bool is_listed;    // in `inside`
};

// Markers have a track of their own, so that a stray end cannot close a zone of another source.
static struct tkl_marking_thread *thread_of(struct tkl_markers *markers, int64_t utid)
{
    struct tkl_builder *builder = markers->builder;
    if (utid == TKL_NONE ||
        !tkl_builder_allocated(builder, tkl_array_extend(&markers->threads, (size_t)utid + 1)))
        return NULL;
    struct tkl_marking_thread *thread = &markers->threads.items[utid];
    if (!thread->spans) {
        int64_t track = tkl_builder_add_thread_track(builder, utid);
        thread->spans = tkl_builder_spans(builder, track);
    }
    return thread->spans ? thread : NULL;
}

// The kernel's tid outranks the writer's pid, which may be that of a container.
static void join_process(struct tkl_builder *builder, int64_t utid, int64_t pid)
{
    const struct tkl_thread *thread = tkl_builder_thread(builder, utid);
    if (thread->upid == TKL_NONE && pid > 0)
        tkl_identify_thread(builder, pid, thread->tid);
}

static void list_thread(struct tkl_markers *markers, int64_t utid)
{
    struct tkl_marking_thread *thread = &markers->threads.items[utid];
    if (!thread->is_listed)
        thread->is_listed =
            tkl_builder_allocated(markers->builder, tkl_array_push(&markers->inside, utid));
}

void tkl_markers_span(struct tkl_markers *markers, int64_t utid, const struct tkl_span *span)
{
    struct tkl_marking_thread *thread = thread_of(markers, utid);
    if (!thread)
        return;
    if (span->type == TKL_SPAN_END && thread->note_depth == thread->depth + 1) {
        thread->note_depth = 0;
        return;
    }
    if (span->type == TKL_SPAN_END && !thread->depth) {
        markers->unmatched++;
        return;
    }
    thread->depth += (span->type == TKL_SPAN_BEGIN) - (span->type == TKL_SPAN_END);
    list_thread(markers, utid);
    tkl_spans_add(thread->spans, span);
}

void tkl_markers_place(struct tkl_markers *markers, int64_t utid, struct tkl_siblings *zone)
{
    struct tkl_marking_thread *thread = thread_of(markers, utid);
    if (thread)
        tkl_builder_allocated(markers->builder, tkl_late_zones_place(&thread->late, zone));
}

static bool add_note(struct tkl_markers *markers, int64_t ts, int64_t utid,
                     const struct tkl_marker *marker)
{
    markers->notes.builder = markers->builder;
    if (!tkl_probe_notes_add(&markers->notes, ts, utid, marker->name))
        return false;
    struct tkl_marking_thread *thread =
        marker->type == TKL_MARKER_BEGIN ? thread_of(markers, utid) : NULL;
    if (thread) {
        thread->note_depth = thread->depth + 1;
        list_thread(markers, utid);
    }
    return true;
}

// Each zone gets an id of its own, so one whose end was lost cannot take a later zone's end.
static void add_on_process(struct tkl_markers *markers, const struct tkl_marker *marker,
                           const struct tkl_span *span)
{
    struct tkl_builder *builder = markers->builder;
    bool has_track = marker->type != TKL_MARKER_ASYNC_BEGIN && marker->type != TKL_MARKER_ASYNC_END;
    struct tkl_async_key key = {
        .upid = tkl_identify_process(builder, marker->pid),
        .track_name = tkl_builder_intern(builder, has_track ? marker->track : marker->name)};
    key.scope = ~((uint64_t)(key.upid + 1) << 32 | key.track_name << 1 | has_track);
    uint64_t cookie = (uint64_t)marker->cookie;
    // The low half of what is kept is the depth.
    uint64_t open =
        span->type == TKL_SPAN_INSTANT ? 0 : tkl_map_get(&markers->open_async, key.scope, cookie);
    if (span->type == TKL_SPAN_END && !open) {
        markers->unmatched++;
        return;
    }
    if (marker->type == TKL_MARKER_ASYNC_BEGIN && open)
        return; // Android's wake locks repeat their begin, and end once
    open = open ? open : ++markers->async_count << 32;
    key.id = open >> 32;
    tkl_builder_async(builder, &key, span);
    if (span->type == TKL_SPAN_INSTANT)
        return;
    open += span->type == TKL_SPAN_BEGIN ? 1 : -1;
    tkl_builder_allocated(
        builder, tkl_map_set(&markers->open_async, key.scope, cookie, (uint32_t)open ? open : 0));
}

static enum tkl_span_type span_type(enum tkl_marker_type type)
{
    if (type == TKL_MARKER_END || type == TKL_MARKER_ASYNC_END || type == TKL_MARKER_TRACK_END)
        return TKL_SPAN_END;
    return type == TKL_MARKER_INSTANT || type == TKL_MARKER_TRACK_INSTANT ? TKL_SPAN_INSTANT
                                                                          : TKL_SPAN_BEGIN;
}

void tkl_markers_add(struct tkl_markers *markers, int64_t ts, int64_t utid,
                     const struct tkl_marker *marker)
{
    struct tkl_builder *builder = markers->builder;
    struct tkl_span span = {span_type(marker->type), ts};
    bool may_be_note = marker->type == TKL_MARKER_BEGIN || marker->type == TKL_MARKER_INSTANT;
    if (may_be_note || marker->type == TKL_MARKER_END)
        join_process(builder, utid, marker->pid);
    if (may_be_note && add_note(markers, ts, utid, marker))
        return;
    if (span.type != TKL_SPAN_END)
        span.name = tkl_builder_intern(builder, marker->name);
    switch (marker->type) {
    case TKL_MARKER_BEGIN:
    case TKL_MARKER_END:
    case TKL_MARKER_INSTANT:
        tkl_markers_span(markers, utid, &span);
        break;
    case TKL_MARKER_COUNTER: {
        int64_t upid = tkl_identify_process(builder, marker->pid);
        tkl_builder_counter(builder, tkl_builder_counter_track(builder, upid, span.name), ts,
                            marker->value);
        break;
    }
    default:
        add_on_process(markers, marker, &span);
    }
}

void tkl_markers_lose(struct tkl_markers *markers, int64_t ts)
{
    while (markers->inside.count) {
        int64_t utid = markers->inside.items[--markers->inside.count];
        struct tkl_marking_thread *thread = &markers->threads.items[utid];
        if (thread->depth)
            tkl_spans_add(thread->spans, &(struct tkl_span){TKL_SPAN_GAP, ts});
        *thread = (struct tkl_marking_thread){thread->spans, thread->late};
        thread->late.runs.count = 0;
    }
    tkl_mark_timeline_lose(&markers->notes, TKL_NONE, ts);
    tkl_map_deinit(&markers->open_async);
}

void tkl_markers_finish(struct tkl_markers *markers)
{
    if (markers->unmatched)
        tkl_builder_count(markers->builder, &tkl_stat_unmatched_ends, markers->unmatched);
    tkl_mark_timeline_deinit(&markers->notes);
    for (size_t utid = 0; utid < markers->threads.count; utid++)
        free(markers->threads.items[utid].late.runs.items);
    free(markers->threads.items);
    free(markers->inside.items);
    tkl_map_deinit(&markers->open_async);
}
