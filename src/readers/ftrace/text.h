// Reads the lines of a text on every core, and hands over its events in the order written.
#pragma once

#include "os/relay.h"
#include "readers/ftrace/notes.h"
#include "readers/ftrace/piece.h"
#include "readers/input.h"

#define TKL_FTRACE_PIECE_BYTES ((size_t)256 << 10)

// The first member of an import or a dump, which sets the members up to `notes.points`.
struct tkl_ftrace_text {
    struct tkl_relay relay; // the taker may set `stopped`
    // Called on this thread. `offset` is that of the line, or TKL_NO_OFFSET.
    void (*take_event)(struct tkl_ftrace_text *text, struct tkl_ftrace_piece *piece,
                       const struct tkl_ftrace_entry *entry, int64_t offset);
    struct tkl_input *input;
    size_t piece_bytes; // changes nothing but the speed
    bool has_offsets;   // the text is the file's, byte for byte
    struct tkl_ftrace_notes notes;

    struct tkl_ftrace_sync sync; // the first
    int64_t event_count;
    struct tkl_buffer tail; // the start of a line, cut from the last piece
    bool is_mid_line;       // in one that is too long
    int64_t offset, line_count;
};

// Finding no event is no failure here.
bool tkl_ftrace_text_read(struct tkl_ftrace_text *text, struct tkl_error *err);

// Says why there was no event, and is false.
bool tkl_ftrace_text_fail(const struct tkl_ftrace_text *text, struct tkl_error *err);
