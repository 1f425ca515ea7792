#include "view/details.h"

#include <inttypes.h>

#include "analysis/samples.h"
#include "base/units.h"
#include "model/args.h"
#include "model/zone_args.h"

enum {
    MOST_ARGS = 1000,
    MOST_STACK_FRAMES = 256,
};

// A field is a pair of texts.
static void put_field(struct tkl_buffer *out, struct tkl_str key, struct tkl_buffer *value)
{
    tkl_reply_open(out, NULL, '[');
    tkl_reply_text(out, NULL, key);
    tkl_reply_take(out, NULL, value);
    tkl_reply_close(out, ']');
}

static void put_arg_value(struct tkl_buffer *text, struct tkl_trace *trace, struct tkl_arg arg)
{
    if (arg.type == TKL_ARG_TYPE_TEXT)
        tkl_buffer_put_str(text, arg.text);
    else if (arg.type == TKL_ARG_TYPE_NAME)
        tkl_buffer_put_str(text, tkl_name_text(tkl_trace_name(trace, arg.integer)));
    else if (arg.type == TKL_ARG_TYPE_REAL)
        tkl_buffer_put_str(text, tkl_str_of(tkl_label_real(arg.real).text));
    else if (arg.type == TKL_ARG_TYPE_BOOL)
        tkl_buffer_put_str(text, tkl_str_of(arg.integer ? "true" : "false"));
    else if (arg.type == TKL_ARG_TYPE_INT)
        tkl_buffer_printf(text, "%" PRId64, arg.integer);
    else if (arg.type != TKL_ARG_TYPE_NULL)
        tkl_buffer_printf(text, arg.type == TKL_ARG_TYPE_UINT ? "%" PRIu64 : "0x%" PRIx64,
                          (uint64_t)arg.integer);
}

static void put_args(struct tkl_buffer *out, struct tkl_trace *trace, struct tkl_str set)
{
    struct tkl_cursor args = tkl_cursor_of(set);
    struct tkl_arg arg;
    tkl_reply_open(out, "args", '[');
    for (size_t count = 0; count < MOST_ARGS && tkl_args_next(&args, &arg); count++) {
        struct tkl_buffer value = {0};
        put_arg_value(&value, trace, arg);
        put_field(out, tkl_name_text(tkl_trace_name(trace, arg.key)), &value);
    }
    tkl_reply_close(out, ']');
}

static void open_found(struct tkl_buffer *out, const struct tkl_stream *stream, int64_t ordinal)
{
    tkl_reply_open(out, "found", '{');
    tkl_reply_stream(out, "stream", stream->kind, stream->owner);
    tkl_reply_int(out, "ordinal", ordinal);
}

static void put_id_and_times(struct tkl_buffer *out, int64_t id, int64_t ts, int64_t end_ts,
                             bool is_unfinished)
{
    tkl_reply_int(out, "id", id);
    tkl_reply_ts(out, "ts", ts);
    tkl_reply_int(out, "dur", tkl_sub_clamped(end_ts, ts));
    tkl_reply_bool(out, "unfinished", is_unfinished);
}

static void put_zone(struct tkl_buffer *out, struct tkl_trace *trace,
                     const struct tkl_stream *stream, const struct tkl_slices *slices, size_t row)
{
    int64_t ordinal = tkl_slices_ordinal(slices, row);
    const struct tkl_name *site = tkl_trace_name(trace, slices->name[row]);
    put_id_and_times(out, stream->first_id + ordinal, slices->ts[row], slices->end_ts[row],
                     slices->self_dur[row] < 0);
    tkl_reply_text(out, "name", tkl_name_text(site));
    tkl_reply_int(out, "lane", slices->depth[row]);
    tkl_reply_int(out, "self", slices->self_dur[row]);
    if (slices->parent[row]) {
        tkl_reply_open(out, "parent", '{');
        tkl_reply_name(out, "name", trace, slices->name[slices->parent[row]]);
        tkl_reply_int(out, "ordinal", tkl_slices_ordinal(slices, slices->parent[row]));
        tkl_reply_close(out, '}');
    }
    struct tkl_buffer text = {0};
    tkl_reply_open(out, "fields", '[');
    tkl_put_track_label(&text, trace, stream->owner);
    put_field(out, TKL_STR("track"), &text);
    if (site->category) {
        tkl_buffer_put_str(&text, tkl_name_text(tkl_trace_name(trace, site->category)));
        put_field(out, TKL_STR("category"), &text);
    }
    if (site->file) {
        tkl_buffer_put_str(&text, tkl_name_text(tkl_trace_name(trace, site->file)));
        if (site->line)
            tkl_buffer_printf(&text, ":%" PRIu32, site->line);
        put_field(out, TKL_STR("source"), &text);
    }
    tkl_reply_close(out, ']');
    struct tkl_zone_arg_sets sets = {0};
    out->failed |= !tkl_zone_arg_sets_load(&sets, trace, stream->owner, ordinal, 1);
    put_args(out, trace, out->failed ? TKL_STR("") : tkl_zone_arg_set(&sets, ordinal));
    tkl_zone_arg_sets_deinit(&sets);
}

static void put_column(struct tkl_buffer *out, struct tkl_trace *trace,
                       const struct tkl_column *column, int64_t value)
{
    struct tkl_str key = tkl_str_of(column->name);
    struct tkl_buffer text = {0};
    if (value == tkl_column_default(column) &&
        (column->type == TKL_COLUMN_NAME || column->type == TKL_COLUMN_OPTIONAL))
        return;
    if (tkl_str_ends(key, TKL_STR("utid"))) {
        key = tkl_str_is(key, "utid") ? TKL_STR("thread") : TKL_STR("woken by");
        tkl_put_thread_label(&text, trace, value);
    } else if (tkl_str_is(key, "track_id")) {
        key = TKL_STR("track");
        tkl_put_track_label(&text, trace, value);
    } else if (column->type == TKL_COLUMN_REAL) {
        tkl_buffer_put_str(&text, tkl_str_of(tkl_label_real(tkl_real_from_bits(value)).text));
    } else {
        enum tkl_arg_type type =
            column->type == TKL_COLUMN_NAME ? TKL_ARG_TYPE_NAME : TKL_ARG_TYPE_INT;
        put_arg_value(&text, trace, (struct tkl_arg){0, type, .integer = value});
    }
    put_field(out, key, &text);
}

static void put_stack(struct tkl_buffer *out, struct tkl_trace *trace, int64_t callsite_id)
{
    const struct tkl_callsite *callsite = tkl_trace_row(trace, TKL_KIND_CALLSITE, callsite_id);
    tkl_reply_open(out, "stack", '[');
    for (size_t count = 0; callsite && count < MOST_STACK_FRAMES; count++) {
        const struct tkl_stack_frame *frame =
            tkl_trace_row(trace, TKL_KIND_STACK_FRAME, callsite->frame_id);
        struct tkl_buffer name = {0};
        tkl_put_function_name(&name, trace, frame ? frame->name : 0);
        tkl_reply_take(out, NULL, &name);
        callsite = tkl_trace_row(trace, TKL_KIND_CALLSITE, callsite->parent_id);
    }
    tkl_reply_close(out, ']');
}

static void put_row(struct tkl_buffer *out, struct tkl_trace *trace,
                    const struct tkl_stream *stream, const struct tkl_rows *rows, size_t row)
{
    const struct tkl_schema *schema = tkl_schema_of(stream->kind);
    const int64_t *cells = tkl_rows_at(rows, row);
    bool is_span = schema->shape == TKL_SHAPE_SPANS;
    put_id_and_times(out, stream->first_id + rows->first + (int64_t)row, cells[0],
                     tkl_row_end(trace, stream, rows, row), is_span && cells[1] < 0);
    tkl_reply_text(out, "name", tkl_str_of(schema->name));
    tkl_reply_int(out, "lane", 0);
    tkl_reply_open(out, "fields", '[');
    for (size_t i = 1 + is_span; i < schema->column_count; i++)
        put_column(out, trace, &schema->columns[i], cells[i]);
    if (schema->bytes == TKL_BYTES_TEXT) {
        struct tkl_buffer text = {0};
        tkl_buffer_put_str(&text, tkl_rows_bytes(rows, row));
        put_field(out, TKL_STR("message"), &text);
    }
    tkl_reply_close(out, ']');
    put_args(out, trace, schema->bytes == TKL_BYTES_ARGS ? tkl_rows_bytes(rows, row) : TKL_STR(""));
    if (stream->kind == TKL_KIND_SAMPLE)
        put_stack(out, trace, ((const struct tkl_sample *)cells)->callsite_id);
}

// Returns its stream, or NULL. For an entry of a thread's index of samples, loads the sample.
static const struct tkl_stream *load_row(struct tkl_rows *rows, size_t *row,
                                         struct tkl_trace *trace, const struct tkl_stream *stream,
                                         int64_t ordinal)
{
    if (!stream || !tkl_rows_load_row(rows, trace, stream, ordinal))
        return NULL;
    *row = (size_t)(ordinal - rows->first);
    if (stream->kind != TKL_KIND_THREAD_SAMPLE)
        return stream;
    const struct tkl_thread_sample *entry = tkl_rows_at(rows, *row);
    return load_row(rows, row, trace, tkl_trace_stream(trace, TKL_KIND_SAMPLE, 0), entry->ordinal);
}

void tkl_reply_details(struct tkl_question *question, const struct tkl_stream *stream,
                       int64_t ordinal)
{
    struct tkl_sketch_work work = {0};
    struct tkl_trace *trace = question->trace;
    bool is_zone = stream->kind == TKL_KIND_ZONES;
    size_t row = is_zone ? tkl_slices_load_zone(&work.slices, trace, stream->owner, ordinal) : 0;
    const struct tkl_stream *source = !is_zone ? load_row(&work.rows, &row, trace, stream, ordinal)
                                      : row    ? stream
                                               : NULL;
    if (source) {
        open_found(question->out, stream, ordinal);
        if (is_zone)
            put_zone(question->out, trace, source, &work.slices, row);
        else
            put_row(question->out, trace, source, &work.rows, row);
        tkl_reply_close(question->out, '}');
    }
    tkl_sketch_work_deinit(&work);
}
