#include "readers/tkl/dump.h"

#include "model/args.h"
#include "model/rows.h"
#include "model/tkl_file.h"
#include "model/zone_block.h"

struct dump {
    struct tkl_trace *trace;
    struct tkl_record_sink *sink;
    struct tkl_rows rows;
    struct tkl_slices slices;
};

// NULL for the index.
static const char *kind_name(enum tkl_kind kind)
{
    static const char *const outside_sql[TKL_KIND_COUNT] = {[TKL_KIND_ZONES] = "zone",
                                                            [TKL_KIND_NAME_ROW] = "name",
                                                            [TKL_KIND_ZONE_ARGS] = "zone_args"};
    return outside_sql[kind] ? outside_sql[kind] : tkl_schema_of(kind)->name;
}

static struct tkl_str text_of(const struct dump *dump, int64_t name)
{
    return tkl_name_text(tkl_trace_name(dump->trace, name));
}

static void dump_name(const struct dump *dump, struct tkl_str key, int64_t name)
{
    if (name)
        tkl_dump_text(dump->sink, key, text_of(dump, name));
    else
        tkl_dump_null(dump->sink, key);
}

static int64_t tid_of_thread(const struct dump *dump, int64_t utid)
{
    const struct tkl_thread *thread = tkl_trace_row(dump->trace, TKL_KIND_THREAD, utid);
    return thread ? thread->tid : TKL_NONE;
}

static void dump_args(const struct dump *dump, struct tkl_str bytes)
{
    struct tkl_record_sink *sink = dump->sink;
    tkl_dump_open_object(sink, TKL_STR("args"));
    struct tkl_cursor set = tkl_cursor_of(bytes);
    for (struct tkl_arg arg; tkl_args_next(&set, &arg);) {
        struct tkl_str key = text_of(dump, arg.key);
        if (arg.type == TKL_ARG_TYPE_NAME)
            dump_name(dump, key, arg.integer);
        else
            tkl_dump_arg(sink, key, arg);
    }
    tkl_dump_close(sink);
}

static void dump_cells(const struct dump *dump, const struct tkl_schema *schema,
                       const int64_t *cells)
{
    // The first column of a timed row is the record's `ts`.
    for (size_t i = schema->shape >= TKL_SHAPE_MOMENTS; i < schema->column_count; i++) {
        struct tkl_str key = tkl_str_of(schema->columns[i].name);
        enum tkl_column_type type = schema->columns[i].type;
        if (type == TKL_COLUMN_NAME)
            dump_name(dump, key, cells[i]);
        else if (type == TKL_COLUMN_REAL)
            tkl_dump_real(dump->sink, key, tkl_real_from_bits((uint64_t)cells[i]));
        else if (type == TKL_COLUMN_OPTIONAL && cells[i] == TKL_NONE)
            tkl_dump_null(dump->sink, key);
        else
            tkl_dump_int(dump->sink, key, cells[i]);
    }
}

static void dump_catalog(const struct dump *dump, enum tkl_kind kind, struct tkl_record record)
{
    size_t count;
    tkl_trace_table(dump->trace, kind, &count);
    for (int64_t id = 0; id < (int64_t)count && tkl_dump_begin(dump->sink, &record); id++) {
        tkl_dump_int(dump->sink, TKL_STR("id"), id);
        dump_cells(dump, tkl_schema_of(kind), tkl_trace_row(dump->trace, kind, id));
        tkl_dump_end(dump->sink);
    }
}

// The column's place, or the count of columns.
static size_t find_column(const struct tkl_schema *schema, const char *name)
{
    size_t i = 0;
    while (i < schema->column_count && strcmp(schema->columns[i].name, name) != 0)
        i++;
    return i;
}

static void dump_rows(const struct dump *dump, const struct tkl_stream *stream,
                      struct tkl_record record)
{
    const struct tkl_schema *schema = tkl_schema_of(stream->kind);
    const struct tkl_rows *rows = &dump->rows;
    struct tkl_record_sink *sink = dump->sink;
    size_t utid = find_column(schema, "utid"), cpu = find_column(schema, "cpu");
    record.has_ts = schema->shape >= TKL_SHAPE_MOMENTS;
    for (size_t row = 0; row < rows->count; row++) {
        const int64_t *cells = tkl_rows_at(rows, row);
        record.ts = cells[0];
        record.thread = utid < schema->column_count ? tid_of_thread(dump, cells[utid]) : TKL_NONE;
        record.cpu = cpu < schema->column_count ? cells[cpu] : TKL_NONE;
        if (!tkl_dump_begin(sink, &record))
            return;
        if (stream->kind == TKL_KIND_ZONE_ARGS) {
            tkl_dump_int(sink, TKL_STR("id"),
                         tkl_trace_slice_id(dump->trace, stream->owner, cells[0]));
        } else {
            tkl_dump_int(sink, TKL_STR("id"), stream->first_id + rows->first + (int64_t)row);
            dump_cells(dump, schema, cells);
        }
        if (schema->bytes == TKL_BYTES_TEXT)
            tkl_dump_text(sink, TKL_STR("message"), tkl_rows_bytes(rows, row));
        if (schema->bytes == TKL_BYTES_ARGS)
            dump_args(dump, tkl_rows_bytes(rows, row));
        tkl_dump_end(sink);
    }
}

static void dump_edge(const struct dump *dump, const struct tkl_stream *stream,
                      struct tkl_record *record, uint32_t row, enum tkl_record_scope scope)
{
    const struct tkl_slices *slices = &dump->slices;
    struct tkl_record_sink *sink = dump->sink;
    bool enters = scope == TKL_RECORD_ENTER;
    record->scope = scope;
    record->ts = enters ? slices->ts[row] : slices->end_ts[row];
    if ((!enters && slices->self_dur[row] == TKL_UNFINISHED) || !tkl_dump_begin(sink, record))
        return;
    const struct tkl_name *name = tkl_trace_name(dump->trace, slices->name[row]);
    tkl_dump_int(sink, TKL_STR("id"), stream->first_id + tkl_slices_ordinal(slices, row));
    tkl_dump_int(sink, TKL_STR("track_id"), stream->owner);
    tkl_dump_int(sink, TKL_STR("depth"), slices->depth[row]);
    dump_name(dump, TKL_STR("name"), slices->name[row]);
    if (enters && name->category)
        dump_name(dump, TKL_STR("category"), name->category);
    if (enters && name->file) {
        dump_name(dump, TKL_STR("file"), name->file);
        tkl_dump_int(sink, TKL_STR("line"), name->line);
    }
    tkl_dump_end(sink);
}

// Rows are in order of begin, so each one's parent tells which zones have ended before it.
static void dump_zones(const struct dump *dump, const struct tkl_stream *stream,
                       struct tkl_record record)
{
    const struct tkl_slices *slices = &dump->slices;
    const struct tkl_slices_scratch *after = slices->scratch;
    const struct tkl_track *track = tkl_trace_row(dump->trace, TKL_KIND_TRACK, stream->owner);
    record.thread = track ? tid_of_thread(dump, track->utid) : TKL_NONE;
    record.has_ts = true;
    uint32_t open = (uint32_t)slices->own - 1;
    for (uint32_t row = open + 1; row < slices->count; open = row++) {
        for (; open > slices->parent[row]; open = slices->parent[open])
            dump_edge(dump, stream, &record, open, TKL_RECORD_LEAVE);
        dump_edge(dump, stream, &record, row, TKL_RECORD_ENTER);
    }
    for (uint32_t left = after->open_count ? after->open[after->open_count] : 0; open > left;
         open = slices->parent[open])
        dump_edge(dump, stream, &record, open, TKL_RECORD_LEAVE);
}

static void dump_stream(struct dump *dump, const struct tkl_stream *stream,
                        struct tkl_record record)
{
    for (size_t i = 0; i < stream->block_count && !dump->sink->stopped; i++) {
        record.offset = tkl_stream_block(dump->trace, stream, i)->offset;
        if (stream->kind != TKL_KIND_ZONES) {
            if (tkl_rows_load(&dump->rows, dump->trace, stream, i))
                dump_rows(dump, stream, record);
        } else if (tkl_slices_load(&dump->slices, dump->trace, stream, i)) {
            dump_zones(dump, stream, record);
        }
    }
}

static void dump_kind(struct dump *dump, enum tkl_kind kind)
{
    struct tkl_record record = tkl_record_named(tkl_str_of(kind_name(kind)));
    enum tkl_shape shape = kind == TKL_KIND_ZONES ? TKL_SHAPE_SPANS : tkl_schema_of(kind)->shape;
    if (shape == TKL_SHAPE_INTERNAL || !dump->sink->wants(dump->sink, record.name))
        return;
    if (shape == TKL_SHAPE_CATALOG) {
        dump_catalog(dump, kind, record);
        return;
    }
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(dump->trace, kind, &count);
    for (size_t i = 0; i < count; i++)
        dump_stream(dump, &streams[i], record);
}

static void dump_records(struct tkl_trace *trace, struct tkl_record_sink *sink)
{
    struct dump dump = {trace, sink};
    for (enum tkl_kind kind = TKL_KIND_ZONES + 1; kind < TKL_KIND_COUNT; kind++)
        dump_kind(&dump, kind);
    dump_kind(&dump, TKL_KIND_ZONES); // last, or they would bury the rest
    tkl_rows_deinit(&dump.rows);
    tkl_slices_deinit(&dump.slices);
}

static void add_sizes(struct tkl_trace *trace, struct tkl_record_sink *sink, int64_t file_bytes)
{
    for (enum tkl_kind kind = TKL_KIND_ZONES; kind < TKL_KIND_COUNT; kind++) {
        size_t count;
        const struct tkl_stream *streams = tkl_trace_streams(trace, kind, &count);
        int64_t size_bytes = 0;
        for (size_t i = 0; kind_name(kind) && i < count; i++)
            for (size_t block = 0; block < streams[i].block_count; block++)
                size_bytes += tkl_stream_block(trace, &streams[i], block)->size;
        if (size_bytes > 0)
            sink->add_size(sink, tkl_str_of(kind_name(kind)), tkl_trace_row_count(trace, kind),
                           size_bytes);
        file_bytes -= size_bytes;
    }
    if (file_bytes > 0)
        sink->add_size(sink, TKL_STR("index"), 1, file_bytes);
}

struct tkl_trace *tkl_dump_file(struct tkl_input *input, struct tkl_record_sink *sink,
                                struct tkl_error *err)
{
    struct tkl_file file;
    if (!tkl_input_take_file(input, &file, err))
        return NULL;
    int64_t file_bytes = file.size_bytes;
    struct tkl_trace *trace = tkl_trace_load(&file, 0, err);
    if (trace && sink->add_size)
        add_sizes(trace, sink, file_bytes);
    else if (trace)
        dump_records(trace, sink);
    return trace;
}
