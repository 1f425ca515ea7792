// Gives the threads and processes of several traces their rows in one builder. Two are one if they
// have the same machine and ids, and their lives overlap.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "model/builder.h"
#include "model/trace.h"

// The builder's threads, or its processes.
struct tkl_roster {
    TKL_ARRAY(struct tkl_life) lives; // by row
    struct tkl_map latest;            // by machine and system's id: a row plus 1
};

// Set `builder`, which failures go to, and leave the rest zero.
struct tkl_census {
    struct tkl_builder *builder;
    struct tkl_roster threads, processes;
};

void tkl_census_deinit(struct tkl_census *census);

// The builder's row for each of a trace's. The owner frees `items`.
typedef TKL_ARRAY(int64_t) tkl_new_ids;

// `machine` is the name of the trace's own. False when memory runs out.
bool tkl_census_add(struct tkl_census *census, struct tkl_trace *trace, int64_t shift_ns,
                    tkl_name_id machine, tkl_new_ids *utids, tkl_new_ids *upids);
