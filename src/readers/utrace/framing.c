// Finds the extent of the item at the head of a stream, in each protocol's framing.
#include "readers/utrace/engine.h"

#define FIRST_USER_UID 16 // from protocol 5
#define AUX_HEADER_BYTES 4
#define AUX_UID 1

// Past either, an event's terminator is taken to be lost.
#define MAX_NESTED_ITEMS 32767
#define MAX_NESTING 64

struct marker {
    enum tkl_utrace_item_kind kind; // EVENT, being 0, stands for a uid that has no meaning
    enum tkl_utrace_stamp stamp;
    uint8_t size; // after the uid
};

// clang-format off
#define MARKER(kind, stamp, size) {TKL_UTRACE_ITEM_##kind, TKL_UTRACE_STAMP_##stamp, size}
#define UE5_MARKERS \
    [AUX_UID] = MARKER(AUX, NONE, 0), [3] = MARKER(TERMINATOR, NONE, 0), \
    [4] = MARKER(ENTER, NONE, 0), [5] = MARKER(LEAVE, NONE, 0)

static const struct marker markers[][FIRST_USER_UID] = {
    [4] = {[1] = MARKER(ENTER, NONE, 0), [2] = MARKER(ENTER, STEP, 7),
           [3] = MARKER(LEAVE, NONE, 0), [4] = MARKER(LEAVE, STEP, 7)},
    [5] = {UE5_MARKERS, [8] = MARKER(ENTER, STEP, 7), [12] = MARKER(LEAVE, STEP, 7)},
    [6] = {UE5_MARKERS, [8] = MARKER(ENTER, STEP, 7), [12] = MARKER(LEAVE, STEP, 7)},
    [7] = {UE5_MARKERS, [6] = MARKER(ENTER, ABSOLUTE, 8), [7] = MARKER(LEAVE, ABSOLUTE, 8),
           [8] = MARKER(ENTER, SINCE_START, 7), [9] = MARKER(LEAVE, SINCE_START, 7)},
};
// clang-format on

static TKL_INLINE struct tkl_cursor cursor_at(const struct tkl_utrace_stream *stream, size_t place)
{
    const uint8_t *at = tkl_utrace_stream_head(stream) + place;
    return tkl_cursor_over(at, tkl_utrace_stream_left(stream) - place, 0);
}

// In two loads, since a copy of three bytes goes through memory and stalls.
static TKL_INLINE uint32_t read_u24(struct tkl_cursor *in)
{
    const uint8_t *bytes = tkl_cursor_bytes(in, 3);
    return bytes ? (uint32_t)tkl_load(bytes, 2) | (uint32_t)bytes[2] << 16 : 0;
}

static TKL_INLINE uint32_t read_packed_uid(struct tkl_cursor *in)
{
    uint32_t packed = tkl_cursor_u8(in);
    if (packed & 1)
        packed |= (uint32_t)tkl_cursor_u8(in) << 8;
    return packed >> 1;
}

// Completes an item of this kind, whose last part is `size` bytes.
static TKL_INLINE void read_body(struct tkl_cursor *in, size_t size, enum tkl_utrace_item_kind kind,
                                 struct tkl_utrace_item *item)
{
    item->body = (uint32_t)tkl_cursor_offset(in);
    item->size_bytes = item->span = item->body_end = (uint32_t)(item->body + size);
    item->kind = in->failed || size > tkl_cursor_left(in) ? TKL_UTRACE_ITEM_INCOMPLETE : kind;
}

static TKL_INLINE void read_marker(const struct tkl_utrace *reader, struct tkl_cursor *in,
                                   struct tkl_utrace_item *item)
{
    const struct marker *marker = &markers[reader->info.protocol][item->uid];
    size_t size = marker->size;
    if (marker->kind == TKL_UTRACE_ITEM_AUX) {
        uint32_t bits = read_u24(in);
        item->uid = bits & 31; // the field
        size = bits >> 5;
    }
    item->stamp = marker->stamp;
    read_body(in, size, marker->kind ? marker->kind : TKL_UTRACE_ITEM_DAMAGED, item);
}

static TKL_INLINE void add_block(struct tkl_utrace *reader, struct tkl_utrace_stream *stream,
                                 struct tkl_utrace_block block)
{
    if (block.size)
        tkl_utrace_allocated(reader, tkl_array_push(&stream->blocks, block));
}

// Protocols 5 to 7.

// One item, without the aux data that may follow it.
static TKL_INLINE void read_item(const struct tkl_utrace *reader, struct tkl_cursor in,
                                 struct tkl_utrace_item *item)
{
    item->uid = read_packed_uid(&in);
    item->serial = TKL_UTRACE_NO_SERIAL;
    if (in.failed) {
        item->kind = TKL_UTRACE_ITEM_INCOMPLETE;
    } else if (item->uid < FIRST_USER_UID) {
        read_marker(reader, &in, item);
    } else if ((item->layout = tkl_utrace_layout_of(&reader->types, item->uid))) {
        if (!(item->layout->type.flags & TKL_UTRACE_NO_SYNC))
            item->serial = (int32_t)read_u24(&in);
        read_body(&in, item->layout->fixed_size, TKL_UTRACE_ITEM_EVENT, item);
    } else {
        item->kind = TKL_UTRACE_ITEM_UNDECLARED;
    }
}

static bool has_aux(const struct tkl_utrace_item *item)
{
    return item->kind == TKL_UTRACE_ITEM_EVENT && (item->layout->type.flags & TKL_UTRACE_HAS_AUX);
}

// If other items are nested in the event's aux data, the stream will move on to the first of them,
// and later pass over the event's own blocks as it would over orphans.
static void end_search(struct tkl_utrace_stream *stream)
{
    stream->item.kind = TKL_UTRACE_ITEM_EVENT;
    stream->search.at = 0;
}

bool tkl_utrace_frame_unterminated(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    // With nothing after its own blocks, the event is more likely cut short than unterminated.
    bool cut = stream->item.kind == TKL_UTRACE_ITEM_INCOMPLETE && !stream->search.nested;
    if (!stream->search.at || cut)
        return false;
    end_search(stream);
    const struct tkl_utrace_type *type = &stream->item.layout->type;
    tkl_utrace_warn(reader,
                    (struct tkl_utrace_warning){TKL_UTRACE_LOST_TERMINATOR, TKL_UTRACE_NO_THREAD,
                                                tkl_utrace_stream_packet(stream)->offset, 1},
                    "a %s.%s event of thread %u never ends", type->logger, type->name,
                    stream->thread);
    return true;
}

static void search_aux(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    struct tkl_utrace_search *search = &stream->search;
    struct tkl_utrace_item *event = &stream->item, next = {0};
    while (search->nested < MAX_NESTED_ITEMS && search->depth < MAX_NESTING) {
        read_item(reader, cursor_at(stream, search->at), &next);
        if (next.kind >= TKL_UTRACE_ITEM_INCOMPLETE) {
            event->kind = next.kind;
            event->uid = next.uid;
            if (next.kind == TKL_UTRACE_ITEM_DAMAGED)
                break;
            return;
        }
        size_t data = search->at + next.body;
        search->at += next.span;
        bool is_end = next.kind == TKL_UTRACE_ITEM_TERMINATOR;
        if (search->depth || (!is_end && next.kind != TKL_UTRACE_ITEM_AUX)) {
            search->nested++;
            search->depth = search->depth + has_aux(&next) - is_end;
            continue;
        }
        event->size_bytes += next.span;
        if (!search->nested)
            event->span = search->at;
        if (is_end) {
            end_search(stream);
            return;
        }
        add_block(reader, stream,
                  (struct tkl_utrace_block){data, next.body_end - next.body, next.uid});
    }
    tkl_utrace_frame_unterminated(reader, stream);
}

// Streams 0 and 1 hold records, which have a size and a uid that is not shifted.
static void frame_record(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    struct tkl_utrace_item *item = &stream->item;
    struct tkl_cursor in = cursor_at(stream, 0);
    item->serial = TKL_UTRACE_NO_SERIAL;
    item->uid = tkl_cursor_u16le(&in);
    size_t size = tkl_cursor_u16le(&in);
    read_body(&in, size, item->uid ? TKL_UTRACE_ITEM_EVENT : TKL_UTRACE_ITEM_DECLARATION, item);
    if (item->uid && stream->thread == TKL_UTRACE_DECLARATION_STREAM && !in.failed)
        item->kind = TKL_UTRACE_ITEM_DAMAGED;
    if (item->kind != TKL_UTRACE_ITEM_EVENT)
        return;
    item->layout = tkl_utrace_layout_of(&reader->types, item->uid);
    if (!item->layout || size < item->layout->fixed_size) {
        item->kind = item->layout ? TKL_UTRACE_ITEM_DAMAGED : TKL_UTRACE_ITEM_UNDECLARED;
        return;
    }
    struct tkl_cursor aux = tkl_cursor_take(&in, size);
    tkl_cursor_bytes(&aux, item->layout->fixed_size);
    item->body_end = (uint32_t)tkl_cursor_offset(&aux);
    while (has_aux(item) && tkl_cursor_u8(&aux) == AUX_UID) {
        uint32_t bits = read_u24(&aux);
        struct tkl_utrace_block block = {(size_t)tkl_cursor_offset(&aux), bits >> 5, bits & 31};
        if (tkl_cursor_bytes(&aux, block.size))
            add_block(reader, stream, block);
    }
}

// Protocols 0 to 4.

// Adds blocks up to a zero byte, and returns whether that was found. `*at` follows the whole ones.
static bool read_old_blocks(struct tkl_utrace *reader, struct tkl_utrace_stream *stream, size_t *at,
                            size_t end)
{
    struct tkl_cursor in =
        tkl_cursor_over(tkl_utrace_stream_head(stream) + *at, end - *at, (int64_t)*at);
    for (uint8_t first; (first = tkl_cursor_u8(&in));) {
        uint32_t size = read_u24(&in);
        tkl_cursor_bytes(&in, size);
        if (in.failed)
            return false;
        add_block(reader, stream,
                  (struct tkl_utrace_block){*at + AUX_HEADER_BYTES, size, first & 0x7fu});
        *at = (size_t)tkl_cursor_offset(&in);
    }
    return !in.failed;
}

static void search_old_aux(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    struct tkl_utrace_search *search = &stream->search;
    stream->item.kind = TKL_UTRACE_ITEM_INCOMPLETE;
    if (read_old_blocks(reader, stream, &search->at, tkl_utrace_stream_left(stream))) {
        stream->item.size_bytes = stream->item.span = search->at + 1;
        end_search(stream);
    }
}

static void read_old_item(const struct tkl_utrace *reader, struct tkl_cursor in,
                          struct tkl_utrace_item *item)
{
    unsigned protocol = reader->info.protocol;
    item->serial = TKL_UTRACE_NO_SERIAL;
    item->uid = protocol == 4 ? read_packed_uid(&in)
                              : tkl_cursor_u16le(&in) & (protocol ? 0x7fffu : 0x3fffu);
    if (protocol == 4 && item->uid && item->uid < reader->control.first_user_uid) {
        read_marker(reader, &in, item);
        return;
    }
    size_t size = tkl_cursor_u16le(&in);
    item->layout = tkl_utrace_layout_of(&reader->types, item->uid);
    bool is_sync = item->layout ? !(item->layout->type.flags & TKL_UTRACE_NO_SYNC) : protocol < 3;
    if (protocol > 0 && is_sync)
        item->serial = (int32_t)(protocol == 1 ? tkl_cursor_u16le(&in) : read_u24(&in));
    read_body(&in, size, item->uid ? TKL_UTRACE_ITEM_EVENT : TKL_UTRACE_ITEM_DECLARATION, item);
    if (item->kind == TKL_UTRACE_ITEM_EVENT && !item->layout) // protocol 0 has no other stream
        item->kind = protocol ? TKL_UTRACE_ITEM_UNDECLARED : TKL_UTRACE_ITEM_DAMAGED;
    else if (item->kind == TKL_UTRACE_ITEM_EVENT && size < item->layout->fixed_size)
        item->kind = TKL_UTRACE_ITEM_DAMAGED;
}

static void begin_search(struct tkl_utrace_stream *stream)
{
    stream->search = (struct tkl_utrace_search){.at = stream->item.span};
}

static void frame_old(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    struct tkl_utrace_item *item = &stream->item;
    read_old_item(reader, cursor_at(stream, 0), item);
    if (!has_aux(item) || reader->info.protocol == 0)
        return;
    if (reader->info.protocol == 4 && (item->layout->type.flags & TKL_UTRACE_IMPORTANT)) {
        size_t at = item->body_end = item->body + item->layout->fixed_size;
        read_old_blocks(reader, stream, &at, item->span);
    } else {
        begin_search(stream);
    }
}

void tkl_utrace_frame(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    bool is_old = reader->info.protocol < TKL_UTRACE_PROTOCOL_UE5;
    if (!stream->search.at) {
        stream->blocks.count = 0;
        if (is_old) {
            frame_old(reader, stream);
        } else if (stream->thread <= TKL_UTRACE_IMPORTANT_STREAM) {
            frame_record(reader, stream);
        } else {
            read_item(reader, cursor_at(stream, 0), &stream->item);
            if (has_aux(&stream->item))
                begin_search(stream);
        }
    }
    if (stream->search.at && is_old)
        search_old_aux(reader, stream);
    else if (stream->search.at)
        search_aux(reader, stream);
}
