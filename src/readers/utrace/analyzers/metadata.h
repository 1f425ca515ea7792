// The values that UE 5.6 attaches to CPU scopes and GPU breadcrumbs. A spec gives a format and the
// fields' names; names and values are each CBOR items, back to back.
#pragma once

#include "base/buffer.h"
#include "model/builder.h"

struct tkl_utrace_metadata_spec {
    struct tkl_str format, field_names;
};

// What to call the timer: `name`, unless that is empty or is the format, whose start then serves.
struct tkl_str tkl_utrace_metadata_name(struct tkl_str name, struct tkl_str format);

// Appends a set of arguments: each value under its field's name, and the formatted text as `label`.
void tkl_utrace_put_metadata(struct tkl_builder *builder, struct tkl_utrace_metadata_spec spec,
                             struct tkl_str values, struct tkl_buffer *set);
