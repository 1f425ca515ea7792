// The blocks that a scan is to visit.
#pragma once

#include "model/filter.h"
#include "os/pool.h"

struct tkl_selected_block {
    const struct tkl_stream *stream;
    size_t index;
    bool opens_stream; // it is the first selected
};

// A zeroed one is empty. The owner frees `items`.
struct tkl_selection {
    struct tkl_selected_block *items;
    size_t count, capacity;
    int64_t row_count;
};

// Adds the stream's blocks that the filter's times touch.
bool tkl_selection_add(struct tkl_selection *selection, struct tkl_trace *trace,
                       const struct tkl_stream *stream, const struct tkl_filter *filter,
                       struct tkl_error *err);

// Calls `visit` with the index of each item: on every core, if there are rows enough to pay for it.
bool tkl_selection_visit(const struct tkl_selection *selection, tkl_parallel_fn *visit,
                         void *context, struct tkl_error *err);
