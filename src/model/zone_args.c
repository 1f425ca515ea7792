#include "model/zone_args.h"

void tkl_zone_arg_sets_deinit(struct tkl_zone_arg_sets *sets)
{
    free(sets->ends.items);
    tkl_buffer_deinit(&sets->bytes);
    tkl_rows_deinit(&sets->rows);
}

// Moves each zone's end past its rows, and copies them too if there is somewhere to.
static void advance(struct tkl_zone_arg_sets *sets, struct tkl_trace *trace,
                    const struct tkl_stream *stream, uint8_t *bytes, size_t room)
{
    int64_t last = sets->first + (int64_t)sets->ends.count - 1;
    for (size_t block = 0;
         (block = tkl_stream_seek(trace, stream, block, sets->first, last)) < stream->block_count;
         block++) {
        tkl_rows_load(&sets->rows, trace, stream, block);
        for (size_t row = 0; row < sets->rows.count; row++) {
            size_t i =
                (size_t)(((const struct tkl_zone_args *)tkl_rows_at(&sets->rows, row))->ordinal -
                         sets->first);
            struct tkl_str set = tkl_rows_bytes(&sets->rows, row);
            if (i >= sets->ends.count || (bytes && set.size > room - sets->ends.items[i]))
                continue;
            if (bytes)
                memcpy(bytes + sets->ends.items[i], set.data, set.size);
            sets->ends.items[i] += set.size;
        }
    }
}

bool tkl_zone_arg_sets_load(struct tkl_zone_arg_sets *sets, struct tkl_trace *trace,
                            int64_t track_id, int64_t first_ordinal, size_t count)
{
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_ZONE_ARGS, track_id);
    sets->first = first_ordinal;
    sets->ends.count = sets->bytes.size = 0;
    if (!stream || !count)
        return true;
    if (!tkl_array_extend(&sets->ends, count))
        return false;
    advance(sets, trace, stream, NULL, 0);
    size_t total = 0;
    for (size_t i = 0; i < count; i++) {
        size_t size = sets->ends.items[i];
        sets->ends.items[i] = total;
        total += size;
    }
    uint8_t *bytes = tkl_buffer_reserve(&sets->bytes, total);
    if (bytes)
        advance(sets, trace, stream, bytes, total);
    sets->ends.count = bytes && tkl_trace_check(trace, &(struct tkl_error){0}) ? count : 0;
    return bytes;
}
