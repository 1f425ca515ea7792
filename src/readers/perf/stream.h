// The records of a recording in the order they were written, from a file or a pipe, and out of the
// compressed records that may carry them.
#pragma once

#include "model/losses.h"
#include "readers/perf/header.h"
#include "readers/reader.h"

struct tkl_perf_window {
    char *data;
    size_t start, end; // of what has not been used
};

struct tkl_perf_stream {
    struct tkl_perf_header header;
    int64_t offset; // of the latest record, or of the one that carried it

    struct tkl_input *input;
    struct tkl_file file; // unless it is in pipe mode
    const struct tkl_read_options *options;
    int64_t bytes_read, unpacked_bytes, record_count;
    struct tkl_perf_window plain, unpacked;
    uint64_t payload_bytes; // that follow the latest record, outside its size
    bool keeps_payload;
    struct tkl_bracket damage;

    struct ZSTD_DCtx_s *zstd;
    struct tkl_str packed; // the rest of the latest compressed record
    bool is_unpacking;
};

extern const struct tkl_stat tkl_stat_perf_malformed;

// `options` may be NULL. Call tkl_perf_stream_close whatever this returns.
bool tkl_perf_stream_open(struct tkl_perf_stream *stream, struct tkl_input *input,
                          const struct tkl_read_options *options, struct tkl_builder *builder,
                          struct tkl_error *err);
void tkl_perf_stream_close(struct tkl_perf_stream *stream);

// The record lasts until the next call. False at the end. Damage is counted and passed over.
bool tkl_perf_stream_next(struct tkl_perf_stream *stream, struct tkl_perf_record *record);
// After the end: false if reading failed, or nothing could be read.
bool tkl_perf_stream_check(struct tkl_perf_stream *stream, struct tkl_error *err);
