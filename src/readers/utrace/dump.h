// The events of an Unreal trace, as records for `dump`.
#pragma once

#include "readers/reader.h"

bool tkl_utrace_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                     struct tkl_builder *builder, struct tkl_error *err);
