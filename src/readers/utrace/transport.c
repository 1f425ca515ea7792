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

static bool is_verified(const struct tkl_utrace *reader, unsigned word)
{
    return (word & MARKED) && reader->info.protocol >= 7;
}

// A unit is the header or a packet; the raw transport's packets are its events. If `bytes` do not
// show the size yet, returns how many are needed to know more.
static size_t unit_size(const struct tkl_utrace *reader, struct tkl_str bytes)
{
    if (reader->info.transport == TRANSPORT_UNKNOWN)
        return tkl_utrace_header_size(bytes);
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
    } else if (in.failed || LZ4_decompress_safe(data.data, (char *)room, (int)data.size,
                                                (int)packet.size) != (int)packet.size) {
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

// `bytes` hold at least the unit, whose size is `size`.
static bool read_unit(struct tkl_utrace *reader, struct tkl_str bytes, size_t size,
                      struct tkl_error *err)
{
    struct tkl_utrace_transport *transport = &reader->transport;
    struct tkl_str unit = {bytes.data, size};
    if (reader->info.transport == TRANSPORT_UNKNOWN) {
        if (!tkl_utrace_read_header(bytes, &reader->info, err))
            return false;
    } else if (size < PACKET_HEADER_BYTES) {
        release_batch(reader);
        transport->lost_at = transport->offset;
    } else if (reader->info.transport == TRANSPORT_RAW) {
        unpack(reader, 0, unit, false, (struct tkl_utrace_packet){.offset = transport->offset});
    } else if (reader->info.transport == TRANSPORT_BATCHED) {
        read_batched_packet(reader, unit);
    } else {
        read_thread_packet(reader, unit);
    }
    transport->offset += (int64_t)size;
    return true;
}

bool tkl_utrace_transport_feed(struct tkl_utrace *reader, struct tkl_str bytes,
                               struct tkl_error *err)
{
    struct tkl_utrace_transport *transport = &reader->transport;
    struct tkl_buffer *carry = &transport->carry;
    while (!transport->lost_at && tkl_utrace_wants_more(reader)) {
        struct tkl_str next = carry->size ? tkl_buffer_str(carry) : bytes;
        size_t size = unit_size(reader, next);
        if (size <= next.size) {
            if (!read_unit(reader, next, size, err))
                return false;
            if (carry->size)
                memmove(carry->data, carry->data + size, carry->size -= size);
            else
                bytes = tkl_str_skip(bytes, size);
        } else if (bytes.size) {
            size_t taken = TKL_MIN(size - carry->size, bytes.size);
            tkl_buffer_put(carry, bytes.data, taken);
            tkl_utrace_allocated(reader, !carry->failed);
            bytes = tkl_str_skip(bytes, taken);
        } else {
            break;
        }
    }
    transport->offset += (int64_t)bytes.size;
    return true;
}

bool tkl_utrace_transport_finish(struct tkl_utrace *reader, struct tkl_error *err)
{
    struct tkl_utrace_transport *transport = &reader->transport;
    size_t left = transport->carry.size;
    if (reader->info.transport == TRANSPORT_UNKNOWN)
        return tkl_fail(err, TKL_ERROR_TRUNCATED, (int64_t)left,
                        "the input ends before the header of an Unreal trace does");
    release_batch(reader);
    if (transport->lost_at)
        tkl_utrace_warn(reader,
                        (struct tkl_utrace_warning){TKL_UTRACE_CORRUPT_PACKET, TKL_UTRACE_NO_THREAD,
                                                    transport->lost_at,
                                                    transport->offset - transport->lost_at + left},
                        "a packet is corrupt: its size is less than its %d-byte header, so nothing "
                        "after it can be read",
                        PACKET_HEADER_BYTES);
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
