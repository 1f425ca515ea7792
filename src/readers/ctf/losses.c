#include "readers/ctf/losses.h"

#include "model/losses.h"

static const struct tkl_stat events_discarded = {
    "ctf_events_discarded", TKL_DATA_LOSS,
    "events that the tracer discarded, as when a buffer was full"};
static const struct tkl_stat packets_lost = {"ctf_packets_lost", TKL_DATA_LOSS,
                                             "packets missing from the middle of a stream"};
static const struct tkl_stat packets_before = {
    "ctf_packets_before_start", TKL_INFO,
    "packets before a stream's first, which were overwritten or are in an earlier trace"};
static const struct tkl_stat packets_repeated = {
    "ctf_packets_repeated", TKL_INFO,
    "packets that several snapshots hold, and that were read once"};

void tkl_ctf_set_gap(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch, bool open,
                     int64_t ts)
{
    if (stream->in_gap == open || !stream->class)
        return;
    stream->in_gap = open;
    batch->stream_class = stream->class;
    struct tkl_ctf_event edge = {TKL_MAX(ts, stream->last_ts), .cpu = stream->cpu,
                                 .opens_gap = open};
    tkl_builder_allocated(stream->folder->builder, tkl_array_push(&batch->events, edge));
}

// How far a counter has moved on, which is negative if it went back. A narrow one only wraps.
static int64_t advance(const struct tkl_ctf_stream *stream, enum tkl_ctf_role role, uint64_t last)
{
    unsigned bits = stream->class->role_bits[role];
    uint64_t top = bits ? (stream->in.roles[role] - last) << (64 - bits) : 0;
    return !top ? 0 : bits < 32 ? (int64_t)(top >> (64 - bits)) : (int64_t)top >> (64 - bits);
}

void tkl_ctf_count_losses(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch,
                          int64_t begin_ts, int64_t end_ts)
{
    struct tkl_builder *builder = stream->folder->builder;
    bool is_first = !stream->packet_file;
    int64_t discarded = advance(stream, TKL_CTF_DISCARDED, stream->discarded);
    int64_t missing = advance(stream, TKL_CTF_SEQUENCE, stream->sequence) - !is_first;
    stream->has_discarded = discarded > 0;
    // What the first of a snapshot's packets counts may have been discarded at any earlier time.
    bool is_timed = stream->class->role_bits[TKL_CTF_END_TIME] && !(is_first && missing > 0);
    int64_t from_ts = is_first ? begin_ts : TKL_MIN(stream->packet_end_ts, begin_ts);
    struct tkl_gap gap = is_timed ? tkl_gap_of_cpu(stream->cpu, from_ts, end_ts) : TKL_UNTIMED_GAP;
    if (discarded > 0)
        tkl_builder_lose(builder, &events_discarded, discarded, gap);
    gap.end_ts = begin_ts;
    if (missing > 0)
        tkl_builder_lose(builder, is_first ? &packets_before : &packets_lost, missing, gap);
    if (discarded > 0 || (missing > 0 && !is_first))
        tkl_ctf_set_gap(stream, batch, true, from_ts);
    if (discarded <= 0 || batch->trace->is_lttng)
        tkl_ctf_set_gap(stream, batch, false, begin_ts);
    stream->discarded = stream->in.roles[TKL_CTF_DISCARDED];
    stream->sequence = stream->in.roles[TKL_CTF_SEQUENCE];
    stream->packet_file = stream->file;
}

bool tkl_ctf_is_repeated(const struct tkl_ctf_stream *stream)
{
    bool is_repeated = stream->packet_file && stream->packet_file != stream->file &&
                       stream->class->role_bits[TKL_CTF_SEQUENCE] &&
                       advance(stream, TKL_CTF_SEQUENCE, stream->sequence) <= 0;
    if (is_repeated)
        tkl_builder_count(stream->folder->builder, &packets_repeated, 1);
    return is_repeated;
}
