// The layers behind tickline/utrace.h. Bytes pass down through them, one packet at a time:
//
//     header -> transport -> stream -> framing -> ordering -> routing -> analyzers
//
// Nothing happens between whole packets, so no result depends on how the input was cut into pieces.
#pragma once

#include <tickline/utrace.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"
#include "base/cursor.h"
#include "base/heap.h"
#include "base/map.h"
#include "readers/utrace/clock.h"
#include "readers/utrace/stream.h"

// The first protocol of UE 5: events lose their size, and two streams are set aside for records.
#define TKL_UTRACE_PROTOCOL_UE5 5

enum {
    TKL_UTRACE_DECLARATION_STREAM = 0,
    TKL_UTRACE_IMPORTANT_STREAM = 1,
    TKL_UTRACE_REPLAY_STREAM = 0x3ffe,
    TKL_UTRACE_SYNC_STREAM = 0x3fff,
};

// header.c

// The header's size; or, if `bytes` do not show that yet, how many are needed to know more.
size_t tkl_utrace_header_size(struct tkl_str bytes);
bool tkl_utrace_read_header(struct tkl_str bytes, struct tkl_utrace_info *info,
                            struct tkl_error *err);

// transport.c

struct tkl_utrace_transport {
    int64_t offset;          // of the next header or packet
    struct tkl_buffer carry; // as much of it as has come
    size_t carry_used;       // bytes at its front that are done with
    int64_t lost_at;         // where the packets stopped making sense, until they do again; or 0
    // Transport 2 holds a batch of packets, which is read backwards.
    struct tkl_buffer batch;
    TKL_ARRAY(size_t) batch_starts;
    unsigned sequence;
};

bool tkl_utrace_transport_feed(struct tkl_utrace *reader, struct tkl_str bytes,
                               struct tkl_error *err);
bool tkl_utrace_transport_finish(struct tkl_utrace *reader, struct tkl_error *err);
void tkl_utrace_transport_deinit(struct tkl_utrace_transport *transport);

// types.c

struct tkl_utrace_subscription {
    const struct tkl_utrace_route *route; // NULL ends a list
    size_t analyzer;
    const struct tkl_utrace_field *fields[TKL_UTRACE_ROUTE_FIELDS];
};

struct tkl_utrace_layout {
    struct tkl_utrace_type type;
    uint32_t fixed_size;
    const struct tkl_utrace_subscription *plain, *scoped;
    void (*control)(struct tkl_utrace *reader, const struct tkl_utrace_event *event); // or NULL
    struct tkl_str declaration;
};

struct tkl_utrace_types {
    TKL_ARRAY(struct tkl_utrace_layout *) by_uid, in_order;
};

// NULL if it declares nothing new.
struct tkl_utrace_layout *tkl_utrace_declare(struct tkl_utrace *reader, struct tkl_str declaration,
                                             int64_t offset);

static inline struct tkl_utrace_layout *tkl_utrace_layout_of(const struct tkl_utrace_types *types,
                                                             size_t uid)
{
    return uid < types->by_uid.count ? types->by_uid.items[uid] : NULL;
}

// framing.c

// Describes what is at the head of the stream, in its `item`.
void tkl_utrace_frame(struct tkl_utrace *reader, struct tkl_utrace_stream *stream);
// Makes do with the aux data found so far. False if the item is no event that could do so.
bool tkl_utrace_frame_unterminated(struct tkl_utrace *reader, struct tkl_utrace_stream *stream);

// ordering.c

#define TKL_UTRACE_SOON_SERIALS 1024

struct tkl_utrace_ordering {
    TKL_ARRAY(struct tkl_utrace_stream *) streams; // by thread; NULL for those not seen
    TKL_ARRAY(struct tkl_utrace_stream *) paused;  // on a uid that is not declared yet
    bool has_new_types;
    // Threads, by the serial that each is blocked on: in `soon`, as thread + 1, if that is near.
    uint16_t soon[TKL_UTRACE_SOON_SERIALS];
    struct tkl_heap later;
    size_t waiting_count;
    // Serials are unwrapped, so that they only grow.
    bool has_serial, started;
    int64_t next, first;
    uint64_t delivered;
    // Time is measured in bytes that have arrived.
    uint64_t now, patience, last_check, last_sync;
};

static inline bool tkl_utrace_has_stream(const struct tkl_utrace_ordering *ordering, size_t thread)
{
    return thread < ordering->streams.count && ordering->streams.items[thread];
}

// NULL when memory runs out.
struct tkl_utrace_stream *tkl_utrace_stream_of(struct tkl_utrace *reader, uint32_t thread);
// Delivers all that a packet, just written to the stream's room, makes possible.
void tkl_utrace_order_packet(struct tkl_utrace *reader, struct tkl_utrace_stream *stream,
                             struct tkl_utrace_packet packet);
// The stream's next packet was lost.
void tkl_utrace_order_gap(struct tkl_utrace *reader, struct tkl_utrace_stream *stream);
void tkl_utrace_order_sync(struct tkl_utrace *reader);
void tkl_utrace_order_finish(struct tkl_utrace *reader);
void tkl_utrace_order_describe(const struct tkl_utrace *reader, struct tkl_utrace_info *info);
void tkl_utrace_order_deinit(struct tkl_utrace_ordering *ordering);

// routing.c

struct tkl_utrace_listener {
    const struct tkl_utrace_analyzer *analyzer; // NULL once retired
    void *context;
};

struct tkl_utrace_routing {
    TKL_ARRAY(struct tkl_utrace_listener) listeners;
    size_t active;
};

// Acts on the stream's framed item, and moves past it.
void tkl_utrace_deliver(struct tkl_utrace *reader, struct tkl_utrace_stream *stream);
void tkl_utrace_announce_thread(struct tkl_utrace *reader, const struct tkl_utrace_thread *thread);
TKL_COLD TKL_PRINTF(3, 4) void tkl_utrace_warn(struct tkl_utrace *reader,
                                               struct tkl_utrace_warning warning,
                                               const char *format, ...);
void tkl_utrace_retire_all(struct tkl_utrace *reader);

// control.c

struct tkl_utrace_control {
    struct tkl_utrace_clock clock;
    int64_t start_date_ns;   // since 1970, at the start cycle; or 0
    uint32_t first_user_uid; // in protocol 4
    const char *group;
    struct tkl_map threads;     // id -> index + 1 in `known_threads`
    struct tkl_map definitions; // uid, id -> index + 1 in `texts`
    TKL_ARRAY(struct tkl_utrace_thread) known_threads;
    TKL_ARRAY(const char *) texts;
};

// Sets `control` for the types that the engine itself acts on.
void tkl_utrace_control_claim(struct tkl_utrace_layout *layout);
void tkl_utrace_control_init(struct tkl_utrace_control *control);
void tkl_utrace_control_deinit(struct tkl_utrace_control *control);

// fields.c

// The contents of the event that is being delivered.
struct tkl_utrace_contents {
    const uint8_t *fixed; // NULL for a leave
    struct tkl_str attachment;
    struct tkl_str arrays[UINT8_MAX]; // by field
    TKL_ARRAY(struct tkl_buffer) scratch;
    size_t scratch_used;
};

// Makes the stream's framed event the one that fields are read from.
void tkl_utrace_load_contents(struct tkl_utrace *reader, const struct tkl_utrace_stream *stream);
// Keeps bytes until the event has been delivered. Use one buffer at a time: begin, write, end.
struct tkl_buffer tkl_utrace_scratch_begin(struct tkl_utrace *reader);
struct tkl_str tkl_utrace_scratch_end(struct tkl_utrace *reader, struct tkl_buffer *buffer);
void tkl_utrace_contents_deinit(struct tkl_utrace_contents *contents);

// reader.c

struct tkl_utrace {
    struct tkl_utrace_info info;
    struct tkl_arena arena;
    bool out_of_memory; // sticky, so that no layer has to pass it up
    struct tkl_utrace_transport transport;
    struct tkl_utrace_types types;
    struct tkl_utrace_ordering ordering;
    struct tkl_utrace_routing routing;
    struct tkl_utrace_control control;
    struct tkl_utrace_contents contents;
};

// Passes `allocated` on.
static inline bool tkl_utrace_allocated(struct tkl_utrace *reader, bool allocated)
{
    if (TKL_UNLIKELY(!allocated))
        reader->out_of_memory = true;
    return allocated;
}
