// A trace's names and catalog tables, fetched from its file when first wanted.
#include "model/row_block.h"
#include "model/trace_state.h"

static const struct tkl_stat names_cut = {"names_cut", TKL_DATA_LOSS,
                                          "names that were cut to their first MiB"};

static void take_names(struct tkl_trace *trace, const struct tkl_rows *rows, struct tkl_name *page,
                       size_t first_id)
{
    uint64_t count = trace->names.count;
    for (size_t i = 0; i < rows->count; i++) {
        uint64_t id = (uint64_t)rows->first + i;
        const struct tkl_name_row *row = tkl_rows_at(rows, i);
        if (id == 0 || id - first_id >= TKL_NAME_PAGE || (uint64_t)row->text >= count)
            continue;
        struct tkl_name *name = &page[id - first_id];
        *name = (struct tkl_name){.plain = (tkl_name_id)row->text,
                                  .category = (tkl_name_id)row->category,
                                  .file = (tkl_name_id)row->file,
                                  .line = (uint32_t)row->line};
        struct tkl_str text = tkl_rows_bytes(rows, i);
        if (name->plain) {
            name->text = tkl_arena_copy(&trace->names.arena, text);
            name->size = name->text ? (uint32_t)text.size : 0;
            tkl_trace_allocated(trace, name->text != NULL);
        }
    }
}

// The caller holds the names' mutex.
static void load_name_page(struct tkl_trace *trace, size_t number)
{
    if (trace->names.pages[number])
        return;
    struct tkl_name *page = calloc(TKL_NAME_PAGE, sizeof *page);
    if (!page) {
        tkl_trace_allocated(trace, false);
        return;
    }
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_NAME_ROW, 0);
    int64_t first = (int64_t)(number * TKL_NAME_PAGE);
    struct tkl_rows rows = {0};
    for (size_t i = stream ? tkl_stream_reach(trace, stream, first) : 0;
         stream && i < stream->block_count &&
         tkl_stream_block(trace, stream, i)->first < first + TKL_NAME_PAGE;
         i++) {
        if (tkl_rows_load(&rows, trace, stream, i))
            take_names(trace, &rows, page, (size_t)first);
    }
    tkl_rows_deinit(&rows);
    trace->names.pages[number] = page;
}

size_t tkl_trace_name_count(const struct tkl_trace *trace)
{
    return trace->names.count;
}

const struct tkl_name *tkl_trace_name(struct tkl_trace *trace, int64_t id)
{
    static const struct tkl_name none;
    if ((uint64_t)id >= trace->names.count)
        return &none;
    const struct tkl_name *name = tkl_name_table_at(&trace->names, (size_t)id);
    if (TKL_LIKELY(name))
        return name;
    tkl_mutex_lock(&trace->names.mutex);
    load_name_page(trace, (size_t)id / TKL_NAME_PAGE);
    tkl_mutex_unlock(&trace->names.mutex);
    name = tkl_name_table_at(&trace->names, (size_t)id);
    return name ? name : &none;
}

static tkl_name_id look_up(struct tkl_trace *trace, struct tkl_str text, bool add)
{
    struct tkl_name_table *names = &trace->names;
    tkl_mutex_lock(&names->mutex);
    for (size_t page = names->hashed / TKL_NAME_PAGE;
         names->hashed < names->count && page * TKL_NAME_PAGE < names->count; page++)
        load_name_page(trace, page);
    tkl_name_id id = tkl_name_table_intern(names, text, add);
    bool was_searched = names->hashed >= names->count;
    tkl_mutex_unlock(&names->mutex);
    tkl_trace_allocated(trace, id || was_searched);
    return id;
}

tkl_name_id tkl_trace_find_name(struct tkl_trace *trace, struct tkl_str text)
{
    return look_up(trace, text, false);
}

tkl_name_id tkl_trace_intern(struct tkl_trace *trace, struct tkl_str text)
{
    if (text.size > TKL_MAX_NAME_BYTES) {
        text.size = TKL_MAX_NAME_BYTES;
        tkl_trace_tally(trace, &names_cut, 1, TKL_NO_OFFSET, NULL);
    }
    tkl_name_id id = look_up(trace, text, true);
    tkl_trace_allocated(trace, id != 0);
    return id;
}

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

// Posting one tally can make another, since it reads names.
static void post_tallies(struct tkl_trace *trace)
{
    loaded_table(trace, TKL_KIND_STATS);
    tkl_array_sort(&trace->tallies, compare_tallies); // the same order on every run
    while (trace->tallies.count) {
        struct tkl_tally tally = trace->tallies.items[--trace->tallies.count];
        post_tally(trace, &tally);
    }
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
