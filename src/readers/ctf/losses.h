// Tells from a stream's counters how much it lost, and when.
//
// A packet says how many events were discarded between the last one's end and its own. LTTng
// discards only what no longer fits, so the middle of its packets is whole.
#pragma once

#include "readers/ctf/stream.h"

// Adds the edge of a gap to the batch, unless the stream is on that side of it already.
void tkl_ctf_set_gap(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch, bool open,
                     int64_t ts);

// These two are for a packet whose head has just been decoded.

// Whether an earlier file had it too, which is counted.
bool tkl_ctf_is_repeated(const struct tkl_ctf_stream *stream);
void tkl_ctf_count_losses(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch,
                          int64_t begin_ts, int64_t end_ts);

// Whether events may have been discarded from here to the packet's end.
static inline bool tkl_ctf_nears_loss(const struct tkl_ctf_stream *stream)
{
    const struct tkl_ctf_decoder *in = &stream->in;
    return stream->has_discarded &&
           (in->roles[TKL_CTF_PACKET_BITS] - in->at < stream->largest_event_bits ||
            in->at >= in->roles[TKL_CTF_CONTENT_BITS]);
}
