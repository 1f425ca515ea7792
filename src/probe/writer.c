// The slow way into a ring, which copes with a full one.
#include "probe/writer.h"

#include "probe/process.h"

#define NAP_MS 100
#define SILENT_NAPS 10   // with no heartbeat: the recorder may have been stopped
#define PATIENT_NAPS 100 // with no room: it may be stuck, perhaps on its disk
#define RETRY_NS 10000000
#define SPARE_WORDS 16 // for what may precede an event: a thread's start, a stall, their epochs

static uint32_t half(const struct tkl_writer *writer)
{
    return (writer->mask + 1) / 2;
}

static uint32_t room_after(const struct tkl_writer *writer, uint32_t tail)
{
    uint32_t used = writer->head - tail;
    return used > writer->mask ? 0 : writer->mask + 1 - used;
}

static uint32_t room(const struct tkl_writer *writer)
{
    // Pairs with the recorder's store of `tail`, which follows its reads.
    return room_after(writer, atomic_load_explicit(&writer->ring->tail, memory_order_acquire));
}

static void store_at(struct tkl_writer *writer, struct tkl_probe_event event, uint64_t ticks)
{
    if (ticks >> 32 != writer->epoch) {
        writer->epoch = (uint32_t)(ticks >> 32);
        tkl_writer_store(writer, (struct tkl_probe_event){TKL_WIRE_EPOCH}, writer->epoch);
    }
    tkl_writer_store(writer, event, ticks);
}

// True once half the ring is free. Naps are counted, not time, so that being suspended along with
// the recorder loses nothing. A crowd of threads can starve the recorder for any length of time, so
// the system has the last word on whether it is stopped or stuck.
static bool wait_for_room(struct tkl_writer *writer)
{
    struct tkl_wire_ring *ring = writer->ring;
    uint32_t beat = tkl_process_heartbeat();
    for (int naps = 0, silent = 0; !tkl_process_gave_up(writer->session);) {
        atomic_store(&ring->head, writer->head); // in case the program has written over it
        // The recorder stores `tail` and then loads `waiting`, so one of us sees the other.
        atomic_store(&ring->waiting, 1);
        uint32_t tail = atomic_load(&ring->tail);
        if (room_after(writer, tail) >= half(writer))
            return true;
        tkl_process_wake_recorder();
        if (tkl_system_wait(&ring->tail, tail, NAP_MS))
            continue;
        uint32_t previous = beat;
        beat = tkl_process_heartbeat();
        silent = beat == previous ? silent + 1 : 0;
        bool overdue = ++naps % PATIENT_NAPS == 0;
        if (!overdue && silent != 2 && (!silent || silent % SILENT_NAPS))
            continue;
        enum tkl_recorder_state state = tkl_system_recorder_state();
        if (state == TKL_RECORDER_GONE || (state == TKL_RECORDER_STOPPED && silent >= SILENT_NAPS))
            tkl_process_give_up(writer->session, beat, state == TKL_RECORDER_GONE);
        else if (overdue && state != TKL_RECORDER_RUNNABLE)
            break;
    }
    return false;
}

static void set_depth(struct tkl_writer *writer, uint64_t depth)
{
    writer->gap.depth = depth;
    if (writer->ring)
        atomic_store_explicit(&writer->ring->withheld, (uint32_t)depth, memory_order_relaxed);
}

static bool is_switch(struct tkl_probe_event event)
{
    return event.kind == TKL_WIRE_FIBER_ENTER || event.kind == TKL_WIRE_FIBER_LEAVE;
}

// A begin is withheld, to be written late if its zone outlasts the gap. So it is the end that
// counts.
static void drop(struct tkl_writer *writer, struct tkl_probe_event event)
{
    struct tkl_writer_gap *gap = &writer->gap;
    if (!gap->open) {
        gap->open = true;
        gap->start_ticks = tkl_process_now_ticks();
        gap->ended = 0;
    }
    if (tkl_probe_event_is_begin(event)) {
        if (gap->depth < TKL_WRITER_WITHHELD) {
            gap->begun[gap->depth].ticks = tkl_process_now_ticks();
            gap->begun[gap->depth].site = event.argument;
        }
        set_depth(writer, gap->depth + 1);
        return;
    }
    if (is_switch(event)) {
        tkl_process_count_dropped(gap->depth);
        set_depth(writer, 0);
        gap->last_switch = event;
    } else if (tkl_probe_event_is_end(event) && gap->depth) {
        set_depth(writer, gap->depth - 1);
    } else if (tkl_probe_event_is_end(event)) {
        gap->ended++;
    }
    tkl_process_count_dropped(event.kind != TKL_WIRE_THREAD_EXIT &&
                              event.kind != TKL_WIRE_SITE_TEXT);
}

static void close_gap(struct tkl_writer *writer)
{
    struct tkl_writer_gap *gap = &writer->gap;
    bool switched = is_switch(gap->last_switch);
    store_at(writer, (struct tkl_probe_event){TKL_WIRE_GAP, switched, .value = gap->ended},
             gap->start_ticks);
    if (switched)
        store_at(writer, gap->last_switch, gap->start_ticks);
    for (uint64_t i = 0; i < gap->depth; i++) {
        uint32_t site = gap->begun[i].site;
        enum tkl_wire_kind kind = site == TKL_WIRE_NO_SITE ? TKL_WIRE_NAMELESS : TKL_WIRE_ZONE;
        store_at(writer, (struct tkl_probe_event){kind, site}, gap->begun[i].ticks);
    }
    set_depth(writer, 0);
    gap->last_switch = (struct tkl_probe_event){0};
    gap->open = false;
}

static void introduce(struct tkl_writer *writer, uint64_t ticks)
{
    char name[TKL_WIRE_THREAD_NAME_BYTES];
    struct tkl_probe_event start = {TKL_WIRE_THREAD_START, .text = name, .value = writer->tid};
    start.text_size = tkl_system_thread_name(writer->tid, name);
    store_at(writer, start, ticks);
    writer->introduced = true;
}

static bool has_ring(struct tkl_writer *writer)
{
    if (!writer->ring && tkl_system_clock_ns() >= writer->retry_ns && !tkl_process_add_ring(writer))
        writer->retry_ns = tkl_system_clock_ns() + RETRY_NS;
    return writer->ring;
}

// Writes whatever must come first and leaves room for a piece of text and an event, or is false.
// Half of the smallest ring holds all of that.
static bool make_room(struct tkl_writer *writer)
{
    if (!has_ring(writer))
        return false;
    uint64_t stalled_at = 0;
    if (writer->gap.open) {
        if (room(writer) < half(writer) || writer->gap.depth > TKL_WRITER_WITHHELD)
            return false;
    } else if (room(writer) < tkl_wire_words(TKL_WIRE_PIECE_BYTES) + SPARE_WORDS) {
        stalled_at = tkl_process_now_ticks();
        if (!wait_for_room(writer))
            return false;
    }
    if (!writer->introduced)
        introduce(writer, writer->gap.open ? writer->gap.start_ticks
                          : stalled_at     ? stalled_at
                                           : tkl_process_now_ticks());
    if (writer->gap.open)
        close_gap(writer);
    if (stalled_at)
        store_at(writer, (struct tkl_probe_event){TKL_WIRE_STALL, .value = stalled_at},
                 tkl_process_now_ticks());
    return true;
}

// The recorder looks often enough for a steady load, so waking it is for bursts.
static void wake_if_half_full(struct tkl_writer *writer)
{
    if (room(writer) < half(writer) && writer->head - writer->woke_at >= half(writer)) {
        writer->woke_at = writer->head;
        tkl_process_wake_recorder();
    }
}

// How much the fast path may write before the ring is looked at again.
static uint32_t allowance(const struct tkl_writer *writer)
{
    if (writer->gap.open || tkl_process_uses_system_clock())
        return 0;
    uint32_t free = room(writer), eighth = half(writer) / 4;
    return free < eighth ? free : eighth;
}

void tkl_writer_put(struct tkl_writer *writer, struct tkl_probe_event event)
{
    bool fits;
    while ((fits = make_room(writer)) && event.text && event.text_size > TKL_WIRE_PIECE_BYTES) {
        struct tkl_probe_event piece = {TKL_WIRE_TEXT, 0, event.text, TKL_WIRE_PIECE_BYTES};
        tkl_writer_store(writer, piece, 0);
        event.text += piece.text_size;
        event.text_size -= piece.text_size;
    }
    if (fits) {
        store_at(writer, event, tkl_process_now_ticks());
        wake_if_half_full(writer);
    } else {
        drop(writer, event);
    }
    writer->limit = writer->head + allowance(writer);
}

void tkl_writer_restart(struct tkl_writer *writer, uint32_t session)
{
    tkl_process_free_ring(writer);
    writer->head = writer->limit = writer->mask = writer->epoch = writer->woke_at = 0;
    writer->retry_ns = 0;
    writer->introduced = writer->gap.open = false;
    writer->gap.depth = 0;
    writer->gap.last_switch = (struct tkl_probe_event){0};
    writer->to_file = tkl_process_keeps_file();
    TKL_PROBE_STORE(writer->session, session);
}

void tkl_writer_hand_over(struct tkl_writer *writer, int32_t tid)
{
    if (writer->session == tkl_process_session())
        tkl_process_count_dropped(writer->gap.depth);
    set_depth(writer, 0);
    writer->gap.ended = 0;
    if (is_switch(writer->gap.last_switch))
        writer->gap.last_switch.kind = TKL_WIRE_FIBER_LEAVE;
    writer->limit = writer->head;
    writer->busy = false; // its thread may have been terminated at any point
    writer->introduced = false;
    writer->exiting = false;
    writer->tid = tid;
    if (writer->ring)
        writer->ring->last_name[0] = '\0';
}
