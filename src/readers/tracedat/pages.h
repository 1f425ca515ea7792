// The records of one buffer, from the kernel's pages: see its kernel/trace/ring_buffer.c.
#pragma once

#include "model/losses.h"
#include "readers/tracedat/file.h"

// Set `buffer`, and `next_offset` to its offset, and leave the rest zero. Free `pages` afterwards.
// With no file, leave the offsets 0 too, and at each end put more in `pages` and clear `next_page`.
struct tkl_tracedat_stream {
    struct tkl_tracedat_buffer buffer;
    int64_t next_offset;

    // The current record, valid until the next.
    struct tkl_str payload;
    int64_t ts, offset, size_bytes;
    // What is missing before it, or at the end. The caller clears these.
    bool follows_gap;
    int64_t lost;    // events that the kernel overwrote, or TKL_NONE if it did not count them
    int64_t damaged; // pages and chunks

    struct tkl_cursor records; // the rest of the page
    uint64_t ticks;
    struct tkl_buffer pages;
    int64_t pages_offset;
    size_t next_page;
    bool is_cut;
};

// False at the end. What is damaged is counted and passed over.
bool tkl_tracedat_next(struct tkl_tracedat *dat, struct tkl_tracedat_stream *stream);

// Where what is missing lies: before the current record or, if there is none, after the last.
// `previous_ts` is what `ts` was before the stream moved on.
static inline struct tkl_gap tkl_tracedat_gap(const struct tkl_tracedat_stream *stream,
                                              int64_t previous_ts)
{
    return stream->ts ? tkl_gap_of_cpu(stream->buffer.cpu, previous_ts ? previous_ts : stream->ts,
                                       stream->ts)
                      : TKL_UNTIMED_GAP;
}
