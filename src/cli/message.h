// Everything that goes to standard error. Text from a trace is made safe for the terminal here.
#pragma once

#include "base/buffer.h"
#include "model/trace.h"

// A line, as it is.
TKL_PRINTF(1, 2) void tkl_message(const char *format, ...);
void tkl_message_error(const struct tkl_error *err);

// A warning for each loss. `file` names the trace.
void tkl_message_losses(struct tkl_trace *trace, const char *file);

// Lines can be held, each ended by a NUL, on any thread, and printed when their turn comes.
void tkl_hold_losses(struct tkl_buffer *held, struct tkl_trace *trace, const char *file);
void tkl_message_held(const struct tkl_buffer *held);

// An export's `omitted`, whose context is a buffer; and the line that says what that holds.
void tkl_hold_omission(void *list, const char *what, int64_t count);
void tkl_message_omissions(const struct tkl_buffer *list, const char *format);

// A tkl_progress_fn. Draws a bar if standard error is a terminal and the reading takes a while.
void tkl_progress_show(void *context, int64_t done_bytes, int64_t total_bytes);
void tkl_progress_clear(void);
