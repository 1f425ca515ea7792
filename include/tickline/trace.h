// Opens a trace of any format, walks its tracks and slices, queries it and converts it. Link
// libtickline.a. See docs/api.md.
//
// Whatever a `create` or `open` returns is the caller's, to pass to its `destroy`, which also takes
// NULL. Destroy a trace last. Text that a function gives out is borrowed, has a terminator, and may
// hold any bytes. Times are nanoseconds on the source's own clock.
//
// Several threads may use one trace, each with walks and queries of its own.
#ifndef TICKLINE_TRACE_H
#define TICKLINE_TRACE_H

#include <tickline/error.h>

#ifdef __cplusplus
extern "C" {
#endif

struct tkl_trace;
struct tkl_slice_walk;
struct tkl_query;

// `total_bytes` is -1 if it is not known.
typedef void tkl_progress_fn(void *context, int64_t done_bytes, int64_t total_bytes);

// In this and the other options, zeroes are the defaults, and so is NULL for the whole struct.
struct tkl_read_options {
    size_t memory_bytes;           // past which the trace goes to a file that vanishes
    const char *symbols_directory; // of ELF or PDB files, to name sampled functions
    tkl_progress_fn *progress;
    void *progress_context;
};

// The path is a file, a folder (CTF) or "-". A trace that is damaged part-way opens, and its table
// `stats` says what was lost.
struct tkl_trace *tkl_trace_open(const char *path, const struct tkl_read_options *options,
                                 struct tkl_error *err);
void tkl_trace_destroy(struct tkl_trace *trace);

int64_t tkl_trace_start_ts(struct tkl_trace *trace);
int64_t tkl_trace_end_ts(struct tkl_trace *trace);

// Tracks. What is absent is NULL or -1. Text lasts as long as the trace.

struct tkl_track_info {
    int64_t id;
    const char *name, *type;
    bool is_counter;
    int64_t slice_count;
    int64_t utid, tid, upid, pid;
    const char *thread_name, *process_name;
};

// Ids run from 0. False past the last.
bool tkl_trace_track_info(struct tkl_trace *trace, int64_t id, struct tkl_track_info *track);

// Slices, as in the table `slice`. Text lasts as long as the trace.

struct tkl_slice_info {
    int64_t id, parent_id; // -1 if it has no parent
    int64_t ts, dur;       // -1 if it never ended
    int64_t self_dur;      // likewise
    uint32_t depth;
    const char *name; // never NULL
    size_t name_size;
    const char *category, *source_file;
    uint32_t source_line;
};

// Of the track's slices that touch the time from `from_ts` up to, but not including, `to_ts`.
// INT64_MIN and INT64_MAX take all.
struct tkl_slice_walk *tkl_slice_walk_create(struct tkl_trace *trace, int64_t track_id,
                                             int64_t from_ts, int64_t to_ts, struct tkl_error *err);
void tkl_slice_walk_destroy(struct tkl_slice_walk *walk);

// In order of `ts`, parents first. False after the last, with a `kind` of TKL_ERROR_NONE in `err`,
// or on failure.
bool tkl_slice_walk_next(struct tkl_slice_walk *walk, struct tkl_slice_info *slice,
                         struct tkl_error *err);

// Queries, over the tables of docs/sql.md.

// Runs all statements but the last, whose rows are the result. The text is copied.
struct tkl_query *tkl_query_create(struct tkl_trace *trace, const char *sql, struct tkl_error *err);
void tkl_query_destroy(struct tkl_query *query);

// Moves to the next row. False after the last, with a `kind` of TKL_ERROR_NONE in `err`, or on
// failure.
bool tkl_query_next(struct tkl_query *query, struct tkl_error *err);
// Makes tkl_query_next fail soon. Safe from another thread.
void tkl_query_cancel(struct tkl_query *query);

enum tkl_datum_type {
    TKL_DATUM_NULL,
    TKL_DATUM_INTEGER,
    TKL_DATUM_REAL,
    TKL_DATUM_TEXT,
};

// The fields of the other types are zero.
struct tkl_datum {
    enum tkl_datum_type type;
    int64_t integer;
    double real;
    const char *text;
    size_t text_size;
};

// Text lasts until the next row. A column past the last has NULL for its name and its datum.
size_t tkl_query_column_count(const struct tkl_query *query);
const char *tkl_query_column_name(const struct tkl_query *query, size_t column);
struct tkl_datum tkl_query_datum(const struct tkl_query *query, size_t column);

// Merging, as in docs/merge.md.

struct tkl_merge_source {
    struct tkl_trace *trace;
    const char *name;    // for messages and `metadata`
    const char *machine; // or NULL. Sources with equal ones ran on one machine, and others did not
    bool has_offset;     // else it must share a clock with another, or be the first
    int64_t offset_ns;   // added to its times
};

// Opens a new trace, which does not need the sources afterwards. No other thread may be using them.
struct tkl_trace *tkl_trace_open_merged(const struct tkl_merge_source *sources, size_t count,
                                        struct tkl_error *err);

// Converting, as in docs/convert.md.

struct tkl_write_options {
    const char *format; // "perfetto", "json" and so on; else the path's ending says
    bool replace;       // a file that exists
    bool of_samples;    // for folded stacks and flame graphs
    // These cut out a piece. A name, an id or a pattern; and times, unless both are 0.
    const char *thread, *process;
    int64_t from_ts, to_ts;
    // Hears of what the format has no place for.
    void (*omitted)(void *context, const char *what, int64_t count);
    void *omitted_context;
};

// The file appears whole or not at all. No other thread may be using the trace.
bool tkl_trace_write(struct tkl_trace *trace, const char *path,
                     const struct tkl_write_options *options, struct tkl_error *err);

#ifdef __cplusplus
}
#endif

#endif
