// The arguments of a run of one track's zones, gathered from the rows that hold them.
#pragma once

#include "model/rows.h"

// A zeroed one is empty. Load one run after another into the same struct, which keeps its memory.
struct tkl_zone_arg_sets {
    int64_t first;
    TKL_ARRAY(size_t) ends; // of each zone's set in `bytes`; none if no zone has any
    struct tkl_buffer bytes;
    struct tkl_rows rows;
};

void tkl_zone_arg_sets_deinit(struct tkl_zone_arg_sets *sets);

// False when memory runs out.
bool tkl_zone_arg_sets_load(struct tkl_zone_arg_sets *sets, struct tkl_trace *trace,
                            int64_t track_id, int64_t first_ordinal, size_t count);

// See args.h. The zone is one of the run.
static inline struct tkl_str tkl_zone_arg_set(const struct tkl_zone_arg_sets *sets, int64_t ordinal)
{
    size_t i = (size_t)(ordinal - sets->first);
    if (i >= sets->ends.count)
        return TKL_STR("");
    size_t start = i ? sets->ends.items[i - 1] : 0;
    return (struct tkl_str){tkl_buffer_str(&sets->bytes).data + start, sets->ends.items[i] - start};
}
