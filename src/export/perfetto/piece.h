// A run of packets that starts its sequence's state afresh. So pieces can be made on any core, and
// the file is the same however many there are.
#pragma once

#include "base/map.h"
#include "export/perfetto/proto.h"
#include "model/rows.h"

// The fields and values that more than one file writes.
enum {
    TKL_PF_PACKET = 1,
    TKL_PF_PACKET_TIMESTAMP = 8,
    TKL_PF_PACKET_SEQUENCE = 10,
    TKL_PF_PACKET_EVENT = 11,
    TKL_PF_PACKET_FLAGS = 13,
    TKL_PF_EVENT_CATEGORY_IID = 3,
    TKL_PF_EVENT_TYPE = 9,
    TKL_PF_EVENT_NAME_IID = 10,
    TKL_PF_EVENT_TRACK = 11,
    TKL_PF_INTERNED_CATEGORY = 1,
    TKL_PF_INTERNED_NAME = 2,
    TKL_PF_SEQUENCE = 1,
    TKL_PF_NEEDS_STATE = 2,
};

enum tkl_pf_type {
    TKL_PF_BEGIN = 1,
    TKL_PF_END,
    TKL_PF_INSTANT,
    TKL_PF_COUNTER,
};

// What the format cannot hold.
enum tkl_pf_loss {
    TKL_PF_LOST_TEXT,
    TKL_PF_LOST_IDS,
    TKL_PF_LOST_PARENTS,
    TKL_PF_LOST_DEPTH,
    TKL_PF_LOST_FLOWS,
    TKL_PF_LOST_STAYS,
    TKL_PF_LOST_STATES,
    TKL_PF_LOST_WAKINGS,
    TKL_PF_LOSS_COUNT,
};

// What is settled before the first piece, and only read after.
struct tkl_pf_plan {
    struct tkl_trace *trace;
    int64_t shift_ns;              // Perfetto has no negative times
    TKL_ARRAY(int32_t) pids, tids; // by upid and utid: no two are the same
    TKL_ARRAY(uint64_t) uuids;     // by track
    struct tkl_trace *flow_marks;  // see flows.h; or NULL
};

// Set `plan` and leave the rest zero. Running out of memory shows as `out.failed`.
struct tkl_pf_piece {
    const struct tkl_pf_plan *plan;
    struct tkl_buffer out;
    struct tkl_map known; // ids of what has been interned or described, by kind and key
    struct tkl_rows rows;
    int64_t losses[TKL_PF_LOSS_COUNT];
};

// A packet and its payload, both still open.
struct tkl_pf_packet {
    size_t outer, inner;
};

void tkl_pf_piece_deinit(struct tkl_pf_piece *piece);

// Forgets all that is interned. Events that name no track go to `default_uuid`, unless that is 0.
void tkl_pf_restart(struct tkl_pf_piece *piece, uint64_t default_uuid);

static inline bool tkl_pf_allocated(struct tkl_pf_piece *piece, bool allocated)
{
    piece->out.failed |= !allocated;
    return allocated;
}

static inline uint64_t tkl_pf_time(const struct tkl_pf_plan *plan, int64_t ts)
{
    return (uint64_t)tkl_add_clamped(ts, plan->shift_ns);
}

struct tkl_pf_packet tkl_pf_open(struct tkl_pf_piece *piece, uint32_t field);
struct tkl_pf_packet tkl_pf_open_at(struct tkl_pf_piece *piece, uint32_t field, int64_t ts);
// A TrackEvent; on the default track, if `uuid` is 0.
struct tkl_pf_packet tkl_pf_open_event(struct tkl_pf_piece *piece, enum tkl_pf_type type,
                                       int64_t ts, uint64_t uuid);
void tkl_pf_close(struct tkl_pf_piece *piece, struct tkl_pf_packet packet);

// A string field, which must be UTF-8: other bytes become U+FFFD.
void tkl_pf_text(struct tkl_pf_piece *piece, uint32_t field, struct tkl_str text);
// Nothing, for the name 0.
void tkl_pf_name(struct tkl_pf_piece *piece, uint32_t field, int64_t name);

// Gives the key an id, which is never 0. True the first time, when the caller must define it.
// `kind` is a field of InternedData, or 0 for a track's uuid.
bool tkl_pf_is_new(struct tkl_pf_piece *piece, uint32_t kind, uint64_t key, uint64_t *iid);

// The rest write packets of their own, so none may be open.

struct tkl_pf_entry {
    struct tkl_pf_packet packet;
    size_t start;
};

struct tkl_pf_entry tkl_pf_open_entry(struct tkl_pf_piece *piece, uint32_t kind, uint64_t iid);
void tkl_pf_close_entry(struct tkl_pf_piece *piece, struct tkl_pf_entry entry);
void tkl_pf_define_text(struct tkl_pf_piece *piece, uint32_t kind, uint64_t iid,
                        struct tkl_str text);
// 0 for the name 0.
uint64_t tkl_pf_intern(struct tkl_pf_piece *piece, uint32_t kind, int64_t name);
