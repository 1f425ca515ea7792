#include "readers/ftrace/reader.h"

#include "model/origin.h"
#include "readers/ftrace/atrace.h"
#include "readers/ftrace/dump.h"
#include "readers/ftrace/page.h"
#include "readers/ftrace/text.h"
#include "readers/ftrace/timeline.h"

struct reading {
    struct tkl_ftrace_text text;
    struct tkl_record_sink *sink; // NULL in an import
    bool is_string;
    struct tkl_tracepoints points;
    struct tkl_ftrace_timeline timeline;
    struct tkl_embedded json;
};

static bool is_event(struct tkl_str text)
{
    char padded[512 + TKL_FTRACE_PADDING] = {0};
    text.size = TKL_MIN(text.size, sizeof padded - TKL_FTRACE_PADDING);
    memcpy(padded, text.data, text.size);
    struct tkl_ftrace_line line;
    return tkl_ftrace_line_parse((struct tkl_str){padded, text.size}, &line) &&
           !memchr(line.comm.data, '"', line.comm.size); // that would be text inside JSON
}

static bool is_json(struct tkl_str line)
{
    tkl_scan_literal(&line, "[");
    tkl_scan_blanks(&line);
    return tkl_scan_literal(&line, "{") || tkl_scan_literal(&line, "\"");
}

// Looks past a banner for a header or an event, for as long as the input is plain text.
static bool recognize(struct tkl_str head)
{
    if (tkl_ftrace_is_page(head))
        return true;
    while (head.size) {
        struct tkl_str line = tkl_str_until(head, '\n');
        head = tkl_str_skip(head, line.size + 1);
        line = tkl_ftrace_line_trim(line);
        if (memchr(line.data, 0, line.size))
            return false;
        if (is_event(line) || tkl_str_starts(line, TKL_STR("# tracer: ")) ||
            tkl_str_starts(line, TKL_STR("cpus=")) || tkl_str_ends(line, TKL_STR("TRACE:")))
            return true;
        if (is_json(line))
            return false;
    }
    return false;
}

static void import_event(struct tkl_ftrace_text *text, struct tkl_ftrace_piece *piece,
                         const struct tkl_ftrace_entry *entry, int64_t offset)
{
    (void)offset;
    struct tkl_ftrace_timeline *timeline = &((struct reading *)text)->timeline;
    while (TKL_UNLIKELY(text->notes.gaps.count))
        tkl_ftrace_timeline_add_gap(timeline, entry->ts,
                                    text->notes.gaps.items[--text->notes.gaps.count]);
    if (TKL_UNLIKELY(text->notes.unreadable > timeline->unreadable))
        tkl_ftrace_timeline_add_unreadable(timeline, entry->ts, text->notes.unreadable);
    tkl_ftrace_timeline_add(timeline, piece, entry);
}

static void dump_event(struct tkl_ftrace_text *text, struct tkl_ftrace_piece *piece,
                       const struct tkl_ftrace_entry *entry, int64_t offset)
{
    struct tkl_record_sink *sink = ((struct reading *)text)->sink;
    text->notes.gaps.count = 0;
    if (sink->wants(sink, tkl_local_names_text(&piece->names, entry->name)))
        tkl_ftrace_dump_line(sink, tkl_ftrace_entry_text(piece, entry), offset);
    text->relay.stopped = sink->stopped;
}

static bool unwrap(struct reading *reading, struct tkl_input *input, struct tkl_error *err)
{
    if (reading->is_string)
        return tkl_ftrace_unwrap_strings(input, err);
    struct tkl_str head = tkl_input_head(input), text = tkl_str_trim(head);
    if (tkl_str_until(head, '\n').size == head.size && tkl_str_until(text, '\r').size < text.size)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                        "its lines end in carriage returns alone; convert them to line feeds");
    if (tkl_ftrace_is_page(head))
        return tkl_ftrace_unwrap_page(input, &reading->json, err);
    reading->text.has_offsets = true;
    return tkl_ftrace_unwrap_atrace(input, err);
}

// Beside a program's JSON, the kernel's events move to that program's clock.
static int64_t clock_shift(const struct reading *reading)
{
    struct tkl_ftrace_sync sync = reading->text.sync;
    return sync.parent_ts > 0 && (reading->is_string || reading->json.was_readable)
               ? sync.parent_ts - sync.ts
               : 0;
}

static bool run(struct reading *reading, struct tkl_input *input, struct tkl_builder *builder,
                struct tkl_error *err)
{
    struct tkl_ftrace_text *text = &reading->text;
    text->take_event = reading->sink ? dump_event : import_event;
    text->input = input;
    text->piece_bytes = text->piece_bytes ? text->piece_bytes : TKL_FTRACE_PIECE_BYTES;
    text->notes.points = reading->timeline.points = &reading->points;
    reading->timeline.events.builder = reading->json.bytes.builder = builder;
    bool ok = tkl_tracepoints_init(&reading->points, builder, TKL_STR("")) || tkl_fail_memory(err);
    ok = ok && unwrap(reading, input, err) && tkl_ftrace_text_read(text, err) &&
         tkl_embedded_read(&reading->json, tkl_embedded_json, reading->sink, err) &&
         (text->event_count || reading->json.was_readable || tkl_ftrace_text_fail(text, err));
    if (ok)
        tkl_ftrace_timeline_apply(&reading->timeline, clock_shift(reading), text->notes.unreadable);
    if (ok && text->sync.parent_ts > 0)
        tkl_origin_add_snapshot(builder, TKL_ON_MONOTONIC,
                                tkl_add_clamped(text->sync.ts, clock_shift(reading)),
                                text->sync.parent_ts);
    tkl_ftrace_timeline_deinit(&reading->timeline);
    tkl_tracepoints_finish(&reading->points);
    tkl_embedded_deinit(&reading->json);
    return ok;
}

bool tkl_ftrace_import(struct tkl_input *input, size_t piece_bytes, struct tkl_builder *builder,
                       struct tkl_error *err)
{
    return run(&(struct reading){.text.piece_bytes = piece_bytes}, input, builder, err);
}

static bool import(struct tkl_input *input, const struct tkl_read_options *options,
                   struct tkl_builder *builder, struct tkl_error *err)
{
    (void)options;
    return run(&(struct reading){0}, input, builder, err);
}

static bool dump(struct tkl_input *input, struct tkl_record_sink *sink, struct tkl_builder *builder,
                 struct tkl_error *err)
{
    return run(&(struct reading){.sink = sink}, input, builder, err);
}

static bool import_string(struct tkl_input *input, const struct tkl_read_options *options,
                          struct tkl_builder *builder, struct tkl_error *err)
{
    (void)options;
    return run(&(struct reading){.is_string = true}, input, builder, err);
}

static bool dump_string(struct tkl_input *input, struct tkl_record_sink *sink,
                        struct tkl_builder *builder, struct tkl_error *err)
{
    return run(&(struct reading){.sink = sink, .is_string = true}, input, builder, err);
}

const struct tkl_reader tkl_ftrace_reader = {"ftrace", recognize, import, dump};
const struct tkl_reader tkl_ftrace_string_reader = {"ftrace", NULL, import_string, dump_string};
