// A builder's life, and what it shares among its writers.
#include <stdio.h>

#include "model/builder_state.h"

#define SHORT_BLOCK_BYTES 65536

struct tkl_builder *tkl_builder_create(const struct tkl_builder_options *options,
                                       struct tkl_error *err)
{
    struct tkl_builder *builder = calloc(1, sizeof *builder);
    if (!builder) {
        tkl_fail_memory(err);
        return NULL;
    }
    struct tkl_trace *trace = tkl_trace_create(options->memory_bytes, err);
    builder->trace = trace;
    builder->live = options->live;
    builder->bounds = TKL_NO_BOUNDS;
    builder->limits = (struct tkl_bounds){INT64_MIN, INT64_MAX};
    builder->recent.whole_from_ts = INT64_MIN;
    builder->flow_marks.builder = builder->async_spans.builder = builder;
    bool ok = trace != NULL;
    if (ok) {
        trace->stored.tkl = options->output;
        trace->stored.shares = options->forgets;
        builder->store = options->output || options->forgets ? &trace->stored : &trace->scratch;
        tkl_builder_add(builder, TKL_KIND_PROCESS); // TKL_IDLE
        tkl_builder_add(builder, TKL_KIND_THREAD);
    }
    if (ok && options->output) {
        builder->file = malloc(sizeof *builder->file);
        ok = builder->file ? tkl_file_writer_init(builder->file, trace, builder->store, err) &&
                                 tkl_builder_checkpoint(builder, err)
                           : tkl_fail_memory(err);
    }
    if (ok && tkl_builder_check(builder, err))
        return builder;
    tkl_builder_destroy(builder);
    return NULL;
}

void tkl_builder_destroy(struct tkl_builder *builder)
{
    if (!builder)
        return;
    for (size_t i = 0; i < builder->writers.count; i++) {
        builder->writers.items[i]->destroy(builder->writers.items[i]);
        free(builder->writers.items[i]);
    }
    tkl_sorter_deinit(&builder->flow_marks);
    tkl_sorter_deinit(&builder->async_spans);
    tkl_buffer_deinit(&builder->async_head);
    tkl_map_deinit(&builder->system_ids);
    free(builder->tid_cache);
    free(builder->awaited.items);
    free(builder->losses.all.items);
    if (builder->file)
        tkl_file_writer_deinit(builder->file);
    free(builder->file);
    tkl_outlines_destroy(builder->outlines);
    tkl_outline_work_deinit(&builder->outline_work);
    free(builder->writers.items);
    tkl_map_deinit(&builder->writer_of);
    tkl_map_deinit(&builder->sites);
    tkl_map_deinit(&builder->ids);
    tkl_map_deinit(&builder->mappings);
    tkl_map_deinit(&builder->stack_frames);
    tkl_map_deinit(&builder->callsites);
    tkl_trace_destroy(builder->trace);
    free(builder);
}

bool tkl_builder_check(struct tkl_builder *builder, struct tkl_error *err)
{
    return tkl_trace_check(builder->trace, err);
}

void tkl_builder_fail(struct tkl_builder *builder, const struct tkl_error *err)
{
    tkl_trace_fail(builder->trace, err);
}

bool tkl_builder_allocated(struct tkl_builder *builder, bool allocated)
{
    return tkl_trace_allocated(builder->trace, allocated);
}

void tkl_builder_cover(struct tkl_builder *builder, int64_t start_ts, int64_t end_ts)
{
    tkl_mutex_lock(&builder->mutex);
    tkl_bounds_widen(&builder->bounds, (struct tkl_bounds){start_ts, end_ts});
    tkl_mutex_unlock(&builder->mutex);
}

void tkl_builder_confine(struct tkl_builder *builder, int64_t start_ts, int64_t end_ts)
{
    builder->limits = (struct tkl_bounds){start_ts, end_ts};
    tkl_name_id range =
        tkl_builder_intern_printf(builder, "%lld %lld", (long long)start_ts, (long long)end_ts);
    tkl_builder_set_metadata(builder, "excerpt_range", tkl_builder_text(builder, range));
}

void tkl_builder_count(struct tkl_builder *builder, const struct tkl_stat *stat, int64_t count)
{
    tkl_trace_tally(builder->trace, stat, count, TKL_NO_OFFSET, NULL);
}

void tkl_builder_report(struct tkl_builder *builder, const struct tkl_stat *stat, int64_t count,
                        int64_t offset, const char *format, ...)
{
    char detail[256];
    va_list args;
    va_start(args, format);
    vsnprintf(detail, sizeof detail, format, args);
    va_end(args);
    tkl_trace_tally(builder->trace, stat, count, offset, detail);
}

static struct tkl_writer *add_writer(struct tkl_builder *builder, enum tkl_kind kind, int64_t owner,
                                     size_t size, void (*init)(struct tkl_writer *))
{
    struct tkl_block_list *list =
        kind == TKL_SPANS_KIND ? NULL
                               : tkl_trace_add_list(builder->trace, builder->store, kind, owner);
    struct tkl_writer *writer = list || kind == TKL_SPANS_KIND ? calloc(1, size) : NULL;
    if (!writer || !tkl_array_push(&builder->writers, writer)) {
        free(writer);
        return NULL;
    }
    *writer = (struct tkl_writer){builder, owner, list};
    init(writer);
    builder->writer_count++;
    return tkl_map_set(&builder->writer_of, kind, (uint64_t)owner, builder->writers.count) ? writer
                                                                                           : NULL;
}

struct tkl_writer *tkl_builder_writer(struct tkl_builder *builder, enum tkl_kind kind,
                                      int64_t owner, size_t size, void (*init)(struct tkl_writer *))
{
    if (owner < 0 || owner > UINT32_MAX)
        return NULL;
    tkl_mutex_lock(&builder->mutex);
    size_t found = tkl_map_get(&builder->writer_of, kind, (uint64_t)owner);
    struct tkl_writer *writer =
        found ? builder->writers.items[found - 1] : add_writer(builder, kind, owner, size, init);
    tkl_mutex_unlock(&builder->mutex);
    tkl_builder_allocated(builder, writer != NULL);
    return writer;
}

size_t tkl_builder_buffer_budget(const struct tkl_builder *builder)
{
    return builder->trace->memory_bytes;
}

bool tkl_builder_grant(struct tkl_builder *builder, size_t from_bytes, size_t to_bytes)
{
    size_t budget = tkl_builder_buffer_budget(builder);
    size_t total = builder->buffered_bytes + (to_bytes - from_bytes);
    bool is_modest = to_bytes <= budget / 2 / (builder->writer_count + 1);
    if (to_bytes > TKL_SMALL_BUFFER_BYTES && total > (is_modest ? budget : budget / 2))
        return false;
    builder->buffered_bytes += to_bytes - from_bytes;
    return true;
}

bool tkl_builder_grant_in_turn(struct tkl_writer *writer, size_t from_bytes, size_t to_bytes)
{
    struct tkl_builder *builder = writer->builder;
    if (to_bytes > SHORT_BLOCK_BYTES || tkl_builder_allows_workers(builder))
        return false;
    size_t count = builder->writers.count;
    size_t limit = tkl_builder_buffer_budget(builder) / 2 + count * TKL_SMALL_BUFFER_BYTES;
    for (size_t tried = 0; builder->buffered_bytes + (to_bytes - from_bytes) > limit; tried++) {
        if (tried == count)
            return false;
        struct tkl_writer *other = builder->writers.items[builder->next_to_yield++ % count];
        if (other->may_yield && other != writer)
            other->rest(other);
    }
    builder->buffered_bytes += to_bytes - from_bytes;
    return true;
}

void tkl_builder_release(struct tkl_builder *builder, size_t bytes)
{
    builder->buffered_bytes -= bytes;
}

bool tkl_builder_prepare_block(struct tkl_builder *builder)
{
    // A block must not reach the file ahead of the names and tracks that it refers to.
    struct tkl_error err;
    if (!builder->trace->failed && builder->file &&
        !tkl_file_writer_update(builder->file, false, &err))
        tkl_builder_fail(builder, &err);
    return !builder->trace->failed;
}

static void seal_writers(struct tkl_builder *builder)
{
    for (size_t i = 0; i < builder->writers.count; i++) {
        struct tkl_writer *writer = builder->writers.items[i];
        if (writer->seal)
            writer->seal(writer);
    }
}

static void seal_all(struct tkl_builder *builder)
{
    seal_writers(builder);
    if (builder->losses.all.count) { // which needs the bounds of all the rest
        tkl_builder_write_losses(builder);
        seal_writers(builder);
    }
    struct tkl_bounds bounds = {TKL_MAX(builder->bounds.start_ts, builder->limits.start_ts),
                                TKL_MIN(builder->bounds.end_ts, builder->limits.end_ts)};
    tkl_trace_widen_bounds(builder->trace, bounds);
}

bool tkl_builder_checkpoint(struct tkl_builder *builder, struct tkl_error *err)
{
    seal_all(builder);
    if (!builder->trace->failed && builder->file &&
        !tkl_file_writer_update(builder->file, true, err))
        tkl_builder_fail(builder, err);
    return tkl_builder_check(builder, err);
}

bool tkl_builder_outline(struct tkl_builder *builder)
{
    struct tkl_trace *trace = builder->trace;
    if (builder->file && !builder->outlines)
        builder->outlines = tkl_outlines_create(builder->store);
    for (size_t tried = 0; builder->outlines && tried < trace->lists.count; tried++) {
        struct tkl_stream stream = tkl_stream_of_list(trace->lists.items[builder->outlined_list]);
        if (tkl_outlines_advance(builder->outlines, &builder->outline_work, trace, &stream))
            return true;
        builder->outlined_list = (builder->outlined_list + 1) % trace->lists.count;
    }
    return false;
}

bool tkl_builder_finish(struct tkl_builder *builder, struct tkl_error *err)
{
    struct tkl_trace *trace = builder->trace;
    tkl_builder_place_async(builder);
    tkl_builder_nest_spans(builder);
    tkl_builder_join_flows(builder);
    seal_all(builder);
    if (builder->outlines)
        tkl_outlines_hand_over(builder->outlines, trace);
    if (!trace->failed && tkl_trace_list_streams(trace) && builder->file &&
        !tkl_file_writer_finish(builder->file, trace->lists.items, trace->lists.count, err))
        tkl_builder_fail(builder, err);
    return tkl_builder_check(builder, err);
}

struct tkl_trace *tkl_builder_take(struct tkl_builder *builder)
{
    struct tkl_trace *trace = builder->trace;
    builder->trace = NULL;
    return trace;
}

struct tkl_trace *tkl_builder_into_trace(struct tkl_builder *builder, bool is_filled,
                                         struct tkl_error *err)
{
    struct tkl_trace *trace =
        is_filled && tkl_builder_finish(builder, err) ? tkl_builder_take(builder) : NULL;
    tkl_builder_destroy(builder);
    return trace;
}
