// Loads a trace's blocks, and takes note of those that are damaged.
#include "model/row_block.h"
#include "model/trace_state.h"
#include "model/zone_block.h"
#include "os/pool.h"

static bool conclude(struct tkl_trace *trace, const struct tkl_stream *stream, size_t index,
                     bool ok, const struct tkl_error *err)
{
    if (!ok)
        tkl_trace_lose_block(trace, tkl_stream_block(trace, stream, index), err);
    if (!stream->list)
        atomic_store_explicit(&trace->checked[stream->first_block + index], true,
                              memory_order_relaxed);
    return ok;
}

bool tkl_rows_load(struct tkl_rows *rows, struct tkl_trace *trace, const struct tkl_stream *stream,
                   size_t index)
{
    const struct tkl_block *block = tkl_stream_block(trace, stream, index);
    struct tkl_error err;
    rows->count = 0;
    return block->kind &&
           conclude(trace, stream, index,
                    tkl_rows_get(rows, tkl_stream_store(trace, stream), block, &err), &err);
}

bool tkl_rows_load_row(struct tkl_rows *rows, struct tkl_trace *trace,
                       const struct tkl_stream *stream, int64_t ordinal)
{
    size_t index = tkl_stream_find(trace, stream, ordinal);
    return index < stream->block_count && tkl_rows_load(rows, trace, stream, index);
}

int64_t tkl_row_end(struct tkl_trace *trace, const struct tkl_stream *stream,
                    const struct tkl_rows *rows, size_t row)
{
    const int64_t *cells = tkl_rows_at(rows, row);
    int64_t dur = tkl_schema_of(stream->kind)->shape == TKL_SHAPE_SPANS ? cells[1] : 0;
    if (dur >= 0)
        return tkl_add_clamped(cells[0], dur);
    if (row + 1 < rows->count)
        return TKL_MAX(cells[0], cells[rows->width]);
    size_t next = tkl_stream_find(trace, stream, rows->first + (int64_t)rows->count);
    int64_t end_ts = next < stream->block_count ? tkl_stream_block(trace, stream, next)->min_key
                                                : tkl_trace_bounds(trace).end_ts;
    return TKL_MAX(cells[0], end_ts);
}

const void *tkl_row_scan_next(struct tkl_row_scan *scan)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(scan->trace, scan->kind, &count);
    while (scan->row >= scan->rows.count) {
        if (scan->stream == count) {
            tkl_rows_deinit(&scan->rows);
            return NULL;
        }
        const struct tkl_stream *stream = &streams[scan->stream];
        scan->block =
            tkl_stream_seek(scan->trace, stream, scan->block, scan->min_key, scan->max_key);
        if (scan->block < stream->block_count) {
            tkl_rows_load(&scan->rows, scan->trace, stream, scan->block++);
            scan->row = 0;
        } else {
            scan->stream++;
            scan->block = 0;
        }
    }
    return tkl_rows_at(&scan->rows, scan->row++);
}

static void apply_outcomes(struct tkl_slices *slices, struct tkl_str outcomes, int64_t trace_end_ts)
{
    const struct tkl_slices_scratch *scratch = slices->scratch;
    struct tkl_cursor in = tkl_cursor_of(outcomes);
    for (size_t level = 1; level <= scratch->open_count; level++) {
        int64_t end_ts = (int64_t)tkl_cursor_u64le(&in);
        int64_t self_dur = (int64_t)tkl_cursor_u64le(&in);
        if (in.failed || end_ts == INT64_MAX) {
            end_ts = trace_end_ts;
            self_dur = TKL_UNFINISHED;
        }
        uint32_t row = scratch->open[level];
        slices->end_ts[row] = TKL_MAX(scratch->keys.end_ts, TKL_MIN(end_ts, TKL_MAX_TS - 1));
        slices->self_dur[row] = TKL_MAX(self_dur, TKL_UNFINISHED);
    }
}

bool tkl_slices_load(struct tkl_slices *slices, struct tkl_trace *trace,
                     const struct tkl_stream *stream, size_t index)
{
    struct tkl_str outcomes;
    const struct tkl_block *block = tkl_stream_entry(trace, stream, index, &outcomes);
    struct tkl_error err;
    slices->own = slices->count = 0;
    if (!block->kind)
        return false;
    bool ok = tkl_zone_block_get(slices, tkl_stream_store(trace, stream), block,
                                 tkl_trace_name_count(trace), &err);
    if (ok)
        apply_outcomes(slices, outcomes, tkl_trace_bounds(trace).end_ts);
    return conclude(trace, stream, index, ok, &err);
}

size_t tkl_slices_load_zone(struct tkl_slices *slices, struct tkl_trace *trace, int64_t track_id,
                            int64_t ordinal)
{
    size_t index;
    const struct tkl_stream *stream = tkl_zone_find_block(trace, track_id, ordinal, &index);
    return stream && tkl_slices_load(slices, trace, stream, index) ? tkl_slices_row(slices, ordinal)
                                                                   : 0;
}

struct verification {
    struct tkl_trace *trace;
    const struct tkl_stream *streams;
};

static bool verify_stream(void *context, unsigned worker, size_t number, struct tkl_error *err)
{
    (void)worker;
    struct verification *job = context;
    struct tkl_trace *trace = job->trace;
    const struct tkl_stream *stream = &job->streams[number];
    struct tkl_workspace *work = tkl_store_lend(&trace->stored);
    if (!work)
        return tkl_fail_memory(err);
    for (size_t i = 0; !stream->list && i < stream->block_count; i++) {
        const struct tkl_block *block = tkl_stream_block(trace, stream, i);
        if (block->kind && !trace->checked[stream->first_block + i])
            conclude(trace, stream, i, tkl_store_get(&trace->stored, work, block, NULL, err), err);
    }
    tkl_store_take_back(&trace->stored, work);
    return true;
}

void tkl_trace_verify(struct tkl_trace *trace)
{
    for (size_t kind = 0; trace->checked && kind < TKL_KIND_COUNT; kind++) {
        size_t count;
        struct verification job = {trace, tkl_trace_streams(trace, (enum tkl_kind)kind, &count)};
        struct tkl_error err;
        if (!tkl_parallel_for(count, verify_stream, &job, &err))
            tkl_trace_fail(trace, &err);
    }
}
