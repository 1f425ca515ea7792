// Writes the JSON that the page is sent. Commas take care of themselves. Inside a list, `key` is
// NULL.
#pragma once

#include "base/buffer.h"
#include "model/trace.h"

// `bracket` is one of `{[`, and then of `]}`.
void tkl_reply_open(struct tkl_buffer *out, const char *key, char bracket);
void tkl_reply_close(struct tkl_buffer *out, char bracket);

void tkl_reply_int(struct tkl_buffer *out, const char *key, int64_t value);
// As a string, since nanoseconds since 1970 do not fit a JavaScript number.
void tkl_reply_ts(struct tkl_buffer *out, const char *key, int64_t ts);
// Null if it is not finite.
void tkl_reply_real(struct tkl_buffer *out, const char *key, double value);
void tkl_reply_bool(struct tkl_buffer *out, const char *key, bool value);
// Text past TKL_MOST_REPLY_TEXT is cut, with an ellipsis.
void tkl_reply_text(struct tkl_buffer *out, const char *key, struct tkl_str text);
void tkl_reply_name(struct tkl_buffer *out, const char *key, struct tkl_trace *trace, int64_t name);
// Takes the text out of a buffer in which it was put together.
void tkl_reply_take(struct tkl_buffer *out, const char *key, struct tkl_buffer *text);
// JSON that is written already.
void tkl_reply_json(struct tkl_buffer *out, const char *key, struct tkl_str json);

#define TKL_MOST_REPLY_TEXT 4096
