// An event's line: `COMM-TID [(TGID)] [CPU] [FLAGS] TIME: NAME: BODY`, or in the latency format
// `COMM-TID CPUFLAGS TIME: NAME: BODY`.
#pragma once

#include "base/buffer.h"
#include "base/scan.h"
#include "base/text.h"
#include "model/schema.h"

// Text is scanned a word or a block at a time: a line must be followed by a control character, and
// by this many bytes that can be read.
#define TKL_FTRACE_PADDING 96

struct tkl_ftrace_line {
    struct tkl_str comm;  // empty where the kernel had forgotten it
    struct tkl_str flags; // may be empty
    struct tkl_str name;  // `print` for a marker in any spelling
    struct tkl_str body;
    int64_t ts, tid, tgid, cpu; // the tgid may be TKL_NONE
};

// Without a byte order mark, or blanks at the end such as adb's carriage returns.
static inline struct tkl_str tkl_ftrace_line_trim(struct tkl_str text)
{
    text = tkl_text_skip_byte_order_mark(text);
    while (text.size && tkl_is_blank(text.data[text.size - 1]))
        text.size--;
    return text;
}

// False if the text is no event.
bool tkl_ftrace_line_parse(struct tkl_str text, struct tkl_ftrace_line *line);

// Pads the text with zeroes, which are not counted in its size. False when memory runs out.
bool tkl_ftrace_pad(struct tkl_buffer *text);
