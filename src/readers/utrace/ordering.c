// Decides which thread goes next. A thread runs until it lacks bytes, a declaration, or the events
// with earlier serials. Each wait ends once enough of the stream has gone by, which bounds memory.
#include "readers/utrace/engine.h"

// Before UE 5 nothing marks the first serial, but neither is there a long tail to wait out.
#define OLD_START_PATIENCE ((uint64_t)4 << 20)
// An unfinished event this small may wait for ever.
#define HARMLESS_BYTES ((size_t)128 << 10)
#define END_OF_TIME UINT64_MAX

struct tkl_utrace_stream *tkl_utrace_stream_of(struct tkl_utrace *reader, uint32_t thread)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    if (!tkl_array_extend(&order->streams, (size_t)thread + 1))
        return NULL;
    struct tkl_utrace_stream **stream = &order->streams.items[thread];
    if (!*stream && (*stream = calloc(1, sizeof **stream))) {
        (*stream)->thread = thread;
        (*stream)->adrift = true;
    }
    return *stream;
}

void tkl_utrace_order_deinit(struct tkl_utrace_ordering *order)
{
    for (size_t i = 0; i < order->streams.count; i++)
        tkl_utrace_stream_destroy(order->streams.items[i]);
    free(order->streams.items);
    free(order->paused.items);
    free(order->later.items);
}

// Serials.

static int64_t serial_mask(const struct tkl_utrace *reader)
{
    return reader->info.protocol == 1 ? 0xffff : 0xffffff;
}

// A quarter of the range lies behind the next serial, and the rest ahead.
static int64_t unwrap(struct tkl_utrace *reader, int32_t serial)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    if (TKL_UNLIKELY(!order->has_serial)) {
        order->has_serial = true;
        order->next = serial;
    }
    int64_t mask = serial_mask(reader), behind = mask / 4;
    return order->next + ((serial - order->next + behind) & mask) - behind;
}

void tkl_utrace_order_describe(const struct tkl_utrace *reader, struct tkl_utrace_info *info)
{
    const struct tkl_utrace_ordering *order = &reader->ordering;
    if (!order->started)
        return;
    uint64_t range = (uint64_t)(order->next - order->first);
    info->first_serial = (uint32_t)(order->first & serial_mask(reader));
    info->last_serial = (uint32_t)((order->next - 1) & serial_mask(reader));
    info->missing_serials = range - TKL_MIN(range, order->delivered);
}

static struct tkl_utrace_warning warning_at(const struct tkl_utrace_stream *stream,
                                            enum tkl_utrace_warning_kind kind, uint64_t count)
{
    return (struct tkl_utrace_warning){kind, TKL_UTRACE_NO_THREAD,
                                       tkl_utrace_stream_packet(stream)->offset, count};
}

static TKL_INLINE void take_turn(struct tkl_utrace *reader, struct tkl_utrace_stream *stream,
                                 int64_t serial)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    order->delivered++;
    if (TKL_LIKELY(serial == order->next)) {
        order->next++;
        return;
    }
    order->first = TKL_MIN(order->first, serial);
    tkl_utrace_warn(reader, warning_at(stream, TKL_UTRACE_LATE_EVENT, 1),
                    "the event with serial %d, of thread %u, came too late to be put in order",
                    stream->item.serial, stream->thread);
}

static uint16_t *slot_for(struct tkl_utrace_ordering *order, int64_t serial)
{
    return &order->soon[(uint64_t)serial % TKL_UTRACE_SOON_SERIALS];
}

static TKL_INLINE void wait_for_turn(struct tkl_utrace *reader, struct tkl_utrace_stream *stream,
                                     int64_t serial)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    uint16_t *slot = slot_for(order, serial);
    if (order->started && serial - order->next < TKL_UTRACE_SOON_SERIALS && !*slot)
        *slot = (uint16_t)(stream->thread + 1);
    else if (!tkl_utrace_allocated(reader, tkl_heap_push(&order->later, serial, stream->thread)))
        return;
    stream->waiting = true;
    order->waiting_count++;
}

// Some thread must be waiting.
static struct tkl_heap_item lowest_waiting(struct tkl_utrace_ordering *order)
{
    int64_t serial = order->next,
            limit = order->later.count ? order->later.items[0].key : INT64_MAX;
    for (; order->waiting_count > order->later.count && serial < limit; serial++)
        if (*slot_for(order, serial))
            return (struct tkl_heap_item){serial, *slot_for(order, serial) - 1u};
    return order->later.items[0];
}

// Finds a waiting thread whose turn has come, and stops it waiting.
static TKL_INLINE bool take_due(struct tkl_utrace *reader, struct tkl_heap_item *due)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    uint16_t *slot = slot_for(order, order->next);
    if (*slot) {
        *due = (struct tkl_heap_item){order->next, *slot - 1u};
        *slot = 0;
        return true;
    }
    if (!order->later.count)
        return false;
    *due = order->later.items[0];
    if (!order->started && (due->key & serial_mask(reader)) == 0) {
        order->started = true;
        order->first = order->next = due->key;
    }
    if (!order->started || due->key > order->next)
        return false;
    tkl_heap_pop(&order->later);
    return true;
}

// Running threads.

static void drop_damage(struct tkl_utrace *reader, struct tkl_utrace_stream *stream,
                        const char *cause)
{
    struct tkl_utrace_warning warning = warning_at(stream, TKL_UTRACE_DAMAGED_THREAD, 0);
    warning.thread = stream->thread;
    warning.count = tkl_utrace_stream_resync(stream);
    tkl_utrace_warn(reader, warning, "the stream of thread %u is damaged: an event of type %u %s",
                    stream->thread, stream->item.uid, cause);
}

// Delivers the stream's framed item, unless it has to wait for its turn.
static TKL_INLINE bool offer(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    if (stream->item.serial != TKL_UTRACE_NO_SERIAL && stream->thread != TKL_UTRACE_REPLAY_STREAM) {
        int64_t serial = unwrap(reader, stream->item.serial);
        if (serial > order->next || !order->started) {
            wait_for_turn(reader, stream, serial);
            return false;
        }
        take_turn(reader, stream, serial);
    }
    tkl_utrace_deliver(reader, stream);
    return true;
}

static void run(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    while (tkl_utrace_stream_left(stream)) {
        tkl_utrace_frame(reader, stream);
        enum tkl_utrace_item_kind kind = stream->item.kind;
        if (TKL_LIKELY(kind < TKL_UTRACE_ITEM_INCOMPLETE)) {
            if (!offer(reader, stream))
                return;
        } else if (kind == TKL_UTRACE_ITEM_DAMAGED) {
            drop_damage(reader, stream, "cannot be what is there");
        } else {
            if (kind == TKL_UTRACE_ITEM_UNDECLARED && !stream->paused)
                stream->paused =
                    tkl_utrace_allocated(reader, tkl_array_push(&reader->ordering.paused, stream));
            return;
        }
    }
}

static int compare_precedence(const void *a, const void *b)
{
    const struct tkl_utrace_stream *const *first = a, *const *second = b;
    uint32_t x = (*first)->thread, y = (*second)->thread;
    // Replayed events go after the important ones and before those of real threads.
    return TKL_ORDER(x == TKL_UTRACE_REPLAY_STREAM ? 3 : 2 * x,
                     y == TKL_UTRACE_REPLAY_STREAM ? 3 : 2 * y);
}

static void resume_paused(struct tkl_utrace *reader)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    order->has_new_types = false;
    tkl_array_sort(&order->paused, compare_precedence);
    size_t kept = 0;
    for (size_t i = 0; i < order->paused.count; i++) {
        struct tkl_utrace_stream *stream = order->paused.items[i];
        if (!stream->waiting)
            run(reader, stream);
        stream->paused = stream->item.kind == TKL_UTRACE_ITEM_UNDECLARED;
        if (stream->paused)
            order->paused.items[kept++] = stream;
    }
    order->paused.count = kept;
}

// Runs every thread whose wait is over.
static void settle(struct tkl_utrace *reader)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    for (;;) {
        if (TKL_UNLIKELY(order->has_new_types)) {
            resume_paused(reader);
            continue;
        }
        struct tkl_heap_item due;
        if (!take_due(reader, &due))
            return;
        struct tkl_utrace_stream *stream = order->streams.items[due.source];
        stream->waiting = false;
        order->waiting_count--;
        take_turn(reader, stream, due.key);
        tkl_utrace_deliver(reader, stream);
        run(reader, stream);
    }
}

// Giving up.

static void skip_hole(struct tkl_utrace *reader)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    struct tkl_heap_item lowest = lowest_waiting(order);
    if (order->started)
        tkl_utrace_warn(reader,
                        warning_at(order->streams.items[lowest.source], TKL_UTRACE_SERIAL_HOLE,
                                   (uint64_t)(lowest.key - order->next)),
                        "events are missing, from serial %d",
                        (int)(order->next & serial_mask(reader)));
    else
        order->first = lowest.key;
    order->started = true;
    order->next = lowest.key;
    settle(reader);
}

// Moves a stream past the item that it cannot frame.
static void abandon_item(struct tkl_utrace *reader, struct tkl_utrace_stream *stream, bool at_end)
{
    const struct tkl_utrace_item *item = &stream->item;
    if (tkl_utrace_frame_unterminated(reader, stream)) {
        offer(reader, stream);
    } else if (item->kind == TKL_UTRACE_ITEM_INCOMPLETE && at_end) {
        tkl_utrace_warn(reader,
                        warning_at(stream, TKL_UTRACE_TRUNCATED, tkl_utrace_stream_left(stream)),
                        "the trace ends in the middle of an event of thread %u", stream->thread);
        while (tkl_utrace_stream_left(stream))
            tkl_utrace_stream_resync(stream);
    } else if (item->kind == TKL_UTRACE_ITEM_INCOMPLETE) {
        drop_damage(reader, stream, "lacks its end");
    } else if (reader->info.protocol >= TKL_UTRACE_PROTOCOL_UE5 &&
               stream->thread == TKL_UTRACE_IMPORTANT_STREAM) {
        tkl_utrace_warn(reader, warning_at(stream, TKL_UTRACE_UNDECLARED, 1),
                        "an important event has type %u, which is never declared", item->uid);
        tkl_utrace_stream_skip(stream, item->span);
    } else {
        drop_damage(reader, stream, "is never declared");
    }
    if (!stream->waiting)
        run(reader, stream);
    settle(reader);
}

static bool arrived_before(const struct tkl_utrace_stream *stream, uint64_t time)
{
    return stream && tkl_utrace_stream_left(stream) &&
           tkl_utrace_stream_packet(stream)->arrival < time;
}

static bool is_stuck(const struct tkl_utrace_stream *stream, uint64_t time)
{
    return arrived_before(stream, time) && !stream->waiting &&
           (stream->item.kind == TKL_UTRACE_ITEM_UNDECLARED || time == END_OF_TIME ||
            tkl_utrace_stream_left(stream) > HARMLESS_BYTES);
}

// Skips the holes in front of all that arrived before this time.
static void skip_holes(struct tkl_utrace *reader, uint64_t time)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    for (size_t i = 0; i < order->streams.count; i++)
        while (arrived_before(order->streams.items[i], time) && order->streams.items[i]->waiting)
            skip_hole(reader);
}

// Stops waiting on behalf of all that arrived before this time. A stuck thread may hold the very
// serials that the others wait for, so holes are skipped only while none is stuck.
static void expire(struct tkl_utrace *reader, uint64_t time)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    for (bool moved = true; moved && !reader->out_of_memory;) {
        moved = false;
        const struct tkl_utrace_stream *blocked = NULL;
        for (size_t i = 0; i < order->streams.count; i++) {
            struct tkl_utrace_stream *stream = order->streams.items[i];
            for (; is_stuck(stream, time) && !reader->out_of_memory; moved = true)
                abandon_item(reader, stream, time == END_OF_TIME);
            if (arrived_before(stream, time) && stream->waiting)
                blocked = stream;
        }
        if (moved || !blocked)
            continue;
        moved = true;
        size_t waiting = order->waiting_count;
        while (arrived_before(blocked, time) && blocked->waiting && order->waiting_count >= waiting)
            skip_hole(reader);
    }
}

void tkl_utrace_order_packet(struct tkl_utrace *reader, struct tkl_utrace_stream *stream,
                             struct tkl_utrace_packet packet)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    packet.arrival = order->now;
    order->now += sizeof packet + packet.size;
    if (!tkl_utrace_allocated(reader, tkl_utrace_stream_add(stream, packet)))
        return;
    if (!stream->waiting) {
        run(reader, stream);
        settle(reader);
    }
    if (!order->started && order->waiting_count && order->now > OLD_START_PATIENCE &&
        reader->info.protocol < TKL_UTRACE_PROTOCOL_UE5)
        skip_hole(reader);
    if (order->now - order->last_check > order->patience / 8 && order->now > order->patience) {
        order->last_check = order->now;
        expire(reader, order->now - order->patience);
    }
}

void tkl_utrace_order_gap(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    while (tkl_utrace_stream_left(stream) && !reader->out_of_memory) {
        if (stream->waiting)
            skip_hole(reader);
        else
            abandon_item(reader, stream, false);
    }
    tkl_utrace_stream_resync(stream);
}

// Each of a connection's first flushes ends with a sync packet. What was in flight at one has come
// by the next, so the holes that remain are those of a late connection.
void tkl_utrace_order_sync(struct tkl_utrace *reader)
{
    struct tkl_utrace_ordering *order = &reader->ordering;
    if (reader->info.sync_packets <= 3)
        skip_holes(reader, order->last_sync);
    order->last_sync = order->now;
}

void tkl_utrace_order_finish(struct tkl_utrace *reader)
{
    expire(reader, END_OF_TIME);
}
