// What all tables share.
#include "sql/table.h"

bool tkl_source_check(struct tkl_source *source, struct tkl_error *err)
{
    if (source->interrupted)
        return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "interrupted");
    return tkl_trace_check(source->trace, err);
}

bool tkl_sql_table_init(struct tkl_sql_table *table, struct tkl_source *source, enum tkl_kind kind)
{
    *table = (struct tkl_sql_table){.kind = kind, .source = source, .locator = TKL_ID_COLUMN};
    table->alias = table->owner = table->parent = table->selected = TKL_NO_COLUMN;
    table->ts = table->end_ts = table->sum = table->reach = TKL_NO_COLUMN;

    const struct tkl_schema *schema = tkl_schema_of(kind);
    if (kind == TKL_KIND_ZONES)
        tkl_slice_table_describe(table);
    else if (kind == TKL_KIND_ZONE_ARGS)
        tkl_args_table_describe(table);
    else if (schema && schema->name)
        tkl_row_table_describe(table);
    return table->name != NULL;
}

void tkl_sql_table_deinit(struct tkl_sql_table *table)
{
    free(table->segments.items);
}

int tkl_sql_table_add_column(struct tkl_sql_table *table, struct tkl_sql_column column)
{
    table->columns[table->column_count] = column;
    return table->column_count++;
}

int tkl_sql_table_find_column(const struct tkl_sql_table *table, const char *name)
{
    for (int i = 0; i < table->column_count; i++)
        if (table->columns[i].name && strcmp(table->columns[i].name, name) == 0)
            return i;
    return TKL_NO_COLUMN;
}

bool tkl_sql_table_is_filtered(const struct tkl_sql_table *table)
{
    const struct tkl_filter *filter = &table->source->filter;
    return filter->from_ts > INT64_MIN || filter->to_ts < INT64_MAX || filter->threads ||
           filter->processes || filter->by_thread;
}

static bool is_wanted(const struct tkl_sql_table *table, const struct tkl_stream *stream)
{
    struct tkl_trace *trace = table->source->trace;
    if (table->kind == TKL_KIND_ZONE_ARGS)
        return stream->kind == TKL_KIND_EVENT ||
               tkl_trace_stream(trace, TKL_KIND_ZONE_ARGS, stream->owner);
    bool is_track = stream->kind == TKL_KIND_ZONES || stream->kind == TKL_KIND_COUNTER;
    return !is_track || !tkl_sql_table_is_filtered(table) ||
           tkl_filter_has_track(&table->source->filter, trace, stream->owner);
}

static bool add_segment(struct tkl_sql_table *table, struct tkl_segment segment)
{
    table->row_count += segment.count;
    return segment.count == 0 || tkl_array_push(&table->segments, segment);
}

static bool add_streams(struct tkl_sql_table *table, enum tkl_kind kind, int64_t first)
{
    size_t count;
    const struct tkl_stream *stream = tkl_trace_streams(table->source->trace, kind, &count);
    for (; count > 0; count--, stream++) {
        struct tkl_segment segment = {stream, first + stream->first_id, stream->row_count};
        if (is_wanted(table, stream) && !add_segment(table, segment))
            return false;
    }
    return true;
}

static bool add_segments(struct tkl_sql_table *table)
{
    struct tkl_trace *trace = table->source->trace;
    if (table->kind == TKL_KIND_ZONE_ARGS)
        return add_streams(table, TKL_KIND_ZONES, 0) &&
               add_streams(table, TKL_KIND_EVENT, tkl_trace_row_count(trace, TKL_KIND_ZONES));
    if (table->ts != TKL_NO_COLUMN)
        return add_streams(table, table->kind, 0);

    if (table->kind == TKL_KIND_STATS)
        tkl_trace_verify(trace);
    size_t count;
    tkl_trace_table(trace, table->kind, &count);
    return add_segment(table, (struct tkl_segment){.count = (int64_t)count});
}

bool tkl_sql_table_open(struct tkl_sql_table *table)
{
    if (!table->opened) {
        table->segments.count = 0;
        table->row_count = 0;
        table->opened = tkl_array_reserve(&table->segments, 1) && add_segments(table);
    }
    return table->opened;
}

const struct tkl_segment *tkl_sql_table_segment(const struct tkl_sql_table *table, int64_t locator)
{
    const struct tkl_segment *found = table->segments.items;
    for (size_t count = table->segments.count; count > 0; count /= 2)
        if (found[count / 2].first + found[count / 2].count <= locator)
            found += count - count / 2;
    return found;
}

bool tkl_sql_table_load(const struct tkl_sql_table *table, struct tkl_place place,
                        struct tkl_decoder *decoder, struct tkl_page *page)
{
    page->own = page->boxes.size = 0;
    return table->load(table, place, decoder, page) && !page->boxes.failed;
}

void tkl_decoder_deinit(struct tkl_decoder *decoder)
{
    tkl_slices_deinit(&decoder->slices);
    tkl_rows_deinit(&decoder->rows);
    free(decoder->args.items);
    tkl_map_deinit(&decoder->latest_args);
}

void tkl_page_deinit(struct tkl_page *page)
{
    free(page->storage.items);
    tkl_buffer_deinit(&page->boxes);
}

bool tkl_page_resize(struct tkl_page *page, size_t count)
{
    if (!tkl_array_reserve(&page->storage, count * tkl_count_bits(page->columns) + 1))
        return false;
    page->count = count;
    for (size_t column = 0, used = 0; column < TKL_SQL_MAX_COLUMNS; column++)
        page->cells[column] =
            page->columns >> column & 1 ? page->storage.items + count * used++ : NULL;
    return true;
}

int64_t tkl_page_box(struct tkl_page *page, struct tkl_str bytes)
{
    tkl_buffer_put_uint(&page->boxes, bytes.size, TKL_BOX_HEADER_BYTES);
    int64_t cell = (int64_t)page->boxes.size;
    tkl_buffer_put_str(&page->boxes, bytes);
    return cell;
}
