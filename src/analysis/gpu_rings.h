// How busy each of a GPU's rings was. Jobs that never ended are not measured.
#pragma once

#include "model/filter.h"

struct tkl_ring_load {
    int64_t track_id;
    tkl_name_id name;
    int64_t job_count, busy_ns;
};

// A zeroed one is empty. The owner frees `items`.
struct tkl_ring_loads {
    struct tkl_ring_load *items;
    size_t count, capacity;
};

// Rings are shared by every process, so only the filter's times apply.
bool tkl_measure_rings(struct tkl_ring_loads *rings, struct tkl_trace *trace,
                       const struct tkl_filter *filter, struct tkl_error *err);
