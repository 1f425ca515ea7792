#include "export/perfetto/piece.h"

#include "base/text.h"

enum {
    PACKET_INTERNED_DATA = 12,
    PACKET_DEFAULTS = 59,
    DEFAULTS_OF_EVENTS = 11,
    CLEARS_STATE = 1,
    ENTRY_IID = 1,
    ENTRY_TEXT = 2,
};

void tkl_pf_piece_deinit(struct tkl_pf_piece *piece)
{
    tkl_buffer_deinit(&piece->out);
    tkl_map_deinit(&piece->known);
    tkl_rows_deinit(&piece->rows);
}

static size_t open_packet(struct tkl_buffer *out, uint64_t flags)
{
    size_t start = tkl_pb_open(out, TKL_PF_PACKET);
    tkl_pb_uint(out, TKL_PF_PACKET_SEQUENCE, TKL_PF_SEQUENCE);
    tkl_pb_uint(out, TKL_PF_PACKET_FLAGS, flags);
    return start;
}

void tkl_pf_restart(struct tkl_pf_piece *piece, uint64_t default_uuid)
{
    struct tkl_buffer *out = &piece->out;
    tkl_map_deinit(&piece->known);
    size_t packet = open_packet(out, CLEARS_STATE);
    if (default_uuid) {
        size_t defaults = tkl_pb_open(out, PACKET_DEFAULTS);
        size_t of_events = tkl_pb_open(out, DEFAULTS_OF_EVENTS);
        tkl_pb_uint(out, TKL_PF_EVENT_TRACK, default_uuid);
        tkl_pb_close(out, of_events);
        tkl_pb_close(out, defaults);
    }
    tkl_pb_close(out, packet);
}

struct tkl_pf_packet tkl_pf_open(struct tkl_pf_piece *piece, uint32_t field)
{
    size_t outer = open_packet(&piece->out, TKL_PF_NEEDS_STATE);
    return (struct tkl_pf_packet){outer, tkl_pb_open(&piece->out, field)};
}

struct tkl_pf_packet tkl_pf_open_at(struct tkl_pf_piece *piece, uint32_t field, int64_t ts)
{
    size_t outer = open_packet(&piece->out, TKL_PF_NEEDS_STATE);
    tkl_pb_uint(&piece->out, TKL_PF_PACKET_TIMESTAMP, tkl_pf_time(piece->plan, ts));
    return (struct tkl_pf_packet){outer, tkl_pb_open(&piece->out, field)};
}

struct tkl_pf_packet tkl_pf_open_event(struct tkl_pf_piece *piece, enum tkl_pf_type type,
                                       int64_t ts, uint64_t uuid)
{
    struct tkl_pf_packet packet = tkl_pf_open_at(piece, TKL_PF_PACKET_EVENT, ts);
    tkl_pb_uint(&piece->out, TKL_PF_EVENT_TYPE, type);
    if (uuid)
        tkl_pb_uint(&piece->out, TKL_PF_EVENT_TRACK, uuid);
    return packet;
}

void tkl_pf_close(struct tkl_pf_piece *piece, struct tkl_pf_packet packet)
{
    tkl_pb_close(&piece->out, packet.inner);
    tkl_pb_close(&piece->out, packet.outer);
}

void tkl_pf_text(struct tkl_pf_piece *piece, uint32_t field, struct tkl_str text)
{
    struct tkl_buffer *out = &piece->out;
    size_t start = tkl_pb_open(out, field);
    for (struct tkl_str rest = text; rest.size;) {
        size_t good = text.size - rest.size;
        if (tkl_text_take(&rest) >= 0)
            continue;
        tkl_buffer_put(out, text.data, good);
        tkl_buffer_put_str(out, TKL_STR(TKL_REPLACEMENT_CHARACTER));
        piece->losses[TKL_PF_LOST_TEXT]++;
        text = rest;
    }
    tkl_buffer_put_str(out, text);
    tkl_pb_close(out, start);
}

void tkl_pf_name(struct tkl_pf_piece *piece, uint32_t field, int64_t name)
{
    if (name)
        tkl_pf_text(piece, field, tkl_name_text(tkl_trace_name(piece->plan->trace, name)));
}

bool tkl_pf_is_new(struct tkl_pf_piece *piece, uint32_t kind, uint64_t key, uint64_t *iid)
{
    if ((*iid = tkl_map_get(&piece->known, key, kind)))
        return false;
    *iid = piece->known.count + 1;
    return tkl_pf_allocated(piece, tkl_map_set(&piece->known, key, kind, *iid));
}

struct tkl_pf_entry tkl_pf_open_entry(struct tkl_pf_piece *piece, uint32_t kind, uint64_t iid)
{
    struct tkl_pf_entry entry = {tkl_pf_open(piece, PACKET_INTERNED_DATA)};
    entry.start = tkl_pb_open(&piece->out, kind);
    tkl_pb_uint(&piece->out, ENTRY_IID, iid);
    return entry;
}

void tkl_pf_close_entry(struct tkl_pf_piece *piece, struct tkl_pf_entry entry)
{
    tkl_pb_close(&piece->out, entry.start);
    tkl_pf_close(piece, entry.packet);
}

void tkl_pf_define_text(struct tkl_pf_piece *piece, uint32_t kind, uint64_t iid,
                        struct tkl_str text)
{
    struct tkl_pf_entry entry = tkl_pf_open_entry(piece, kind, iid);
    tkl_pf_text(piece, ENTRY_TEXT, text);
    tkl_pf_close_entry(piece, entry);
}

uint64_t tkl_pf_intern(struct tkl_pf_piece *piece, uint32_t kind, int64_t name)
{
    uint64_t iid = 0;
    if (name && tkl_pf_is_new(piece, kind, (uint64_t)name, &iid))
        tkl_pf_define_text(piece, kind, iid,
                           tkl_name_text(tkl_trace_name(piece->plan->trace, name)));
    return iid;
}
