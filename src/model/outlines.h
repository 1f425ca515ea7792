// The summaries of a trace's blocks. An outline is a small sketch of 4 blocks of a stream, or of 4
// such outlines, and so on up. A picture takes the highest that are fine enough for it, and so
// reads a few blocks whatever the size of the trace.
//
// They are a cache. A .tkl holds some or all; a `struct tkl_outlines` makes and keeps the rest. As
// an outline never changes, that may go on to serve a longer copy of the same recording. Any
// thread.
#pragma once

#include "model/block_list.h"
#include "model/sketch.h"

struct tkl_outlines;

// They go to `store`, which must outlive them. NULL when memory runs out.
struct tkl_outlines *tkl_outlines_create(struct tkl_store *store);
void tkl_outlines_destroy(struct tkl_outlines *outlines);

// One thread's memory for what follows. A zeroed one is ready.
struct tkl_outline_work {
    struct tkl_sketch sketch;
    struct tkl_sketch_work blocks;
    struct tkl_rows runs;
    TKL_ARRAY(struct tkl_bounds) pending;
};

void tkl_outline_work_deinit(struct tkl_outline_work *work);

// Makes the stream's next outline, and those above it that this completes: a short step.
// False if all are made or being made, or if the trace has failed.
bool tkl_outlines_advance(struct tkl_outlines *outlines, struct tkl_outline_work *work,
                          struct tkl_trace *trace, const struct tkl_stream *stream);

// Leaves in work->sketch the finished sketch of the stream between two times. Stretches that would
// need many blocks, as their outlines are not made yet, are left out and listed in work->pending.
void tkl_outlines_draw(struct tkl_outlines *outlines, struct tkl_outline_work *work,
                       struct tkl_trace *trace, const struct tkl_stream *stream, unsigned shift,
                       int64_t from_ts, int64_t last_ts, struct tkl_lanes lanes);

// In a file, a stream's outlines are the blocks of a stream of their own, with this owner.
static inline int64_t tkl_outline_owner(const struct tkl_stream *stream)
{
    return (int64_t)stream->kind << 24 | stream->owner;
}

static inline bool tkl_can_outline(const struct tkl_stream *stream)
{
    return stream->block_count >= 4 && tkl_can_sketch(stream->kind) && stream->owner >> 24 == 0;
}

// Makes them lists of the trace, which had none. No other thread may be making any.
void tkl_outlines_hand_over(struct tkl_outlines *outlines, struct tkl_trace *trace);

// Where the outline of `level` (1 for the lowest) that starts at a block is among its stream's.
// They are in the order in which they can be made.
size_t tkl_outline_place(unsigned level, size_t first_block);

static inline size_t tkl_outline_blocks(unsigned level)
{
    return (size_t)1 << 2 * level;
}

// Its entry, whose keys are those of its blocks. False if it has not been made.
bool tkl_outlines_find(struct tkl_outlines *outlines, struct tkl_trace *trace,
                       const struct tkl_stream *stream, size_t place, struct tkl_block *block,
                       struct tkl_store **store);
// False if it is damaged, which loses nothing.
bool tkl_outline_load(struct tkl_rows *runs, struct tkl_trace *trace, struct tkl_store *store,
                      const struct tkl_block *block);
// No outline of blocks with these keys is finer.
unsigned tkl_outline_least_shift(struct tkl_bounds keys);
// Of a run of blocks. What never ends reaches to the end of the trace.
struct tkl_bounds tkl_stream_keys(struct tkl_trace *trace, const struct tkl_stream *stream,
                                  size_t first_block, size_t count);
