#include "readers/perfetto/packets.h"

#include "readers/perfetto/expand.h"

#define PIECE_BYTES ((size_t)128 << 10)
#define MAX_PACKET_BYTES ((size_t)256 << 20) // as much as a writer's four bytes of length can say
#define MAX_CANDIDATE_BYTES ((size_t)1 << 20)
#define FREE_EXPANSION_BYTES ((int64_t)16 << 20)

enum {
    PACKET_TAG = 1 << 3 | TKL_WIRE_BYTES,
    HEADER_BYTES = 1 + TKL_VARINT_MAX,
    MAX_FIELDS = 64,      // in a packet found by searching; real ones have a handful
    MAX_NESTING = 4,      // of compressed packets
    MAX_EXPANSION = 1024, // times the input so far, past FREE_EXPANSION_BYTES
};

enum {
    TRUSTED_UID = 3,
    TIMESTAMP = 8,
    SEQUENCE_ID = 10,
    SEQUENCE_FLAGS = 13,
    STATE_CLEARED = 41,
    PREVIOUS_DROPPED = 42,
    CLOCK_ID = 58,
    MACHINE_ID = 98,
};

static const struct tkl_stat damaged = {"damaged_packet_bytes", TKL_DATA_LOSS,
                                        "bytes passed over for being no well-formed packet"};
static const struct tkl_stat unexpanded = {"compressed_packets_lost", TKL_DATA_LOSS,
                                           "compressed packets that could not be expanded in full"};

static TKL_INLINE bool decode(struct tkl_str bytes, int64_t offset, struct tkl_packet *packet)
{
    *packet = (struct tkl_packet){offset, bytes};
    struct tkl_cursor in = tkl_cursor_of(bytes);
    for (struct tkl_field field; tkl_field_next(&in, &field);) {
        if (field.type == TKL_WIRE_BYTES) {
            if (field.number == TKL_PACKET_INTERNED_DATA || field.number == TKL_PACKET_DEFAULTS) {
                packet->flags |= TKL_PACKET_ADDS_STATE;
            } else if (!packet->payload_field || field.number == TKL_PACKET_TRACK_EVENT) {
                packet->payload_field = field.number;
                packet->payload = tkl_field_text(&field);
            } else if (field.number == 1) {
                return false; // a length too great has swallowed the next packet
            }
        } else if (field.number == TIMESTAMP) {
            packet->timestamp = field.value;
            packet->flags |= TKL_PACKET_HAS_TIMESTAMP;
        } else if (field.number == SEQUENCE_ID) {
            packet->sequence_id = (uint32_t)field.value;
        } else if (field.number == SEQUENCE_FLAGS) {
            packet->flags |= field.value & (TKL_PACKET_CLEARS_STATE | TKL_PACKET_NEEDS_STATE);
        } else if (field.number == CLOCK_ID) {
            packet->clock_id = (uint32_t)field.value;
        } else if (field.number == STATE_CLEARED && field.value) {
            packet->flags |= TKL_PACKET_CLEARS_STATE;
        } else if (field.number == PREVIOUS_DROPPED && field.value) {
            packet->flags |= TKL_PACKET_FOLLOWS_LOSS;
        } else if (field.number == MACHINE_ID) {
            packet->machine_id = (uint32_t)field.value;
        }
    }
    return !in.failed;
}

bool tkl_packet_decode(struct tkl_str bytes, int64_t offset, struct tkl_packet *packet)
{
    return decode(bytes, offset, packet);
}

// Takes a packet's tag and length. More than any packet has, if they are not there.
static TKL_INLINE uint64_t take_size(struct tkl_cursor *in)
{
    bool tagged = tkl_cursor_u8(in) == PACKET_TAG;
    uint64_t size = tkl_wire_varint(in);
    return tagged && !in->failed ? size : UINT64_MAX;
}

// Stricter than decoding, since text and the insides of packets are often well-formed by chance.
static bool take_likely_packet(struct tkl_cursor *in)
{
    struct tkl_cursor packet = tkl_cursor_take(in, take_size(in));
    bool stamped = false, filled = false;
    struct tkl_field field;
    for (int count = 0; count < MAX_FIELDS && tkl_field_next(&packet, &field); count++) {
        bool is_stamp =
            field.number == TIMESTAMP || field.number == SEQUENCE_ID || field.number == TRUSTED_UID;
        if (is_stamp ? field.type != TKL_WIRE_VARINT
                     : field.number <= TKL_PACKET_PROCESS_TREE && field.type != TKL_WIRE_BYTES)
            return false;
        stamped |= is_stamp || field.number == TKL_PACKET_TRACK_DESCRIPTOR;
        filled |= field.type == TKL_WIRE_BYTES;
    }
    return stamped && filled && !packet.failed && !tkl_cursor_left(&packet);
}

static bool is_text(struct tkl_str bytes)
{
    size_t i = 0;
    while (i < bytes.size && ((uint8_t)bytes.data[i] >= ' ' || bytes.data[i] == '\x1b' ||
                              (bytes.data[i] >= '\t' && bytes.data[i] <= '\r')))
        i++;
    return i == bytes.size;
}

bool tkl_packets_recognize(struct tkl_str head)
{
    if (is_text(head)) // as a trace never is: small numbers and lengths are control characters
        return false;
    struct tkl_cursor in = tkl_cursor_of(head);
    uint64_t size = take_size(&in);
    if (size > MAX_PACKET_BYTES)
        return false;
    struct tkl_packet packet;
    if (size <= tkl_cursor_left(&in))
        return tkl_packet_decode(tkl_cursor_str(&in, size), 0, &packet) &&
               (!tkl_cursor_left(&in) || *in.at == PACKET_TAG);
    // Only the start is here: a few numbers, and then a message that fits the packet.
    const uint8_t *start = in.at;
    uint64_t tag;
    while ((tag = tkl_wire_varint(&in)) && (tag & 7) == TKL_WIRE_VARINT)
        tkl_wire_varint(&in);
    uint64_t payload_size = tkl_wire_varint(&in);
    return (tag & 7) == TKL_WIRE_BYTES && !in.failed &&
           payload_size <= size - (size_t)(in.at - start);
}

struct reading {
    struct tkl_packet_sink *sink;
    struct tkl_builder *builder;
    int64_t packet_count, expanded_bytes;
    bool stopped;
};

// The input itself, or what a compressed packet held.
struct source {
    struct tkl_input *input; // NULL once `buffer` has all that is left
    struct tkl_buffer buffer;
    size_t at;
    int64_t offset; // of the buffer's start, or of the compressed packet
    int nesting;
};

static int64_t offset_of(const struct source *source)
{
    return source->offset + (source->nesting ? 0 : (int64_t)source->at);
}

static void read_piece(struct reading *reading, struct source *source)
{
    struct tkl_buffer *buffer = &source->buffer;
    if (source->at && source->at >= buffer->size / 2) {
        memmove(buffer->data, buffer->data + source->at, buffer->size -= source->at);
        source->offset += (int64_t)source->at;
        source->at = 0;
    }
    struct tkl_error err;
    size_t got = 0;
    uint8_t *room = tkl_buffer_reserve(buffer, PIECE_BYTES);
    if (tkl_builder_allocated(reading->builder, room != NULL) &&
        !tkl_input_read(source->input, room, PIECE_BYTES, &got, &err))
        tkl_builder_fail(reading->builder, &err);
    buffer->size += got;
    reading->stopped |= !tkl_builder_check(reading->builder, &err);
    if (!got || reading->stopped)
        source->input = NULL;
}

// What lies ahead: at least `wanted` bytes, unless the source ends first.
static TKL_INLINE struct tkl_cursor look_ahead(struct reading *reading, struct source *source,
                                               size_t wanted)
{
    while (TKL_UNLIKELY(source->buffer.size - source->at < wanted) && source->input)
        read_piece(reading, source);
    return tkl_cursor_over(source->buffer.data ? source->buffer.data + source->at : NULL,
                           source->buffer.size - source->at, 0);
}

// Passes over bytes up to the next place where packets seem to start, and returns how many.
static int64_t find_packets(struct reading *reading, struct source *source)
{
    for (int64_t skipped = 1;; skipped++) {
        source->at++;
        struct tkl_cursor in = look_ahead(reading, source, MAX_CANDIDATE_BYTES);
        if (!tkl_cursor_left(&in) ||
            (take_likely_packet(&in) && (!tkl_cursor_left(&in) || *in.at == PACKET_TAG)))
            return skipped;
    }
}

TKL_COLD static void pass_damage(struct reading *reading, struct source *source)
{
    int64_t offset = offset_of(source);
    struct tkl_cursor in =
        tkl_cursor_over(source->buffer.data + source->at, source->buffer.size - source->at, 0);
    bool tagged = *in.at == PACKET_TAG;
    uint64_t size = take_size(&in);
    bool overruns = tagged && !source->input && size > tkl_cursor_left(&in);
    int64_t skipped = find_packets(reading, source);
    if (overruns && !source->nesting && source->at == source->buffer.size) {
        tkl_builder_report(reading->builder, &tkl_stat_truncated, skipped, offset,
                           "the input ends inside a packet");
        return;
    }
    tkl_builder_report(reading->builder, &damaged, skipped, offset, "%s",
                       !tagged                   ? "no packet starts here"
                       : size > MAX_PACKET_BYTES ? "a packet's length is past the limit of 256 MiB"
                                                 : "a packet's fields do not fit its length");
    if (reading->sink->lose)
        reading->sink->lose(reading->sink, offset, &damaged, skipped);
}

static void read_source(struct reading *reading, struct source *source);

static void read_compressed(struct reading *reading, const struct tkl_packet *packet, int nesting)
{
    int64_t allowed =
        FREE_EXPANSION_BYTES - reading->expanded_bytes +
        MAX_EXPANSION * (packet->offset + (nesting ? 0 : (int64_t)packet->bytes.size));
    size_t limit_bytes = TKL_MIN((size_t)TKL_MAX(allowed, 0), MAX_PACKET_BYTES);
    struct source inner = {.offset = packet->offset, .nesting = nesting + 1};
    const char *fault = nesting < MAX_NESTING
                            ? tkl_packet_expand(packet, limit_bytes, &inner.buffer)
                            : "it is nested more than 4 deep";
    reading->expanded_bytes += (int64_t)inner.buffer.size;
    if (tkl_builder_allocated(reading->builder, !inner.buffer.failed))
        read_source(reading, &inner);
    tkl_buffer_deinit(&inner.buffer);
    if (!fault)
        return;
    tkl_builder_report(reading->builder, &unexpanded, 1, packet->offset, "a compressed packet: %s",
                       fault);
    if (reading->sink->lose)
        reading->sink->lose(reading->sink, packet->offset, &unexpanded, 1);
}

static void read_source(struct reading *reading, struct source *source)
{
    while (!reading->stopped) {
        struct tkl_cursor in = look_ahead(reading, source, HEADER_BYTES);
        if (!tkl_cursor_left(&in))
            return;
        uint64_t size = take_size(&in);
        size_t header_size = (size_t)tkl_cursor_offset(&in);
        if (size > tkl_cursor_left(&in) && size <= MAX_PACKET_BYTES && source->input) {
            look_ahead(reading, source, header_size + size);
            continue;
        }
        struct tkl_str bytes = tkl_cursor_str(&in, size);
        struct tkl_packet packet;
        if (in.failed || !decode(bytes, offset_of(source), &packet)) {
            pass_damage(reading, source);
            continue;
        }
        source->at += header_size + size;
        if (packet.payload_field == TKL_PACKET_ZLIB || packet.payload_field == TKL_PACKET_ZSTD) {
            read_compressed(reading, &packet, source->nesting);
        } else {
            reading->packet_count++;
            reading->stopped = !reading->sink->take(reading->sink, &packet);
        }
    }
}

bool tkl_packets_read(struct tkl_input *input, struct tkl_packet_sink *sink,
                      struct tkl_builder *builder, struct tkl_error *err)
{
    struct reading reading = {sink, builder};
    struct source source = {input};
    read_source(&reading, &source);
    tkl_buffer_deinit(&source.buffer);
    return tkl_builder_check(builder, err) &&
           (reading.packet_count ||
            tkl_fail(
                err, TKL_ERROR_TRUNCATED, 0,
                "a Perfetto trace that is cut short or damaged before its first whole packet"));
}
