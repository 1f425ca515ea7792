// Traces of lopsided shapes, as a stream of events in order of time that any format can be written
// from. The first thread's outermost zones are its frames, of which some are hitches.
#pragma once

#include <stdio.h>
#include <string.h>

#include "base/compiler.h"
#include "base/random.h"

enum {
    SHAPE_PID = 1000, // thread i has the tid SHAPE_PID + i
    SHAPE_MAX_THREADS = 5000,
    SHAPE_MAX_STACK = 24,
    SHAPE_CPUS = 8, // thread i runs on CPU i % SHAPE_CPUS
    SHAPE_COUNTERS = 500,
    SHAPE_FUNCTIONS = 50000,
    SHAPE_FRAME = 0, // the name of a frame's zone
};

enum shape_kind {
    SHAPE_BEGIN,
    SHAPE_END,
    SHAPE_COUNTER,
    SHAPE_SAMPLE,
    SHAPE_SWITCH
};

struct shape {
    const char *name;
    unsigned threads, depth;
    enum shape_kind mostly; // nine events in ten; the rest are zones
    bool new_names;         // every other zone has a name of its own
    bool arguments;
    bool flows; // a zone in four starts one, and another ends the oldest
};

static const struct shape shapes[] = {
    {"plain", 1, 8},
    {"threads", SHAPE_MAX_THREADS, 8},
    {"names", 4, 8, .new_names = true},
    {"deep", 2, 5000},
    {"arguments", 4, 8, .arguments = true},
    {"flows", 64, 8, .flows = true},
    {"counters", 4, 8, SHAPE_COUNTER},
    {"samples", 16, 8, SHAPE_SAMPLE},
    {"switches", 200, 8, SHAPE_SWITCH},
};

struct shape_event {
    enum shape_kind kind;
    int64_t ts;
    unsigned thread;
    unsigned name;  // of a zone or counter; the thread that a switch takes off the CPU
    unsigned value; // of a counter or argument
    unsigned stack[SHAPE_MAX_STACK], stack_depth; // functions, outermost first
};

// Give it `shape` and `left`, and leave the rest zero.
struct shape_source {
    const struct shape *shape;
    uint64_t left; // a zone counts once
    uint64_t seed, open, frame_left;
    int64_t ts;
    unsigned thread, new_names;
    unsigned running[SHAPE_CPUS]; // in rounds of SHAPE_CPUS threads
    struct {
        unsigned depth;
        uint64_t path; // two bits for each open zone
    } threads[SHAPE_MAX_THREADS];
};

static inline unsigned shape_below(struct shape_source *source, uint64_t limit)
{
    return (unsigned)tkl_random_below(&source->seed, limit);
}

// The names below this are in use, for `count` events.
static inline unsigned shape_name_count(const struct shape *shape, uint64_t count)
{
    return 400 + (shape->new_names ? (unsigned)(count / 2) : 0);
}

static inline const char *shape_zone_name(unsigned name, char text[static 48])
{
    if (name == SHAPE_FRAME)
        return "Frame";
    snprintf(text, 48, name < 400 ? "System%u::Update" : "Load /Game/Props/%x.uasset",
             name < 400 ? name : name * 2654435761u);
    return text;
}

// As in a real program, what a zone calls depends on the zones around it.
static inline void shape_begin(struct shape_source *source, struct shape_event *event)
{
    uint64_t *path = &source->threads[event->thread].path;
    *path = *path << 2 | shape_below(source, 1 + shape_below(source, 3));
    event->kind = SHAPE_BEGIN;
    event->name = 1 + (unsigned)(tkl_random(&(uint64_t){*path & 0xfff}) % 399);
    if (source->shape->new_names && source->left % 2 == 0)
        event->name = 400 + source->new_names++;
    if (!source->threads[event->thread].depth++ && !event->thread) {
        event->name = SHAPE_FRAME;
        source->frame_left = shape_below(source, 30) ? 4000 : 16000;
        source->frame_left += 4 * source->shape->depth;
    }
    source->open++;
    source->left--;
}

static inline void shape_end(struct shape_source *source, struct shape_event *event)
{
    event->kind = SHAPE_END;
    source->threads[event->thread].depth--;
    source->threads[event->thread].path >>= 2;
    source->open--;
}

// A function's first callee is by far its hottest.
static inline void shape_stack(struct shape_source *source, struct shape_event *event)
{
    event->stack_depth = SHAPE_MAX_STACK / 3 + shape_below(source, SHAPE_MAX_STACK * 2 / 3);
    for (unsigned i = 0, function = 0, detours = 0; i < event->stack_depth; i++) {
        bool detour = detours < 3 && shape_below(source, 6) == 0;
        detours += detour;
        function = (function * 7919 + 1 + (detour ? 1 + shape_below(source, 2) : 0));
        event->stack[i] = function %= SHAPE_FUNCTIONS;
    }
}

static inline void shape_other(struct shape_source *source, struct shape_event *event)
{
    event->kind = source->shape->mostly;
    event->name = shape_below(source, SHAPE_COUNTERS);
    source->left--;
    if (event->kind == SHAPE_SAMPLE)
        shape_stack(source, event);
    if (event->kind != SHAPE_SWITCH)
        return;
    unsigned cpu = shape_below(source, SHAPE_CPUS), *running = &source->running[cpu];
    unsigned rounds = TKL_MAX(source->shape->threads / SHAPE_CPUS, 2);
    event->name = *running * SHAPE_CPUS + cpu;
    *running = (*running + 1 + shape_below(source, rounds - 1)) % rounds;
    event->thread = *running * SHAPE_CPUS + cpu;
}

// False once every zone has ended.
static inline bool shape_next(struct shape_source *source, struct shape_event *event)
{
    const struct shape *shape = source->shape;
    if (!source->left && !source->open)
        return false;
    event->ts = source->ts += 1000 + 1000 * shape_below(source, 8);
    event->value = shape_below(source, 10000);
    if (shape_below(source, 16) == 0)
        source->thread = shape_below(source, 4) ? shape_below(source, shape->threads) : 0;
    while (!source->left && !source->threads[source->thread].depth)
        source->thread = (source->thread + 1) % shape->threads;
    event->thread = source->thread;
    source->frame_left -= source->frame_left > 0;
    unsigned depth = source->threads[event->thread].depth;
    bool in_frame = !event->thread && depth;
    bool must_end = !source->left || (in_frame && !source->frame_left);
    if (!must_end && shape->mostly && shape_below(source, 11) < 9)
        shape_other(source, event);
    else if (must_end || (depth > in_frame && shape_below(source, shape->depth) < depth))
        shape_end(source, event);
    else
        shape_begin(source, event);
    return true;
}
