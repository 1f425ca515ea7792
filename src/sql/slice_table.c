// The table `slice`, from blocks of zones.
#include "sql/slice_table.h"

#include "sql/table.h"

enum {
    PARENT_ROW = TKL_SLICE_COLUMN_COUNT,
    SELECTED
};

struct block {
    const struct tkl_sql_table *table;
    struct tkl_place place;
    struct tkl_decoder *decoder;
};

// Row 0 of the decoded block is no zone, so its row 1 is the page's row 0.
#define FILL(value)                          \
    for (size_t row = 1; row < count; row++) \
    out[row - 1] = (value)

static void fill_from_site(struct tkl_trace *trace, const struct tkl_slices *zones, int column,
                           int64_t *restrict out)
{
    // Few sites make up most of a block.
    struct {
        tkl_name_id site;
        uint32_t value;
    } seen[1024] = {0};

    for (size_t row = 1, count = zones->count; row < count; row++) {
        tkl_name_id id = zones->name[row];
        size_t slot = id % TKL_COUNT_OF(seen);
        if (TKL_UNLIKELY(seen[slot].site != id)) {
            const struct tkl_name *site =
                column == TKL_SLICE_name ? NULL : tkl_trace_name(trace, id);
            seen[slot].site = id;
            seen[slot].value = !site                             ? tkl_trace_plain_name(trace, id)
                               : column == TKL_SLICE_category    ? site->category
                               : column == TKL_SLICE_source_file ? site->file
                                                                 : site->line;
        }
        out[row - 1] = seen[slot].value;
    }
    if (column == TKL_SLICE_source_line)
        for (size_t row = 1; row < zones->count; row++)
            out[row - 1] = out[row - 1] ? out[row - 1] : TKL_NONE;
}

static void fill_arg_sets(const struct block *block, int64_t *out)
{
    const struct tkl_slices *zones = &block->decoder->slices;
    struct tkl_trace *trace = block->table->source->trace;
    const struct tkl_segment *track = block->place.segment;
    struct tkl_rows *scratch = &block->decoder->rows;
    for (size_t row = 1; row < zones->own; row++)
        tkl_args_find_sets(trace, track, tkl_slices_ordinal(zones, row), 1, scratch, &out[row - 1]);
    tkl_args_find_sets(trace, track, zones->first, zones->count - zones->own, scratch,
                       &out[zones->own - 1]);
}

TKL_VECTORIZED static void fill(const struct block *block, int column, int64_t *restrict out)
{
    const struct tkl_slices zones = block->decoder->slices;
    const struct tkl_source *source = block->table->source;
    const int64_t first_id = block->place.segment->first;
    const size_t count = zones.count;

    switch (column) {
    case TKL_SLICE_id:
        for (size_t row = 1; row < zones.own; row++)
            out[row - 1] = first_id + zones.inherited_ordinals[row];
        for (size_t row = zones.own; row < count; row++)
            out[row - 1] = first_id + zones.first + (int64_t)(row - zones.own);
        break;
    case TKL_SLICE_ts:
        FILL(zones.ts[row]);
        break;
    case TKL_SLICE_dur:
    case TKL_SLICE__sum_dur:
    case TKL_SLICE__min_dur:
    case TKL_SLICE__max_dur:
        FILL(tkl_slices_dur(&zones, row));
        break;
    case TKL_SLICE_track_id:
        FILL(block->place.segment->stream->owner);
        break;
    case TKL_SLICE_depth:
        FILL(zones.depth[row]);
        break;
    case TKL_SLICE_parent_id:
        FILL(zones.parent[row] ? first_id + tkl_slices_ordinal(&zones, zones.parent[row])
                               : TKL_NONE);
        break;
    case TKL_SLICE_arg_set_id:
        fill_arg_sets(block, out);
        break;
    case TKL_SLICE_self_dur:
    case TKL_SLICE__sum_self_dur:
    case TKL_SLICE__min_self_dur:
    case TKL_SLICE__max_self_dur:
        FILL(zones.self_dur[row]);
        break;
    case TKL_SLICE_end_ts:
        FILL(zones.end_ts[row]);
        break;
    case TKL_SLICE__end:
        FILL(zones.ts[row] + tkl_slices_dur(&zones, row));
        break;
    case TKL_SLICE__rows:
        FILL(1);
        break;
    case PARENT_ROW:
        FILL((int64_t)zones.parent[row] - 1);
        break;
    case SELECTED:
        FILL(tkl_filter_has_time(&source->filter, zones.ts[row], zones.end_ts[row]));
        break;
    default:
        fill_from_site(source->trace, &zones, column, out);
    }
}

static bool load(const struct tkl_sql_table *table, struct tkl_place place,
                 struct tkl_decoder *decoder, struct tkl_page *page)
{
    struct tkl_slices *zones = &decoder->slices;
    if (!tkl_slices_load(zones, table->source->trace, place.segment->stream, place.block))
        return tkl_page_resize(page, 0);
    if (!tkl_page_resize(page, zones->count - 1))
        return false;
    page->own = zones->own - 1;
    for (int column = 0; column < table->column_count; column++)
        if (page->cells[column])
            fill(&(struct block){table, place, decoder}, column, page->cells[column]);
    return true;
}

void tkl_slice_table_describe(struct tkl_sql_table *table)
{
#define ADD(name, type) \
    tkl_sql_table_add_column(table, (struct tkl_sql_column){#name, TKL_CELL_##type});
    TKL_SLICE_COLUMNS(ADD)
    table->reach = tkl_sql_table_add_column(table, (struct tkl_sql_column){0});
    if (tkl_sql_table_is_filtered(table))
        table->selected = tkl_sql_table_add_column(table, (struct tkl_sql_column){0});
    table->name = "slice";
    table->alias = TKL_SLICE_arg_set_id;
    table->owner = TKL_SLICE_track_id;
    table->parent = TKL_SLICE_parent_id;
    table->ts = TKL_SLICE_ts;
    table->end_ts = TKL_SLICE_end_ts;
    table->sum = TKL_SLICE__end;
    table->load = load;
}
