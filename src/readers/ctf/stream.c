#include "readers/ctf/stream.h"

#include <inttypes.h>

#include "model/losses.h"
#include "readers/ctf/losses.h"
#include "readers/ctf/packet.h"
#include "readers/reader.h"

#define MAX_EVENT_BYTES ((size_t)64 << 20)
#define BATCH_EVENTS 8192
#define BATCH_VALUES 65536

static const struct tkl_stat damaged_bytes = {"ctf_damaged_bytes", TKL_DATA_LOSS,
                                              "bytes of streams that could not be decoded"};

// What became of one step through the stream.
enum step {
    MOVED,
    NEEDS_BYTES, // that the batch does not have
    ADDED_EVENT,
};

void tkl_ctf_batch_deinit(struct tkl_ctf_batch *batch)
{
    tkl_buffer_deinit(&batch->bytes);
    tkl_buffer_deinit(&batch->args);
    free(batch->events.items);
    free(batch->values.items);
    *batch = (struct tkl_ctf_batch){0};
}

void tkl_ctf_batch_reset(struct tkl_ctf_batch *batch)
{
    batch->trace = NULL;
    batch->bytes.size = batch->args.size = batch->events.count = batch->values.count = 0;
}

void tkl_ctf_stream_deinit(struct tkl_ctf_stream *stream)
{
    free(stream->in.slots);
}

static int64_t position(const struct tkl_ctf_stream *stream)
{
    return stream->packet_offset + (stream->in_packet ? (int64_t)(stream->in.at / 8) : 0);
}

int64_t tkl_ctf_stream_progress(const struct tkl_ctf_stream *stream)
{
    return stream->earlier_bytes + position(stream);
}

static enum step give_up(struct tkl_ctf_stream *stream, const struct tkl_error *err)
{
    tkl_builder_fail(stream->folder->builder, err);
    stream->file = stream->files_end;
    stream->in_packet = false;
    return NEEDS_BYTES;
}

// Passes over the bytes from here to `next_packet`.
static enum step lose_bytes(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch,
                            int64_t next_packet, struct tkl_error *cause)
{
    if (cause->kind == TKL_ERROR_NO_MEMORY)
        return give_up(stream, cause);
    cause->offset = position(stream);
    bool is_cut = cause->kind == TKL_ERROR_TRUNCATED && !stream->is_searching;
    int64_t count = TKL_MAX(TKL_MIN(next_packet, stream->file_bytes) - cause->offset, 1);
    const struct tkl_stat *stat = is_cut ? &tkl_stat_truncated : &damaged_bytes;
    tkl_ctf_report(stream->folder, stream->file->member, stat, count, cause);
    tkl_builder_mark_loss(stream->folder->builder, stat, count,
                          tkl_gap_of_cpu(stream->cpu, stream->last_ts, stream->last_ts));
    if (!stream->first_damage.kind) {
        stream->first_damage = *cause;
        tkl_error_name_file(&stream->first_damage, stream->file->member->path);
    }
    tkl_ctf_set_gap(stream, batch, true, stream->last_ts);
    stream->in_packet = false;
    stream->packet_offset = next_packet;
    return MOVED;
}

// Packets.

static int64_t batch_end(const struct tkl_ctf_batch *batch)
{
    return batch->offset + (int64_t)batch->bytes.size;
}

// Whether a longer read could cure a record that ran out of bits.
static bool has_more(const struct tkl_ctf_stream *stream, const struct tkl_ctf_batch *batch)
{
    return batch_end(batch) < stream->file_bytes &&
           (position(stream) > batch->offset || batch->bytes.size < MAX_EVENT_BYTES);
}

static void aim_decoder(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch)
{
    struct tkl_ctf_decoder *in = &stream->in;
    in->bytes = batch->bytes.data;
    in->values = &batch->values;
    in->packet_start = stream->packet_offset - batch->offset;
    in->end = 8 * (uint64_t)(batch_end(batch) - stream->packet_offset);
    if (stream->in_packet)
        in->end = TKL_MIN(in->end, in->roles[TKL_CTF_CONTENT_BITS]);
}

// The next place where a packet could start. Without a magic number there is no telling.
static int64_t search(const struct tkl_ctf_stream *stream, const struct tkl_ctf_batch *batch)
{
    const struct tkl_ctf_layout *header = &batch->trace->metadata.header;
    if (header->count < 2 || !(header->fields[1].roles & 1 << TKL_CTF_MAGIC))
        return stream->file_bytes;
    size_t at = (size_t)(stream->packet_offset - batch->offset) + 1;
    for (; at + 4 <= batch->bytes.size; at++) {
        uint64_t word = tkl_load(batch->bytes.data + at, 4);
        if (word == TKL_CTF_MAGIC_NUMBER || tkl_swap_bytes(word) >> 32 == TKL_CTF_MAGIC_NUMBER)
            break;
    }
    return batch->offset + (int64_t)at;
}

static int64_t packet_end(const struct tkl_ctf_stream *stream)
{
    return stream->packet_offset + (int64_t)(stream->in.roles[TKL_CTF_PACKET_BITS] / 8);
}

static enum step open_packet(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch)
{
    if (stream->packet_offset >= batch_end(batch))
        return NEEDS_BYTES;
    struct tkl_ctf_decoder *in = &stream->in;
    aim_decoder(stream, batch);
    uint64_t ticks = in->roles[TKL_CTF_TIME];
    struct tkl_error cause;
    struct tkl_ctf_stream_class *class =
        tkl_ctf_read_packet_head(in, &batch->trace->metadata,
                                 (uint64_t)(stream->file_bytes - stream->packet_offset), &cause);
    if (class && stream->packet_file && class->id != stream->class->id) {
        tkl_error_set(&cause, TKL_ERROR_MALFORMED, 0, "a packet is of another stream");
        class = NULL;
    }
    if (!class) {
        in->roles[TKL_CTF_TIME] = ticks;
        bool is_short = cause.kind == TKL_ERROR_TRUNCATED;
        if (is_short && has_more(stream, batch))
            return NEEDS_BYTES;
        enum step step = lose_bytes(stream, batch,
                                    is_short ? stream->file_bytes : search(stream, batch), &cause);
        stream->is_searching = true;
        return step;
    }
    stream->is_searching = false;
    batch->stream_class = stream->class = class;
    if (tkl_ctf_is_repeated(stream)) {
        stream->packet_offset = packet_end(stream);
        return MOVED;
    }
    stream->cpu = (int32_t)in->roles[TKL_CTF_CPU];
    ticks = in->roles[TKL_CTF_TIME];
    int64_t begin_ts = tkl_ctf_time_ns(&class->clock, ticks);
    if (class->role_bits[TKL_CTF_END_TIME])
        ticks = tkl_ctf_extend_time(ticks, in->roles[TKL_CTF_END_TIME],
                                    64U - class->role_bits[TKL_CTF_END_TIME]);
    int64_t end_ts = tkl_ctf_time_ns(&class->clock, ticks);
    tkl_ctf_count_losses(stream, batch, begin_ts, end_ts);
    stream->packet_end_ts = end_ts;
    stream->in_packet = true;
    aim_decoder(stream, batch);
    return MOVED;
}

static enum step close_packet(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch)
{
    if (packet_end(stream) > stream->file_bytes) {
        struct tkl_error cause;
        tkl_ctf_explain(TKL_CTF_SHORT, "a packet", &cause);
        return lose_bytes(stream, batch, stream->file_bytes, &cause);
    }
    stream->packet_offset = packet_end(stream);
    stream->in_packet = false;
    return MOVED;
}

// Events.

// `class` is NULL if the header was the trouble.
static TKL_COLD enum step fail_event(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch,
                                     const struct tkl_ctf_event_class *class,
                                     enum tkl_ctf_outcome outcome)
{
    const struct tkl_ctf_decoder *in = &stream->in;
    bool is_cut = outcome == TKL_CTF_SHORT && in->end < in->roles[TKL_CTF_CONTENT_BITS];
    if (is_cut && has_more(stream, batch))
        return NEEDS_BYTES;
    if (!stream->class->role_bits[TKL_CTF_CONTENT_BITS] && !is_cut && in->end - in->at < 8)
        return close_packet(stream, batch); // only the rest of its last byte
    struct tkl_error cause;
    if (outcome == TKL_CTF_SHORT && (!is_cut || batch_end(batch) < stream->file_bytes))
        tkl_error_set(&cause, TKL_ERROR_MALFORMED, 0, "an event runs past %s",
                      is_cut ? "64 MiB" : "the end of its packet");
    else if (outcome)
        tkl_ctf_explain(outcome, "an event", &cause);
    else if (class)
        tkl_error_set(&cause, TKL_ERROR_MALFORMED, 0, "an event takes no bits");
    else
        tkl_error_set(&cause, TKL_ERROR_MALFORMED, 0,
                      "the metadata has no event with the id %" PRIu64,
                      in->roles[TKL_CTF_EVENT_ID]);
    return lose_bytes(stream, batch, packet_end(stream), &cause);
}

static enum step take_event(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch)
{
    struct tkl_ctf_decoder *in = &stream->in;
    const struct tkl_ctf_stream_class *stream_class = stream->class;
    uint64_t start = in->at, ticks = in->roles[TKL_CTF_TIME];
    size_t first_value = batch->values.count;
    in->max_values = first_value + TKL_CTF_MAX_VALUES;
    in->roles[TKL_CTF_EVENT_ID] = stream_class->only_event_id;
    in->roles[TKL_CTF_CPU] = (uint64_t)stream->cpu;
    in->roles[TKL_CTF_PID] = (uint64_t)batch->trace->pid;
    in->roles[TKL_CTF_TID] = (uint64_t)TKL_NONE;
    enum tkl_ctf_outcome outcome = tkl_ctf_decode(in, stream_class->header);
    batch->values.count = first_value;
    uint64_t found =
        outcome ? 0 : tkl_map_get(&stream_class->events, in->roles[TKL_CTF_EVENT_ID], 0);
    const struct tkl_ctf_event_class *class =
        found ? &batch->trace->metadata.event_classes.items[found - 1] : NULL;
    if (TKL_LIKELY(class))
        outcome = tkl_ctf_decode(in, class->body);
    if (TKL_UNLIKELY(!tkl_array_reserve(&batch->events, batch->events.count + 1)))
        outcome = TKL_CTF_NO_MEMORY;
    if (TKL_UNLIKELY(outcome || !class || in->at == start)) {
        in->at = start;
        in->roles[TKL_CTF_TIME] = ticks;
        batch->values.count = first_value;
        return fail_event(stream, batch, class, outcome);
    }
    stream->largest_event_bits = TKL_MAX(stream->largest_event_bits, in->at - start);
    stream->last_ts = tkl_ctf_time_ns(&stream_class->clock, in->roles[TKL_CTF_TIME]);
    batch->events.items[batch->events.count++] =
        (struct tkl_ctf_event){.ts = stream->last_ts,
                               .class = class,
                               .start = (uint32_t)(in->packet_start + (int64_t)(start / 8)),
                               .size = (uint32_t)(in->at / 8 - start / 8),
                               .first_value = (uint32_t)first_value,
                               .value_count = (uint32_t)(batch->values.count - first_value),
                               .cpu = TKL_MAX((int32_t)in->roles[TKL_CTF_CPU], -1),
                               .pid = TKL_MAX((int32_t)in->roles[TKL_CTF_PID], -1),
                               .tid = TKL_MAX((int32_t)in->roles[TKL_CTF_TID], -1)};
    return ADDED_EVENT;
}

// Files.

static bool read_bytes(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch,
                       struct tkl_error *err)
{
    // Reading from the same place again means that one record is longer than all of the batch.
    bool is_retry = batch->trace && batch->offset == position(stream);
    struct tkl_member_read read = {position(stream)};
    read.size =
        is_retry ? TKL_MAX(2 * batch->bytes.size, stream->batch_bytes) : stream->batch_bytes;
    batch->bytes.size = 0;
    read.data = tkl_buffer_reserve(&batch->bytes, read.size + TKL_CTF_PADDING);
    batch->trace = stream->file->trace;
    batch->stream_class = stream->class;
    if (stream->slot_count <= batch->trace->metadata.slot_count) {
        free(stream->in.slots);
        stream->slot_count = batch->trace->metadata.slot_count + 1;
        stream->in.slots = calloc(stream->slot_count, sizeof *stream->in.slots);
    }
    if (!read.data || !stream->in.slots)
        return tkl_fail_memory(err);
    if (!tkl_member_read(stream->folder->members, stream->file->member, &read, err))
        return false;
    memset(batch->bytes.data + read.got, 0, TKL_CTF_PADDING);
    batch->offset = read.offset;
    batch->bytes.size = read.got;
    stream->file_bytes = read.got < read.size ? batch_end(batch) : read.total_bytes;
    aim_decoder(stream, batch);
    return true;
}

// Gives the batch, which has no events, the bytes that come next. False at the end.
static bool load(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch)
{
    for (; stream->file != stream->files_end; stream->file++) {
        struct tkl_error err;
        if (!read_bytes(stream, batch, &err)) {
            give_up(stream, &err);
            return false;
        }
        if (batch->bytes.size || stream->in_packet)
            return true;
        stream->earlier_bytes += stream->packet_offset;
        stream->packet_offset = 0;
        stream->is_searching = false;
    }
    batch->trace = stream->files_end[-1].trace;
    tkl_ctf_set_gap(stream, batch, false, stream->packet_end_ts);
    return false;
}

static enum step take_step(struct tkl_ctf_stream *stream, struct tkl_ctf_batch *batch)
{
    if (TKL_UNLIKELY(!stream->in_packet))
        return open_packet(stream, batch);
    if (TKL_UNLIKELY(tkl_ctf_nears_loss(stream)))
        tkl_ctf_set_gap(stream, batch, true, stream->last_ts);
    return stream->in.at < stream->in.roles[TKL_CTF_CONTENT_BITS] ? take_event(stream, batch)
                                                                  : close_packet(stream, batch);
}

struct tkl_ctf_event *tkl_ctf_stream_next(struct tkl_ctf_stream *stream,
                                          struct tkl_ctf_batch *batch)
{
    if (batch->events.count >= BATCH_EVENTS || batch->values.count >= BATCH_VALUES)
        return NULL;
    for (;;) {
        enum step step = batch->trace ? take_step(stream, batch) : NEEDS_BYTES;
        if (TKL_LIKELY(step == ADDED_EVENT))
            return &batch->events.items[batch->events.count - 1];
        if (step == NEEDS_BYTES && (batch->events.count || !load(stream, batch)))
            return NULL;
    }
}
