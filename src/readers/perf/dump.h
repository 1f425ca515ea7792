// A recording's records with all their fields, in the order they were written.
#pragma once

#include "readers/reader.h"

bool tkl_perf_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                   struct tkl_builder *builder, struct tkl_error *err);
