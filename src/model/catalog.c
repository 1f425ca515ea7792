// A trace's catalog tables, fetched from its file when first wanted.
#include "model/row_block.h"
#include "model/trace_state.h"

void *tkl_trace_add_row(struct tkl_trace *trace, enum tkl_kind kind)
{
    const struct tkl_schema *schema = tkl_schema_of(kind);
    struct tkl_catalog_table *table = &trace->tables[kind];
    if (!tkl_trace_allocated(
            trace, tkl_array_reserve(&table->cells, (table->count + 1) * schema->column_count)))
        return NULL;
    int64_t *row = table->cells.items + table->count++ * schema->column_count;
    for (size_t i = 0; i < schema->column_count; i++)
        row[i] = tkl_column_default(&schema->columns[i]);
    return row;
}

// A later block replaces the rows of an earlier one.
static void load_table(struct tkl_trace *trace, enum tkl_kind kind)
{
    struct tkl_catalog_table *table = &trace->tables[kind];
    const struct tkl_stream *stream = tkl_trace_stream(trace, kind, 0);
    struct tkl_rows rows = {0};
    for (size_t i = 0; stream && i < stream->block_count; i++) {
        if (!tkl_rows_load(&rows, trace, stream, i))
            continue;
        size_t end = (size_t)rows.first + rows.count;
        while (table->count < end && tkl_trace_add_row(trace, kind))
            ;
        if (table->count >= end)
            memcpy(table->cells.items + (size_t)rows.first * rows.width, rows.cells.items,
                   rows.count * rows.width * sizeof(int64_t));
    }
    tkl_rows_deinit(&rows);
}

static struct tkl_catalog_table *loaded_table(struct tkl_trace *trace, enum tkl_kind kind)
{
    struct tkl_catalog_table *table = &trace->tables[kind];
    if (!table->loaded) {
        tkl_mutex_lock(&trace->loading_tables);
        if (!table->loaded)
            load_table(trace, kind);
        table->loaded = true;
        tkl_mutex_unlock(&trace->loading_tables);
    }
    return table;
}

static void post_tally(struct tkl_trace *trace, const struct tkl_tally *tally)
{
    static const char *const severities[] = {"info", "error", "data_loss"};
    struct tkl_catalog_table *table = loaded_table(trace, TKL_KIND_STATS);
    tkl_name_id name = tkl_trace_intern(trace, tkl_str_of(tally->stat->name));
    struct tkl_stats *row = NULL;
    for (size_t i = 0; !row && i < table->count; i++) {
        if (((struct tkl_stats *)table->cells.items)[i].name == name)
            row = (struct tkl_stats *)table->cells.items + i;
    }
    if (!row && !(row = tkl_trace_add_row(trace, TKL_KIND_STATS)))
        return;
    row->name = name;
    row->severity = tkl_trace_intern(trace, tkl_str_of(severities[tally->stat->severity]));
    row->description = tkl_trace_intern(trace, tkl_str_of(tally->stat->description));
    row->value = tkl_add_clamped(row->value, tally->count);
    if (tally->detail[0] && !row->detail) {
        row->detail = tkl_trace_intern(trace, tkl_str_of(tally->detail));
        row->byte = tally->offset;
    }
}

static int compare_tallies(const void *a, const void *b)
{
    return strcmp(((const struct tkl_tally *)b)->stat->name,
                  ((const struct tkl_tally *)a)->stat->name);
}

static bool take_tally(struct tkl_trace *trace, struct tkl_tally *tally)
{
    tkl_mutex_lock(&trace->mutex);
    tkl_array_sort(&trace->tallies, compare_tallies); // the same order on every run
    bool any = trace->tallies.count;
    if (any)
        *tally = trace->tallies.items[--trace->tallies.count];
    tkl_mutex_unlock(&trace->mutex);
    return any;
}

// Posting one tally can make another, since it reads names.
static void post_tallies(struct tkl_trace *trace)
{
    loaded_table(trace, TKL_KIND_STATS);
    for (struct tkl_tally tally; take_tally(trace, &tally);)
        post_tally(trace, &tally);
}

const void *tkl_trace_table(struct tkl_trace *trace, enum tkl_kind kind, size_t *count)
{
    if (kind == TKL_KIND_STATS)
        post_tallies(trace);
    const struct tkl_catalog_table *table = loaded_table(trace, kind);
    *count = table->count;
    return table->cells.items;
}

const void *tkl_trace_row(struct tkl_trace *trace, enum tkl_kind kind, int64_t id)
{
    size_t count;
    const int64_t *cells = tkl_trace_table(trace, kind, &count);
    return (uint64_t)id < count ? cells + (size_t)id * tkl_schema_of(kind)->column_count : NULL;
}

bool tkl_is_loss(struct tkl_trace *trace, const struct tkl_stats *stat)
{
    return stat->value > 0 &&
           !tkl_str_is(tkl_name_text(tkl_trace_name(trace, stat->severity)), "info");
}

struct tkl_bounds tkl_trace_bounds(struct tkl_trace *trace)
{
    const struct tkl_bounds *bounds = tkl_trace_row(trace, TKL_KIND_BOUNDS, 0);
    return bounds ? *bounds : (struct tkl_bounds){0, 0};
}

void tkl_trace_widen_bounds(struct tkl_trace *trace, struct tkl_bounds more)
{
    if (more.start_ts > more.end_ts)
        return;
    struct tkl_catalog_table *table = loaded_table(trace, TKL_KIND_BOUNDS);
    if (table->count)
        tkl_bounds_widen((struct tkl_bounds *)table->cells.items, more);
    else if (tkl_trace_add_row(trace, TKL_KIND_BOUNDS))
        *(struct tkl_bounds *)table->cells.items = more;
}

const char *tkl_trace_metadata(struct tkl_trace *trace, const char *name)
{
    size_t count;
    const struct tkl_metadata *rows = tkl_trace_table(trace, TKL_KIND_METADATA, &count);
    for (size_t i = 0; i < count; i++) {
        if (tkl_str_is(tkl_name_text(tkl_trace_name(trace, rows[i].name)), name))
            return tkl_trace_name(trace, rows[i].value)->text;
    }
    return NULL;
}

int64_t tkl_trace_track_process(struct tkl_trace *trace, const struct tkl_track *track)
{
    const struct tkl_thread *thread = tkl_trace_row(trace, TKL_KIND_THREAD, track->utid);
    return thread && thread->upid != TKL_NONE ? thread->upid : track->upid;
}
