// Reads one stream, a batch of events at a time, and marks where it lost some. A damaged packet
// costs only the rest of itself.
#pragma once

#include "readers/ctf/decoder.h"
#include "readers/ctf/folder.h"

// An event or, with no class, the edge of a gap in which events were lost.
struct tkl_ctf_event {
    int64_t ts;
    const struct tkl_ctf_event_class *class;
    uint32_t start, size;              // in the batch's `bytes`
    uint32_t first_value, value_count; // of its contexts and payload
    uint32_t args_start, args_size;    // the importer's
    int32_t cpu, pid, tid;             // or TKL_NONE
    bool opens_gap;
};

// Events from a stretch of one file. A zeroed one is empty.
struct tkl_ctf_batch {
    const struct tkl_ctf_trace *trace;
    const struct tkl_ctf_stream_class *stream_class;
    int64_t offset; // of `bytes` in the file
    struct tkl_buffer bytes;
    TKL_ARRAY(struct tkl_ctf_event) events;
    struct tkl_ctf_values values;
    struct tkl_buffer args; // the importer's
};

// Set the first four and leave the rest zero.
struct tkl_ctf_stream {
    const struct tkl_ctf_folder *folder;
    const struct tkl_ctf_file *file, *files_end;
    size_t batch_bytes;

    int64_t file_bytes, earlier_bytes; // of this file, and of those before it
    int64_t packet_offset;
    bool in_packet, in_gap;
    bool is_searching;  // for a packet, after damage
    bool has_discarded; // this packet
    struct tkl_ctf_decoder in;
    size_t slot_count;
    struct tkl_ctf_stream_class *class; // of the latest packet
    const struct tkl_ctf_file *packet_file;
    uint64_t discarded, sequence, largest_event_bits;
    int32_t cpu;
    int64_t last_ts, packet_end_ts;
    struct tkl_error first_damage;
};

void tkl_ctf_batch_deinit(struct tkl_ctf_batch *batch);
void tkl_ctf_stream_deinit(struct tkl_ctf_stream *stream);

// Empties the batch, for the stream to fill.
void tkl_ctf_batch_reset(struct tkl_ctf_batch *batch);

// Adds an event, with any edges of gaps before it, and returns it. NULL once the batch is full; if
// that is empty, the stream has ended. Failures go to the builder.
struct tkl_ctf_event *tkl_ctf_stream_next(struct tkl_ctf_stream *stream,
                                          struct tkl_ctf_batch *batch);

// How many bytes have been read.
int64_t tkl_ctf_stream_progress(const struct tkl_ctf_stream *stream);
