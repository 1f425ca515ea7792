#include "model/thread_samples.h"

#include "model/row_block.h"
#include "model/trace_state.h"

enum {
    MOST_PENDING_ROWS = 1 << 21, // of all threads together
    LEAST_BLOCK_ROWS = 64,
};

struct thread {
    struct tkl_block_list *list;
    struct tkl_rows pending;
};

struct indexer {
    struct tkl_trace *trace;
    struct thread *threads;
    size_t thread_count, block_rows;
};

static bool flush(struct thread *thread, struct tkl_error *err)
{
    return tkl_rows_sort(&thread->pending)
               ? tkl_block_list_put_rows(thread->list, &thread->pending, err)
               : tkl_fail_memory(err);
}

static bool add(struct indexer *indexer, int64_t utid, struct tkl_thread_sample row,
                struct tkl_error *err)
{
    if (utid == TKL_IDLE || (uint64_t)utid >= indexer->thread_count)
        return true;
    struct thread *thread = &indexer->threads[utid];
    if (!thread->list) {
        thread->list = tkl_trace_add_list(indexer->trace, &indexer->trace->scratch,
                                          TKL_KIND_THREAD_SAMPLE, utid);
        tkl_rows_reset(&thread->pending, TKL_KIND_THREAD_SAMPLE, 0);
    }
    if (!thread->list || !tkl_rows_push(&thread->pending, &row, TKL_STR("")))
        return tkl_fail_memory(err);
    return thread->pending.count < indexer->block_rows || flush(thread, err);
}

static bool add_all(struct indexer *indexer, const struct tkl_stream *samples,
                    struct tkl_error *err)
{
    struct tkl_rows rows = {.only_columns =
                                TKL_FIELD_BIT(tkl_sample, ts) | TKL_FIELD_BIT(tkl_sample, utid)};
    bool ok = true;
    for (size_t block = 0; ok && block < samples->block_count; block++) {
        if (!tkl_rows_load(&rows, indexer->trace, samples, block))
            continue;
        const int64_t *ts = tkl_rows_column(&rows, tkl_sample, ts),
                      *utid = tkl_rows_column(&rows, tkl_sample, utid);
        for (size_t i = 0; ok && i < rows.count; i++)
            ok = add(indexer, utid[i], (struct tkl_thread_sample){ts[i], rows.first + (int64_t)i},
                     err);
    }
    tkl_rows_deinit(&rows);
    return ok;
}

bool tkl_trace_index_samples(struct tkl_trace *trace, struct tkl_error *err)
{
    const struct tkl_stream *samples = tkl_trace_stream(trace, TKL_KIND_SAMPLE, 0);
    struct indexer indexer = {trace};
    tkl_trace_table(trace, TKL_KIND_THREAD, &indexer.thread_count);
    trace->streams[TKL_KIND_THREAD_SAMPLE].count = 0; // whatever a file says
    if (!samples || samples->row_count > TKL_MOST_INDEXED_SAMPLES || !indexer.thread_count)
        return true;
    size_t share = TKL_MIN(MOST_PENDING_ROWS / indexer.thread_count, TKL_BLOCK_ROWS);
    indexer.block_rows = TKL_MAX(share, LEAST_BLOCK_ROWS);
    if (!(indexer.threads = calloc(indexer.thread_count, sizeof *indexer.threads)))
        return tkl_fail_memory(err);
    bool ok = add_all(&indexer, samples, err);
    for (size_t utid = 0; utid < indexer.thread_count; utid++) {
        struct thread *thread = &indexer.threads[utid];
        ok = ok &&
             (!thread->list || (flush(thread, err) &&
                                (tkl_trace_add_stream(trace, tkl_stream_of_list(thread->list)) ||
                                 tkl_fail_memory(err))));
        tkl_rows_deinit(&thread->pending);
    }
    free(indexer.threads);
    return ok;
}
