#include "readers/json/piece.h"

void tkl_json_piece_deinit(struct tkl_json_piece *piece)
{
    tkl_json_text_deinit(&piece->text);
    tkl_local_names_deinit(&piece->names);
    tkl_json_arguments_deinit(&piece->arguments);
    free(piece->events.items);
}

enum tkl_json_answer tkl_json_piece_has_event_at(const struct tkl_json_piece *piece, size_t at)
{
    struct tkl_json_scanner in = tkl_json_scan(&piece->text, at);
    for (bool more = tkl_json_enter(&in, '}'); more; more = tkl_json_next(&in, '}')) {
        struct tkl_str key = tkl_json_key(&in);
        if (in.fault)
            break;
        if (in.at - at > TKL_JSON_LOOKAHEAD_BYTES || tkl_str_is(key, "traceEvents"))
            return TKL_JSON_NO;
        if (tkl_str_is(key, "ph"))
            return TKL_JSON_YES;
        tkl_json_skip(&in);
    }
    return tkl_json_is_cut(&in) && !piece->is_last && in.size - at <= TKL_JSON_LOOKAHEAD_BYTES
               ? TKL_JSON_NOT_YET
               : TKL_JSON_NO;
}

static void note_fault(struct tkl_json_piece *piece, const char *fault, size_t at)
{
    if (!piece->malformed++) {
        piece->first_fault = fault;
        piece->first_fault_at = at;
    }
}

// Moves `*at` from the start of a malformed event to its end: where its brackets balance before
// another element or the array's end, or sooner where an event begins. NO if neither is near.
static enum tkl_json_answer find_end_of_damage(const struct tkl_json_piece *piece, size_t *at)
{
    const struct tkl_buffer *text = &piece->text.bytes;
    struct tkl_json_bracket_counter brackets = {0};
    bool after_comma = false;
    for (size_t start = *at; *at < text->size; ++*at) {
        char byte = (char)text->data[*at];
        if (*at - start > TKL_JSON_LOOKAHEAD_BYTES)
            return TKL_JSON_NO;
        if (byte == '{' && *at > start) {
            enum tkl_json_answer answer =
                after_comma ? TKL_JSON_YES : tkl_json_piece_has_event_at(piece, *at);
            if (answer != TKL_JSON_NO)
                return answer;
        }
        bool is_outside = tkl_json_ends_value(&brackets, byte);
        if (is_outside && byte == ']')
            return TKL_JSON_YES;
        if ((uint8_t)byte > ' ')
            after_comma = is_outside && byte == ',';
    }
    return piece->is_last ? TKL_JSON_YES : TKL_JSON_NOT_YET;
}

// For an event that the scanner could not take. False if the run ends here.
static TKL_COLD bool recover(struct tkl_json_piece *piece, struct tkl_json_scanner *in)
{
    bool too_long = tkl_json_reach(in) - piece->end_at > TKL_JSON_MAX_EVENT_BYTES;
    bool is_cut = tkl_json_is_cut(in) && !too_long;
    if (is_cut && !piece->is_last)
        return false;
    size_t at = piece->end_at;
    enum tkl_json_answer found = find_end_of_damage(piece, &at);
    // The input was cut short, unless a bracket left open has swallowed later events.
    if (found == TKL_JSON_NOT_YET || (is_cut && (found == TKL_JSON_NO || at == in->size)))
        return false;
    if (too_long || is_cut)
        note_fault(piece, is_cut ? "an event never ends" : "an event is longer than 64 MiB",
                   piece->end_at);
    else
        note_fault(piece, in->fault, in->fault_at);
    piece->end_at = at;
    piece->end = found == TKL_JSON_YES ? TKL_JSON_RUN_WAITS : TKL_JSON_RUN_LOST;
    *in = tkl_json_scan(&piece->text, at);
    return found == TKL_JSON_YES;
}

// The event starts at `end_at`, and there is room for it. False if the run ends here.
static bool take_event(struct tkl_json_piece *piece, struct tkl_json_scanner *in)
{
    struct tkl_json_event *event = &piece->events.items[piece->events.count];
    int64_t dropped = piece->arguments.dropped;
    const char *flaw = NULL;
    if (TKL_LIKELY(in->data[in->at] == '{'))
        flaw = tkl_json_decode_event(in, &piece->names, &piece->arguments, event);
    else
        tkl_json_fail(in, "expected an event, which is an object");
    if (TKL_UNLIKELY(in->fault || in->at - piece->end_at > TKL_JSON_MAX_EVENT_BYTES)) {
        piece->arguments.dropped = dropped;
        return recover(piece, in);
    }
    if (TKL_UNLIKELY(flaw))
        note_fault(piece, flaw, piece->end_at);
    else
        piece->events.count += event->phase != 0;
    return true;
}

bool tkl_json_piece_decode(struct tkl_json_piece *piece, size_t at)
{
    tkl_local_names_trim(&piece->names);
    piece->events.count = piece->arguments.packed.size = 0;
    piece->malformed = piece->arguments.dropped = 0;
    piece->end = TKL_JSON_RUN_WAITS;
    struct tkl_json_scanner in = tkl_json_scan(&piece->text, at);
    do {
        while (tkl_json_take(&in, ','))
            ;
        if (tkl_json_take(&in, ']'))
            piece->end = TKL_JSON_RUN_CLOSED;
        piece->end_at = in.at;
        if (!tkl_array_reserve(&piece->events, piece->events.count + 1))
            return false;
    } while (piece->end == TKL_JSON_RUN_WAITS && in.at < in.size && take_event(piece, &in));
    return !piece->names.failed && !piece->arguments.packed.failed;
}
