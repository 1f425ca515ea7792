// Makes a trace. Readers and the recorder decode; the builder owns the meaning and the storage.
//
// Failure is sticky: after memory or the disk runs out, calls do nothing and return 0, TKL_NONE or
// NULL, all of which (but for NULL) later calls accept. Ask tkl_builder_check now and then.
//
// One thread drives a builder. Functions marked "any thread" may be called by its workers too, and
// a zone or row writer may be used by any one thread at a time.
#pragma once

#include "base/error.h"
#include "model/name.h"
#include "model/schema.h"
#include "model/stat.h"
#include "os/file.h"

struct tkl_builder;
struct tkl_trace;

struct tkl_builder_options {
    size_t memory_bytes; // for blocks, past which they go to a scratch file; 0 picks a default
    // Writes this .tkl instead of keeping blocks, and keeps it readable at every moment. Such a
    // builder allows no workers. The caller closes the file.
    struct tkl_file *output;
    bool live;    // several sources tell of the same threads, each in its own time: see identity.h
    bool forgets; // keeps all its blocks in memory until they are dropped: see recent.h. No workers
};

struct tkl_builder *tkl_builder_create(const struct tkl_builder_options *options,
                                       struct tkl_error *err);
void tkl_builder_destroy(struct tkl_builder *builder);

// What all writers' buffers may take, by which a reader can size its own.
size_t tkl_builder_buffer_budget(const struct tkl_builder *builder);

// False, with the first failure, once there has been one. Any thread.
bool tkl_builder_check(struct tkl_builder *builder, struct tkl_error *err);
// For a caller with nowhere to return an error to. Any thread.
void tkl_builder_fail(struct tkl_builder *builder, const struct tkl_error *err);
// Passes `allocated` on, having failed the builder if it is false. Any thread.
bool tkl_builder_allocated(struct tkl_builder *builder, bool allocated);

// Writes all that has been added, so that it survives this process being killed.
bool tkl_builder_checkpoint(struct tkl_builder *builder, struct tkl_error *err);
// With an `output` and time to spare: adds one of the outlines that let a timeline open at once, in
// about a millisecond. False if none is due.
bool tkl_builder_outline(struct tkl_builder *builder);
// Completes the trace, and with it `output`. Zones still open stay unfinished.
bool tkl_builder_finish(struct tkl_builder *builder, struct tkl_error *err);
// After tkl_builder_finish, hands over the trace. It reads from `output`, if there is one.
struct tkl_trace *tkl_builder_take(struct tkl_builder *builder);
// Both of those, and then destroys the builder. Unless `is_filled` it does only the last and leaves
// `err` alone, and the builder may be NULL. NULL if there is no trace.
struct tkl_trace *tkl_builder_into_trace(struct tkl_builder *builder, bool is_filled,
                                         struct tkl_error *err);

// Names. Any thread.

tkl_name_id tkl_builder_intern(struct tkl_builder *builder, struct tkl_str text);
tkl_name_id tkl_builder_intern_text(struct tkl_builder *builder, const char *text);
TKL_PRINTF(2, 3)
tkl_name_id tkl_builder_intern_printf(struct tkl_builder *builder, const char *format, ...);
// Valid for as long as the trace.
struct tkl_str tkl_builder_text(struct tkl_builder *builder, tkl_name_id name);

struct tkl_site {
    tkl_name_id name, category, file; // plain names, or 0
    uint32_t line;
};

// Equal sites share an id.
tkl_name_id tkl_builder_site(struct tkl_builder *builder, struct tkl_site site);
// A new site, for zones to use before its true name is known.
tkl_name_id tkl_builder_reserve_site(struct tkl_builder *builder, struct tkl_site meanwhile);
// Redefines a reserved site. Not with an `output`, which has it already.
void tkl_builder_define_site(struct tkl_builder *builder, tkl_name_id id, struct tkl_site site);

// Catalog tables.

// Adds a row of defaults and returns its id.
int64_t tkl_builder_add(struct tkl_builder *builder, enum tkl_kind kind);
// The row, to change at will until the next one is added to its table. For an id that does not
// exist, a row that goes nowhere.
void *tkl_builder_row(struct tkl_builder *builder, enum tkl_kind kind, int64_t id);
size_t tkl_builder_row_count(const struct tkl_builder *builder, enum tkl_kind kind);

static inline struct tkl_process *tkl_builder_process(struct tkl_builder *builder, int64_t upid)
{
    return tkl_builder_row(builder, TKL_KIND_PROCESS, upid);
}

static inline struct tkl_thread *tkl_builder_thread(struct tkl_builder *builder, int64_t utid)
{
    return tkl_builder_row(builder, TKL_KIND_THREAD, utid);
}

static inline struct tkl_track *tkl_builder_track(struct tkl_builder *builder, int64_t track_id)
{
    return tkl_builder_row(builder, TKL_KIND_TRACK, track_id);
}

// Each makes a new row, whatever ids were seen before. Any argument may be TKL_NONE.
int64_t tkl_builder_add_process(struct tkl_builder *builder, int64_t pid);
int64_t tkl_builder_add_thread(struct tkl_builder *builder, int64_t upid, int64_t tid);

// A new track for a thread's own zones.
int64_t tkl_builder_add_thread_track(struct tkl_builder *builder, int64_t utid);
// The track of a thread's own zones, made on first use.
int64_t tkl_builder_thread_track(struct tkl_builder *builder, int64_t utid);

// A new track of this type ("counter", "gpu") that belongs to nothing yet.
int64_t tkl_builder_add_track(struct tkl_builder *builder, const char *type, tkl_name_id name);
// The process's counter of that name (the whole trace's, for TKL_NONE), made on first use.
int64_t tkl_builder_counter_track(struct tkl_builder *builder, int64_t upid, tkl_name_id name);

// Sets or replaces a row of `metadata`. "format" names the source's format.
void tkl_builder_set_metadata(struct tkl_builder *builder, const char *name, struct tkl_str value);
// Adds to a row of `event_type`.
void tkl_builder_count_records(struct tkl_builder *builder, tkl_name_id name, int64_t count);
// The bounds cover every timed row but losses; this widens them further. Any thread.
void tkl_builder_cover(struct tkl_builder *builder, int64_t start_ts, int64_t end_ts);
// Keeps the bounds within these, for an excerpt, whose zones may reach far outside it. See
// tkl_filter_of_trace.
void tkl_builder_confine(struct tkl_builder *builder, int64_t start_ts, int64_t end_ts);

// Losses. Any thread. A count of 0 still lists the stat. Where the time is known, see losses.h.

void tkl_builder_count(struct tkl_builder *builder, const struct tkl_stat *stat, int64_t count);
// Also keeps the place and cause, if this is the first occurrence.
TKL_PRINTF(5, 6)
void tkl_builder_report(struct tkl_builder *builder, const struct tkl_stat *stat, int64_t count,
                        int64_t offset, const char *format, ...);

// Streams: see schema.h for their rows and owners. Writers are made on first use, and are the
// builder's. Rows may come in any order, and so may zones through spans.h. Any thread.

struct tkl_zone_writer *tkl_builder_zones(struct tkl_builder *builder, int64_t track_id);
struct tkl_row_writer *tkl_builder_rows(struct tkl_builder *builder, enum tkl_kind kind,
                                        int64_t owner);

// tkl_rows_append, for a caller that does not keep the writer.
void tkl_builder_append(struct tkl_builder *builder, enum tkl_kind kind, int64_t owner,
                        const void *row, struct tkl_str bytes);
void tkl_builder_counter(struct tkl_builder *builder, int64_t track_id, int64_t ts, double value);
