// What the page calls things. It knows a stream by a letter for the kind and the owner: "z12".
#pragma once

#include "base/buffer.h"
#include "model/trace.h"

void tkl_reply_stream(struct tkl_buffer *out, const char *key, enum tkl_kind kind, int64_t owner);
// False if it is no such id.
bool tkl_parse_stream(struct tkl_str id, enum tkl_kind *kind, int64_t *owner);

// Each adds the name, or else "Thread 4242" or the like.
void tkl_put_thread_label(struct tkl_buffer *label, struct tkl_trace *trace, int64_t utid);
void tkl_put_process_label(struct tkl_buffer *label, struct tkl_trace *trace, int64_t upid);
void tkl_put_track_label(struct tkl_buffer *label, struct tkl_trace *trace, int64_t track_id);

// As tkl_parse_integer.
bool tkl_parse_number(struct tkl_str text, int64_t *value);
