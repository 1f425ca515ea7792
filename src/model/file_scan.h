// Rebuilds the index of a .tkl from its blocks.
#pragma once

#include "model/slices.h"
#include "model/trace_state.h"

// Adds the blocks of a trace's file to its lists.
struct tkl_file_scan {
    struct tkl_trace *trace;
    bool is_growing; // so what is not sound may be half written, and the scan waits before it
    int64_t end;     // of the last whole block
    struct tkl_bounds bounds;

    struct tkl_map stream_of; // by kind and owner
    TKL_ARRAY(struct tkl_scanned_stream) streams;
    struct tkl_rows rows;
    struct tkl_slices slices;
    int64_t root_end;
    int64_t last_name; // the greatest id used by a block that follows damage
};

struct tkl_file_scan tkl_file_scan_of(struct tkl_trace *trace, bool is_growing);
void tkl_file_scan_deinit(struct tkl_file_scan *scan);
// Goes on as far as the file's `size_bytes`.
bool tkl_file_scan_advance(struct tkl_file_scan *scan, struct tkl_error *err);

// Once its streams are known.
void tkl_trace_count_names(struct tkl_trace *trace);

// Fills in the streams of a trace that has only its file. Fails if no block can be read.
bool tkl_trace_scan_file(struct tkl_trace *trace, struct tkl_error *err);

// Whether a stream of this kind in the trace's file can have so many rows. Names and catalog rows
// are held in arrays, which a few forged bytes must not make vast.
bool tkl_trace_can_hold(const struct tkl_trace *trace, int64_t kind, int64_t row_count);
