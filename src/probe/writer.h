// One thread's end of a ring. A writer outlives its thread and goes on to serve a later one.
#pragma once

#include "probe/event.h"

#define TKL_WRITER_WITHHELD 128

// What is kept of the events that find no room, so that zones nest rightly afterwards.
struct tkl_writer_gap {
    bool open;
    uint64_t start_ticks;
    uint64_t ended;                     // zones that were open at its start
    uint64_t depth;                     // zones begun since that are still open
    struct tkl_probe_event last_switch; // of fiber, if its kind is one
    struct {
        uint64_t ticks;
        uint32_t site;
    } begun[TKL_WRITER_WITHHELD];
};

// All zeroes in the child of a fork, which sends the thread down the slow path.
struct tkl_writer {
    struct tkl_wire_ring *ring; // or NULL, while none can be had
    uint32_t head;              // the copy to trust
    uint32_t limit;             // the fast path may write up to here
    uint32_t mask;
    uint32_t epoch;
    int switch_value; // the fast path may write while the switch has this
    atomic_bool busy; // a signal handler must not write

    uint32_t session; // that the ring belongs to
    bool introduced;  // the thread's start is in the ring
    atomic_bool exiting;
    _Atomic int32_t tid;
    uint32_t woke_at;  // the head when the recorder was last woken
    uint64_t retry_ns; // when to try for a ring again
    bool to_file;
    struct tkl_file_writer *in_file; // from its first event there
    struct tkl_writer *next;
    struct tkl_writer_gap gap;
};

// Waits for room, or drops the event and counts it.
void tkl_writer_put(struct tkl_writer *writer, struct tkl_probe_event event);
// Drops the ring of an earlier recording.
void tkl_writer_restart(struct tkl_writer *writer, uint32_t session);
// Readies the writer of a thread that has gone for this one.
void tkl_writer_hand_over(struct tkl_writer *writer, int32_t tid);

static TKL_PROBE_INLINE uint32_t tkl_probe_event_words(struct tkl_probe_event event)
{
    return 1 + tkl_wire_values(event.kind) + (event.text ? 1 + tkl_wire_words(event.text_size) : 0);
}

// Names are short, and a call to memcpy would take longer than the copy.
static TKL_PROBE_INLINE void tkl_probe_copy(char *to, const char *from, uint32_t size)
{
    if (size >= 16 && size <= 32) {
        memcpy(to, from, 16);
        memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8 && size < 16) {
        memcpy(to, from, 8);
        memcpy(to + size - 8, from + size - 8, 8);
    } else {
        memcpy(to, from, size);
    }
}

// There must be room, and `ticks` must lie in the writer's epoch.
static TKL_PROBE_INLINE void tkl_writer_store(struct tkl_writer *writer,
                                              struct tkl_probe_event event, uint64_t ticks)
{
    struct tkl_wire_ring *ring = writer->ring;
    uint32_t head = writer->head, mask = writer->mask;
    if (event.text) {
        ring->words[head++ & mask] =
            tkl_wire_word(tkl_wire_code(TKL_WIRE_TEXT, event.text_size), 0);
        size_t to_end = (mask + 1 - (head & mask)) * sizeof(uint64_t);
        if (TKL_PROBE_LIKELY(event.text_size <= to_end)) {
            tkl_probe_copy((char *)&ring->words[head & mask], event.text, event.text_size);
        } else {
            memcpy(&ring->words[head & mask], event.text, to_end);
            memcpy(ring->words, event.text + to_end, event.text_size - to_end);
        }
        head += tkl_wire_words(event.text_size);
    }
    if (event.kind != TKL_WIRE_TEXT)
        ring->words[head++ & mask] =
            tkl_wire_word(tkl_wire_code(event.kind, event.argument), ticks);
    if (tkl_wire_values(event.kind) > 0)
        ring->words[head++ & mask] = event.value;
    if (tkl_wire_values(event.kind) > 1)
        ring->words[head++ & mask] = (uint64_t)event.dur_ns;
    writer->head = head;
    // Pairs with the recorder's acquiring load of `head`.
    atomic_store_explicit(&ring->head, head, memory_order_release);
}
