// The records of each CPU in turn, and of all of them by time. Buffers are read, expanded and split
// into records ahead of their use, on every core.
#pragma once

#include "base/heap.h"
#include "model/losses.h"
#include "os/pool.h"
#include "readers/etl/file.h"
#include "readers/etl/record.h"

struct tkl_etl_stream {
    const struct tkl_etl_record *at, *end; // what is left of the current buffer
    int64_t offset;                        // of that buffer
    int64_t earlier_ts;                    // of the last record in any buffer so far, or INT64_MIN
    uint32_t ruins_before;                 // the buffer of that record
    int64_t early_damage;                  // buffers, before there was any record
    struct tkl_etl_load *current, *first_ahead, *last_ahead;
    size_t ahead_count;
    size_t next_buffer, end_buffer;
};

struct tkl_etl_streams {
    const struct tkl_etl_file *file;
    struct tkl_builder *builder;
    bool is_rereading; // so damage has been reported already
    TKL_ARRAY(struct tkl_etl_stream) cpus;
    bool has_switch_batch; // in a buffer that has been reached
    int64_t done_bytes;

    TKL_ARRAY(struct tkl_bounds) ruins; // when the buffer that each of them held may have been
    struct tkl_pool *pool;
    struct tkl_etl_load *idle;
    struct tkl_heap heap;
    struct tkl_etl_stream *latest; // that the merge took from
};

// Set the first three members and leave the rest zero. Failures go to the builder, and end the
// streams.
void tkl_etl_streams_start(struct tkl_etl_streams *streams);
void tkl_etl_streams_deinit(struct tkl_etl_streams *streams);

// Use either of these, not both. The record lasts until the next call; NULL is the end.
const struct tkl_etl_record *tkl_etl_stream_next(struct tkl_etl_streams *streams,
                                                 struct tkl_etl_stream *stream);
const struct tkl_etl_record *tkl_etl_streams_next(struct tkl_etl_streams *streams);
