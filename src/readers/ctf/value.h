// What a decoded value holds.
#pragma once

#include "readers/ctf/decoder.h"

// A blob, or text as UTF-8. Text of another encoding is converted in `spare`.
struct tkl_str tkl_ctf_bytes(const struct tkl_ctf_value *value, const uint8_t *bytes,
                             struct tkl_buffer *spare);
// Any number.
double tkl_ctf_real(const struct tkl_ctf_value *value);
// An integer's first label. Its `data` is NULL if there is none.
struct tkl_str tkl_ctf_label(const struct tkl_ctf_value *value);
// Also true for an enumeration of `false` and `true`, which is how LTTng writes one.
bool tkl_ctf_is_bool(const struct tkl_ctf_type *type);
