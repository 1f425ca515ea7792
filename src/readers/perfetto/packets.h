// A Perfetto trace as a series of TracePacket messages. Compressed packets are replaced by those
// that they hold, and after damage reading goes on from the next sound packet.
#pragma once

#include "readers/perfetto/wire.h"
#include "readers/reader.h"

// The fields of TracePacket that carry something that is read.
enum tkl_payload_field {
    TKL_PACKET_FTRACE_EVENTS = 1,
    TKL_PACKET_PROCESS_TREE = 2,
    TKL_PACKET_CLOCK_SNAPSHOT = 6,
    TKL_PACKET_TRACK_EVENT = 11,
    TKL_PACKET_INTERNED_DATA = 12,
    TKL_PACKET_FTRACE_STATS = 34,
    TKL_PACKET_TRACE_STATS = 35,
    TKL_PACKET_PROCESS_DESCRIPTOR = 43,
    TKL_PACKET_THREAD_DESCRIPTOR = 44,
    TKL_PACKET_SYSTEM_INFO = 45,
    TKL_PACKET_ZLIB = 50,
    TKL_PACKET_DEFAULTS = 59,
    TKL_PACKET_TRACK_DESCRIPTOR = 60,
    TKL_PACKET_PERF_SAMPLE = 66,
    TKL_PACKET_SERVICE_EVENT = 69,
    TKL_PACKET_FRAME_TIMELINE = 76,
    TKL_PACKET_ETW_EVENTS = 95,
    TKL_PACKET_ZSTD = 133,
};

enum tkl_packet_flag {
    TKL_PACKET_CLEARS_STATE = 1, // these two are bits of sequence_flags
    TKL_PACKET_NEEDS_STATE = 2,
    TKL_PACKET_FOLLOWS_LOSS = 4,
    TKL_PACKET_ADDS_STATE = 8, // has interned data or defaults
    TKL_PACKET_HAS_TIMESTAMP = 16,
};

struct tkl_packet {
    int64_t offset; // in the input; of the outermost packet, for one that was compressed
    struct tkl_str bytes;
    struct tkl_str payload;
    uint32_t payload_field; // 0 if there is none
    uint32_t flags;
    uint32_t sequence_id, clock_id, machine_id;
    uint64_t timestamp;
};

static inline struct tkl_cursor tkl_packet_payload(const struct tkl_packet *packet)
{
    return tkl_cursor_over(packet->payload.data, packet->payload.size, packet->offset);
}

// False if the bytes are no well-formed packet.
bool tkl_packet_decode(struct tkl_str bytes, int64_t offset, struct tkl_packet *packet);

// The first member of whatever takes the packets.
struct tkl_packet_sink {
    // The packet's bytes last for this call. False stops the reading, which is then no failure.
    bool (*take)(struct tkl_packet_sink *sink, const struct tkl_packet *packet);
    // Packets of unknown sequences are missing here, and have been counted. May be NULL.
    void (*lose)(struct tkl_packet_sink *sink, int64_t offset, const struct tkl_stat *cause,
                 int64_t count);
};

bool tkl_packets_recognize(struct tkl_str head);

// Counts damage in `builder`, and fails if there was not one packet.
bool tkl_packets_read(struct tkl_input *input, struct tkl_packet_sink *sink,
                      struct tkl_builder *builder, struct tkl_error *err);
