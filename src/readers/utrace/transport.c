// Cuts the input into packets, and unpacks each into its thread's stream.
#include <lz4.h>

#include "readers/utrace/engine.h"

enum {
    TRANSPORT_UNKNOWN,
    TRANSPORT_RAW,
    TRANSPORT_BATCHED
};

#define PACKET_HEADER_BYTES 4
#define THREAD_MASK 0x3fff
#define SEQUENCE_MASK 0x7fff
#define MARKED 0x4000 // partial up to protocol 6; from 7, followed by a verification number
#define COMPRESSED 0x8000
#define VERIFICATION_BYTES 8
#define COMPRESSED_HEADER_BYTES 6
#define MAX_LANDMARK_BYTES 8192 // twice what writers put in a packet

static bool is_verified(const struct tkl_utrace *reader, unsigned word)
{
    return (word & MARKED) && reader->info.protocol >= 7;
}

// Once the place of the packets is lost, it is found again at a landmark: a compressed packet of a
// known thread, which decodes to just the size that it states. These are its first six bytes.
static bool may_be_landmark(const struct tkl_utrace *reader, const char *header)
{
    size_t size = tkl_load(header, 2), word = tkl_load(header + 2, 2);
    size_t decoded_size = tkl_load(header + 4, 2);
    return reader->info.transport > TRANSPORT_BATCHED && (word & COMPRESSED) &&
           size > COMPRESSED_HEADER_BYTES && TKL_MAX(size, decoded_size) <= MAX_LANDMARK_BYTES &&
           tkl_utrace_has_stream(&reader->ordering, word & THREAD_MASK);
}

static bool decompress(struct tkl_str block, void *room, size_t size)
{
    return LZ4_decompress_safe(block.data, room, (int)block.size, (int)size) == (int)size;
}

static bool decompresses(struct tkl_str packet)
{
    char room[UINT16_MAX];
    packet.size = tkl_load(packet.data, 2);
    return decompress(tkl_str_skip(packet, COMPRESSED_HEADER_BYTES), room,
                      tkl_load(packet.data + PACKET_HEADER_BYTES, 2));
}

// Whether the place of the packets is lost. A corrupt packet of an unknown thread is a sign of
// that.
static bool is_noise(const struct tkl_utrace *reader, struct tkl_str unit)
{
    if (unit.size < PACKET_HEADER_BYTES)
        return true;
    size_t word = tkl_load(unit.data + 2, 2), size = tkl_load(unit.data, 2);
    return reader->info.transport > TRANSPORT_BATCHED && (word & COMPRESSED) &&
           size > COMPRESSED_HEADER_BYTES &&
           !tkl_utrace_has_stream(&reader->ordering, word & THREAD_MASK) && !decompresses(unit);
}

static void report_lost(struct tkl_utrace *reader, uint32_t thread, int64_t size)
{
    tkl_utrace_warn(reader,
                    (struct tkl_utrace_warning){TKL_UTRACE_CORRUPT_PACKET, thread,
                                                reader->transport.lost_at, (uint64_t)size},
                    "a packet is corrupt: its size is less than its header's, or does not fit what "
                    "it holds");
}

// Any thread may have had packets in the part that was lost.
static void resume_at_landmark(struct tkl_utrace *reader)
{
    struct tkl_utrace_transport *transport = &reader->transport;
    report_lost(reader, TKL_UTRACE_NO_THREAD, transport->offset - transport->lost_at);
    for (uint32_t thread = 0; thread < reader->ordering.streams.count; thread++) {
        if (tkl_utrace_has_stream(&reader->ordering, thread)) {
            tkl_utrace_order_gap(reader, reader->ordering.streams.items[thread]);
            report_lost(reader, thread, 0);
        }
    }
    transport->lost_at = 0;
}

// A unit is the header or a packet; the raw transport's packets are its events. If `bytes` do not
// show the size yet, returns how many are needed to know more.
static size_t unit_size(const struct tkl_utrace *reader, struct tkl_str bytes)
{
    if (reader->info.transport == TRANSPORT_UNKNOWN)
        return tkl_utrace_header_size(bytes);
    if (reader->transport.lost_at && bytes.size < COMPRESSED_HEADER_BYTES)
        return COMPRESSED_HEADER_BYTES;
    if (reader->transport.lost_at && !may_be_landmark(reader, bytes.data))
        return 1;
    if (bytes.size < PACKET_HEADER_BYTES)
        return PACKET_HEADER_BYTES;
    unsigned first = (unsigned)tkl_load(bytes.data, 2);
    unsigned second = (unsigned)tkl_load(bytes.data + 2, 2);
    if (reader->info.transport == TRANSPORT_RAW)
        return PACKET_HEADER_BYTES + second;
    if (reader->info.transport == TRANSPORT_BATCHED)
        return second;
    return first +
           (first >= PACKET_HEADER_BYTES && is_verified(reader, second)) * VERIFICATION_BYTES;
}

static void unpack(struct tkl_utrace *reader, uint32_t thread, struct tkl_str payload,
                   bool compressed, struct tkl_utrace_packet packet)
{
    struct tkl_cursor in = tkl_cursor_of(payload);
    packet.size = compressed ? tkl_cursor_u16le(&in) : (uint32_t)payload.size;
    struct tkl_str data = tkl_cursor_rest(&in);
    if (!data.size && !in.failed)
        return;
    struct tkl_utrace_stream *stream = tkl_utrace_stream_of(reader, thread);
    uint8_t *room = stream ? tkl_utrace_stream_room(stream, packet.size) : NULL;
    if (!tkl_utrace_allocated(reader, room))
        return;

    if (!compressed) {
        memcpy(room, data.data, data.size);
    } else if (in.failed || !decompress(data, room, packet.size)) {
        tkl_utrace_order_gap(reader, stream);
        tkl_utrace_warn(reader,
                        (struct tkl_utrace_warning){TKL_UTRACE_CORRUPT_PACKET, thread,
                                                    packet.offset,
                                                    PACKET_HEADER_BYTES + payload.size},
                        "a packet of thread %u is corrupt: it does not decompress to its %u bytes",
                        thread, packet.size);
        return;
    }
    tkl_utrace_order_packet(reader, stream, packet);
}

static void read_thread_packet(struct tkl_utrace *reader, struct tkl_str unit)
{
    unsigned word = (unsigned)tkl_load(unit.data + 2, 2);
    bool ue5 = reader->info.protocol >= TKL_UTRACE_PROTOCOL_UE5;
    reader->info.packets++;
    if (ue5 && (word & THREAD_MASK) == TKL_UTRACE_SYNC_STREAM) {
        reader->info.sync_packets++;
        tkl_utrace_order_sync(reader);
        return;
    }
    unit.size = tkl_load(unit.data, 2);
    struct tkl_utrace_packet packet = {
        .offset = reader->transport.offset,
        .partial = ue5 && (word & MARKED) && !is_verified(reader, word),
    };
    unpack(reader, word & THREAD_MASK, tkl_str_skip(unit, PACKET_HEADER_BYTES), word & COMPRESSED,
           packet);
}

static void release_batch(struct tkl_utrace *reader)
{
    struct tkl_utrace_transport *transport = &reader->transport;
    int64_t offset = transport->offset - (int64_t)transport->batch.size;
    while (transport->batch_starts.count) {
        size_t start = transport->batch_starts.items[--transport->batch_starts.count];
        struct tkl_str unit = tkl_str_skip(tkl_buffer_str(&transport->batch), start);
        unpack(reader, 0, tkl_str_skip(unit, PACKET_HEADER_BYTES),
               tkl_load(unit.data, 2) & COMPRESSED,
               (struct tkl_utrace_packet){.offset = offset + (int64_t)start});
        transport->batch.size = start;
    }
}

// A batch lasts for as long as the sequence numbers rise.
static void read_batched_packet(struct tkl_utrace *reader, struct tkl_str unit)
{
    struct tkl_utrace_transport *transport = &reader->transport;
    unsigned sequence = tkl_load(unit.data, 2) & SEQUENCE_MASK;
    if (sequence <= transport->sequence || transport->batch.size > reader->ordering.patience)
        release_batch(reader);
    transport->sequence = sequence;
    reader->info.packets++;
    size_t start = transport->batch.size;
    tkl_buffer_put_str(&transport->batch, unit);
    tkl_utrace_allocated(reader, !transport->batch.failed &&
                                     tkl_array_push(&transport->batch_starts, start));
}

// Returns how many of its bytes are done with.
static size_t read_packet(struct tkl_utrace *reader, struct tkl_str unit)
{
    struct tkl_utrace_transport *transport = &reader->transport;
    if (transport->lost_at) {
        if (unit.size == 1 || !decompresses(unit))
            return 1;
        resume_at_landmark(reader);
    }
    if (is_noise(reader, unit)) {
        release_batch(reader);
        transport->lost_at = transport->offset;
        return 1;
    }
    if (reader->info.transport == TRANSPORT_RAW)
        unpack(reader, 0, unit, false, (struct tkl_utrace_packet){.offset = transport->offset});
    else if (reader->info.transport == TRANSPORT_BATCHED)
        read_batched_packet(reader, unit);
    else
        read_thread_packet(reader, unit);
    return unit.size;
}

static struct tkl_str carried(const struct tkl_utrace_transport *transport)
{
    return tkl_str_skip(tkl_buffer_str(&transport->carry), transport->carry_used);
}

static void carry(struct tkl_utrace *reader, struct tkl_str more)
{
    struct tkl_utrace_transport *transport = &reader->transport;
    struct tkl_str kept = carried(transport);
    if (transport->carry_used)
        memmove(transport->carry.data, kept.data, kept.size);
    transport->carry.size = kept.size;
    transport->carry_used = 0;
    tkl_buffer_put_str(&transport->carry, more);
    tkl_utrace_allocated(reader, !transport->carry.failed);
}

bool tkl_utrace_transport_feed(struct tkl_utrace *reader, struct tkl_str bytes,
                               struct tkl_error *err)
{
    struct tkl_utrace_transport *transport = &reader->transport;
    while (tkl_utrace_wants_more(reader)) {
        size_t held = carried(transport).size;
        struct tkl_str next = held ? carried(transport) : bytes;
        size_t size = unit_size(reader, next);
        if (size > next.size) {
            if (!bytes.size)
                break;
            carry(reader, (struct tkl_str){bytes.data, TKL_MIN(size - held, bytes.size)});
            bytes = tkl_str_skip(bytes, size - held);
            continue;
        }
        if (reader->info.transport != TRANSPORT_UNKNOWN)
            size = read_packet(reader, (struct tkl_str){next.data, size});
        else if (!tkl_utrace_read_header(next, &reader->info, err))
            return false;
        transport->offset += (int64_t)size;
        if (held)
            transport->carry_used += size;
        else
            bytes = tkl_str_skip(bytes, size);
    }
    return true;
}

bool tkl_utrace_transport_finish(struct tkl_utrace *reader, struct tkl_error *err)
{
    struct tkl_utrace_transport *transport = &reader->transport;
    size_t left = carried(transport).size;
    if (reader->info.transport == TRANSPORT_UNKNOWN)
        return tkl_fail(err, TKL_ERROR_TRUNCATED, (int64_t)left,
                        "the input ends before the header of an Unreal trace does");
    release_batch(reader);
    if (transport->lost_at)
        report_lost(reader, TKL_UTRACE_NO_THREAD,
                    transport->offset + (int64_t)left - transport->lost_at);
    else if (left)
        tkl_utrace_warn(reader,
                        (struct tkl_utrace_warning){TKL_UTRACE_TRUNCATED, TKL_UTRACE_NO_THREAD,
                                                    transport->offset, left},
                        "the trace ends in the middle of a packet");
    return true;
}

void tkl_utrace_transport_deinit(struct tkl_utrace_transport *transport)
{
    tkl_buffer_deinit(&transport->carry);
    tkl_buffer_deinit(&transport->batch);
    free(transport->batch_starts.items);
}
