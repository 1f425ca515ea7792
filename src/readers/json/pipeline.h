// Reads a trace on every core. The input is cut where an event seems to begin, workers decode the
// pieces on that guess, and the document takes them in order and redoes any that was cut wrongly.
#pragma once

#include "readers/input.h"
#include "readers/json/document.h"

#define TKL_JSON_PIECE_BYTES ((size_t)256 << 10)

// The consumer is called on this thread. `piece_bytes` changes nothing but the speed.
bool tkl_json_read(struct tkl_input *input, size_t piece_bytes, struct tkl_json_consumer *consumer,
                   struct tkl_builder *builder, struct tkl_error *err);
