#include "readers/json/document.h"

#include <inttypes.h>
#include <stdio.h>

#include "readers/reader.h"

#define MAX_MEMBER_BYTES ((size_t)1 << 20)

static const struct tkl_stat malformed = {"json_malformed_events", TKL_DATA_LOSS,
                                          "events, or other text, that could not be read"};
static const struct tkl_stat unclosed = {
    "json_unclosed_object", TKL_DATA_LOSS,
    "missing ends of the top-level object, where the input was cut short"};
static const struct tkl_stat unread = {"json_unread_bytes", TKL_DATA_LOSS,
                                       "bytes of top-level members that tickline does not read"};
static const struct tkl_stat large_members = {
    "json_skipped_metadata_bytes", TKL_INFO, "bytes of top-level members too large for `metadata`"};

// The document's way through one piece. Each step is false if it has to wait for more text.
struct walk {
    struct tkl_json_document *document;
    struct tkl_json_piece *piece;
    size_t at;
    bool is_decoded;
};

void tkl_json_document_deinit(struct tkl_json_document *document)
{
    tkl_buffer_deinit(&document->member.key);
    tkl_json_text_deinit(&document->member.value);
    tkl_json_piece_deinit(&document->held);
    tkl_embedded_deinit(&document->ftrace);
}

static int64_t count_line_feeds(const uint8_t *text, size_t size)
{
    int64_t count = 0;
    for (size_t i = 0; i < size; i++)
        count += text[i] == '\n';
    return count;
}

// Only the first fault's place is kept, so only its line is worked out.
static void report_faults(struct walk *walk, int64_t count, size_t at, const char *fault)
{
    struct tkl_json_document *document = walk->document;
    struct tkl_error *first = &document->first_fault;
    if (!first->message[0]) {
        int64_t line =
            1 + document->line_feeds + count_line_feeds(walk->piece->text.bytes.data, at);
        tkl_error_set(first, TKL_ERROR_MALFORMED, document->offset + (int64_t)at,
                      "line %" PRId64 ": %s", line, fault);
    }
    tkl_builder_report(document->builder, &malformed, count, first->offset, "%s", first->message);
}

static void enter_damage(struct walk *walk, size_t at, const char *fault)
{
    report_faults(walk, 1, at, fault);
    walk->document->place = TKL_JSON_IN_DAMAGE;
}

// Passes over blanks and commas. The scanner is at the end if there is nothing else.
static struct tkl_json_scanner next_token(struct walk *walk)
{
    struct tkl_json_scanner in = tkl_json_scan(&walk->piece->text, walk->at);
    while (tkl_json_take(&in, ','))
        ;
    walk->at = in.at;
    return in;
}

static bool step_outside(struct walk *walk)
{
    struct tkl_json_document *document = walk->document;
    struct tkl_json_scanner in = next_token(walk);
    char first = tkl_json_peek(&in);
    if (first == '[') {
        document->place = TKL_JSON_IN_EVENTS;
        walk->at++;
    } else if (first == '{') {
        enum tkl_json_answer is_event = tkl_json_piece_has_event_at(walk->piece, walk->at);
        if (is_event == TKL_JSON_NOT_YET)
            return false;
        document->in_object = is_event == TKL_JSON_NO;
        document->place = document->in_object ? TKL_JSON_AT_KEY : TKL_JSON_IN_EVENTS;
        walk->at += document->in_object;
    } else if (first) {
        enter_damage(walk, walk->at, "text follows the end of the trace");
    }
    return true;
}

static bool step_at_key(struct walk *walk)
{
    struct tkl_json_document *document = walk->document;
    struct tkl_json_scanner in = next_token(walk);
    if (tkl_json_take(&in, '}')) {
        document->in_object = false;
        document->place = TKL_JSON_OUTSIDE;
        walk->at = in.at;
        return true;
    }
    struct tkl_str key = tkl_json_key(&in);
    if (!tkl_json_peek(&in))
        tkl_json_fail(&in, "expected a value");
    if (tkl_json_reach(&in) - walk->at > TKL_JSON_LOOKAHEAD_BYTES) {
        enter_damage(walk, walk->at, "a key is longer than 1 MiB");
    } else if (tkl_json_is_cut(&in)) {
        return false;
    } else if (in.fault) {
        enter_damage(walk, in.fault_at, in.fault);
    } else if (tkl_str_is(key, "traceEvents") && tkl_json_take(&in, '[')) {
        document->has_events_key = true;
        document->place = TKL_JSON_IN_EVENTS;
        walk->at = in.at;
    } else {
        struct tkl_json_member *member = &document->member;
        member->key.size = member->value.bytes.size = 0;
        tkl_buffer_put_str(&member->key, key);
        member->offset = document->offset + (int64_t)in.at;
        member->size_bytes = 0;
        member->is_ftrace = tkl_str_is(key, "systemTraceEvents") && tkl_json_peek(&in) == '"';
        document->place = TKL_JSON_IN_MEMBER;
        walk->at = in.at;
    }
    return true;
}

// Every byte of a member passes through here, however long it is.
static void take_member_text(struct tkl_json_document *document, struct tkl_str text)
{
    struct tkl_json_member *member = &document->member;
    member->size_bytes += (int64_t)text.size;
    if (member->is_ftrace)
        tkl_embedded_add(&document->ftrace, text);
    else if (member->size_bytes <= (int64_t)MAX_MEMBER_BYTES)
        tkl_buffer_put_str(&member->value.bytes, text);
}

static bool holds_events(struct tkl_str key)
{
    return tkl_str_is(key, "systemTraceEvents") || tkl_str_is(key, "samples") ||
           tkl_str_is(key, "powerTraceAsString");
}

static void finish_member(struct walk *walk)
{
    struct tkl_json_document *document = walk->document;
    struct tkl_json_member *member = &document->member;
    struct tkl_str key = tkl_buffer_str(&member->key);
    if (!tkl_builder_allocated(document->builder,
                               !member->key.failed && tkl_json_text_mark(&member->value)))
        return;
    struct tkl_json_scanner value = tkl_json_scan(&member->value, 0), check = value;
    tkl_json_skip(&check);
    bool is_whole = member->size_bytes <= (int64_t)MAX_MEMBER_BYTES;
    bool is_empty = check.at <= strlen("null");
    if (tkl_json_peek(&check))
        tkl_json_fail(&check, "expected a comma or `}`");
    if (check.fault && (is_whole || !tkl_json_is_cut(&check))) {
        char fault[128];
        snprintf(fault, sizeof fault, "%s in the top-level member that ends here", check.fault);
        report_faults(walk, 1, walk->at, fault);
    } else if (!is_whole || (holds_events(key) && !is_empty)) {
        tkl_builder_report(document->builder, holds_events(key) ? &unread : &large_members,
                           member->size_bytes, member->offset, "`%.*s` is not read",
                           TKL_STR_ARGS(key));
    } else {
        document->consumer->member(document->consumer, key, &value, member->offset);
    }
}

static bool step_in_member(struct walk *walk)
{
    struct tkl_json_member *member = &walk->document->member;
    struct tkl_str rest = tkl_str_skip(tkl_buffer_str(&walk->piece->text.bytes), walk->at);
    struct tkl_json_bracket_counter brackets = member->brackets;
    size_t size = 0;
    while (size < rest.size && !tkl_json_ends_value(&brackets, rest.data[size]))
        size++;
    member->brackets = brackets;
    take_member_text(walk->document, (struct tkl_str){rest.data, size});
    walk->at += size;
    if (size < rest.size) {
        if (!member->is_ftrace)
            finish_member(walk);
        walk->document->place = TKL_JSON_AT_KEY;
    }
    return true;
}

static bool step_in_events(struct walk *walk)
{
    struct tkl_json_document *document = walk->document;
    struct tkl_json_piece *piece = walk->piece;
    if (!walk->is_decoded &&
        !tkl_builder_allocated(document->builder, tkl_json_piece_decode(piece, walk->at)))
        return false;
    if (piece->malformed)
        report_faults(walk, piece->malformed, piece->first_fault_at, piece->first_fault);
    if (piece->arguments.dropped)
        tkl_builder_count(document->builder, &tkl_json_stat_dropped_arguments,
                          piece->arguments.dropped);
    document->event_count += (int64_t)piece->events.count;
    document->stopped = !document->consumer->events(document->consumer, piece, document->offset);
    walk->at = piece->end_at;
    if (piece->end == TKL_JSON_RUN_LOST)
        document->place = TKL_JSON_IN_DAMAGE;
    else if (piece->end == TKL_JSON_RUN_CLOSED)
        document->place = document->in_object ? TKL_JSON_AT_KEY : TKL_JSON_OUTSIDE;
    return piece->end != TKL_JSON_RUN_WAITS;
}

static bool step_in_damage(struct walk *walk)
{
    struct tkl_str text = tkl_buffer_str(&walk->piece->text.bytes);
    for (;; walk->at++) {
        walk->at += tkl_str_until(tkl_str_skip(text, walk->at), '{').size;
        enum tkl_json_answer is_event = walk->at < text.size
                                            ? tkl_json_piece_has_event_at(walk->piece, walk->at)
                                            : TKL_JSON_NOT_YET;
        if (is_event == TKL_JSON_YES)
            walk->document->place = TKL_JSON_IN_EVENTS;
        if (is_event != TKL_JSON_NO)
            return is_event == TKL_JSON_YES;
    }
}

// Takes what it can of the piece, and holds the rest.
static void walk_through(struct tkl_json_document *document, struct tkl_json_piece *piece,
                         bool is_decoded)
{
    static bool (*const steps[])(struct walk *) = {
        [TKL_JSON_OUTSIDE] = step_outside,     [TKL_JSON_AT_KEY] = step_at_key,
        [TKL_JSON_IN_MEMBER] = step_in_member, [TKL_JSON_IN_EVENTS] = step_in_events,
        [TKL_JSON_IN_DAMAGE] = step_in_damage,
    };
    const struct tkl_buffer *text = &piece->text.bytes;
    struct walk walk = {document, piece, TKL_MIN(document->preamble_bytes, text->size), is_decoded};
    document->preamble_bytes -= walk.at;
    while (walk.at < text->size && !document->stopped && steps[document->place](&walk))
        walk.is_decoded = false;

    const uint8_t *rest = text->data + walk.at;
    size_t left = text->size - walk.at;
    document->offset += (int64_t)walk.at;
    document->line_feeds += (int64_t)piece->text.line_feeds - count_line_feeds(rest, left);
    struct tkl_buffer *held = &document->held.text.bytes;
    held->size = 0;
    if (left &&
        tkl_builder_allocated(document->builder, text == held || tkl_buffer_reserve(held, left))) {
        memmove(held->data, rest, left);
        held->size = left;
    }
    // Doubling keeps the work on a long event linear.
    document->retry_bytes = TKL_MIN(2 * left, TKL_JSON_MAX_EVENT_BYTES + 1);
}

void tkl_json_document_take(struct tkl_json_document *document, struct tkl_json_piece *piece,
                            bool is_decoded)
{
    struct tkl_json_piece *held = &document->held;
    if (!held->text.bytes.size) {
        walk_through(document, piece, is_decoded);
        return;
    }
    tkl_buffer_put_str(&held->text.bytes, tkl_buffer_str(&piece->text.bytes));
    held->is_last = piece->is_last;
    if (tkl_builder_allocated(document->builder, !held->text.bytes.failed) &&
        (held->is_last || held->text.bytes.size >= document->retry_bytes) &&
        tkl_builder_allocated(document->builder, tkl_json_text_mark(&held->text)))
        walk_through(document, held, false);
}

bool tkl_json_document_finish(struct tkl_json_document *document, struct tkl_error *err)
{
    int64_t left = (int64_t)document->held.text.bytes.size, line = document->line_feeds + 1;
    if (document->place == TKL_JSON_IN_EVENTS && left)
        tkl_builder_report(document->builder, &tkl_stat_truncated, left, document->offset,
                           "line %" PRId64 ": the trace ends in the middle of an event", line);
    else if (document->in_object)
        tkl_builder_report(document->builder, &unclosed, 1, document->offset + left,
                           "line %" PRId64 ": the trace ends before its closing `}`", line);
    if (!tkl_embedded_read(&document->ftrace, tkl_embedded_ftrace, document->consumer->sink, err))
        return false;
    if (document->event_count || document->ftrace.was_readable)
        return true;
    if (document->first_fault.message[0])
        return tkl_fail(err, TKL_ERROR_MALFORMED, document->first_fault.offset,
                        "%s; nothing in this JSON is a trace event", document->first_fault.message);
    if (left || document->in_object)
        return tkl_fail(err, TKL_ERROR_TRUNCATED, document->offset + left,
                        "the JSON ends before its first event is complete");
    return tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET,
                    document->has_events_key || !document->member.offset
                        ? "the JSON holds no events"
                        : "is JSON, but not a Chrome trace: it has no `traceEvents` array");
}
