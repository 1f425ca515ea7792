// One thread's stream: the bytes that have arrived and are not delivered yet.
#pragma once

#include "base/array.h"
#include "base/buffer.h"

struct tkl_utrace_packet {
    int64_t offset;
    uint64_t arrival; // see tkl_utrace_ordering.now
    uint32_t size;    // decoded
    bool partial;     // starts in the middle of an array
};

enum tkl_utrace_item_kind {
    TKL_UTRACE_ITEM_EVENT,
    TKL_UTRACE_ITEM_DECLARATION,
    TKL_UTRACE_ITEM_ENTER,
    TKL_UTRACE_ITEM_LEAVE,
    TKL_UTRACE_ITEM_AUX,
    TKL_UTRACE_ITEM_TERMINATOR,
    // Reasons why there is none.
    TKL_UTRACE_ITEM_INCOMPLETE,
    TKL_UTRACE_ITEM_UNDECLARED,
    TKL_UTRACE_ITEM_DAMAGED,
};

enum tkl_utrace_stamp {
    TKL_UTRACE_STAMP_NONE,
    TKL_UTRACE_STAMP_STEP,
    TKL_UTRACE_STAMP_SINCE_START,
    TKL_UTRACE_STAMP_ABSOLUTE,
};

#define TKL_UTRACE_NO_SERIAL (-1)

// Places are counted from the head of the stream, since its bytes can move.
struct tkl_utrace_item {
    enum tkl_utrace_item_kind kind;
    enum tkl_utrace_stamp stamp;
    uint32_t uid;
    int32_t serial;
    uint32_t body, body_end; // the fixed fields and attachment, a stamp, or an aux block's data
    size_t span;             // to the next item. Events nested in aux data come after their host
    size_t size_bytes;
    struct tkl_utrace_layout *layout;
};

struct tkl_utrace_block {
    size_t start;
    uint32_t size, field;
};

// The search for the end of an event's aux data, which resumes as packets arrive. Meanwhile the
// stream's item is that event, but its `kind` and `uid` tell what the search is waiting for.
struct tkl_utrace_search {
    size_t at; // 0 when there is none under way
    uint32_t depth, nested;
};

struct tkl_utrace_stream {
    uint32_t thread;
    bool waiting, paused; // for its turn; for a declaration
    bool adrift;          // has no start of an event to go on from
    struct tkl_buffer bytes;
    size_t head;
    struct tkl_utrace_item item;
    TKL_ARRAY(struct tkl_utrace_block) blocks; // the item's

    TKL_ARRAY(struct tkl_utrace_packet) packets;
    size_t packet;     // the one that the head is in
    size_t packet_end; // in `bytes`
    struct tkl_utrace_search search;

    TKL_ARRAY(struct tkl_utrace_layout *) scopes; // NULL for a scope that awaits its event
    size_t excess_scopes;                         // past the limit of nesting
    uint64_t scope_cycle, stamp_total;
    bool has_steps, has_base; // for stamps that add to `stamp_total`
    size_t marker_bytes;      // of the innermost scope's enter
};

void tkl_utrace_stream_destroy(struct tkl_utrace_stream *stream);

// Where to write the next packet, before adding it. NULL, or false, when memory runs out.
uint8_t *tkl_utrace_stream_room(struct tkl_utrace_stream *stream, size_t size);
bool tkl_utrace_stream_add(struct tkl_utrace_stream *stream, struct tkl_utrace_packet packet);

// Drops all up to the next packet that can be read on its own, and returns how many bytes that is.
size_t tkl_utrace_stream_resync(struct tkl_utrace_stream *stream);

void tkl_utrace_stream_leave_packet(struct tkl_utrace_stream *stream);

static inline void tkl_utrace_stream_skip(struct tkl_utrace_stream *stream, size_t size)
{
    stream->head += size;
    if (TKL_UNLIKELY(stream->head >= stream->packet_end))
        tkl_utrace_stream_leave_packet(stream);
}

static inline size_t tkl_utrace_stream_left(const struct tkl_utrace_stream *stream)
{
    return stream->bytes.size - stream->head;
}

// These two need a stream that has bytes left.

static inline const uint8_t *tkl_utrace_stream_head(const struct tkl_utrace_stream *stream)
{
    return stream->bytes.data + stream->head;
}

static inline const struct tkl_utrace_packet *
tkl_utrace_stream_packet(const struct tkl_utrace_stream *stream)
{
    return &stream->packets.items[stream->packet];
}
