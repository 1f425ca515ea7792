// A piece of the input, and a run of events decoded from it. Any thread.
//
// What is decided about a byte never depends on where the piece ends: a decision that needs more
// text than there is waits for it.
#pragma once

#include "readers/json/event.h"

#define TKL_JSON_MAX_EVENT_BYTES ((size_t)64 << 20)
#define TKL_JSON_LOOKAHEAD_BYTES ((size_t)1 << 20) // to tell what some text is

enum tkl_json_run_end {
    TKL_JSON_RUN_WAITS,  // for more text, which is to be joined to what is left
    TKL_JSON_RUN_CLOSED, // at the `]`, which is taken
    TKL_JSON_RUN_LOST,   // in damage with no end in sight
};

// A zeroed piece is empty.
struct tkl_json_piece {
    struct tkl_json_text text;
    bool is_last;
    struct tkl_local_names names; // kept from one run to the next

    TKL_ARRAY(struct tkl_json_event) events;
    struct tkl_json_arguments arguments;
    enum tkl_json_run_end end;
    size_t end_at;
    int64_t malformed;
    const char *first_fault;
    size_t first_fault_at;
};

void tkl_json_piece_deinit(struct tkl_json_piece *piece);

// Decodes a run from `at`, which is between two events of marked text. False when memory runs out.
bool tkl_json_piece_decode(struct tkl_json_piece *piece, size_t at);

enum tkl_json_answer {
    TKL_JSON_NO,
    TKL_JSON_YES,
    TKL_JSON_NOT_YET,
};

// Whether the `{` at `at` opens an object with a `ph`, well formed at least that far.
enum tkl_json_answer tkl_json_piece_has_event_at(const struct tkl_json_piece *piece, size_t at);
