#include "model/excerpt.h"

#include <stdio.h>

#include "model/excerpt_zones.h"
#include "model/losses.h"
#include "model/row_writer.h"
#include "model/rows.h"

struct excerpt {
    struct tkl_translation ids;
    const struct tkl_filter *filter;
    struct tkl_placement *placement;  // or NULL
    int64_t end_ts;                   // of the new trace, as a time of the old
    TKL_ARRAY(tkl_ordinal_runs) runs; // by track
    struct tkl_rows rows;
};

static void copy_stat(struct excerpt *excerpt, struct tkl_stats stat)
{
    struct tkl_builder *builder = excerpt->ids.builder;
    tkl_translate_row(&excerpt->ids, TKL_KIND_STATS, &stat);
    if (excerpt->placement && stat.value) { // a byte is no place in several files
        struct tkl_str detail = tkl_builder_text(builder, (tkl_name_id)stat.detail);
        char place[32] = "";
        if (stat.byte >= 0)
            snprintf(place, sizeof place, ", byte %lld", (long long)stat.byte);
        stat.detail =
            tkl_builder_intern_printf(builder, "first in %s%s%s%.*s", excerpt->placement->name,
                                      place, detail.size ? ": " : "", TKL_STR_ARGS(detail));
        stat.byte = TKL_NONE;
    }
    for (size_t id = 0; id < tkl_builder_row_count(builder, TKL_KIND_STATS); id++) {
        struct tkl_stats *row = tkl_builder_row(builder, TKL_KIND_STATS, (int64_t)id);
        if (row->name != stat.name)
            continue;
        if (row->value)
            row->value = tkl_add_clamped(row->value, stat.value);
        else
            *row = stat;
        return;
    }
    *(struct tkl_stats *)tkl_builder_row(builder, TKL_KIND_STATS,
                                         tkl_builder_add(builder, TKL_KIND_STATS)) = stat;
}

static void copy_counts(struct excerpt *excerpt)
{
    struct tkl_translation *ids = &excerpt->ids;
    size_t count;
    const struct tkl_stats *stats = tkl_trace_table(ids->trace, TKL_KIND_STATS, &count);
    for (size_t i = 0; i < count; i++)
        copy_stat(excerpt, stats[i]);
    const struct tkl_event_type *types = tkl_trace_table(ids->trace, TKL_KIND_EVENT_TYPE, &count);
    for (size_t i = 0; i < count; i++)
        tkl_builder_count_records(ids->builder, tkl_translate_name(ids, types[i].name),
                                  types[i].count);
}

static void copy_metadata(struct tkl_builder *builder, struct tkl_trace *trace)
{
    size_t count;
    const struct tkl_metadata *facts = tkl_trace_table(trace, TKL_KIND_METADATA, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = tkl_trace_name(trace, facts[i].name)->text;
        const struct tkl_name *value = tkl_trace_name(trace, facts[i].value);
        if (name && value->text)
            tkl_builder_set_metadata(builder, name, tkl_name_text(value));
    }
}

// Every builder has these rows, but empty until a trace tells of them.
static void copy_idle(struct tkl_translation *ids)
{
    for (enum tkl_kind kind = TKL_KIND_PROCESS; kind <= TKL_KIND_THREAD; kind++) {
        const int64_t *old = tkl_trace_row(ids->trace, kind, TKL_IDLE);
        if (!old || old[0] == TKL_NONE) // its pid or tid
            continue;
        int64_t row[TKL_MAX_COLUMNS];
        size_t row_bytes = tkl_schema_of(kind)->column_count * sizeof *row;
        memcpy(row, old, row_bytes);
        tkl_translate_row(ids, kind, row);
        memcpy(tkl_builder_row(ids->builder, kind, TKL_IDLE), row, row_bytes);
    }
}

static void copy_threads(struct excerpt *excerpt)
{
    size_t count;
    const struct tkl_thread *threads = tkl_trace_table(excerpt->ids.trace, TKL_KIND_THREAD, &count);
    for (size_t i = 0; i < count; i++) {
        int64_t start_ts = threads[i].start_ts == TKL_NONE ? INT64_MIN : threads[i].start_ts;
        int64_t end_ts = threads[i].end_ts == TKL_NONE ? INT64_MAX : threads[i].end_ts;
        if (tkl_filter_has_owner(excerpt->filter, (int64_t)i, threads[i].upid) &&
            tkl_filter_has_time(excerpt->filter, start_ts, end_ts))
            tkl_translate_id(&excerpt->ids, TKL_KIND_THREAD, (int64_t)i);
    }
}

static bool move_ordinal(const struct excerpt *excerpt, int64_t track_id, int64_t *ordinal)
{
    *ordinal = (uint64_t)track_id < excerpt->runs.count
                   ? tkl_translate_ordinal(&excerpt->runs.items[track_id], *ordinal)
                   : TKL_NONE;
    return *ordinal != TKL_NONE;
}

// Whether the row is kept. If it refers to zones, it gets their new ordinals.
static bool select_row(const struct excerpt *excerpt, const struct tkl_stream *stream, int64_t *row)
{
    enum tkl_kind kind = stream->kind;
    if (kind == TKL_KIND_ZONE_ARGS)
        return move_ordinal(excerpt, stream->owner, &row[0]);
    if (kind == TKL_KIND_FLOW) {
        struct tkl_flow *flow = (struct tkl_flow *)row;
        return move_ordinal(excerpt, flow->out_track, &flow->out_ordinal) &&
               move_ordinal(excerpt, flow->in_track, &flow->in_ordinal);
    }
    int64_t dur = tkl_schema_of(kind)->shape == TKL_SHAPE_SPANS ? row[1] : 0;
    if (!tkl_filter_has_time(excerpt->filter, row[0],
                             dur < 0 ? INT64_MAX : tkl_add_clamped(row[0], dur)))
        return false;
    if (kind == TKL_KIND_LOSS)
        return tkl_filter_has_loss(excerpt->filter, (struct tkl_loss *)row);
    return kind == TKL_KIND_COUNTER ||
           tkl_filter_has_owner(
               excerpt->filter,
               tkl_translation_reference(&excerpt->ids, kind, row, TKL_KIND_THREAD),
               tkl_translation_reference(&excerpt->ids, kind, row, TKL_KIND_PROCESS));
}

static bool is_of_track(enum tkl_kind kind)
{
    return kind == TKL_KIND_ZONES || kind == TKL_KIND_ZONE_ARGS || kind == TKL_KIND_COUNTER;
}

static struct tkl_row_writer *writer_for(struct tkl_translation *ids,
                                         const struct tkl_stream *stream)
{
    int64_t owner = stream->owner;
    if (is_of_track(stream->kind))
        owner = tkl_translate_id(ids, TKL_KIND_TRACK, owner);
    else if (stream->kind == TKL_KIND_THREAD_STATE)
        owner = tkl_translate_id(ids, TKL_KIND_THREAD, owner);
    else if (stream->kind == TKL_KIND_SCHED)
        owner = tkl_add_clamped(owner, ids->first_cpu);
    return tkl_builder_rows(ids->builder, stream->kind, owner);
}

static void copy_rows(struct excerpt *excerpt, const struct tkl_stream *stream, int64_t min_key,
                      int64_t max_key)
{
    struct tkl_translation *ids = &excerpt->ids;
    struct tkl_rows *rows = &excerpt->rows;
    struct tkl_row_writer *writer = NULL;
    bool is_scheduling = stream->kind == TKL_KIND_SCHED || stream->kind == TKL_KIND_THREAD_STATE;
    bool has_args = tkl_schema_of(stream->kind)->bytes == TKL_BYTES_ARGS;
    for (size_t block = 0; (block = tkl_stream_seek(ids->trace, stream, block, min_key, max_key)) <
                           stream->block_count;
         block++) {
        tkl_rows_load(rows, ids->trace, stream, block);
        for (size_t i = 0; i < rows->count; i++) {
            int64_t *row = rows->cells.items + i * rows->width;
            if (!select_row(excerpt, stream, row))
                continue;
            if (!writer && !(writer = writer_for(ids, stream)))
                return;
            tkl_translate_row(ids, stream->kind, row);
            struct tkl_str bytes = tkl_rows_bytes(rows, i);
            if (excerpt->placement && is_scheduling)
                excerpt->placement->add_scheduling(excerpt->placement, writer, stream->kind, row);
            else
                tkl_rows_append(writer, row, has_args ? tkl_translate_args(ids, bytes) : bytes);
        }
    }
    if (writer) // or thousands of streams would use up the budget, and the rest get tiny blocks
        tkl_rows_flush(writer);
}

// A counter holds its value until the next, unless its process is gone.
static void copy_earlier_value(struct excerpt *excerpt, const struct tkl_stream *stream)
{
    struct tkl_translation *ids = &excerpt->ids;
    const struct tkl_track *track = tkl_trace_row(ids->trace, TKL_KIND_TRACK, stream->owner);
    int64_t upid = track ? tkl_trace_track_process(ids->trace, track) : TKL_NONE;
    int64_t from_ts = excerpt->filter->from_ts;
    if (upid != TKL_NONE && !tkl_translation_has(ids, TKL_KIND_PROCESS, upid) &&
        tkl_stream_seek(ids->trace, stream, 0, from_ts, INT64_MAX) == stream->block_count)
        return;
    struct tkl_counter latest = {INT64_MIN};
    for (size_t block = stream->block_count; block--;) {
        const struct tkl_block *keys = tkl_stream_block(ids->trace, stream, block);
        if (keys->min_key >= from_ts || keys->max_key <= latest.ts ||
            !tkl_rows_load(&excerpt->rows, ids->trace, stream, block))
            continue;
        const struct tkl_counter *values = tkl_rows_at(&excerpt->rows, 0);
        TKL_BISECT(inside, excerpt->rows.count, values[at].ts >= from_ts)
        if (inside && values[inside - 1].ts > latest.ts)
            latest = values[inside - 1];
    }
    struct tkl_row_writer *writer = latest.ts > INT64_MIN ? writer_for(ids, stream) : NULL;
    if (!writer)
        return;
    tkl_translate_row(ids, TKL_KIND_COUNTER, &latest);
    tkl_rows_append(writer, &latest, TKL_STR(""));
}

static void copy_stream(struct excerpt *excerpt, const struct tkl_stream *stream)
{
    const struct tkl_filter *filter = excerpt->filter;
    tkl_ordinal_runs *runs = NULL;
    if (is_of_track(stream->kind)) {
        if ((uint64_t)stream->owner >= excerpt->runs.count ||
            !tkl_filter_has_track(filter, excerpt->ids.trace, stream->owner))
            return;
        runs = &excerpt->runs.items[stream->owner];
    }
    switch (stream->kind) {
    case TKL_KIND_ZONES:
        tkl_copy_zones(&excerpt->ids, stream, filter, excerpt->end_ts, runs);
        break;
    case TKL_KIND_ZONE_ARGS:
        if (runs && runs->count) {
            const struct tkl_ordinal_run *last = &runs->items[runs->count - 1];
            copy_rows(excerpt, stream, runs->items[0].old_first, last->old_first + last->count);
        }
        break;
    case TKL_KIND_FLOW: // between zones that reach into the range, it may itself lie outside
        copy_rows(excerpt, stream, INT64_MIN, INT64_MAX);
        break;
    default:
        if (stream->kind == TKL_KIND_COUNTER)
            copy_earlier_value(excerpt, stream);
        copy_rows(excerpt, stream, filter->from_ts, filter->to_ts);
    }
}

// Zones come first, as others refer to them.
static void copy_streams(struct excerpt *excerpt)
{
    for (enum tkl_kind kind = TKL_KIND_ZONES; kind < TKL_KIND_COUNT; kind++) {
        if (kind != TKL_KIND_ZONES && tkl_schema_of(kind)->shape < TKL_SHAPE_KEYED)
            continue;
        size_t count;
        const struct tkl_stream *streams = tkl_trace_streams(excerpt->ids.trace, kind, &count);
        for (size_t i = 0; i < count; i++)
            copy_stream(excerpt, &streams[i]);
    }
}

static void take_placement(struct tkl_translation *ids, const struct tkl_placement *placement)
{
    ids->shift_ns = placement->shift_ns;
    ids->first_cpu = placement->first_cpu;
    for (size_t i = 0; i < ids->ids[TKL_KIND_THREAD].count; i++)
        ids->ids[TKL_KIND_THREAD].items[i] = (uint32_t)placement->utids[i] + 1;
    for (size_t i = 0; i < ids->ids[TKL_KIND_PROCESS].count; i++)
        ids->ids[TKL_KIND_PROCESS].items[i] = (uint32_t)placement->upids[i] + 1;
}

static void copy(struct excerpt excerpt, struct tkl_builder *builder, struct tkl_trace *trace)
{
    size_t track_count;
    tkl_trace_table(trace, TKL_KIND_TRACK, &track_count);
    if (tkl_translation_init(&excerpt.ids, builder, trace) &&
        tkl_builder_allocated(builder, tkl_array_extend(&excerpt.runs, track_count))) {
        if (excerpt.placement)
            take_placement(&excerpt.ids, excerpt.placement);
        copy_idle(&excerpt.ids);
        copy_threads(&excerpt);
        copy_streams(&excerpt);
        copy_counts(&excerpt); // last, so that they tell of any damage met on the way
    }
    for (size_t i = 0; i < excerpt.runs.count; i++)
        free(excerpt.runs.items[i].items);
    free(excerpt.runs.items);
    tkl_rows_deinit(&excerpt.rows);
    tkl_translation_deinit(&excerpt.ids);
}

bool tkl_builder_copy(struct tkl_builder *builder, struct tkl_trace *trace,
                      const struct tkl_filter *filter, struct tkl_error *err)
{
    copy_metadata(builder, trace);
    copy((struct excerpt){.filter = filter, .end_ts = tkl_trace_bounds(trace).end_ts}, builder,
         trace);
    const struct tkl_bounds *bounds = tkl_trace_row(trace, TKL_KIND_BOUNDS, 0);
    if (bounds && tkl_filter_has_time(filter, bounds->start_ts, bounds->end_ts))
        tkl_builder_cover(builder, TKL_MAX(bounds->start_ts, filter->from_ts),
                          TKL_MIN(bounds->end_ts, filter->to_ts));
    return tkl_trace_check(trace, err) && tkl_builder_check(builder, err);
}

bool tkl_builder_place(struct tkl_builder *builder, struct tkl_trace *trace,
                       const struct tkl_filter *filter, struct tkl_placement *placement,
                       struct tkl_error *err)
{
    int64_t end_ts = tkl_sub_clamped(placement->end_ts, placement->shift_ns);
    copy((struct excerpt){.filter = filter, .placement = placement, .end_ts = end_ts}, builder,
         trace);
    return tkl_trace_check(trace, err) && tkl_builder_check(builder, err);
}
