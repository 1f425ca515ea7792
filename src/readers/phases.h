// What the phases of Chrome's trace events mean, whether they came as JSON or as Perfetto's legacy
// events. Events may come in any order. Zones go through model/spans.h, on the thread's own track.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "model/builder.h"

// How far an id or an instant reaches.
enum tkl_phase_scope {
    TKL_PHASE_UNSCOPED, // there is no id; an instant is its thread's
    TKL_PHASE_PROCESS,
    TKL_PHASE_GLOBAL,
};

// Zeroes stand for what the source left out.
struct tkl_phase_event {
    char phase;
    bool binds_to_enclosing; // an `f`, which otherwise binds to the next zone
    bool flow_in, flow_out;  // by `bind_id`
    enum tkl_phase_scope instant_scope, id_scope;
    int64_t ts;
    int64_t dur; // of an `X`; negative if it never ended
    int64_t utid;
    tkl_name_id name, category; // plain names
    tkl_name_id id_space;       // ids match only within one of these
    tkl_name_id id_text;        // of a `C`: tells apart counters of one name
    uint64_t id, bind_id;
    struct tkl_str args; // see model/args.h. Keys have a prefix, such as `args.` or `debug.`
    const struct tkl_flow_mark *marks; // if there are any, they stand for `bind_id` too
    size_t mark_count;
};

struct tkl_phase_site {
    tkl_name_id category, site;
};

// Set `builder` and leave the rest zero. One thread at a time.
struct tkl_phases {
    struct tkl_builder *builder;
    uint64_t sequence;
    TKL_ARRAY(struct tkl_span_writer *) threads; // by utid
    TKL_ARRAY(struct tkl_phase_site) sites;      // by name
    struct tkl_map counters, instant_tracks;
};

void tkl_phases_deinit(struct tkl_phases *phases);

// Failures go to the builder. What is neither zone, flow, counter nor name is a row of `event`.
void tkl_phases_add(struct tkl_phases *phases, const struct tkl_phase_event *event);
