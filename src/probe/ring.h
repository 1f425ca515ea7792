// The ring back end's fast path: read the counter, store a word, publish it. It is tried before any
// back end is asked, and succeeds only in a thread that has a ring, so choosing costs it nothing.
#pragma once

#include <tickline/probe.h>

#include "probe/writer.h"

extern TKL_PROBE_OWN_SLOT struct tkl_writer *tkl_ring_writer_slot;
#define tkl_ring_writer TKL_PROBE_OWN(tkl_ring_writer_slot)

// What this thread has said that a recorder which attaches later must be told.
struct tkl_ring_recall {
    uint32_t told_session;
    uint32_t name_size;
    char name[63];
    bool in_fiber;
    uint64_t fiber;
};

extern TKL_PROBE_OWN_SLOT struct tkl_ring_recall tkl_ring_memory_slot;
#define tkl_ring_memory TKL_PROBE_OWN(tkl_ring_memory_slot)

// Keeps the compiler from moving anything across the change, which a signal handler would see.
static TKL_PROBE_INLINE void tkl_ring_set_flag(atomic_bool *flag, bool value)
{
    atomic_signal_fence(memory_order_seq_cst);
    atomic_store_explicit(flag, value, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
}

static TKL_PROBE_INLINE bool tkl_ring_is_set(atomic_bool *flag)
{
    return atomic_load_explicit(flag, memory_order_relaxed);
}

static TKL_PROBE_INLINE bool tkl_ring_put_quickly(struct tkl_probe_event event)
{
    struct tkl_writer *writer = tkl_ring_writer;
    if (!TKL_PROBE_LIKELY(writer && !tkl_ring_is_set(&writer->busy) &&
                          writer->switch_value == TKL_PROBE_IS_ON()))
        return false;
    tkl_ring_set_flag(&writer->busy, true);
    uint64_t ticks = tkl_wire_counter();
    bool fits = writer->limit - writer->head >= tkl_probe_event_words(event) &&
                ticks >> 32 == writer->epoch && event.text_size <= TKL_WIRE_PIECE_BYTES;
    if (TKL_PROBE_LIKELY(fits))
        tkl_writer_store(writer, event, ticks);
    tkl_ring_set_flag(&writer->busy, false);
    return fits;
}
