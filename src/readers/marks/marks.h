// What the probe's events mean, whichever back end carried them. Each thread's marks come in order,
// but threads may come one after another. So whatever joins threads (frames, flows, waits, async
// work, fibers) is held until the caller says that nothing earlier can be missing, and is written
// then: a recording that is cut off has all of it up to that moment.
#pragma once

#include "model/builder.h"
#include "probe/wire.h"

// probe/wire.h says what each kind carries.
struct tkl_mark {
    enum tkl_wire_kind kind;
    int64_t time;     // in the process's units
    tkl_name_id site; // with its category and source line; TKL_ZONE_END in the end of a zone
    tkl_name_id name; // the same, plain. A span's track: 0 or empty for the thread
    struct tkl_str text;
    uint64_t value; // a span's start, in nanoseconds on the trace's clock
    int64_t dur_ns; // a span's
};

// Zones that nest: a thread's own, or a fiber's.
struct tkl_zone_stack {
    struct tkl_zone_writer *zones;
    int64_t track_id;
};

struct tkl_marked_thread {
    struct tkl_marked_process *process;
    int64_t utid;
    struct tkl_zone_stack own;
    bool in_fiber;
    uint64_t fiber;
};

// NULL, having failed the builder, when memory runs out.
struct tkl_marked_process *tkl_marked_process_create(struct tkl_builder *builder, int64_t upid,
                                                     uint32_t unit_ns);
// Writes all that is held.
void tkl_marked_process_destroy(struct tkl_marked_process *process);
// Writes what is held from before `ts`, up to which every thread's marks have been added.
void tkl_marked_process_settle(struct tkl_marked_process *process, int64_t ts);
// Some thread's marks of this kind are missing up to `time`. What the others said of that topic
// until then is passed over, since half of it would mislead: two frames would look like one.
void tkl_marked_process_miss(struct tkl_marked_process *process, enum tkl_wire_kind kind,
                             int64_t time);
// What a mark of a counter does, for a caller in a hurry.
void tkl_marked_process_count(struct tkl_marked_process *process, tkl_name_id name, int64_t time,
                              uint64_t value_bits);

// The thread's own zones go to `track_id`, through zones.h. False if memory ran out.
bool tkl_marked_thread_init(struct tkl_marked_thread *thread, struct tkl_marked_process *process,
                            int64_t utid, int64_t track_id);
void tkl_marked_thread_add(struct tkl_marked_thread *thread, const struct tkl_mark *mark);
// Marks are missing here, among them the ends of `ended` zones, and perhaps switches of fiber.
void tkl_marked_thread_lose(struct tkl_marked_thread *thread, int64_t time, uint64_t ended,
                            bool switches);
