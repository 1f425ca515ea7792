#include "model/row_block.h"

#include "base/heap.h"

enum transform {
    ABOVE_LEAST, // each value less the least of them
    STEPS,       // each value less the one before, zigzagged
};

enum {
    MOST_ROWS = 1 << 20 // in the root of the index, the one block that has no other bound
};

void tkl_rows_deinit(struct tkl_rows *rows)
{
    free(rows->cells.items);
    free(rows->byte_ends.items);
    tkl_buffer_deinit(&rows->bytes);
    *rows = (struct tkl_rows){0};
}

void tkl_rows_reset(struct tkl_rows *rows, enum tkl_kind kind, int64_t first)
{
    rows->count = rows->byte_ends.count = rows->bytes.size = 0;
    rows->width = tkl_schema_of(kind)->column_count;
    rows->first = first;
}

bool tkl_rows_push(struct tkl_rows *rows, const void *row, struct tkl_str bytes)
{
    if (!tkl_array_reserve(&rows->cells, (rows->count + 1) * rows->width))
        return false;
    if (bytes.size || rows->bytes.size) {
        tkl_buffer_put_str(&rows->bytes, bytes);
        if (rows->bytes.failed || !tkl_array_extend(&rows->byte_ends, rows->count) ||
            !tkl_array_push(&rows->byte_ends, rows->bytes.size))
            return false;
    }
    const int64_t *from = row;
    int64_t *to = rows->cells.items + rows->count++ * rows->width;
    for (size_t i = 0; i < rows->width; i++)
        to[i] = from[i];
    return true;
}

static int64_t key_of(const struct tkl_rows *rows, size_t row)
{
    return rows->cells.items[row * rows->width];
}

// Merges the runs that are in order already: there are seldom more than a few.
bool tkl_rows_sort(struct tkl_rows *rows)
{
    struct tkl_heap runs = {0};
    bool ok = true;
    for (size_t i = 1; ok && i < rows->count; i++) {
        if (key_of(rows, i) < key_of(rows, i - 1))
            ok = tkl_heap_push(&runs, key_of(rows, i), i);
    }
    if (ok && runs.count) {
        struct tkl_rows sorted = {.width = rows->width, .first = rows->first};
        ok = tkl_heap_push(&runs, key_of(rows, 0), 0) &&
             tkl_array_reserve(&sorted.cells, rows->cells.capacity);
        while (ok && runs.count) {
            size_t row = runs.items[0].source++;
            ok = tkl_rows_push(&sorted, tkl_rows_at(rows, row), tkl_rows_bytes(rows, row));
            if (row + 1 < rows->count && key_of(rows, row + 1) >= key_of(rows, row))
                tkl_heap_update(&runs, key_of(rows, row + 1));
            else
                tkl_heap_pop(&runs);
        }
        tkl_rows_deinit(rows);
        *rows = sorted;
    }
    free(runs.items);
    return ok;
}

// A column's cells are `step` apart.
static const int64_t *column_of(const struct tkl_rows *rows, size_t column, size_t *step)
{
    *step = rows->by_column ? 1 : rows->width;
    return rows->cells.items + column * (rows->by_column ? rows->count : 1);
}

// `durs` may be NULL.
TKL_VECTORIZED static struct tkl_bounds span_range(const int64_t *keys, const int64_t *durs,
                                                   size_t count, size_t step, int64_t endless)
{
    int64_t low = INT64_MAX, high = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        int64_t key = keys[i * step], dur = durs ? durs[i * step] : 0;
        int64_t end = key + dur < key ? INT64_MAX : key + dur;
        end = dur < 0 ? TKL_MAX(key, endless) : end;
        low = TKL_MIN(low, key);
        high = TKL_MAX(high, end);
    }
    return (struct tkl_bounds){low, high};
}

// `endless` stands for the end of a span that has none.
static struct tkl_bounds key_range(const struct tkl_rows *rows, enum tkl_kind kind, int64_t endless)
{
    enum tkl_shape shape = tkl_schema_of(kind)->shape;
    struct tkl_bounds range = {INT64_MAX, INT64_MIN};
    for (size_t i = 0; kind == TKL_KIND_BLOCK && i < rows->count; i++) {
        const struct tkl_block *block = tkl_rows_at(rows, i);
        range.start_ts = TKL_MIN(range.start_ts, block->min_key);
        range.end_ts = TKL_MAX(range.end_ts, block->max_key);
    }
    if ((shape < TKL_SHAPE_KEYED && kind != TKL_KIND_THREAD_SAMPLE) || !rows->count)
        return range;
    size_t step;
    const int64_t *keys = column_of(rows, 0, &step);
    const int64_t *durs = shape == TKL_SHAPE_SPANS ? column_of(rows, 1, &step) : NULL;
    return span_range(keys, durs, rows->count, step, endless);
}

struct tkl_block tkl_rows_describe(const struct tkl_rows *rows, enum tkl_kind kind)
{
    struct tkl_bounds keys = key_range(rows, kind, INT64_MAX);
    return (struct tkl_block){.kind = kind,
                              .first = rows->first,
                              .count = (int64_t)rows->count,
                              .min_key = keys.start_ts,
                              .max_key = keys.end_ts};
}

struct tkl_bounds tkl_rows_bounds(const struct tkl_rows *rows, enum tkl_kind kind)
{
    return key_range(rows, kind, INT64_MIN);
}

TKL_VECTORIZED static void encode_column(struct tkl_payload *out, const int64_t *restrict cells,
                                         size_t count, uint64_t *restrict values)
{
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = TKL_MIN(least, cells[i]);
        most = TKL_MAX(most, cells[i]);
    }
    // A sample is enough to tell which form has fewer bits.
    size_t plain_bits = 0, step_bits = 0;
    for (size_t i = 1; i < count && least < most; i += 1 + count / 32) {
        plain_bits += tkl_highest_bit((uint64_t)(cells[i] - least) | 1);
        step_bits += tkl_highest_bit(tkl_zigzag(cells[i] - cells[i - 1]) | 1);
    }
    enum transform transform = step_bits < plain_bits ? STEPS : ABOVE_LEAST;
    tkl_buffer_put_u8(&out->bytes, (uint8_t)transform);
    tkl_buffer_put_varint(&out->bytes, tkl_zigzag(transform == STEPS ? cells[0] : least));
    if (least == most) {
        count = 0; // zeroes take no planes, however many
    } else if (transform == STEPS) {
        values[0] = 0;
        for (size_t i = 1; i < count; i++)
            values[i] = tkl_zigzag(cells[i] - cells[i - 1]);
    } else {
        for (size_t i = 0; i < count; i++)
            values[i] = (uint64_t)(cells[i] - least);
    }
    tkl_column_pack(out, values, count);
}

static bool encode(const struct tkl_rows *rows, struct tkl_workspace *work)
{
    struct tkl_payload *out = &work->payload;
    if (!tkl_array_reserve(&work->numbers, 2 * rows->count))
        return false;
    uint64_t *values = work->numbers.items;
    int64_t *gathered = (int64_t *)values + rows->count;
    tkl_buffer_put_varint(&out->bytes, rows->width);
    for (size_t column = 0, step; column < rows->width; column++) {
        const int64_t *cells = column_of(rows, column, &step);
        for (size_t i = 0; step > 1 && i < rows->count; i++)
            gathered[i] = cells[i * step];
        encode_column(out, step > 1 ? gathered : cells, rows->count, values);
    }
    tkl_buffer_put_varint(&out->bytes, rows->bytes.size);
    if (rows->bytes.size) {
        for (size_t i = 0; i < rows->count; i++)
            values[i] = tkl_rows_bytes(rows, i).size;
        tkl_column_pack(out, values, rows->count);
        tkl_buffer_put_str(&out->bytes, tkl_buffer_str(&rows->bytes));
    }
    return true;
}

bool tkl_rows_put(const struct tkl_rows *rows, enum tkl_kind kind, int64_t owner,
                  struct tkl_store *store, struct tkl_block *block, struct tkl_error *err)
{
    *block = tkl_rows_describe(rows, kind);
    struct tkl_workspace *work = tkl_store_lend(store);
    bool ok = work && encode(rows, work) ? tkl_store_put(store, work, owner, block, err)
                                         : tkl_fail_memory(err);
    tkl_store_take_back(store, work);
    return ok;
}

TKL_VECTORIZED static void add_base(int64_t *restrict cells, const uint64_t *restrict values,
                                    size_t count, int64_t base)
{
    for (size_t i = 0; i < count; i++)
        cells[i] = base + (int64_t)values[i];
}

// With no `cells`, passes over the column.
static void decode_column(struct tkl_cursor *in, int64_t *cells, size_t step, size_t count,
                          uint64_t *values)
{
    unsigned transform = tkl_cursor_u8(in);
    int64_t base = tkl_unzigzag(tkl_cursor_varint(in));
    if (cells)
        tkl_column_unpack(in, values, values + count, count);
    else
        tkl_column_skip(in, count);
    if (transform > STEPS)
        tkl_cursor_fail(in);
    if (in->failed || !cells)
        return;
    if (transform == STEPS) {
        for (size_t i = 0; i < count; i++)
            cells[i * step] = base += tkl_unzigzag(values[i]);
    } else if (step == 1) {
        add_base(cells, values, count, base);
    } else {
        for (size_t i = 0; i < count; i++)
            cells[i * step] = base + (int64_t)values[i];
    }
}

// A block from another release may have more columns than the table, or fewer.
static void decode_columns(struct tkl_rows *rows, struct tkl_cursor *in,
                           const struct tkl_schema *schema, size_t stored, size_t count,
                           uint64_t *values)
{
    uint32_t only = rows->only_columns;
    size_t step = only ? 1 : rows->width;
    for (size_t column = 0; column < TKL_MAX(stored, rows->width); column++) {
        bool wanted = column < rows->width && (!only || (only >> column & 1));
        int64_t *cells = wanted ? rows->cells.items + column * (only ? count : 1) : NULL;
        if (column < stored)
            decode_column(in, cells, step, count, values);
        for (size_t i = 0; column >= stored && cells && i < count; i++)
            cells[i * step] = tkl_column_default(&schema->columns[column]);
    }
}

static bool decode_bytes(struct tkl_rows *rows, struct tkl_cursor *in, size_t count,
                         uint64_t *spare)
{
    uint64_t size = tkl_cursor_varint(in);
    if (!size)
        return true;
    if (!tkl_array_reserve(&rows->byte_ends, count))
        return false;
    uint64_t *ends = rows->byte_ends.items;
    tkl_column_unpack(in, ends, spare, count);
    uint64_t end = 0;
    for (size_t i = 0; i < count && !in->failed; i++) {
        if (ends[i] > size - end)
            tkl_cursor_fail(in);
        ends[i] = end += ends[i];
    }
    rows->byte_ends.count = count;
    tkl_buffer_put_str(&rows->bytes, tkl_cursor_str(in, size));
    return !rows->bytes.failed;
}

static bool decode(struct tkl_rows *rows, struct tkl_str payload, const struct tkl_block *block,
                   struct tkl_workspace *work, struct tkl_error *err)
{
    const struct tkl_schema *schema = tkl_schema_of(block->kind);
    struct tkl_cursor in = tkl_cursor_of(payload);
    size_t count = (size_t)block->count;
    size_t stored = tkl_cursor_varint(&in);
    if (!count || count > (block->kind == TKL_KIND_BLOCK ? MOST_ROWS : TKL_BLOCK_ROWS) ||
        stored > 4 * TKL_MAX_COLUMNS)
        return tkl_fail(err, TKL_ERROR_MALFORMED, block->offset, "a block has an impossible size");
    if (!tkl_array_reserve(&rows->cells, count * rows->width) ||
        !tkl_array_reserve(&work->numbers, 2 * count))
        return tkl_fail_memory(err);
    decode_columns(rows, &in, schema, stored, count, work->numbers.items);
    if (!decode_bytes(rows, &in, count, work->numbers.items))
        return tkl_fail_memory(err);
    if (in.failed)
        return tkl_fail(err, TKL_ERROR_MALFORMED, block->offset, "a block of rows is malformed");
    rows->count = count;
    return true;
}

bool tkl_rows_get(struct tkl_rows *rows, struct tkl_store *store, const struct tkl_block *block,
                  struct tkl_error *err)
{
    tkl_rows_reset(rows, (enum tkl_kind)block->kind, block->first);
    struct tkl_workspace *work = tkl_store_lend(store);
    struct tkl_str payload;
    bool ok = work ? tkl_store_get(store, work, block, &payload, err) &&
                         decode(rows, payload, block, work, err)
                   : tkl_fail_memory(err);
    tkl_store_take_back(store, work);
    return ok;
}
