// What the files here share: one process's state, and the step that each of them takes.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "base/slots.h"
#include "readers/marks/marks.h"

struct tkl_zone_place {
    int64_t track_id, ordinal; // TKL_NONE if there was no open zone
};

// A mark whose turn in the order of time has yet to come.
struct tkl_held_mark {
    struct tkl_mark mark; // its text is at `text_at` among the held texts
    size_t text_at;
    int64_t utid;
    bool in_fiber;
    uint64_t fiber;
    struct tkl_zone_place zone; // outside a fiber, the one that it concerns
};

struct tkl_marked_process {
    struct tkl_builder *builder;
    int64_t upid;
    uint32_t unit_ns;
    struct tkl_buffer args;
    TKL_ARRAY(struct tkl_held_mark) held;
    struct tkl_buffer held_texts;
    int64_t horizons[TKL_WIRE_KIND_COUNT]; // by topic: the time from which none is missing, or 0

    struct tkl_slots counters;    // by name
    struct tkl_slots fibers;      // by id
    struct tkl_slots series;      // of frames, by name
    struct tkl_map gap_by_thread; // the time of its latest, plus one
    struct tkl_slots flows[3];    // by id: not yet arrived; arrived of late; arrived before those
    struct tkl_slots waits;       // open ones, by zone
    struct tkl_slots awaited;     // by object
    struct tkl_slots async_work;  // by name and id
    struct tkl_slots idle_lanes;  // for async work, by name
    struct tkl_slots span_tracks; // by name or thread
};

static inline int64_t tkl_marked_ts(const struct tkl_marked_process *process, int64_t time)
{
    return time * process->unit_ns;
}

// The record for a key, or NULL with the builder failed.
static inline void *tkl_marked_get(struct tkl_marked_process *process, struct tkl_slots *slots,
                                   uint64_t a, uint64_t b, size_t record_bytes)
{
    void *record = tkl_slots_get(slots, a, b, record_bytes);
    if (!record)
        tkl_builder_allocated(process->builder, false);
    return record;
}

// stack.c. False if memory ran out.
bool tkl_zone_stack_init(struct tkl_zone_stack *stack, struct tkl_marked_process *process,
                         int64_t track_id);
// The same, on a new track of the process.
bool tkl_zone_stack_create(struct tkl_zone_stack *stack, struct tkl_marked_process *process,
                           const char *type, tkl_name_id name);
// Writes what the mark does to the stack, and returns the zone that it concerns.
struct tkl_zone_place tkl_zone_stack_add(struct tkl_zone_stack *stack,
                                         struct tkl_marked_process *process,
                                         const struct tkl_mark *mark);
void tkl_zone_stack_abandon(struct tkl_zone_stack *stack, uint64_t count, int64_t time);

// These take marks in order of time. Each `finish` writes what is left, and frees.
void tkl_marked_frames_add(struct tkl_marked_process *process, const struct tkl_held_mark *held);
void tkl_marked_frames_finish(struct tkl_marked_process *process);
void tkl_marked_flows_add(struct tkl_marked_process *process, const struct tkl_held_mark *held);
void tkl_marked_flows_finish(struct tkl_marked_process *process);
void tkl_marked_waits_add(struct tkl_marked_process *process, const struct tkl_held_mark *held);
void tkl_marked_waits_finish(struct tkl_marked_process *process);
void tkl_marked_async_add(struct tkl_marked_process *process, const struct tkl_mark *mark);
void tkl_marked_async_finish(struct tkl_marked_process *process);

// flows.c
void tkl_marked_arrow(struct tkl_marked_process *process, int64_t ts, struct tkl_zone_place from,
                      struct tkl_zone_place to, uint64_t id);

// spans.c takes marks in any order.
void tkl_marked_spans_add(struct tkl_marked_process *process, int64_t utid,
                          const struct tkl_mark *mark);
void tkl_marked_spans_settle(struct tkl_marked_process *process, int64_t ts);
void tkl_marked_spans_finish(struct tkl_marked_process *process);
