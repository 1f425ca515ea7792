// The events of the probe's etw back end, which become what the same marks do from a ring.
#pragma once

#include "readers/etl/threads.h"
#include "readers/etl/types.h"
#include "readers/marks/timeline.h"

// Set the first two members and the timeline's builder, and leave the rest zero.
struct tkl_etl_probe {
    struct tkl_etl_threads *threads;
    bool shares_clock; // the trace is on the performance counter, as TKL_NOW_NS is
    struct tkl_mark_timeline timeline;

    struct tkl_slots forms;   // by the number of their type
    struct tkl_slots writers; // by utid and copy of the probe
    struct tkl_map names;     // that threads gave themselves, by utid
};

// False if the event is malformed.
bool tkl_etl_probe_add(struct tkl_etl_probe *probe, const struct tkl_etl_record_type *type,
                       const struct tkl_etl_record *record, const struct tkl_etl_event *event);
// Writes what is held, and frees.
void tkl_etl_probe_finish(struct tkl_etl_probe *probe);
