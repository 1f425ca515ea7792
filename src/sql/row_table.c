// The tables of model/schema.h: their own columns, and a few that follow from those.
#include "model/losses.h"
#include "sql/table.h"

struct tkl_row_view {
    const struct tkl_sql_table *table;
    struct tkl_trace *trace;
    struct tkl_page *page;
    size_t number; // in the page
    int64_t id;
    const void *cells;
    struct tkl_str bytes;
};

static int64_t id(const struct tkl_row_view *row)
{
    return row->id;
}

static int64_t is_idle(const struct tkl_row_view *row)
{
    return row->id == TKL_IDLE;
}

static int64_t is_main_thread(const struct tkl_row_view *row)
{
    const struct tkl_thread *thread = row->cells;
    const struct tkl_process *process = tkl_trace_row(row->trace, TKL_KIND_PROCESS, thread->upid);
    if (!process || process->pid == TKL_NONE || thread->tid == TKL_NONE)
        return TKL_NONE;
    return thread->tid == process->pid;
}

// So that `using (upid)` finds a thread's process even where `track` is joined first.
static int64_t track_process(const struct tkl_row_view *row)
{
    return tkl_trace_track_process(row->trace, row->cells);
}

static int64_t message(const struct tkl_row_view *row)
{
    return tkl_page_box(row->page, row->bytes);
}

static int64_t event_arg_set(const struct tkl_row_view *row)
{
    return row->bytes.size ? tkl_trace_row_count(row->trace, TKL_KIND_ZONES) + row->id : TKL_NONE;
}

static int64_t slice_out(const struct tkl_row_view *row)
{
    const struct tkl_flow *flow = row->cells;
    return tkl_trace_slice_id(row->trace, flow->out_track, flow->out_ordinal);
}

static int64_t slice_in(const struct tkl_row_view *row)
{
    const struct tkl_flow *flow = row->cells;
    return tkl_trace_slice_id(row->trace, flow->in_track, flow->in_ordinal);
}

// For a moment, its `ts`.
static int64_t end_ts(const struct tkl_row_view *row)
{
    const int64_t *cells = row->cells;
    if (row->table->end_ts == TKL_NO_COLUMN)
        return cells[0];
    int64_t ts = cells[0], dur = cells[1];
    return dur >= 0 ? tkl_add_clamped(ts, dur) : TKL_MAX(ts, tkl_trace_bounds(row->trace).end_ts);
}

static int64_t ts_plus_dur(const struct tkl_row_view *row)
{
    const int64_t *cells = row->cells;
    return tkl_add_clamped(cells[0], cells[1]);
}

static int64_t reach(const struct tkl_row_view *row)
{
    const int64_t *so_far = row->page->cells[row->table->reach];
    return TKL_MAX(end_ts(row), row->number ? so_far[row->number - 1] : INT64_MIN);
}

// The idle thread and process have a row in every trace, but no `tid` or `pid` in most.
static int64_t is_known(const struct tkl_row_view *row)
{
    return row->id != TKL_IDLE || *(const int64_t *)row->cells != TKL_NONE;
}

static int64_t cell_or_none(const struct tkl_row_view *row, int column)
{
    const int64_t *cells = row->cells;
    return column == TKL_NO_COLUMN ? TKL_NONE : cells[row->table->columns[column].cell];
}

static int64_t passes_filter(const struct tkl_row_view *row)
{
    const struct tkl_sql_table *table = row->table;
    const struct tkl_filter *filter = &table->source->filter;
    if (!tkl_filter_has_time(filter, cell_or_none(row, table->ts), end_ts(row)))
        return false;
    if (table->kind == TKL_KIND_COUNTER)
        return true; // its tracks are chosen whole
    if (table->kind == TKL_KIND_LOSS)
        return tkl_filter_has_loss(filter, row->cells);
    if (table->kind == TKL_KIND_FLOW) {
        const struct tkl_flow *flow = row->cells;
        return tkl_filter_has_track(filter, row->trace, flow->out_track) ||
               tkl_filter_has_track(filter, row->trace, flow->in_track);
    }
    return tkl_filter_has_owner(filter, cell_or_none(row, tkl_sql_table_find_column(table, "utid")),
                                cell_or_none(row, tkl_sql_table_find_column(table, "upid")));
}

// Where SQL differs from the model. A column is added, replaced, or with no function left out.
static const struct change {
    enum tkl_kind kind;
    enum tkl_cell_type type;
    const char *name;
    int64_t (*derive)(const struct tkl_row_view *row);
} changes[] = {
    {TKL_KIND_THREAD, TKL_CELL_OPTIONAL, "is_main_thread", is_main_thread},
    {TKL_KIND_THREAD, TKL_CELL_INT, "is_idle", is_idle},
    {TKL_KIND_TRACK, TKL_CELL_OPTIONAL, "upid", track_process},
    {TKL_KIND_LOG, TKL_CELL_BOXED_TEXT, "message", message},
    {TKL_KIND_EVENT, TKL_CELL_OPTIONAL, "arg_set_id", event_arg_set},
    {TKL_KIND_FLOW, TKL_CELL_OPTIONAL, "slice_out", slice_out},
    {TKL_KIND_FLOW, TKL_CELL_OPTIONAL, "slice_in", slice_in},
    {TKL_KIND_FLOW, .name = "out_track"},
    {TKL_KIND_FLOW, .name = "out_ordinal"},
    {TKL_KIND_FLOW, .name = "in_track"},
    {TKL_KIND_FLOW, .name = "in_ordinal"},
};

static const char *const owners[TKL_KIND_COUNT] = {
    [TKL_KIND_COUNTER] = "track_id",
    [TKL_KIND_SCHED] = "cpu",
    [TKL_KIND_THREAD_STATE] = "utid",
};

static const char *const id_aliases[TKL_KIND_COUNT] = {
    [TKL_KIND_THREAD] = "utid",
    [TKL_KIND_PROCESS] = "upid",
};

static bool load(const struct tkl_sql_table *table, struct tkl_place place,
                 struct tkl_decoder *decoder, struct tkl_page *page)
{
    struct tkl_trace *trace = table->source->trace;
    const struct tkl_stream *stream = place.segment->stream;
    struct tkl_rows catalog = {.width = tkl_schema_of(table->kind)->column_count};
    struct tkl_rows *rows = stream ? &decoder->rows : &catalog;
    if (stream)
        tkl_rows_load(rows, trace, stream, place.block);
    else
        catalog.cells.items = (int64_t *)tkl_trace_table(trace, table->kind, &catalog.count);
    if (!tkl_page_resize(page, rows->count))
        return false;

    struct tkl_row_view view = {table, trace, page};
    for (int i = 0; i < table->column_count; i++) {
        const struct tkl_sql_column *column = &table->columns[i];
        int64_t *out = page->cells[i];
        if (!out)
            continue;
        for (size_t row = 0; row < page->count; row++) {
            const int64_t *cells = tkl_rows_at(rows, row);
            if (column->derive) {
                view.id = place.segment->first + rows->first + (int64_t)row;
                view.number = row;
                view.cells = cells;
                view.bytes = tkl_rows_bytes(rows, row);
                out[row] = column->derive(&view);
            } else if (column->type == TKL_CELL_NAME) {
                out[row] = tkl_trace_name(trace, cells[column->cell])->plain;
            } else {
                out[row] = cells[column->cell];
            }
        }
    }
    return true;
}

static int add_derived(struct tkl_sql_table *table, const char *name,
                       int64_t (*derive)(const struct tkl_row_view *row))
{
    return tkl_sql_table_add_column(table, (struct tkl_sql_column){name, .derive = derive});
}

static void apply(struct tkl_sql_table *table, const struct change *change)
{
    struct tkl_sql_column column = {change->name, change->type, .derive = change->derive};
    int found = tkl_sql_table_find_column(table, change->name);
    if (found == TKL_NO_COLUMN)
        tkl_sql_table_add_column(table, column);
    else if (change->derive)
        table->columns[found] = column;
    else
        memmove(&table->columns[found], &table->columns[found + 1],
                (size_t)(--table->column_count - found) * sizeof column);
}

void tkl_row_table_describe(struct tkl_sql_table *table)
{
    const struct tkl_schema *schema = tkl_schema_of(table->kind);
    table->name = schema->name;
    table->load = load;

    add_derived(table, "id", id);
    if (id_aliases[table->kind])
        table->alias = add_derived(table, id_aliases[table->kind], id);
    for (size_t i = 0; i < schema->column_count; i++) {
        enum tkl_cell_type type = (enum tkl_cell_type)schema->columns[i].type;
        tkl_sql_table_add_column(table, (struct tkl_sql_column){schema->columns[i].name, type, i});
    }
    for (size_t i = 0; i < TKL_COUNT_OF(changes); i++)
        if (changes[i].kind == table->kind)
            apply(table, &changes[i]);
    if (schema->shape == TKL_SHAPE_SPANS) {
        table->end_ts = add_derived(table, "end_ts", end_ts);
        table->sum = add_derived(table, "_end", ts_plus_dur);
        table->reach = add_derived(table, NULL, reach);
    }

    if (owners[table->kind])
        table->owner = tkl_sql_table_find_column(table, owners[table->kind]);
    if (schema->shape != TKL_SHAPE_CATALOG)
        table->ts = tkl_sql_table_find_column(table, "ts");
    if (id_aliases[table->kind])
        table->selected = add_derived(table, NULL, is_known);
    else if (table->ts != TKL_NO_COLUMN && tkl_sql_table_is_filtered(table))
        table->selected = add_derived(table, NULL, passes_filter);
}
