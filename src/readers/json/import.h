// Gives decoded events their threads and names, and hands them to readers/phases.h.
#pragma once

#include "model/builder.h"
#include "readers/input.h"

// `piece_bytes` is as for tkl_json_read.
bool tkl_json_import(struct tkl_input *input, size_t piece_bytes, struct tkl_builder *builder,
                     struct tkl_error *err);
