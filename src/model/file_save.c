// Saves a whole trace as a .tkl, compressing on every core.
#include "model/file_writer.h"
#include "model/outlines.h"
#include "model/tkl_file.h"
#include "os/pool.h"

enum {
    BLOCKS_AT_ONCE = 32
};

struct copy {
    int64_t ts; // decides its place in the file
    struct tkl_block block;
    struct tkl_str outcomes;
    struct tkl_store *from;
    struct tkl_block_list *list; // in the new file
    size_t index;                // in its stream
};

struct saver {
    struct tkl_trace *trace;
    struct tkl_store store;
    TKL_ARRAY(struct tkl_block_list *) lists;
    TKL_ARRAY(struct copy) copies;
    const struct copy *batch;
    struct tkl_buffer sealed[BLOCKS_AT_ONCE]; // empty for a block that could not be read
    struct tkl_workspace work[TKL_MAX_WORKERS];
    struct tkl_outlines *outlines;
    TKL_ARRAY(const struct tkl_stream *) outlined;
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

static struct tkl_block_list *add_list(struct saver *saver, enum tkl_kind kind, int64_t owner)
{
    struct tkl_block_list *list = malloc(sizeof *list);
    if (!list || !tkl_array_push(&saver->lists, list)) {
        free(list);
        return NULL;
    }
    *list = (struct tkl_block_list){kind, owner, &saver->store};
    return list;
}

static bool plan_stream(struct saver *saver, const struct tkl_stream *stream)
{
    struct copy copy = {INT64_MIN, .from = tkl_stream_store(saver->trace, stream),
                        .list = add_list(saver, stream->kind, stream->owner)};
    if (!copy.list)
        return false;
    copy.list->row_count = stream->row_count;
    for (; copy.index < stream->block_count; copy.index++) {
        int64_t start = time_of(saver->trace, stream, copy.index);
        copy.ts = TKL_MAX(copy.ts, start); // a stream's blocks keep their order
        copy.block = *tkl_stream_entry(saver->trace, stream, copy.index, &copy.outcomes);
        if (!tkl_array_push(&saver->copies, copy))
            return false;
    }
    return true;
}

static int compare_copies(const void *first, const void *second)
{
    return TKL_ORDER(((const struct copy *)first)->ts, ((const struct copy *)second)->ts);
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
    struct tkl_store *from = copy->from;
    const struct tkl_block *block = &copy->block;
    saver->sealed[i].size = 0;
    if (!block->kind)
        return true;
    struct tkl_str payload = {0};
    if (!tkl_store_get(from, work, block, from->tkl ? NULL : &payload, err)) {
        tkl_trace_lose_block(saver->trace, block, err);
        return tkl_trace_check(saver->trace, err);
    }
    struct tkl_envelope envelope = tkl_envelope_for(block, copy->list->owner);
    if (!from->tkl &&
        !(tkl_payload_restore(&work->payload, payload) && tkl_envelope_seal(&envelope, work, err)))
        return tkl_fail_memory(err);
    tkl_buffer_put_str(&saver->sealed[i], tkl_buffer_str(&work->stored));
    return !saver->sealed[i].failed || tkl_fail_memory(err);
}

static bool write_copy(struct saver *saver, const struct copy *copy, struct tkl_str sealed,
                       struct tkl_error *err)
{
    struct tkl_block block = copy->block;
    block.size = (int64_t)sealed.size;
    size_t open_count = copy->outcomes.size / sizeof(struct tkl_outcome);
    struct tkl_block_list *list = copy->list;
    if (block.kind == TKL_KIND_RUN && list->blocks.count != copy->index)
        return true; // outlines are known by their place, so none may follow a damaged one
    if (!tkl_store_write(&saver->store, sealed, &block.offset, err))
        return false;
    if (!tkl_block_list_add(list, &block, open_count))
        return tkl_fail_memory(err);
    if (open_count)
        memcpy(&list->outcomes.items[list->outcomes.count - open_count], copy->outcomes.data,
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

// Every worker goes through all the streams, so that they share a long one.
static bool make_outlines(void *context, unsigned worker, size_t index, struct tkl_error *err)
{
    (void)worker, (void)index;
    struct saver *saver = context;
    struct tkl_outline_work work = {0};
    for (size_t i = 0; i < saver->outlined.count; i++)
        while (tkl_outlines_advance(saver->outlines, &work, saver->trace, saver->outlined.items[i]))
            ;
    tkl_outline_work_deinit(&work);
    return tkl_trace_check(saver->trace, err);
}

static bool plan_outlines(struct saver *saver, const struct tkl_stream *stream)
{
    struct copy copy = {.list = add_list(saver, TKL_KIND_RUN, tkl_outline_owner(stream))};
    bool ok = copy.list != NULL;
    for (; ok && tkl_outlines_find(saver->outlines, saver->trace, stream, copy.index, &copy.block,
                                   &copy.from);
         copy.index++)
        ok = tkl_array_push(&saver->copies, copy);
    return ok;
}

// Of the streams that were saved with all their blocks.
static bool write_outlines(struct saver *saver, struct tkl_error *err)
{
    bool ok = (saver->outlines = tkl_outlines_create(&saver->trace->scratch)) != NULL;
    for (size_t i = 0; ok && i < saver->lists.count; i++) {
        const struct tkl_block_list *list = saver->lists.items[i];
        const struct tkl_stream *stream = tkl_trace_stream(saver->trace, list->kind, list->owner);
        if (list->blocks.count == stream->block_count && tkl_can_outline(stream))
            ok = tkl_array_push(&saver->outlined, stream);
    }
    if (ok && saver->outlined.count &&
        !tkl_parallel_for(tkl_worker_count(), make_outlines, saver, err))
        return false;
    saver->copies.count = 0;
    for (size_t i = 0; ok && i < saver->outlined.count; i++)
        ok = plan_outlines(saver, saver->outlined.items[i]);
    return ok ? write_copies(saver, err) : tkl_fail_memory(err);
}

bool tkl_trace_save(struct tkl_trace *trace, struct tkl_file *file, struct tkl_error *err)
{
    struct saver saver = {.trace = trace, .store.tkl = file};
    struct tkl_file_writer writer;
    bool ok = tkl_file_writer_init(&writer, trace, &saver.store, err) &&
              (plan(&saver) || tkl_fail_memory(err)) &&
              tkl_file_writer_update(&writer, false, err) && write_copies(&saver, err) &&
              write_outlines(&saver, err) &&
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
    tkl_outlines_destroy(saver.outlines);
    free(saver.outlined.items);
    free(saver.lists.items);
    free(saver.copies.items);
    tkl_store_deinit(&saver.store);
    return ok;
}
