// The inside of a trace, for the files of this module that fill it in or read it.
#pragma once

#include "base/map.h"
#include "model/block_list.h"
#include "model/name_table.h"
#include "model/stat.h"

struct tkl_catalog_table {
    atomic_bool loaded;
    size_t count;
    TKL_ARRAY(int64_t) cells;
};

// A count on its way to `stats`. It waits here because whoever counts may be in no position to
// intern a name: the damage may be in the names.
struct tkl_tally {
    const struct tkl_stat *stat;
    int64_t count;
    int64_t offset;
    char detail[256];
};

// A page of a file's index: rows of struct tkl_block, read on first use.
struct tkl_index_page {
    struct tkl_block block;
    _Atomic(struct tkl_rows *) rows;
};

struct tkl_trace {
    struct tkl_file file;    // if it was opened from one
    struct tkl_store stored; // over that file, or over a builder's output
    struct tkl_store scratch;
    size_t memory_bytes;

    struct tkl_name_table names;
    struct tkl_catalog_table tables[TKL_KIND_COUNT];
    TKL_ARRAY(struct tkl_stream) streams[TKL_KIND_COUNT];
    TKL_ARRAY(struct tkl_block_list *) lists;
    TKL_ARRAY(struct tkl_index_page) pages;
    atomic_bool *checked; // for each block in those pages
    uint8_t *claimed; // a bit for each TKL_ENVELOPE_BYTES of the file: a listed block starts there
    int64_t claimed_bytes; // in the blocks listed so far
    struct tkl_mutex loading_tables, loading_pages;

    struct tkl_mutex mutex; // for the rest
    TKL_ARRAY(struct tkl_tally) tallies;
    struct tkl_map damaged; // offsets of the blocks already counted
    atomic_bool failed;
    struct tkl_error failure;
};

// `memory_bytes` of 0 picks the default.
struct tkl_trace *tkl_trace_create(size_t memory_bytes, struct tkl_error *err);

void tkl_trace_fail(struct tkl_trace *trace, const struct tkl_error *err);
// Passes `allocated` on, having failed the trace if it is false.
bool tkl_trace_allocated(struct tkl_trace *trace, bool allocated);

// Takes note of a block that could not be read: as damage, or as a failure if it is not the
// file's fault.
void tkl_trace_lose_block(struct tkl_trace *trace, const struct tkl_block *block,
                          const struct tkl_error *err);

// A new list, which the trace owns; or NULL.
struct tkl_block_list *tkl_trace_add_list(struct tkl_trace *trace, struct tkl_store *store,
                                          enum tkl_kind kind, int64_t owner);
static inline struct tkl_stream tkl_stream_of_list(const struct tkl_block_list *list)
{
    return (struct tkl_stream){.kind = list->kind,
                               .owner = list->owner,
                               .row_count = list->row_count,
                               .block_count = list->blocks.count,
                               .list = list};
}

// Makes the streams from the lists, once those are complete.
bool tkl_trace_list_streams(struct tkl_trace *trace);
// Adds a stream after those of its kind so far.
bool tkl_trace_add_stream(struct tkl_trace *trace, struct tkl_stream stream);

// A row of the file's index with its bytes, or an empty block if its page cannot be read.
const struct tkl_block *tkl_stream_entry(struct tkl_trace *trace, const struct tkl_stream *stream,
                                         size_t index, struct tkl_str *outcomes);
// Of the rows of the root or a page. False if a block was listed before, or there is no room for it
// in the file: such an index could make a small file stand for terabytes.
bool tkl_trace_claim_blocks(struct tkl_trace *trace, const struct tkl_rows *rows,
                            struct tkl_error *err);
// NULL if it cannot be read.
const struct tkl_rows *tkl_trace_load_page(struct tkl_trace *trace, struct tkl_index_page *page);

static inline struct tkl_store *tkl_stream_store(struct tkl_trace *trace,
                                                 const struct tkl_stream *stream)
{
    return stream->list ? stream->list->store : &trace->stored;
}

// Adds a row of defaults to a catalog table, and returns it; or NULL.
void *tkl_trace_add_row(struct tkl_trace *trace, enum tkl_kind kind);
// Passes a new name's id on, having failed the trace with the cause if it is 0.
tkl_name_id tkl_trace_named(struct tkl_trace *trace, tkl_name_id id);
// 0 on failure. Text past the limit is cut.
tkl_name_id tkl_trace_intern(struct tkl_trace *trace, struct tkl_str text);

#define TKL_NO_BOUNDS ((struct tkl_bounds){INT64_MAX, INT64_MIN})

static inline void tkl_bounds_widen(struct tkl_bounds *bounds, struct tkl_bounds more)
{
    bounds->start_ts = TKL_MIN(bounds->start_ts, more.start_ts);
    bounds->end_ts = TKL_MAX(bounds->end_ts, more.end_ts);
}

// Widens the one row of `trace_bounds`, which is absent while there is no time at all.
void tkl_trace_widen_bounds(struct tkl_trace *trace, struct tkl_bounds more);

// The first block that holds this ordinal or a later one; else `block_count`.
size_t tkl_stream_reach(struct tkl_trace *trace, const struct tkl_stream *stream, int64_t ordinal);
