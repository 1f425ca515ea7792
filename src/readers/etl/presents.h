// Frames from DXGI's and Direct3D 9's presents: a frame runs from one call on a swap chain to the
// next, and each swap chain is a series.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "readers/etl/threads.h"

// Set `threads` and leave the rest zero.
struct tkl_etl_presents {
    struct tkl_etl_threads *threads;
    bool names_at_once;          // for a builder with an output, which cannot rename a series
    struct tkl_map count_by_pid; // of the series that have names
    TKL_ARRAY(struct tkl_etl_swap_chain) chains;
    struct tkl_map number_of; // by upid and address
};

void tkl_etl_present_add(struct tkl_etl_presents *presents, const struct tkl_etl_record *record,
                         const struct tkl_etl_fields *fields);
// Names the series, now that the processes have names, and frees the presents.
void tkl_etl_presents_finish(struct tkl_etl_presents *presents);
