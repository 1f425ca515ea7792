#include "model/row_writer.h"

#include "model/builder_state.h"
#include "model/row_block.h"

static const struct tkl_stat values_cut = {
    "values_cut", TKL_DATA_LOSS,
    "messages and sets of arguments that were cut to their first 16 MiB"};

struct tkl_row_writer {
    struct tkl_writer base;
    struct tkl_rows rows;
    size_t granted_bytes;
};

// Leaves the rows empty.
static void store(struct tkl_writer *base, struct tkl_rows *rows)
{
    struct tkl_builder *builder = base->builder;
    enum tkl_kind kind = base->list->kind;
    rows->first = base->list->row_count;
    if (!rows->count || !tkl_builder_prepare_block(builder) ||
        !tkl_builder_allocated(builder, rows->by_column || tkl_rows_sort(rows))) {
        tkl_rows_reset(rows, kind, rows->first);
        return;
    }
    if (tkl_kind_is_within_bounds(kind)) {
        struct tkl_bounds bounds = tkl_rows_bounds(rows, kind);
        tkl_builder_cover(builder, bounds.start_ts, bounds.end_ts);
    }
    struct tkl_error err;
    if (!tkl_block_list_put_rows(base->list, rows, &err))
        tkl_builder_fail(builder, &err);
}

static void seal(struct tkl_writer *base)
{
    store(base, &((struct tkl_row_writer *)base)->rows);
}

static void destroy(struct tkl_writer *base)
{
    tkl_rows_deinit(&((struct tkl_row_writer *)base)->rows);
}

static void rest(struct tkl_writer *base)
{
    struct tkl_row_writer *writer = (struct tkl_row_writer *)base;
    seal(base);
    tkl_rows_deinit(&writer->rows);
    tkl_rows_reset(&writer->rows, base->list->kind, 0);
    tkl_builder_release(base->builder, writer->granted_bytes);
    writer->granted_bytes = 0;
}

void tkl_rows_flush(struct tkl_row_writer *writer)
{
    rest(&writer->base);
}

static void init(struct tkl_writer *base)
{
    base->rest = rest;
    base->seal = seal;
    base->destroy = destroy;
    tkl_rows_reset(&((struct tkl_row_writer *)base)->rows, base->list->kind, 0);
}

struct tkl_row_writer *tkl_builder_rows(struct tkl_builder *builder, enum tkl_kind kind,
                                        int64_t owner)
{
    return (struct tkl_row_writer *)tkl_builder_writer(builder, kind, owner,
                                                       sizeof(struct tkl_row_writer), init);
}

// Seals the block if it is full, or if the budget has no room for it to grow.
static TKL_COLD void grow_or_seal(struct tkl_row_writer *writer, size_t used_bytes)
{
    if (!tkl_rows_full(&writer->rows) &&
        tkl_builder_grant(writer->base.builder, writer->granted_bytes, 2 * used_bytes))
        writer->granted_bytes = 2 * used_bytes;
    else
        seal(&writer->base);
}

void tkl_rows_append(struct tkl_row_writer *writer, const void *row, struct tkl_str bytes)
{
    struct tkl_rows *rows = &writer->rows;
    if (TKL_UNLIKELY(bytes.size > TKL_MAX_ROW_BYTES)) {
        bytes.size = TKL_MAX_ROW_BYTES;
        tkl_builder_count(writer->base.builder, &values_cut, 1);
    }
    if (TKL_UNLIKELY(!tkl_rows_push(rows, row, bytes)))
        tkl_builder_allocated(writer->base.builder, false);
    size_t used_bytes = rows->count * rows->width * sizeof(int64_t) + rows->bytes.size;
    if (TKL_UNLIKELY(used_bytes > writer->granted_bytes || tkl_rows_full(rows)))
        grow_or_seal(writer, used_bytes);
}

void tkl_rows_append_columns(struct tkl_row_writer *writer, int64_t *cells, size_t count)
{
    struct tkl_rows rows = {count, writer->rows.width, .by_column = true, .cells.items = cells};
    store(&writer->base, &rows);
}

void tkl_builder_append(struct tkl_builder *builder, enum tkl_kind kind, int64_t owner,
                        const void *row, struct tkl_str bytes)
{
    const struct tkl_frame *frame = kind == TKL_KIND_FRAME && builder->store->shares ? row : NULL;
    if (frame && frame->dur > builder->longest_frame.dur)
        builder->longest_frame = *frame;
    struct tkl_row_writer *writer = tkl_builder_rows(builder, kind, owner);
    if (writer)
        tkl_rows_append(writer, row, bytes);
}

void tkl_builder_counter(struct tkl_builder *builder, int64_t track_id, int64_t ts, double value)
{
    struct tkl_counter row = {ts, track_id, tkl_real_bits(value)};
    tkl_builder_append(builder, TKL_KIND_COUNTER, track_id, &row, TKL_STR(""));
}
