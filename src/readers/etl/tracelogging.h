// Decodes TraceLogging events, which carry their own names and types.
#pragma once

#include "readers/etl/values.h"

#define TKL_ETL_MAX_STRUCT_DEPTH 32

struct tkl_str tkl_etl_tracelogging_name(struct tkl_str metadata);

// False if the metadata is malformed or does not fit the payload; the fields before that have gone
// out, with everything closed.
bool tkl_etl_tracelogging_dump(struct tkl_etl_output *out, const struct tkl_etl_event *event);
