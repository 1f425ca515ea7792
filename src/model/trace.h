// A finished trace: catalog tables, names, and streams of blocks with an index over them. Parts of
// a .tkl are read when first wanted, so opening one costs the same at any size.
//
// Everything here may be called from several threads. A damaged block reads as absent and adds to
// `stats`. Running out of memory or a failed read is sticky: ask tkl_trace_check before trusting a
// result. Ids inside rows come from a file, so look them up with these functions, which check them.
#pragma once

#include <tickline/trace.h>

#include "base/error.h"
#include "model/name.h"
#include "model/schema.h"
#include "model/stat.h"

bool tkl_trace_check(struct tkl_trace *trace, struct tkl_error *err);

// Adds to a row of `stats`. `detail` may be NULL.
void tkl_trace_tally(struct tkl_trace *trace, const struct tkl_stat *stat, int64_t count,
                     int64_t offset, const char *detail);

// Whether a row of `stats` is something to warn of.
bool tkl_is_loss(struct tkl_trace *trace, const struct tkl_stats *stat);

// Reads every block that has not been checked yet, so that `stats` tells of all damage.
void tkl_trace_verify(struct tkl_trace *trace);

// The budget of a trace that is given none.
size_t tkl_default_memory_bytes(void);
// What a query may allocate for its own work.
size_t tkl_trace_memory_budget(const struct tkl_trace *trace);

struct tkl_bounds tkl_trace_bounds(struct tkl_trace *trace);
// The value of a row of `metadata`, or NULL.
const char *tkl_trace_metadata(struct tkl_trace *trace, const char *name);

// Ids run from 0 to this count less one.
size_t tkl_trace_name_count(const struct tkl_trace *trace);
// Never NULL. Valid for as long as the trace.
const struct tkl_name *tkl_trace_name(struct tkl_trace *trace, int64_t id);
// Its `plain`. Where names are many, this keeps none of their text in memory.
tkl_name_id tkl_trace_plain_name(struct tkl_trace *trace, int64_t id);
// Visits every name in order, likewise. A name lasts only for its visit, and has no terminator.
typedef void tkl_name_visitor(void *context, tkl_name_id id, const struct tkl_name *name);
void tkl_trace_visit_names(struct tkl_trace *trace, tkl_name_visitor *visitor, void *context);
// A name is read from the file with thousands of its neighbours. So whoever is about to ask for few
// that may lie far apart saves time by fetching just those first.
bool tkl_trace_are_few_names(struct tkl_trace *trace, size_t count);
void tkl_trace_fetch_names(struct tkl_trace *trace, const tkl_name_id *ids, size_t count);
// The plain name with this text, or 0. Reads every name.
tkl_name_id tkl_trace_find_name(struct tkl_trace *trace, struct tkl_str text);

// A catalog table, as an array of its struct. Only `stats` can change, as damage is found, so one
// thread at a time may use that.
const void *tkl_trace_table(struct tkl_trace *trace, enum tkl_kind kind, size_t *count);
// NULL when there is no such row.
const void *tkl_trace_row(struct tkl_trace *trace, enum tkl_kind kind, int64_t id);

// The process that a track belongs to, directly or through its thread, or TKL_NONE.
int64_t tkl_trace_track_process(struct tkl_trace *trace, const struct tkl_track *track);

// A row's or zone's id is its stream's `first_id` plus its ordinal in the stream.
struct tkl_stream {
    enum tkl_kind kind;
    int64_t owner;
    int64_t first_id;
    int64_t row_count;
    size_t block_count;
    const struct tkl_block_list *list; // its index if that is in memory, else NULL
    size_t first_block;                // and then its place in the file's index
};

// The streams of one kind, in order of owner and so of `first_id`.
const struct tkl_stream *tkl_trace_streams(const struct tkl_trace *trace, enum tkl_kind kind,
                                           size_t *count);
// NULL when there is none.
const struct tkl_stream *tkl_trace_stream(const struct tkl_trace *trace, enum tkl_kind kind,
                                          int64_t owner);
// One more than the greatest id of that kind.
int64_t tkl_trace_row_count(const struct tkl_trace *trace, enum tkl_kind kind);
// TKL_NONE when there is no such zone.
int64_t tkl_trace_slice_id(const struct tkl_trace *trace, int64_t track_id, int64_t ordinal);

// A block holds ordinals `first` to `first + count - 1` (of begins, for zones). Its keys are its
// first column, which for a span reaches on to its end, or to INT64_MAX if it has none. A zone
// block's keys run from its track's previous event to its own last, or to INT64_MAX if it ends its
// track with zones open. So each zone that is open at some time is in a block that covers that
// time, as one of its own or an inherited one.
const struct tkl_block *tkl_stream_block(struct tkl_trace *trace, const struct tkl_stream *stream,
                                         size_t index);
// The first block from `index` on with keys between the two, inclusive; else `block_count`.
size_t tkl_stream_seek(struct tkl_trace *trace, const struct tkl_stream *stream, size_t index,
                       int64_t min_key, int64_t max_key);
// The block that holds this ordinal; else `block_count`.
size_t tkl_stream_find(struct tkl_trace *trace, const struct tkl_stream *stream, int64_t ordinal);

// Puts these, in order of time, in place of the trace's own frames. No other thread may be reading.
bool tkl_trace_replace_frames(struct tkl_trace *trace, const struct tkl_frame *frames, size_t count,
                              struct tkl_error *err);
