// The arguments of a run of one track's zones, gathered from the rows that hold them.
#pragma once

#include "model/rows.h"

// Gives the rows of a run in the order in which they were written. A zone may have several.
struct tkl_zone_arg_walk {
    struct tkl_trace *trace;
    const struct tkl_stream *stream; // or NULL
    int64_t first, last;             // ordinals
    struct tkl_rows *rows;
    size_t next_block, next_row;
};

// It decodes blocks into `scratch`, which stays the caller's.
struct tkl_zone_arg_walk tkl_zone_arg_walk(struct tkl_trace *trace, int64_t track_id,
                                           int64_t first_ordinal, size_t count,
                                           struct tkl_rows *scratch);
// For the function below: moves to the run's first row in the next block that may have any.
bool tkl_zone_arg_walk_load(struct tkl_zone_arg_walk *walk);

// False at the end. `set` is valid until the next call.
static inline bool tkl_zone_arg_walk_next(struct tkl_zone_arg_walk *walk, int64_t *ordinal,
                                          struct tkl_str *set)
{
    while (walk->next_row < walk->rows->count || tkl_zone_arg_walk_load(walk)) {
        size_t row = walk->next_row++;
        *ordinal = ((const struct tkl_zone_args *)tkl_rows_at(walk->rows, row))->ordinal;
        if (*ordinal >= walk->first && *ordinal <= walk->last) {
            *set = tkl_rows_bytes(walk->rows, row);
            return true;
        }
        walk->next_row = walk->rows->count; // they are sorted
    }
    return false;
}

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
