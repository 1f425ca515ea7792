// Saves a whole trace as a .tkl, compressing on every core.
#include "model/file_writer.h"
#include "model/tkl_file.h"
#include "os/pool.h"

enum {
    BLOCKS_AT_ONCE = 32
};

struct copy {
    int64_t ts; // decides its place in the file
    size_t order;
    const struct tkl_stream *stream;
    size_t index;
    struct tkl_block_list *list; // in the new file
};

struct saver {
    struct tkl_trace *trace;
    struct tkl_store store;
    TKL_ARRAY(struct tkl_block_list *) lists;
    TKL_ARRAY(struct copy) copies;
    const struct copy *batch;
    struct tkl_buffer sealed[BLOCKS_AT_ONCE]; // empty for a block that could not be read
    struct tkl_workspace work[TKL_MAX_WORKERS];
};

// Arguments go beside their zones.
static int64_t time_of(struct tkl_trace *trace, const struct tkl_stream *stream, size_t index)
{
    int64_t key = tkl_stream_block(trace, stream, index)->min_key;
    if (stream->kind != TKL_KIND_ZONE_ARGS)
        return key;
    const struct tkl_stream *zones = tkl_trace_stream(trace, TKL_KIND_ZONES, stream->owner);
    size_t found = zones ? tkl_stream_find(trace, zones, key) : 0;
    return zones && found < zones->block_count ? tkl_stream_block(trace, zones, found)->min_key
                                               : INT64_MIN;
}

static bool plan_stream(struct saver *saver, const struct tkl_stream *stream)
{
    struct tkl_block_list *list = calloc(1, sizeof *list);
    if (!list || !tkl_array_push(&saver->lists, list)) {
        free(list);
        return false;
    }
    *list = (struct tkl_block_list){stream->kind, stream->owner, &saver->store, stream->row_count};
    int64_t ts = INT64_MIN;
    for (size_t i = 0; i < stream->block_count; i++) {
        int64_t start = time_of(saver->trace, stream, i);
        ts = TKL_MAX(ts, start); // a stream's blocks keep their order
        if (!tkl_array_push(&saver->copies,
                            (struct copy){ts, saver->copies.count, stream, i, list}))
            return false;
    }
    return true;
}

static int compare_copies(const void *first, const void *second)
{
    const struct copy *a = first, *b = second;
    return a->ts != b->ts ? TKL_ORDER(a->ts, b->ts) : TKL_ORDER(a->order, b->order);
}

static bool plan(struct saver *saver)
{
    for (enum tkl_kind kind = TKL_KIND_ZONES; kind < TKL_KIND_COUNT; kind++) {
        if (kind != TKL_KIND_ZONES && tkl_schema_of(kind)->shape < TKL_SHAPE_KEYED)
            continue;
        size_t count;
        const struct tkl_stream *streams = tkl_trace_streams(saver->trace, kind, &count);
        for (size_t i = 0; i < count; i++) {
            if (!plan_stream(saver, &streams[i]))
                return false;
        }
    }
    tkl_array_sort(&saver->copies, compare_copies);
    return true;
}

static bool seal_copy(void *context, unsigned worker, size_t i, struct tkl_error *err)
{
    struct saver *saver = context;
    const struct copy *copy = &saver->batch[i];
    struct tkl_workspace *work = &saver->work[worker];
    struct tkl_store *from = tkl_stream_store(saver->trace, copy->stream);
    const struct tkl_block *block = tkl_stream_block(saver->trace, copy->stream, copy->index);
    saver->sealed[i].size = 0;
    if (!block->kind)
        return true;
    struct tkl_str payload = {0};
    if (!tkl_store_get(from, work, block, from->tkl ? NULL : &payload, err)) {
        tkl_trace_lose_block(saver->trace, block, err);
        return tkl_trace_check(saver->trace, err);
    }
    struct tkl_envelope envelope = tkl_envelope_for(block, copy->stream->owner);
    if (!from->tkl &&
        !(tkl_payload_restore(&work->payload, payload) && tkl_envelope_seal(&envelope, work, err)))
        return tkl_fail_memory(err);
    tkl_buffer_put_str(&saver->sealed[i], tkl_buffer_str(&work->stored));
    return !saver->sealed[i].failed || tkl_fail_memory(err);
}

static bool write_copy(struct saver *saver, const struct copy *copy, struct tkl_str sealed,
                       struct tkl_error *err)
{
    struct tkl_str outcomes;
    struct tkl_block block = *tkl_stream_entry(saver->trace, copy->stream, copy->index, &outcomes);
    block.size = (int64_t)sealed.size;
    size_t open_count = outcomes.size / sizeof(struct tkl_outcome);
    struct tkl_block_list *list = copy->list;
    if (!tkl_store_write(&saver->store, sealed, &block.offset, err))
        return false;
    if (!tkl_block_list_add(list, &block, open_count))
        return tkl_fail_memory(err);
    if (open_count)
        memcpy(&list->outcomes.items[list->outcomes.count - open_count], outcomes.data,
               open_count * sizeof(struct tkl_outcome));
    return true;
}

static bool write_copies(struct saver *saver, struct tkl_error *err)
{
    for (size_t done = 0; done < saver->copies.count; done += BLOCKS_AT_ONCE) {
        size_t count = TKL_MIN(BLOCKS_AT_ONCE, saver->copies.count - done);
        saver->batch = saver->copies.items + done;
        if (!tkl_parallel_for(count, seal_copy, saver, err))
            return false;
        for (size_t i = 0; i < count; i++) {
            if (saver->sealed[i].size &&
                !write_copy(saver, &saver->batch[i], tkl_buffer_str(&saver->sealed[i]), err))
                return false;
        }
    }
    return true;
}

bool tkl_trace_save(struct tkl_trace *trace, struct tkl_file *file, struct tkl_error *err)
{
    struct saver saver = {.trace = trace, .store.tkl = file};
    struct tkl_file_writer writer;
    bool ok = tkl_file_writer_init(&writer, trace, &saver.store, err) &&
              (plan(&saver) || tkl_fail_memory(err)) &&
              tkl_file_writer_update(&writer, false, err) && write_copies(&saver, err) &&
              tkl_file_writer_finish(&writer, saver.lists.items, saver.lists.count, err) &&
              tkl_trace_check(trace, err);
    tkl_file_writer_deinit(&writer);
    for (size_t i = 0; i < saver.lists.count; i++) {
        tkl_block_list_deinit(saver.lists.items[i]);
        free(saver.lists.items[i]);
    }
    for (size_t i = 0; i < BLOCKS_AT_ONCE; i++)
        tkl_buffer_deinit(&saver.sealed[i]);
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++)
        tkl_workspace_deinit(&saver.work[i]);
    free(saver.lists.items);
    free(saver.copies.items);
    tkl_store_deinit(&saver.store);
    return ok;
}
