#include "readers/ftrace/text.h"

#include <inttypes.h>

#include "readers/reader.h"

static const struct tkl_stat lacking = {
    "ftrace_events_lacking_fields", TKL_ERROR,
    "events kept only in `event`, for lack of a field that their meaning needs"};

static size_t size_of_whole_lines(const uint8_t *text, size_t size)
{
    while (size && text[size - 1] != '\n')
        size--;
    return size;
}

// A piece ends with a line, with the input, or inside a line that is too long.
static bool fill(struct tkl_relay *relay, void *slot, struct tkl_error *err)
{
    struct tkl_ftrace_text *text = (struct tkl_ftrace_text *)relay;
    struct tkl_ftrace_piece *piece = slot;
    struct tkl_buffer *bytes = &piece->text;
    piece->starts_mid_line = text->is_mid_line;
    bytes->size = 0;
    tkl_buffer_put_str(bytes, tkl_buffer_str(&text->tail));
    size_t whole, got;
    do {
        uint8_t *fresh = tkl_buffer_reserve(bytes, text->piece_bytes + TKL_FTRACE_PADDING);
        if (!fresh || text->tail.failed)
            return tkl_fail_memory(err);
        if (!tkl_input_read_fully(text->input, fresh, text->piece_bytes, &got, err))
            return false;
        bytes->size += got;
        whole = size_of_whole_lines(fresh, got);
        piece->is_last = relay->filled_last = got < text->piece_bytes;
    } while (!whole && !piece->is_last && bytes->size <= TKL_FTRACE_MAX_LINE_BYTES);
    text->is_mid_line = !whole;
    size_t cut = whole && !piece->is_last ? got - whole : 0;
    bytes->size -= cut;
    text->tail.size = 0;
    tkl_buffer_put(&text->tail, bytes->data + bytes->size, cut);
    return true;
}

static bool decode(void *piece)
{
    return tkl_ftrace_piece_decode(piece);
}

static void deinit(void *piece)
{
    tkl_ftrace_piece_deinit(piece);
}

// A last line with no line feed may have been cut, or only saved that way.
static bool is_cut(const struct tkl_ftrace_text *text, const struct tkl_ftrace_entry *entry)
{
    return !entry->name || entry->lacks_fields || text->notes.promised > text->event_count + 1;
}

static void take_line(struct tkl_ftrace_text *text, struct tkl_ftrace_piece *piece,
                      const struct tkl_ftrace_entry *entry, bool is_unended)
{
    struct tkl_builder *builder = text->notes.points->builder;
    struct tkl_ftrace_place place = {
        text->has_offsets ? text->offset + entry->start : TKL_NO_OFFSET, ++text->line_count};
    bool fits = entry->size <= TKL_FTRACE_MAX_LINE_BYTES;
    if (!entry->name && fits &&
        tkl_ftrace_notes_take(&text->notes, tkl_ftrace_entry_text(piece, entry)))
        return;
    if (is_unended && fits && is_cut(text, entry)) {
        tkl_builder_report(builder, &tkl_stat_truncated, entry->size, place.offset,
                           "line %" PRId64 ": the trace ends in the middle of a line", place.line);
    } else if (!entry->name) {
        tkl_ftrace_notes_reject(&text->notes, place);
    } else {
        if (TKL_UNLIKELY(entry->lacks_fields))
            tkl_builder_report(builder, &lacking, 1, place.offset,
                               "line %" PRId64 ": `%.*s` does not have its usual fields",
                               place.line,
                               TKL_STR_ARGS(tkl_local_names_text(&piece->names, entry->name)));
        text->notes.section = TKL_FTRACE_IN_EVENTS;
        text->event_count++;
        text->take_event(text, piece, entry, place.offset);
    }
}

static bool take(struct tkl_relay *relay, void *slot, struct tkl_error *err)
{
    struct tkl_ftrace_text *text = (struct tkl_ftrace_text *)relay;
    struct tkl_ftrace_piece *piece = slot;
    size_t count = piece->entries.count;
    bool is_unended = piece->is_last && count && piece->text.data[piece->text.size - 1] != '\n';
    for (size_t i = 0; i < count && !relay->stopped; i++)
        take_line(text, piece, &piece->entries.items[i], is_unended && i + 1 == count);
    text->offset += (int64_t)piece->text.size;
    if (!text->sync.parent_ts)
        text->sync = piece->sync;
    return tkl_builder_check(text->notes.points->builder, err);
}

bool tkl_ftrace_text_read(struct tkl_ftrace_text *text, struct tkl_error *err)
{
    text->relay = (struct tkl_relay){sizeof(struct tkl_ftrace_piece), fill, decode, take, deinit};
    bool ok = tkl_relay_run(&text->relay, err);
    tkl_ftrace_notes_finish(&text->notes, text->relay.stopped ? INT64_MAX : text->event_count);
    tkl_buffer_deinit(&text->tail);
    return ok;
}

bool tkl_ftrace_text_fail(const struct tkl_ftrace_text *text, struct tkl_error *err)
{
    const struct tkl_ftrace_notes *notes = &text->notes;
    if (notes->is_function_graph)
        return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                        "is the text of the function_graph tracer, which tickline does not read");
    if (notes->unreadable)
        return tkl_fail(err, TKL_ERROR_MALFORMED, notes->first_unreadable.offset,
                        "line %" PRId64 ": " TKL_FTRACE_EXPECTED "; no line is an ftrace event",
                        notes->first_unreadable.line);
    return tkl_fail(err, notes->promised ? TKL_ERROR_TRUNCATED : TKL_ERROR_UNSUPPORTED,
                    TKL_NO_OFFSET,
                    notes->promised ? "the text ends before its first ftrace event is complete"
                                    : "holds no ftrace events");
}
