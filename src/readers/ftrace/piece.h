// Some whole lines of the input, and what a worker makes of them. Any thread.
#pragma once

#include "readers/ftrace/line.h"
#include "readers/kernel/tracepoints.h"
#include "readers/local_names.h"

#define TKL_FTRACE_MAX_LINE_BYTES ((size_t)1 << 20) // a longer line is unreadable

// Events of one name.
struct tkl_ftrace_type {
    bool is_known; // the next two have been looked up
    const struct tkl_tracepoint *point;
    const struct tkl_ftrace_layout *layouts;
    // Which of the latest layout's fields is each of the point's; or none, with -1.
    const struct tkl_ftrace_layout *latest;
    int8_t field_of[TKL_TRACEPOINT_FIELDS];
    size_t number; // for whoever takes the piece; starts as 0
};

// One for each line.
struct tkl_ftrace_entry {
    int64_t ts;
    uint32_t start, size; // in the text, without the line's end
    uint32_t record_end;  // its record follows that of the line before
    int32_t tid, tgid;
    tkl_local_name name; // 0 if the line is no event
    tkl_local_name comm;
    bool lacks_fields; // that its tracepoint needs
};

// The kernel's time at which a program read its own clock.
struct tkl_ftrace_sync {
    int64_t ts, parent_ts; // the second is 0 if there is none
};

// A zeroed piece is empty.
struct tkl_ftrace_piece {
    struct tkl_buffer text;
    bool starts_mid_line; // in one that is too long, and that the piece before has begun
    bool is_last;

    struct tkl_local_names names;            // kept from one text to the next
    TKL_ARRAY(struct tkl_ftrace_type) types; // likewise, by name
    TKL_ARRAY(struct tkl_ftrace_entry) entries;
    struct tkl_buffer records; // see record.h
    struct tkl_ftrace_sync sync;
};

void tkl_ftrace_piece_deinit(struct tkl_ftrace_piece *piece);

// False when memory runs out.
bool tkl_ftrace_piece_decode(struct tkl_ftrace_piece *piece);

static inline struct tkl_str tkl_ftrace_entry_text(const struct tkl_ftrace_piece *piece,
                                                   const struct tkl_ftrace_entry *entry)
{
    return (struct tkl_str){(const char *)piece->text.data + entry->start, entry->size};
}
