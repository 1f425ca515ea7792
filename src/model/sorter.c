#include "model/sorter.h"

#include "base/varint.h"
#include "model/builder_state.h"

// A chunk is records in order, each: the step from the last key (zigzag), twice the size, plus
// 1 if an order other than 0 follows, and the bytes.
// Chunks that follow on from each other form a run, and runs are merged.
enum {
    CHUNK_BYTES = 256 << 10,
    FEWEST_RUNS = 16,
    MOST_RUNS = 128,
};

struct tkl_sorted_chunk {
    struct tkl_block block;
    struct tkl_sort_key last;
    bool starts_run;
};

struct run {
    struct tkl_sort_key key;
    struct tkl_str record;
    struct tkl_cursor in;
    size_t next_chunk, end_chunk;
    struct tkl_workspace *work;
};

struct tkl_merge {
    size_t run_count, heap_count;
    bool started;
    struct run *heap[MOST_RUNS]; // an earlier run wins a tie, and so has the lower address
    struct run runs[];
};

static struct tkl_store *store_of(const struct tkl_sorter *sorter)
{
    struct tkl_builder *builder = sorter->builder;
    return builder->store->shares ? builder->store : &builder->trace->scratch;
}

// Only the first time counts.
static void discard(struct tkl_sorter *sorter, size_t chunk)
{
    struct tkl_block *block = &sorter->stored.items[chunk].block;
    if (block->size)
        tkl_store_discard(store_of(sorter), block);
    block->size = 0;
}

static bool before(struct tkl_sort_key a, struct tkl_sort_key b)
{
    return (a.key < b.key) | ((a.key == b.key) & (a.order < b.order));
}

// Returns where the record's bytes go, with 8 to spare; or NULL.
static TKL_INLINE uint8_t *start_record(struct tkl_buffer *out, int64_t previous,
                                        struct tkl_sort_key key, size_t size)
{
    uint8_t *room = tkl_buffer_reserve(out, 4 * TKL_VARINT_MAX + size);
    if (!room)
        return NULL;
    uint8_t *at = tkl_varint_store_padded(room, tkl_zigzag(key.key - previous));
    at = tkl_store_varint(at, 2 * size + (key.order != 0));
    if (key.order)
        at = tkl_store_varint(at, tkl_zigzag((int64_t)key.order)); // as short near either end
    out->size += (size_t)(at - room) + size;
    return at;
}

static void write_record(struct tkl_buffer *out, int64_t previous, struct tkl_sort_key key,
                         struct tkl_str head, struct tkl_str tail)
{
    uint8_t *at = start_record(out, previous, key, head.size + tail.size);
    if (at && head.size)
        memcpy(at, head.data, head.size);
    if (at && tail.size)
        memcpy(at + head.size, tail.data, tail.size);
}

// `key` holds the previous one.
static TKL_INLINE void read_record(struct tkl_cursor *in, struct tkl_sort_key *key,
                                   struct tkl_str *record)
{
    key->key += tkl_unzigzag(tkl_varint_take(in));
    uint64_t size = tkl_cursor_varint(in);
    key->order = size & 1 ? (uint64_t)tkl_unzigzag(tkl_cursor_varint(in)) : 0;
    *record = tkl_cursor_str(in, size / 2);
}

struct entry {
    struct tkl_sort_key key;
    struct tkl_str record;
};

// A merge sort, which is stable, and which only compares where two halves are in order already.
static void sort_entries(struct entry *entries, struct entry *spare, size_t count)
{
    for (size_t width = 1; width < count; width *= 2) {
        for (size_t middle = width; middle < count; middle += 2 * width) {
            size_t left = middle, end = TKL_MIN(middle + width, count);
            while (left > middle - width && before(entries[middle].key, entries[left - 1].key))
                left--;
            size_t moved = middle - left, right = middle;
            memcpy(spare, entries + left, moved * sizeof *spare);
            for (size_t i = 0; i < moved;) {
                bool from_right = right < end && before(entries[right].key, spare[i].key);
                entries[left++] = from_right ? entries[right] : spare[i];
                right += from_right;
                i += !from_right;
            }
        }
    }
}

static bool sort_chunk(struct tkl_sorter *sorter)
{
    TKL_ARRAY(struct entry) entries = {0};
    struct tkl_cursor in = tkl_cursor_of(tkl_buffer_str(&sorter->chunk));
    bool ok = true;
    for (struct entry entry = {0}; ok && tkl_cursor_left(&in);) {
        read_record(&in, &entry.key, &entry.record);
        ok = tkl_array_push(&entries, entry);
    }
    struct tkl_buffer sorted = {0};
    ok = ok && entries.count && tkl_array_reserve(&entries, 2 * entries.count);
    if (ok) {
        sort_entries(entries.items, entries.items + entries.count, entries.count);
        tkl_buffer_reserve(&sorted, sorter->chunk.size);
        sorter->last.key = 0;
        for (size_t i = 0; i < entries.count; sorter->last = entries.items[i++].key)
            write_record(&sorted, sorter->last.key, entries.items[i].key, entries.items[i].record,
                         TKL_STR(""));
    }
    free(entries.items);
    tkl_buffer_deinit(&sorter->chunk);
    sorter->chunk = sorted;
    sorter->unsorted = false;
    return ok && !sorted.failed;
}

static bool order_chunk(struct tkl_sorter *sorter)
{
    return tkl_builder_allocated(sorter->builder, !sorter->chunk.failed &&
                                                      (!sorter->unsorted || sort_chunk(sorter)));
}

static void store_chunk(struct tkl_sorter *sorter)
{
    struct tkl_builder *builder = sorter->builder;
    if (order_chunk(sorter) && sorter->chunk.size && !builder->trace->failed) {
        struct tkl_str bytes = tkl_buffer_str(&sorter->chunk), record;
        struct tkl_cursor in = tkl_cursor_of(bytes);
        struct tkl_sort_key first = {0};
        read_record(&in, &first, &record);
        size_t count = sorter->stored.count;
        struct tkl_sorted_chunk chunk = {{.size = (int64_t)bytes.size},
                                         sorter->last,
                                         !count ||
                                             before(first, sorter->stored.items[count - 1].last)};
        struct tkl_error err;
        if (tkl_store_write(store_of(sorter), bytes, &chunk.block.offset, &err))
            tkl_builder_allocated(builder, tkl_array_push(&sorter->stored, chunk));
        else
            tkl_builder_fail(builder, &err);
    }
    sorter->chunk.size = 0;
    sorter->last = (struct tkl_sort_key){0};
}

static void make_room(struct tkl_sorter *sorter)
{
    size_t size = sorter->chunk.size, wanted = TKL_MIN(2 * size, CHUNK_BYTES);
    if (size < CHUNK_BYTES && tkl_builder_grant(sorter->builder, sorter->granted_bytes, wanted))
        sorter->granted_bytes = wanted;
    else
        store_chunk(sorter);
}

static TKL_INLINE void end_record(struct tkl_sorter *sorter, struct tkl_sort_key key, bool is_first)
{
    sorter->unsorted |= before(key, sorter->last) & !is_first;
    sorter->last = key;
    sorter->count++;
    if (TKL_UNLIKELY(sorter->chunk.size > sorter->granted_bytes))
        make_room(sorter);
}

void tkl_sorter_add(struct tkl_sorter *sorter, struct tkl_sort_key key, struct tkl_str head,
                    struct tkl_str tail)
{
    bool is_first = !sorter->chunk.size;
    write_record(&sorter->chunk, sorter->last.key, key, head, tail);
    end_record(sorter, key, is_first);
}

void tkl_sorter_add_varint(struct tkl_sorter *sorter, int64_t key, uint32_t number)
{
    bool is_first = !sorter->chunk.size;
    uint8_t bytes[16] = {0};
    size_t size = (size_t)(tkl_varint_store_padded(bytes, number) - bytes);
    uint8_t *at = start_record(&sorter->chunk, sorter->last.key, (struct tkl_sort_key){key}, size);
    if (at)
        memcpy(at, bytes, 8);
    end_record(sorter, (struct tkl_sort_key){key}, is_first);
}

static bool advance(struct tkl_sorter *sorter, struct run *run)
{
    if (TKL_UNLIKELY(!tkl_cursor_left(&run->in))) {
        struct tkl_store *store = store_of(sorter);
        if (run->work)
            discard(sorter, run->next_chunk - 1);
        if (run->next_chunk == run->end_chunk)
            return false;
        if (!run->work)
            run->work = tkl_store_lend(store);
        struct tkl_str bytes;
        struct tkl_error err;
        if (!(run->work
                  ? tkl_store_get(store, run->work, &sorter->stored.items[run->next_chunk++].block,
                                  &bytes, &err)
                  : tkl_fail_memory(&err))) {
            tkl_builder_fail(sorter->builder, &err);
            return false;
        }
        run->in = tkl_cursor_of(bytes);
        run->key.key = 0;
    }
    read_record(&run->in, &run->key, &run->record);
    return true;
}

static bool run_before(const struct run *a, const struct run *b)
{
    return a < b ? !before(b->key, a->key) : before(a->key, b->key);
}

static void sink(struct tkl_merge *merge, size_t i)
{
    struct run **heap = merge->heap, *run = heap[i];
    for (size_t child; (child = 2 * i + 1) < merge->heap_count; i = child) {
        child += child + 1 < merge->heap_count && run_before(heap[child + 1], heap[child]);
        if (!run_before(heap[child], run))
            break;
        heap[i] = heap[child];
    }
    heap[i] = run;
}

static void end_merge(struct tkl_sorter *sorter)
{
    for (size_t i = 0; sorter->merge && i < sorter->merge->run_count; i++)
        tkl_store_take_back(store_of(sorter), sorter->merge->runs[i].work);
    free(sorter->merge);
    sorter->merge = NULL;
}

static size_t count_runs(const struct tkl_sorter *sorter)
{
    size_t runs = 0;
    for (size_t i = 0; i < sorter->stored.count; i++)
        runs += sorter->stored.items[i].starts_run;
    return runs;
}

// Takes up to `most` runs, from `*chunk` on. With no stored chunks, the one run is the latest
// chunk.
static bool start_merge(struct tkl_sorter *sorter, size_t *chunk, size_t most)
{
    struct tkl_merge *merge = sorter->merge = calloc(1, sizeof *merge + most * sizeof(struct run));
    if (!merge)
        return tkl_builder_allocated(sorter->builder, false);
    do {
        struct run *run = &merge->runs[merge->run_count++];
        run->in = tkl_cursor_of(tkl_buffer_str(&sorter->chunk));
        run->next_chunk = *chunk;
        while (*chunk < sorter->stored.count &&
               (*chunk == run->next_chunk || !sorter->stored.items[*chunk].starts_run))
            ++*chunk;
        run->end_chunk = *chunk;
        if (advance(sorter, run))
            merge->heap[merge->heap_count++] = run;
    } while (*chunk < sorter->stored.count && merge->run_count < most);
    for (size_t i = merge->heap_count / 2; i--;)
        sink(merge, i);
    return true;
}

static bool merge_next(struct tkl_sorter *sorter, struct tkl_sort_key *key, struct tkl_str *record)
{
    struct tkl_merge *merge = sorter->merge;
    if (merge->started && merge->heap_count) {
        if (!advance(sorter, merge->heap[0]))
            merge->heap[0] = merge->heap[--merge->heap_count];
        if (merge->heap_count > 1)
            sink(merge, 0);
    }
    merge->started = true;
    if (!merge->heap_count)
        return false;
    *key = merge->heap[0]->key;
    *record = merge->heap[0]->record;
    return true;
}

// Each run may need a chunk in memory, in a buffer that grows to twice that size.
static size_t runs_at_once(const struct tkl_sorter *sorter)
{
    size_t affordable = tkl_builder_buffer_budget(sorter->builder) / 2 / CHUNK_BYTES;
    return TKL_MIN(TKL_MAX(affordable, FEWEST_RUNS), MOST_RUNS);
}

static void lengthen_runs(struct tkl_sorter *sorter)
{
    struct tkl_sorter longer = {sorter->builder};
    for (size_t chunk = 0;
         chunk < sorter->stored.count && start_merge(sorter, &chunk, runs_at_once(sorter));) {
        struct tkl_sort_key key;
        for (struct tkl_str record; merge_next(sorter, &key, &record);)
            tkl_sorter_add(&longer, key, record, TKL_STR(""));
        store_chunk(&longer);
        end_merge(sorter);
    }
    tkl_sorter_deinit(sorter);
    *sorter = longer;
}

bool tkl_sorter_next(struct tkl_sorter *sorter, struct tkl_sort_key *key, struct tkl_str *record)
{
    if (TKL_UNLIKELY(!sorter->merge)) {
        if (!sorter->count || !order_chunk(sorter))
            return false;
        if (sorter->stored.count)
            store_chunk(sorter);
        while (count_runs(sorter) > runs_at_once(sorter))
            lengthen_runs(sorter);
        size_t chunk = 0, runs = count_runs(sorter);
        if (!start_merge(sorter, &chunk, TKL_MAX(runs, 1)))
            return false;
    }
    return merge_next(sorter, key, record);
}

size_t tkl_sorter_next_varints(struct tkl_sorter *sorter, uint32_t refused_bits, int64_t *keys,
                               uint32_t *numbers, size_t most)
{
    struct tkl_merge *merge = sorter->merge;
    if (!merge || merge->heap_count != 1)
        return 0;
    struct run *run = merge->heap[0];
    struct tkl_cursor in = run->in;
    struct tkl_sort_key key = run->key;
    size_t count = 0;
    for (struct tkl_str record; count < most && tkl_cursor_left(&in); count++) {
        read_record(&in, &key, &record);
        struct tkl_cursor rest = {(const uint8_t *)record.data, in.end};
        uint64_t number = tkl_varint_take(&rest);
        if (rest.at != in.at || (number & refused_bits) || number > UINT32_MAX)
            break;
        run->in.at = in.at;
        run->key.key = keys[count] = key.key;
        numbers[count] = (uint32_t)number;
    }
    return count;
}

void tkl_sorter_forget(struct tkl_sorter *sorter, int64_t key)
{
    store_chunk(sorter);
    struct tkl_sorted_chunk *chunks = sorter->stored.items;
    size_t kept = 0;
    for (size_t i = 0; i < sorter->stored.count; i++) {
        if (chunks[i].last.key >= key) {
            chunks[kept++] = chunks[i];
            continue;
        }
        discard(sorter, i);
        if (i + 1 < sorter->stored.count)
            chunks[i + 1].starts_run |= chunks[i].starts_run;
    }
    sorter->stored.count = kept;
    if (!kept)
        tkl_sorter_deinit(sorter);
}

bool tkl_sorter_share(struct tkl_sorter *copy, struct tkl_sorter *sorter)
{
    store_chunk(sorter);
    copy->count = sorter->count;
    for (size_t i = 0; i < sorter->stored.count; i++) {
        if (!tkl_array_push(&copy->stored, sorter->stored.items[i]))
            return false;
        tkl_store_share(store_of(copy), &sorter->stored.items[i].block);
    }
    return true;
}

void tkl_sorter_deinit(struct tkl_sorter *sorter)
{
    end_merge(sorter);
    for (size_t i = 0; i < sorter->stored.count && store_of(sorter)->shares; i++)
        discard(sorter, i);
    if (sorter->granted_bytes)
        tkl_builder_release(sorter->builder, sorter->granted_bytes);
    tkl_buffer_deinit(&sorter->chunk);
    free(sorter->stored.items);
    *sorter = (struct tkl_sorter){sorter->builder};
}
