// A block of zones, decoded, with begins paired to their ends.
#pragma once

#include "base/buffer.h"
#include "model/trace.h"

// Columns, in order of begin. Row 0 is no zone: it is the parent of those that have none. Rows 1 to
// `own` - 1 are inherited, that is, begun in earlier blocks and open at the start of this one,
// outermost first. Rows from `own` to `count` - 1 begin here. Every row is complete, wherever its
// zone ends.
//
// A zeroed one is empty. Load one after another into the same struct, which keeps its memory.
struct tkl_slices {
    size_t own, count;
    int64_t *ts;
    int64_t *end_ts;   // of an unfinished zone: where it was given up, else the end of the trace
    int64_t *self_dur; // TKL_UNFINISHED marks an unfinished zone
    tkl_name_id *name; // below tkl_trace_name_count
    uint32_t *parent;  // a row
    uint32_t *depth;   // 0 is outermost

    int64_t first;               // the ordinal of row `own`
    int64_t *inherited_ordinals; // by row
    struct tkl_slices_scratch *scratch;
};

void tkl_slices_deinit(struct tkl_slices *slices);

// False, leaving no rows, when the block cannot be read.
bool tkl_slices_load(struct tkl_slices *slices, struct tkl_trace *trace,
                     const struct tkl_stream *stream, size_t index);

// Loads the block in which a zone begins, and returns the zone's row; or 0 if there is no such
// zone.
size_t tkl_slices_load_zone(struct tkl_slices *slices, struct tkl_trace *trace, int64_t track_id,
                            int64_t ordinal);

static inline int64_t tkl_slices_ordinal(const struct tkl_slices *slices, size_t row)
{
    return row < slices->own ? slices->inherited_ordinals[row]
                             : slices->first + (int64_t)(row - slices->own);
}

static inline int64_t tkl_slices_dur(const struct tkl_slices *slices, size_t row)
{
    return slices->self_dur[row] < 0 ? TKL_UNFINISHED : slices->end_ts[row] - slices->ts[row];
}

// The stream in whose block `*index` a zone begins, or NULL.
static inline const struct tkl_stream *
tkl_zone_find_block(struct tkl_trace *trace, int64_t track_id, int64_t ordinal, size_t *index)
{
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_ZONES, track_id);
    *index = stream ? tkl_stream_find(trace, stream, ordinal) : 0;
    return stream && *index < stream->block_count ? stream : NULL;
}

// 0 unless the zone begins in this block.
static inline size_t tkl_slices_row(const struct tkl_slices *slices, int64_t ordinal)
{
    size_t row = slices->own + (size_t)(ordinal - slices->first);
    return row >= slices->own && row < slices->count ? row : 0;
}
