// Finds streams and their blocks, through lists in memory or through the pages of a file's index.
#include "model/row_block.h"
#include "model/trace_state.h"

struct tkl_block_list *tkl_trace_add_list(struct tkl_trace *trace, struct tkl_store *store,
                                          enum tkl_kind kind, int64_t owner)
{
    struct tkl_block_list *list = malloc(sizeof *list);
    tkl_mutex_lock(&trace->mutex);
    bool ok = list && tkl_array_push(&trace->lists, list);
    tkl_mutex_unlock(&trace->mutex);
    if (!ok) {
        free(list);
        tkl_trace_allocated(trace, false);
        return NULL;
    }
    *list = (struct tkl_block_list){.kind = kind, .owner = owner, .store = store};
    return list;
}

bool tkl_trace_add_stream(struct tkl_trace *trace, struct tkl_stream stream)
{
    stream.first_id = tkl_trace_row_count(trace, stream.kind);
    return tkl_trace_allocated(trace, tkl_array_push(&trace->streams[stream.kind], stream));
}

static bool add_listed_stream(struct tkl_trace *trace, const struct tkl_block_list *list)
{
    struct tkl_stream stream = tkl_stream_of_list(list);
    return !stream.block_count || tkl_trace_add_stream(trace, stream);
}

static int compare_lists(const void *first, const void *second)
{
    const struct tkl_block_list *a = *(struct tkl_block_list *const *)first;
    const struct tkl_block_list *b = *(struct tkl_block_list *const *)second;
    return a->kind != b->kind ? TKL_ORDER(a->kind, b->kind) : TKL_ORDER(a->owner, b->owner);
}

bool tkl_trace_list_streams(struct tkl_trace *trace)
{
    tkl_array_sort(&trace->lists, compare_lists);
    for (size_t i = 0; i < trace->lists.count; i++) {
        tkl_block_list_close(trace->lists.items[i]);
        if (!add_listed_stream(trace, trace->lists.items[i]))
            return false;
    }
    return true;
}

bool tkl_trace_replace_frames(struct tkl_trace *trace, const struct tkl_frame *frames, size_t count,
                              struct tkl_error *err)
{
    struct tkl_block_list *list = tkl_trace_add_list(trace, &trace->scratch, TKL_KIND_FRAME, 0);
    struct tkl_rows rows = {0};
    tkl_rows_reset(&rows, TKL_KIND_FRAME, 0);
    bool ok = list || tkl_fail_memory(err);
    for (size_t i = 0; ok && i < count; i++)
        ok = tkl_block_list_add_row(list, &rows, &frames[i], TKL_STR(""), err);
    ok = ok && tkl_block_list_put_rows(list, &rows, err);
    tkl_rows_deinit(&rows);
    trace->streams[TKL_KIND_FRAME].count = 0;
    return ok && (add_listed_stream(trace, list) || tkl_fail_memory(err));
}

const struct tkl_stream *tkl_trace_streams(const struct tkl_trace *trace, enum tkl_kind kind,
                                           size_t *count)
{
    *count = trace->streams[kind].count;
    return trace->streams[kind].items;
}

const struct tkl_stream *tkl_trace_stream(const struct tkl_trace *trace, enum tkl_kind kind,
                                          int64_t owner)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, kind, &count);
    TKL_BISECT(i, count, streams[at].owner >= owner)
    return i < count && streams[i].owner == owner ? &streams[i] : NULL;
}

int64_t tkl_trace_row_count(const struct tkl_trace *trace, enum tkl_kind kind)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, kind, &count);
    return count ? streams[count - 1].first_id + streams[count - 1].row_count : 0;
}

int64_t tkl_trace_slice_id(const struct tkl_trace *trace, int64_t track_id, int64_t ordinal)
{
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_ZONES, track_id);
    return stream && ordinal >= 0 && ordinal < stream->row_count ? stream->first_id + ordinal
                                                                 : TKL_NONE;
}

bool tkl_trace_claim_blocks(struct tkl_trace *trace, const struct tkl_rows *rows,
                            struct tkl_error *err)
{
    uint64_t file_bytes = (uint64_t)trace->file.size_bytes;
    if (!trace->claimed && !(trace->claimed = calloc(file_bytes / TKL_ENVELOPE_BYTES / 8 + 1, 1)))
        return tkl_fail_memory(err);
    for (size_t i = 0; i < rows->count; i++) {
        const struct tkl_block *block = tkl_rows_at(rows, i);
        uint64_t bit = (uint64_t)block->offset / TKL_ENVELOPE_BYTES;
        if ((uint64_t)block->offset >= file_bytes || (trace->claimed[bit / 8] >> bit % 8 & 1) ||
            (uint64_t)block->size > file_bytes - (uint64_t)trace->claimed_bytes)
            return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET,
                            "the index lists blocks that overlap, or lie outside the file");
        trace->claimed[bit / 8] |= (uint8_t)(1 << bit % 8);
        trace->claimed_bytes += block->size;
    }
    return true;
}

const struct tkl_rows *tkl_trace_load_page(struct tkl_trace *trace, struct tkl_index_page *page)
{
    if (!page->rows) {
        tkl_mutex_lock(&trace->loading_pages);
        struct tkl_rows *rows = page->rows ? NULL : calloc(1, sizeof *rows);
        struct tkl_error err;
        if (rows && !(tkl_rows_get(rows, &trace->stored, &page->block, &err) &&
                      tkl_trace_claim_blocks(trace, rows, &err))) {
            tkl_rows_deinit(rows);
            tkl_trace_lose_block(trace, &page->block, &err);
        }
        if (rows)
            page->rows = rows;
        tkl_mutex_unlock(&trace->loading_pages);
    }
    const struct tkl_rows *rows = page->rows;
    tkl_trace_allocated(trace, rows != NULL);
    return rows && rows->count ? rows : NULL;
}

static struct tkl_index_page *page_of(const struct tkl_trace *trace, size_t entry)
{
    struct tkl_index_page *pages = trace->pages.items;
    TKL_BISECT(i, trace->pages.count,
               (size_t)(pages[at].block.first + pages[at].block.count) > entry)
    return &pages[i];
}

const struct tkl_block *tkl_stream_entry(struct tkl_trace *trace, const struct tkl_stream *stream,
                                         size_t index, struct tkl_str *outcomes)
{
    static const struct tkl_block nothing = {.min_key = INT64_MAX, .max_key = INT64_MIN};
    if (stream->list) {
        *outcomes = tkl_block_list_outcomes(stream->list, index);
        return &stream->list->blocks.items[index].block;
    }
    *outcomes = TKL_STR("");
    const struct tkl_rows *rows =
        tkl_trace_load_page(trace, page_of(trace, stream->first_block + index));
    if (!rows)
        return &nothing;
    size_t row = stream->first_block + index - (size_t)rows->first;
    const struct tkl_block *block = tkl_rows_at(rows, row);
    *outcomes = tkl_rows_bytes(rows, row);
    bool fits = block->kind == stream->kind && block->first >= 0 && block->count >= 0 &&
                block->count <= stream->row_count - block->first;
    return fits ? block : &nothing;
}

const struct tkl_block *tkl_stream_block(struct tkl_trace *trace, const struct tkl_stream *stream,
                                         size_t index)
{
    struct tkl_str outcomes;
    return tkl_stream_entry(trace, stream, index, &outcomes);
}

static bool has_keys(const struct tkl_block *block, int64_t min_key, int64_t max_key)
{
    return block->max_key >= min_key && block->min_key <= max_key;
}

size_t tkl_stream_seek(struct tkl_trace *trace, const struct tkl_stream *stream, size_t index,
                       int64_t min_key, int64_t max_key)
{
    while (index < stream->block_count) {
        size_t end = stream->block_count;
        if (!stream->list) {
            const struct tkl_block *page = &page_of(trace, stream->first_block + index)->block;
            end = TKL_MIN(end, (size_t)(page->first + page->count) - stream->first_block);
            if (!has_keys(page, min_key, max_key))
                index = end;
        }
        for (; index < end; index++) {
            const struct tkl_block *block = tkl_stream_block(trace, stream, index);
            if (has_keys(block, min_key, max_key))
                return index;
            // Zone blocks alone are in order of time.
            if (block->kind == TKL_KIND_ZONES && block->min_key > max_key)
                return stream->block_count;
        }
    }
    return stream->block_count;
}

static bool reaches(const struct tkl_block *block, int64_t ordinal)
{
    return block->first + block->count > ordinal;
}

size_t tkl_stream_reach(struct tkl_trace *trace, const struct tkl_stream *stream, int64_t ordinal)
{
    TKL_BISECT(i, stream->block_count, reaches(tkl_stream_block(trace, stream, at), ordinal))
    return i;
}

size_t tkl_stream_find(struct tkl_trace *trace, const struct tkl_stream *stream, int64_t ordinal)
{
    size_t i = tkl_stream_reach(trace, stream, ordinal);
    return i < stream->block_count && tkl_stream_block(trace, stream, i)->first <= ordinal
               ? i
               : stream->block_count;
}
