// Zones, as begins and ends in the order in which they happened.
#include "export/perfetto/annotations.h"
#include "export/perfetto/flows.h"
#include "export/perfetto/tables.h"
#include "export/perfetto/tracks.h"
#include "model/zone_args.h"
#include "model/zone_block.h"

#define TRACK_DEPTH 512 // Perfetto drops slices that lie deeper
#define DEPTH_BITS 24   // of depth / TRACK_DEPTH
#define PLAIN_EVENT_BYTES 64
#define MAX_SITES 16384

enum {
    INTERNED_LOCATION = 4,
    LOCATION_FILE = 2,
    LOCATION_LINE = 4,
    EVENT_LOCATION_IID = 34,
};

// The fields of a begin that its name decides.
struct site {
    tkl_name_id name; // a zeroed site is right for the name 0
    uint8_t size;
    uint8_t fields[19]; // three tags in 4 bytes, and three ids below 2^35
};

struct writer {
    struct tkl_pf_piece *piece;
    const struct tkl_stream *stream;
    struct tkl_slices slices;
    // Of the block's own zones, and of the one that it inherited and is ending. See flows.h.
    struct tkl_zone_arg_sets args, begin_marks, end_marks, inherited_marks;
    struct site *sites; // a cache, by the low bits of the name
    size_t site_mask;
};

// Arguments and flows.

static void load_marks(struct writer *writer, struct tkl_zone_arg_sets *marks, bool at_end,
                       int64_t first, size_t count)
{
    struct tkl_trace *trace = writer->piece->plan->flow_marks;
    int64_t owner = tkl_pf_marks_owner(writer->stream->owner, at_end);
    tkl_pf_allocated(writer->piece,
                     !trace || tkl_zone_arg_sets_load(marks, trace, owner, first, count));
}

static void load_sets(struct writer *writer)
{
    int64_t first = writer->slices.first;
    size_t count = writer->slices.count - writer->slices.own;
    tkl_pf_allocated(writer->piece,
                     tkl_zone_arg_sets_load(&writer->args, writer->piece->plan->trace,
                                            writer->stream->owner, first, count));
    load_marks(writer, &writer->begin_marks, false, first, count);
    load_marks(writer, &writer->end_marks, true, first, count);
}

static TKL_INLINE struct tkl_str end_marks_of(struct writer *writer, size_t row)
{
    int64_t ordinal = tkl_slices_ordinal(&writer->slices, row);
    if (TKL_LIKELY(row >= writer->slices.own))
        return tkl_zone_arg_set(&writer->end_marks, ordinal);
    load_marks(writer, &writer->inherited_marks, true, ordinal, 1);
    return tkl_zone_arg_set(&writer->inherited_marks, ordinal);
}

// Names and tracks.

static TKL_INLINE uint8_t *store_field(uint8_t *to, uint32_t field, uint64_t value)
{
    return value ? tkl_store_varint(tkl_store_varint(to, TKL_PB_TAG(field, TKL_PB_VARINT)), value)
                 : to;
}

static TKL_NOINLINE void define_site(struct tkl_pf_piece *piece, struct site *site, tkl_name_id id)
{
    const struct tkl_name *name = tkl_trace_name(piece->plan->trace, id);
    uint64_t location = 0;
    if (name->file && tkl_pf_is_new(piece, INTERNED_LOCATION, id, &location)) {
        struct tkl_pf_entry entry = tkl_pf_open_entry(piece, INTERNED_LOCATION, location);
        tkl_pf_name(piece, LOCATION_FILE, name->file);
        tkl_pb_uint(&piece->out, LOCATION_LINE, name->line);
        tkl_pf_close_entry(piece, entry);
    }
    uint8_t *end = store_field(site->fields, TKL_PF_EVENT_NAME_IID,
                               tkl_pf_intern(piece, TKL_PF_INTERNED_NAME, name->plain));
    end = store_field(end, TKL_PF_EVENT_CATEGORY_IID,
                      tkl_pf_intern(piece, TKL_PF_INTERNED_CATEGORY, name->category));
    site->size = (uint8_t)(store_field(end, EVENT_LOCATION_IID, location) - site->fields);
    site->name = id;
}

// Whether the zone and all those around it are still open when the trace ends. Looking further out
// than one track reaches would only cost time.
static bool lasts(const struct writer *writer, size_t row)
{
    const struct tkl_slices *slices = &writer->slices;
    int64_t end_ts = tkl_trace_bounds(writer->piece->plan->trace).end_ts;
    for (int left = TRACK_DEPTH; row && left; row = slices->parent[row], left--)
        if (slices->self_dur[row] >= 0 || slices->end_ts[row] < end_ts)
            return false;
    return true;
}

// A begin with no end would swallow all that follows it on its track. So a zone that was given up
// gets a track to itself.
static TKL_COLD uint64_t other_track(struct writer *writer, size_t row, bool begins)
{
    struct tkl_pf_piece *piece = writer->piece;
    const struct tkl_slices *slices = &writer->slices;
    int64_t track_id = writer->stream->owner, storey = slices->depth[row] / TRACK_DEPTH;
    if (slices->self_dur[row] < 0 && !lasts(writer, row)) {
        int64_t id = writer->stream->first_id + tkl_slices_ordinal(slices, row);
        uint64_t uuid = tkl_pf_uuid(TKL_PF_OF_LONE_ZONE, id);
        tkl_pf_add_track_beside(piece, uuid, track_id, "Unfinished");
        piece->losses[TKL_PF_LOST_PARENTS]++;
        return uuid;
    }
    if (!storey)
        return 0;
    uint64_t uuid = tkl_pf_uuid(TKL_PF_OF_DEEP_ZONES, track_id << DEPTH_BITS | storey);
    tkl_pf_add_track_beside(piece, uuid, track_id, "Deeper");
    piece->losses[TKL_PF_LOST_DEPTH] += begins;
    return uuid;
}

static TKL_INLINE bool is_ordinary(const struct tkl_slices *slices, size_t row)
{
    return slices->self_dur[row] >= 0 && slices->depth[row] < TRACK_DEPTH;
}

// Events.

// Nearly all events are so short that each length is one byte, and one check of room will do.
static TKL_INLINE void put_plain_event(struct tkl_pf_piece *piece, enum tkl_pf_type type,
                                       int64_t ts, const struct site *site)
{
    uint8_t *packet = tkl_buffer_reserve(&piece->out, PLAIN_EVENT_BYTES);
    if (!packet)
        return;
    uint64_t time = tkl_pf_time(piece->plan, ts);
    packet[0] = TKL_PB_TAG(TKL_PF_PACKET, TKL_PB_BYTES);
    uint8_t *event = store_field(packet + 2, TKL_PF_PACKET_SEQUENCE, TKL_PF_SEQUENCE);
    event = store_field(event, TKL_PF_PACKET_FLAGS, TKL_PF_NEEDS_STATE);
    *event = TKL_PB_TAG(TKL_PF_PACKET_TIMESTAMP, TKL_PB_VARINT);
    event = tkl_store_varint(event + 1, time);
    event[0] = TKL_PB_TAG(TKL_PF_PACKET_EVENT, TKL_PB_BYTES);
    uint8_t *end = store_field(event + 2, TKL_PF_EVENT_TYPE, type);
    if (site) {
        memcpy(end, site->fields, sizeof site->fields);
        end += site->size;
    }
    event[1] = (uint8_t)(end - event - 2);
    packet[1] = (uint8_t)(end - packet - 2);
    piece->out.size += (size_t)(end - packet);
}

static TKL_NOINLINE void put_full_begin(struct writer *writer, size_t row, const struct site *site)
{
    struct tkl_pf_piece *piece = writer->piece;
    int64_t ordinal = tkl_slices_ordinal(&writer->slices, row);
    uint64_t uuid = is_ordinary(&writer->slices, row) ? 0 : other_track(writer, row, true);
    struct tkl_pf_packet packet =
        tkl_pf_open_event(piece, TKL_PF_BEGIN, writer->slices.ts[row], uuid);
    tkl_buffer_put(&piece->out, site->fields, site->size);
    tkl_pf_annotate_all(piece, tkl_zone_arg_set(&writer->args, ordinal));
    tkl_buffer_put_str(&piece->out, tkl_zone_arg_set(&writer->begin_marks, ordinal));
    tkl_pf_close(piece, packet);
}

static TKL_INLINE void put_begin(struct writer *writer, size_t row)
{
    const struct tkl_slices *slices = &writer->slices;
    struct site *site = &writer->sites[slices->name[row] & writer->site_mask];
    if (TKL_UNLIKELY(site->name != slices->name[row]))
        define_site(writer->piece, site, slices->name[row]);
    int64_t ordinal = tkl_slices_ordinal(slices, row);
    if (is_ordinary(slices, row) && !tkl_zone_arg_set(&writer->args, ordinal).size &&
        !tkl_zone_arg_set(&writer->begin_marks, ordinal).size)
        put_plain_event(writer->piece, TKL_PF_BEGIN, slices->ts[row], site);
    else
        put_full_begin(writer, row, site);
}

static TKL_NOINLINE void put_full_end(struct writer *writer, size_t row, struct tkl_str marks)
{
    if (writer->slices.self_dur[row] < 0)
        return;
    struct tkl_pf_piece *piece = writer->piece;
    uint64_t uuid = other_track(writer, row, false);
    struct tkl_pf_packet packet =
        tkl_pf_open_event(piece, TKL_PF_END, writer->slices.end_ts[row], uuid);
    tkl_buffer_put_str(&piece->out, marks);
    tkl_pf_close(piece, packet);
}

// Ends the zone `open` and those around it, as far as `parent`, which stays open.
static TKL_INLINE void put_ends(struct writer *writer, size_t open, size_t parent)
{
    const struct tkl_slices *slices = &writer->slices;
    for (; open > parent; open = slices->parent[open]) {
        struct tkl_str marks = end_marks_of(writer, open);
        if (!marks.size && is_ordinary(slices, open))
            put_plain_event(writer->piece, TKL_PF_END, slices->end_ts[open], NULL);
        else
            put_full_end(writer, open, marks);
    }
}

// Blocks.

static size_t innermost_left_open(const struct tkl_slices *slices)
{
    const struct tkl_slices_scratch *scratch = slices->scratch;
    return scratch->open_count ? scratch->open[scratch->open_count] : 0;
}

// A zone of no length is a begin and an end too: Perfetto would nest instants of the same time.
static void put_block(struct writer *writer)
{
    const struct tkl_slices *slices = &writer->slices;
    load_sets(writer);
    for (size_t row = slices->own; row < slices->count; row++) {
        put_ends(writer, row - 1, slices->parent[row]);
        put_begin(writer, row);
    }
    put_ends(writer, slices->count - 1, innermost_left_open(slices));
}

// Stands in for a run of damaged blocks, from `index` on: ends the zones that ended within it, and
// begins those that began there and outlast it.
static TKL_COLD void bridge_damage(struct writer *writer, size_t index)
{
    struct tkl_trace *trace = writer->piece->plan->trace;
    struct tkl_slices *slices = &writer->slices, after = {0};
    if (index && !tkl_slices_load(slices, trace, writer->stream, index - 1))
        return; // the run's first block has seen to it
    size_t open = index ? innermost_left_open(slices) : 0, kept = open;
    while (++index < writer->stream->block_count &&
           !tkl_slices_load(&after, trace, writer->stream, index)) {
    }
    while (kept &&
           (slices->depth[kept] + 1 >= after.own ||
            after.inherited_ordinals[slices->depth[kept] + 1] != tkl_slices_ordinal(slices, kept)))
        kept = slices->parent[kept];
    writer->end_marks.ends.count = writer->args.ends.count = writer->begin_marks.ends.count = 0;
    put_ends(writer, open, kept);
    size_t row = kept ? slices->depth[kept] + 2 : 1;
    tkl_slices_deinit(slices);
    for (*slices = after; slices->count && row < slices->own; row++)
        put_begin(writer, row);
}

void tkl_pf_write_zones(struct tkl_pf_piece *piece, const struct tkl_stream *stream, size_t first,
                        size_t end)
{
    const struct tkl_pf_plan *plan = piece->plan;
    const struct tkl_track *track = tkl_trace_row(plan->trace, TKL_KIND_TRACK, stream->owner);
    if (!track)
        return;
    struct writer writer = {piece, stream};
    size_t names = TKL_MIN(tkl_trace_name_count(plan->trace), (size_t)stream->row_count);
    writer.site_mask = TKL_MIN((size_t)2 << tkl_highest_bit(names | 1), MAX_SITES) - 1;
    writer.sites = calloc(writer.site_mask + 1, sizeof *writer.sites);
    if (!tkl_pf_allocated(piece, writer.sites != NULL))
        return;
    tkl_pf_restart(piece, plan->uuids.items[stream->owner]);
    for (size_t index = first; index < end; index++) {
        if (tkl_slices_load(&writer.slices, plan->trace, stream, index))
            put_block(&writer);
        else
            bridge_damage(&writer, index);
    }
    tkl_slices_deinit(&writer.slices);
    tkl_zone_arg_sets_deinit(&writer.args);
    tkl_zone_arg_sets_deinit(&writer.begin_marks);
    tkl_zone_arg_sets_deinit(&writer.end_marks);
    tkl_zone_arg_sets_deinit(&writer.inherited_marks);
    free(writer.sites);
}
