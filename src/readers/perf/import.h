// Makes a trace of a recording.
#pragma once

#include "readers/reader.h"

extern const struct tkl_stat tkl_stat_perf_throttled;

bool tkl_perf_import(struct tkl_input *input, const struct tkl_read_options *options,
                     struct tkl_builder *builder, struct tkl_error *err);
