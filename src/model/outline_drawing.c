// Draws a stretch of a stream from the fewest outlines and blocks that will do.
#include "model/outlines.h"
#include "model/trace_state.h"

// Blocks with no outline are read only where 4 of them are at least this wide.
#define NARROWEST_UNOUTLINED_CELLS 192

struct drawing {
    struct tkl_outlines *outlines;
    struct tkl_outline_work *work;
    struct tkl_trace *trace;
    const struct tkl_stream *stream;
    int64_t from_ts, last_ts;
    size_t drawn_blocks;  // up to the last that was drawn, alone or in an outline
    size_t loaded_blocks; // and that was drawn alone
};

static void leave_pending(struct drawing *drawing, struct tkl_bounds keys)
{
    if (!tkl_array_push(&drawing->work->pending, keys))
        drawing->work->sketch.failed = true;
}

// Recurses once for each level, of which there are at most 20.
static void visit(struct drawing *drawing, unsigned level, size_t first)
{
    struct tkl_outline_work *work = drawing->work;
    struct tkl_sketch *sketch = &work->sketch;
    size_t count = tkl_outline_blocks(level);
    struct tkl_block block;
    struct tkl_store *store;
    bool made = level && tkl_outlines_find(drawing->outlines, drawing->trace, drawing->stream,
                                           tkl_outline_place(level, first), &block, &store);
    struct tkl_bounds keys = made ? (struct tkl_bounds){block.min_key, block.max_key}
                                  : tkl_stream_keys(drawing->trace, drawing->stream, first, count);
    if (keys.end_ts < drawing->from_ts || keys.start_ts > drawing->last_ts)
        return;
    drawing->drawn_blocks = first + count;
    if (!level) {
        tkl_sketch_add_block(sketch, &work->blocks, drawing->trace, drawing->stream, first);
        drawing->loaded_blocks = first + 1;
        return;
    }
    if (!made &&
        (uint64_t)(keys.end_ts - keys.start_ts) >> sketch->shift < NARROWEST_UNOUTLINED_CELLS) {
        leave_pending(drawing, keys);
        return;
    }
    if (made && tkl_outline_least_shift(keys) <= sketch->shift &&
        tkl_outline_load(&work->runs, drawing->trace, store, &block)) {
        const struct tkl_run *head = tkl_rows_at(&work->runs, 0);
        if (head->shift <= sketch->shift) {
            tkl_sketch_add_runs(sketch, head + 1, work->runs.count - 1);
            return;
        }
    }
    for (size_t part = 0; part < 4; part++)
        visit(drawing, level - 1, first + part * count / 4);
}

// How many blocks start no later than this.
static size_t blocks_begun(const struct drawing *drawing, int64_t ts)
{
    TKL_BISECT(count, drawing->stream->block_count,
               tkl_stream_block(drawing->trace, drawing->stream, at)->min_key > ts)
    return count;
}

// A zone is outlined with the block that it ends in, which for these is out of the picture.
static void draw_open_zones(struct drawing *drawing)
{
    size_t count = TKL_MAX(drawing->drawn_blocks, blocks_begun(drawing, drawing->last_ts));
    struct tkl_slices *slices = &drawing->work->blocks.slices;
    struct tkl_str outcomes = {0};
    if (count)
        tkl_stream_entry(drawing->trace, drawing->stream, count - 1, &outcomes);
    if (outcomes.size && (drawing->loaded_blocks == count ||
                          tkl_slices_load(slices, drawing->trace, drawing->stream, count - 1)))
        tkl_sketch_add_open_zones(&drawing->work->sketch, slices);
}

void tkl_outlines_draw(struct tkl_outlines *outlines, struct tkl_outline_work *work,
                       struct tkl_trace *trace, const struct tkl_stream *stream, unsigned shift,
                       int64_t from_ts, int64_t last_ts, struct tkl_lanes lanes)
{
    int64_t within_cell = (INT64_C(1) << shift) - 1;
    struct drawing drawing = {
        outlines, work, trace, stream, from_ts & ~within_cell, last_ts | within_cell};
    tkl_sketch_begin(&work->sketch, stream->kind, shift, from_ts, last_ts);
    work->sketch.lanes = lanes;
    work->pending.count = 0;
    // A counter comes into the picture with its last value before it.
    size_t before = stream->kind == TKL_KIND_COUNTER && drawing.from_ts > INT64_MIN
                        ? blocks_begun(&drawing, drawing.from_ts - 1)
                        : 0;
    if (before)
        drawing.from_ts =
            TKL_MIN(drawing.from_ts, tkl_stream_block(trace, stream, before - 1)->max_key);

    for (size_t first = 0; first < stream->block_count;) {
        unsigned level =
            tkl_can_outline(stream) ? tkl_highest_bit(stream->block_count - first) / 2 : 0;
        visit(&drawing, level, first);
        first += tkl_outline_blocks(level);
    }
    if (stream->kind == TKL_KIND_ZONES)
        draw_open_zones(&drawing);
    tkl_sketch_finish(&work->sketch);
}
