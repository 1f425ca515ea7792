// Decodes TraceLogging events, which carry their own names and types.
#pragma once

#include "readers/etl/values.h"

#define TKL_ETL_MAX_STRUCT_DEPTH 32

struct tkl_str tkl_etl_tracelogging_name(struct tkl_str metadata);

struct tkl_etl_scalar {
    struct tkl_str name;
    enum tkl_etl_type type;
};

// The fields before the first array, struct or fault, up to `most`. Returns how many.
size_t tkl_etl_tracelogging_scalars(struct tkl_str metadata, struct tkl_etl_scalar *scalars,
                                    size_t most);

// False if the metadata is malformed or does not fit the payload; the fields before that have gone
// out, with everything closed.
bool tkl_etl_tracelogging_dump(struct tkl_etl_output *out, const struct tkl_etl_event *event);
