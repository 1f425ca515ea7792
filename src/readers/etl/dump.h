// `dump` for .etl files: every record with its header and fields, in order of time.
#pragma once

#include "readers/reader.h"

bool tkl_etl_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                  struct tkl_builder *builder, struct tkl_error *err);
