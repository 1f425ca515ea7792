// Follows the top level of a trace through its pieces, in order: an array of events, an object that
// has one among its members, events with nothing around them, or several of these in a row.
#pragma once

#include "readers/embedded.h"
#include "readers/json/piece.h"

// Importing and dumping each have one of these as their first member.
struct tkl_json_consumer {
    // `offset` is that of the piece in the input. False to stop reading.
    bool (*events)(struct tkl_json_consumer *consumer, struct tkl_json_piece *piece,
                   int64_t offset);
    // A member of the top-level object. The scanner holds its value alone, which is well formed.
    void (*member)(struct tkl_json_consumer *consumer, struct tkl_str key,
                   struct tkl_json_scanner *value, int64_t offset);
    struct tkl_record_sink *sink; // of a dump; NULL in an import
};

enum tkl_json_place {
    TKL_JSON_OUTSIDE,
    TKL_JSON_AT_KEY,
    TKL_JSON_IN_MEMBER,
    TKL_JSON_IN_EVENTS,
    TKL_JSON_IN_DAMAGE,
};

// The member being read, other than `traceEvents`.
struct tkl_json_member {
    struct tkl_buffer key;
    struct tkl_json_text value; // or only its start
    struct tkl_json_bracket_counter brackets;
    int64_t offset, size_bytes;
    bool is_ftrace;
};

// Set the first three and the builder of `ftrace`, and leave the rest zero. Failures go to the
// builder.
struct tkl_json_document {
    struct tkl_json_consumer *consumer;
    struct tkl_builder *builder;
    size_t preamble_bytes; // to pass over: a byte order mark or a banner

    bool stopped;
    enum tkl_json_place place;
    bool in_object, has_events_key;
    int64_t offset, line_feeds; // before the text that has not been taken
    int64_t event_count;
    struct tkl_error first_fault;
    struct tkl_json_member member;
    struct tkl_embedded ftrace; // `systemTraceEvents`
    struct tkl_json_piece held; // text that waits for more
    size_t retry_bytes;
};

void tkl_json_document_deinit(struct tkl_json_document *document);

// Takes the next piece, which is marked. If it `is_decoded` from its start, as though that were
// between two events, the run is used only where that guess proves right.
void tkl_json_document_take(struct tkl_json_document *document, struct tkl_json_piece *piece,
                            bool is_decoded);

// After the last piece. Reads the ftrace text. Fails, with the cause, if there was no event.
bool tkl_json_document_finish(struct tkl_json_document *document, struct tkl_error *err);
