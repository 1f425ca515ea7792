// Every table of the model, declared once. The row structs, the .tkl encoding and the SQL schema
// all derive from these lists. A row is 64-bit numbers, and in some tables a run of bytes besides.
//
// Stored files depend on the kinds' numbers and the columns' order: only ever add at the end.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define TKL_NONE INT64_C(-1)       // an absent id or time
#define TKL_UNFINISHED INT64_C(-1) // the `dur` of what never ended
#define TKL_IDLE 0                 // the utid and upid kept for the idle thread, as in Perfetto

enum tkl_column_type {
    TKL_COLUMN_INT,
    TKL_COLUMN_OPTIONAL, // an integer, or TKL_NONE for NULL
    TKL_COLUMN_NAME,     // the id of a name, or 0 for NULL
    TKL_COLUMN_REAL,     // the bits of a double
};

// clang-format off
// Only a merged trace names machines.
#define TKL_PROCESS_COLUMNS(X) \
    X(pid, OPTIONAL) X(name, NAME) X(start_ts, OPTIONAL) X(end_ts, OPTIONAL) \
    X(parent_upid, OPTIONAL) X(uid, OPTIONAL) X(cmdline, NAME) X(machine, NAME)
#define TKL_THREAD_COLUMNS(X) \
    X(tid, OPTIONAL) X(name, NAME) X(upid, OPTIONAL) X(start_ts, OPTIONAL) X(end_ts, OPTIONAL) \
    X(group_name, NAME) X(sort_hint, INT) X(machine, NAME)
// A track belongs to its thread, else its process, else its CPU, else the whole trace. In a merged
// trace, `from_ts` and `to_ts` are the range of the excerpt that it came from.
#define TKL_TRACK_COLUMNS(X) \
    X(name, NAME) X(type, NAME) X(is_counter, INT) X(parent_id, OPTIONAL) X(utid, OPTIONAL) \
    X(upid, OPTIONAL) X(cpu, OPTIONAL) X(unit, NAME) X(from_ts, OPTIONAL) X(to_ts, OPTIONAL)
// `detail` and `byte` tell of the first occurrence.
#define TKL_STATS_COLUMNS(X) \
    X(name, NAME) X(severity, NAME) X(value, INT) X(description, NAME) X(detail, NAME) \
    X(byte, OPTIONAL)
#define TKL_METADATA_COLUMNS(X) X(name, NAME) X(value, NAME)
#define TKL_EVENT_TYPE_COLUMNS(X) X(name, NAME) X(count, INT)
#define TKL_BOUNDS_COLUMNS(X) X(start_ts, INT) X(end_ts, INT)
#define TKL_MAPPING_COLUMNS(X) \
    X(name, NAME) X(build_id, NAME) X(start, INT) X(end, INT) X(load_bias, INT) \
    X(exact_offset, INT) X(is_segment, INT)
#define TKL_STACK_FRAME_COLUMNS(X) X(name, NAME) X(mapping, OPTIONAL) X(rel_pc, INT)
#define TKL_CALLSITE_COLUMNS(X) X(depth, INT) X(parent_id, OPTIONAL) X(frame_id, INT)

#define TKL_COUNTER_COLUMNS(X) X(ts, INT) X(track_id, INT) X(value, REAL)
#define TKL_SCHED_COLUMNS(X) \
    X(ts, INT) X(dur, INT) X(cpu, INT) X(utid, INT) X(end_state, NAME) X(priority, INT)
#define TKL_THREAD_STATE_COLUMNS(X) \
    X(ts, INT) X(dur, INT) X(utid, INT) X(state, NAME) X(cpu, OPTIONAL) X(waker_utid, OPTIONAL) \
    X(io_wait, OPTIONAL) X(blocked_function, NAME) X(irq_context, OPTIONAL)
#define TKL_SAMPLE_COLUMNS(X) \
    X(ts, INT) X(utid, INT) X(cpu, OPTIONAL) X(cpu_mode, NAME) X(callsite_id, OPTIONAL) \
    X(unwind_error, NAME)
#define TKL_FRAME_COLUMNS(X) \
    X(ts, INT) X(dur, INT) X(series, NAME) X(number, INT) X(utid, OPTIONAL) X(upid, OPTIONAL) \
    X(jank_type, NAME)
#define TKL_LOG_COLUMNS(X) X(ts, INT) X(utid, OPTIONAL) X(level, NAME) X(category, NAME)
#define TKL_EVENT_COLUMNS(X) X(ts, INT) X(name, NAME) X(cpu, OPTIONAL) X(utid, OPTIONAL)
// Each end is a track and the ordinal of a zone on it: see tkl_trace_slice_id.
#define TKL_FLOW_COLUMNS(X) \
    X(ts, INT) X(out_track, INT) X(out_ordinal, INT) X(in_track, INT) X(in_ordinal, INT) \
    X(trace_id, INT)
// The waker is whoever last signalled the object during the wait.
#define TKL_WAIT_COLUMNS(X) \
    X(ts, INT) X(dur, INT) X(utid, INT) X(name, NAME) X(object, INT) X(waker_utid, OPTIONAL) \
    X(signal_ts, OPTIONAL)
// Where the source lost `count` of something. `name` is that of its row in `stats`, and `dur` is 0
// where only the moment is known.
#define TKL_LOSS_COLUMNS(X) \
    X(ts, INT) X(dur, INT) X(name, NAME) X(count, INT) X(utid, OPTIONAL) X(cpu, OPTIONAL)
// A zone may have several rows, of which a later one wins where keys repeat.
#define TKL_ZONE_ARGS_COLUMNS(X) X(ordinal, INT)

// The rest describe the file itself. `text` is the plain name with the same text as this one.
#define TKL_NAME_ROW_COLUMNS(X) X(text, NAME) X(category, NAME) X(file, NAME) X(line, INT)
#define TKL_STREAM_ROW_COLUMNS(X) X(kind, INT) X(owner, INT) X(blocks, INT) X(rows, INT)
// The bytes of a zone block's row say how the zones still open at its end turn out.
#define TKL_BLOCK_COLUMNS(X) \
    X(kind, INT) X(offset, INT) X(size, INT) X(first, INT) X(count, INT) X(min_key, INT) \
    X(max_key, INT)
// What a stream's rows come to in a sketch: see sketch.h. It ends `cells` cells after its first.
#define TKL_RUN_COLUMNS(X) \
    X(cell, INT) X(cells, INT) X(lane, INT) X(count, INT) X(name, INT) X(longest, INT) \
    X(busy, INT) X(unfinished, INT) X(least, REAL) X(most, REAL) X(last, REAL) X(shift, INT)
// Made in memory and never stored: see thread_samples.h. The ordinal is among all samples.
#define TKL_THREAD_SAMPLE_COLUMNS(X) X(ts, INT) X(ordinal, INT)

//    number, KIND, struct, SQL name, shape, what the bytes are
#define TKL_TABLES(X) \
    X(2, NAME_ROW, name_row, NULL, INTERNAL, TEXT) \
    X(3, PROCESS, process, "process", CATALOG, NOTHING) \
    X(4, THREAD, thread, "thread", CATALOG, NOTHING) \
    X(5, TRACK, track, "track", CATALOG, NOTHING) \
    X(6, STATS, stats, "stats", CATALOG, NOTHING) \
    X(7, METADATA, metadata, "metadata", CATALOG, NOTHING) \
    X(8, EVENT_TYPE, event_type, "event_type", CATALOG, NOTHING) \
    X(9, BOUNDS, bounds, "trace_bounds", CATALOG, NOTHING) \
    X(10, MAPPING, mapping, "stack_profile_mapping", CATALOG, NOTHING) \
    X(11, STACK_FRAME, stack_frame, "stack_profile_frame", CATALOG, NOTHING) \
    X(12, CALLSITE, callsite, "stack_profile_callsite", CATALOG, NOTHING) \
    X(13, COUNTER, counter, "counter", MOMENTS, NOTHING)           /* owner: the track */ \
    X(14, SCHED, sched, "sched", SPANS, NOTHING)                   /* owner: the CPU */ \
    X(15, THREAD_STATE, thread_state, "thread_state", SPANS, NOTHING) /* owner: the utid */ \
    X(16, SAMPLE, sample, "perf_sample", MOMENTS, NOTHING) \
    X(17, FRAME, frame, "frame", SPANS, NOTHING) \
    X(18, LOG, log, "log", MOMENTS, TEXT) \
    X(19, EVENT, event, "event", MOMENTS, ARGS) \
    X(20, FLOW, flow, "flow", MOMENTS, NOTHING) \
    X(21, ZONE_ARGS, zone_args, NULL, KEYED, ARGS)                 /* owner: the track */ \
    X(22, STREAM_ROW, stream_row, NULL, INTERNAL, NOTHING) \
    X(23, BLOCK, block, NULL, INTERNAL, OUTCOMES) \
    X(24, WAIT, wait, "wait", SPANS, NOTHING) \
    X(25, LOSS, loss, "loss", SPANS, NOTHING) \
    X(26, RUN, run, NULL, INTERNAL, NOTHING)                       /* owner: see outlines.h */ \
    X(27, THREAD_SAMPLE, thread_sample, NULL, INTERNAL, NOTHING)   /* owner: the utid */
// clang-format on

enum tkl_kind {
    TKL_KIND_ZONES = 1, // owner: the track. Not rows: see zones.h
#define TKL_DECLARE_KIND(number, KIND, ...) TKL_KIND_##KIND = number,
    TKL_TABLES(TKL_DECLARE_KIND) TKL_KIND_COUNT
};

#define TKL_DECLARE_FIELD(name, type) int64_t name;
#define TKL_DECLARE_ROW(number, KIND, type, ...) \
    struct tkl_##type {                          \
        TKL_##KIND##_COLUMNS(TKL_DECLARE_FIELD)  \
    };
TKL_TABLES(TKL_DECLARE_ROW)

#define TKL_MAX_COLUMNS 16

enum tkl_shape {
    TKL_SHAPE_INTERNAL,
    TKL_SHAPE_CATALOG, // few rows, held in memory and changed at will; a row's id is its index
    // The others are streams of immutable blocks, one for each owner, which is 0 unless noted.
    // Rows are in order of their first column within a block, though not from block to block.
    TKL_SHAPE_KEYED,
    TKL_SHAPE_MOMENTS, // the first column is `ts`
    TKL_SHAPE_SPANS,   // and the second `dur`
};

enum tkl_bytes {
    TKL_BYTES_NOTHING,
    TKL_BYTES_TEXT,
    TKL_BYTES_ARGS, // see args.h
    TKL_BYTES_OUTCOMES,
};

struct tkl_column {
    const char *name;
    enum tkl_column_type type;
};

struct tkl_schema {
    const char *name; // in SQL, or NULL
    enum tkl_shape shape;
    enum tkl_bytes bytes;
    const struct tkl_column *columns;
    size_t column_count;
};

// NULL for zones, and for a kind that this release does not know.
const struct tkl_schema *tkl_schema_of(int64_t kind);

// Whether a trace's bounds cover these rows. A loss may reach far outside all that was recorded.
static inline bool tkl_kind_is_within_bounds(enum tkl_kind kind)
{
    return tkl_schema_of(kind)->shape >= TKL_SHAPE_MOMENTS && kind != TKL_KIND_LOSS;
}

// What a column holds until it is set.
static inline int64_t tkl_column_default(const struct tkl_column *column)
{
    return column->type == TKL_COLUMN_OPTIONAL ? TKL_NONE : 0;
}
