// All that a trace has on one zone, or on one row of another stream.
#pragma once

#include "view/question.h"

// Writes `found`, unless the stream has no such ordinal.
void tkl_reply_details(struct tkl_question *question, const struct tkl_stream *stream,
                       int64_t ordinal);
