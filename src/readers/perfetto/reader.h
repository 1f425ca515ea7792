// Perfetto's protobuf traces.
#pragma once

#include "readers/reader.h"

extern const struct tkl_reader tkl_perfetto_reader;

bool tkl_perfetto_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                       struct tkl_builder *builder, struct tkl_error *err);
