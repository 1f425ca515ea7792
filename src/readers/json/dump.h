// Events as they are written, each named by its phase, and top-level members named by their keys.
#pragma once

#include "readers/reader.h"

bool tkl_json_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                   struct tkl_builder *builder, struct tkl_error *err);
