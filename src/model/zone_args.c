#include "model/zone_args.h"

struct tkl_zone_arg_walk tkl_zone_arg_walk(struct tkl_trace *trace, int64_t track_id,
                                           int64_t first_ordinal, size_t count,
                                           struct tkl_rows *scratch)
{
    return (struct tkl_zone_arg_walk){
        .trace = trace,
        .stream = count ? tkl_trace_stream(trace, TKL_KIND_ZONE_ARGS, track_id) : NULL,
        .first = first_ordinal,
        .last = first_ordinal + (int64_t)count - 1,
        .rows = scratch,
        .next_row = SIZE_MAX,
    };
}

bool tkl_zone_arg_walk_load(struct tkl_zone_arg_walk *walk)
{
    const struct tkl_stream *stream = walk->stream;
    struct tkl_rows *rows = walk->rows;
    while (stream) {
        size_t block =
            tkl_stream_seek(walk->trace, stream, walk->next_block, walk->first, walk->last);
        if (block == stream->block_count)
            break;
        tkl_rows_load(rows, walk->trace, stream, block);
        TKL_BISECT(row, rows->count,
                   ((const struct tkl_zone_args *)tkl_rows_at(rows, at))->ordinal >= walk->first)
        walk->next_block = block + 1;
        walk->next_row = row;
        if (row < rows->count)
            return true;
    }
    return false;
}

void tkl_zone_arg_sets_deinit(struct tkl_zone_arg_sets *sets)
{
    free(sets->ends.items);
    tkl_buffer_deinit(&sets->bytes);
    tkl_rows_deinit(&sets->rows);
}

// Copies the rows as they come, and leaves each zone's size in `ends`. False if they were not in
// order of zone, as when one is given an argument long after it began.
static bool gather(struct tkl_zone_arg_sets *sets, struct tkl_zone_arg_walk walk)
{
    bool in_order = true;
    struct tkl_str set;
    for (int64_t ordinal, previous = walk.first; tkl_zone_arg_walk_next(&walk, &ordinal, &set);
         previous = ordinal) {
        in_order &= ordinal >= previous;
        sets->ends.items[ordinal - sets->first] += set.size;
        tkl_buffer_put_str(&sets->bytes, set);
    }
    return in_order;
}

// Copies the rows again, each to where `ends` has its zone's start, which moves past it.
static void scatter(struct tkl_zone_arg_sets *sets, struct tkl_zone_arg_walk walk)
{
    struct tkl_str set;
    for (int64_t ordinal; tkl_zone_arg_walk_next(&walk, &ordinal, &set);) {
        size_t *end = &sets->ends.items[ordinal - sets->first];
        if (!set.size || set.size > sets->bytes.size - *end)
            continue;
        memcpy(sets->bytes.data + *end, set.data, set.size);
        *end += set.size;
    }
}

bool tkl_zone_arg_sets_load(struct tkl_zone_arg_sets *sets, struct tkl_trace *trace,
                            int64_t track_id, int64_t first_ordinal, size_t count)
{
    struct tkl_zone_arg_walk walk =
        tkl_zone_arg_walk(trace, track_id, first_ordinal, count, &sets->rows);
    sets->first = first_ordinal;
    sets->ends.count = sets->bytes.size = 0;
    if (!walk.stream)
        return true;
    if (!tkl_array_extend(&sets->ends, count))
        return false;
    bool in_order = gather(sets, walk);
    if (sets->bytes.failed || !sets->bytes.size) {
        sets->ends.count = 0;
        return !sets->bytes.failed;
    }
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t start = total;
        total += sets->ends.items[i];
        sets->ends.items[i] = in_order ? total : start;
    }
    if (!in_order)
        scatter(sets, walk);
    if (!tkl_trace_check(trace, &(struct tkl_error){0})) // the two walks may have differed
        sets->ends.count = 0;
    return true;
}
