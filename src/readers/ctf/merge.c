#include "readers/ctf/merge.h"

#include "base/heap.h"
#include "os/pool.h"

// The streams share this much for their batches, within these limits.
#define ALL_BATCH_BYTES ((size_t)2 << 20)
#define MOST_BATCH_BYTES ((size_t)128 << 10)
#define LEAST_BATCH_BYTES ((size_t)4 << 10)

#define CACHE_LINE_BYTES 64
#define PREFETCHED_EVENTS 4

// A worker has the stream and `ahead` while the merge has `batch`.
struct source {
    struct tkl_task task;
    struct tkl_strand strand;
    struct tkl_ctf_consumer *consumer;
    struct tkl_ctf_batch batch;
    const struct tkl_ctf_event *next, *end;
    int64_t done_bytes;
    char apart[CACHE_LINE_BYTES];
    struct tkl_ctf_batch ahead;
    struct tkl_ctf_stream stream; // whose end is seldom written
};

struct merge {
    const struct tkl_ctf_folder *folder;
    struct tkl_ctf_consumer *consumer;
    struct tkl_pool *pool;
    TKL_ARRAY(struct source) sources;
    struct tkl_heap heap;
    int64_t done_bytes;
    bool has_events;
};

static void fill(struct tkl_task *task)
{
    struct source *source = (struct source *)task;
    tkl_ctf_batch_reset(&source->ahead);
    source->consumer->fill(source->consumer, &source->stream, &source->ahead);
}

// False at the end of the stream.
static bool next_batch(struct merge *merge, struct source *source)
{
    tkl_pool_wait(merge->pool, &source->strand);
    struct tkl_ctf_batch used = source->batch;
    source->batch = source->ahead;
    source->ahead = used;
    int64_t done_bytes = tkl_ctf_stream_progress(&source->stream);
    merge->done_bytes += done_bytes - source->done_bytes;
    source->done_bytes = done_bytes;
    tkl_input_show_progress(merge->folder->input, merge->done_bytes, merge->folder->total_bytes);
    struct tkl_error err;
    if (!source->batch.events.count || !tkl_builder_check(merge->folder->builder, &err)) {
        tkl_ctf_batch_deinit(&source->batch);
        tkl_ctf_batch_deinit(&source->ahead);
        return false;
    }
    source->next = source->batch.events.items;
    source->end = source->next + source->batch.events.count;
    tkl_pool_submit(merge->pool, &source->strand, &source->task);
    return true;
}

static bool list_sources(struct merge *merge)
{
    const struct tkl_ctf_folder *folder = merge->folder;
    for (size_t i = 0, end; i < folder->files.count; i = end) {
        const struct tkl_ctf_file *files = folder->files.items;
        for (end = i + 1; end < folder->files.count &&
                          memcmp(files[end].key, files[i].key, sizeof files->key) == 0;)
            end++;
        struct source source = {{fill},
                                .consumer = merge->consumer,
                                .stream = {folder, files + i, files + end, .last_ts = INT64_MIN}};
        if (!tkl_array_push(&merge->sources, source))
            return false;
    }
    return tkl_array_reserve(&merge->heap, merge->sources.count);
}

// Another core wrote the batch, and there are too many streams for the CPU to follow by itself.
static TKL_INLINE void prefetch(const struct source *source)
{
    if (source->end - source->next <= 2 * PREFETCHED_EVENTS)
        return;
    const struct tkl_ctf_event *soon = source->next + PREFETCHED_EVENTS;
    TKL_PREFETCH(soon + PREFETCHED_EVENTS);
    if (soon->class)
        TKL_PREFETCH(source->batch.values.items + soon->first_value + 1);
}

static void run(struct merge *merge)
{
    struct tkl_ctf_consumer *consumer = merge->consumer;
    struct source *sources = merge->sources.items;
    for (size_t i = 0; i < merge->sources.count; i++) {
        size_t share = ALL_BATCH_BYTES / merge->sources.count;
        sources[i].stream.batch_bytes =
            TKL_MIN(TKL_MAX(share, LEAST_BATCH_BYTES), MOST_BATCH_BYTES);
        tkl_pool_submit(merge->pool, &sources[i].strand, &sources[i].task);
    }
    for (size_t i = 0; i < merge->sources.count; i++) {
        if (next_batch(merge, &sources[i]))
            tkl_heap_push(&merge->heap, sources[i].next->ts, i);
    }
    while (merge->heap.count) {
        struct source *source = &sources[merge->heap.items[0].source];
        prefetch(source);
        merge->has_events |= source->next->class != NULL;
        if (!consumer->take(consumer, &source->batch, source->next))
            return;
        if (TKL_LIKELY(++source->next < source->end) || next_batch(merge, source))
            tkl_heap_update(&merge->heap, source->next->ts);
        else
            tkl_heap_pop(&merge->heap);
    }
}

bool tkl_ctf_merge(const struct tkl_ctf_folder *folder, struct tkl_ctf_consumer *consumer,
                   struct tkl_error *err)
{
    struct merge merge = {folder, consumer};
    merge.pool = tkl_pool_create();
    if (tkl_builder_allocated(folder->builder, merge.pool && list_sources(&merge)))
        run(&merge);
    tkl_pool_destroy(merge.pool);
    struct tkl_error damage = folder->first_fault;
    for (size_t i = 0; i < merge.sources.count; i++) {
        struct source *source = &merge.sources.items[i];
        if (!damage.kind)
            damage = source->stream.first_damage;
        tkl_ctf_batch_deinit(&source->batch);
        tkl_ctf_batch_deinit(&source->ahead);
        tkl_ctf_stream_deinit(&source->stream);
    }
    free(merge.sources.items);
    free(merge.heap.items);
    if (!tkl_builder_check(folder->builder, err))
        return false;
    *err = damage;
    return merge.has_events || !damage.kind;
}
