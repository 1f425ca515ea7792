// Numbers as decimal text, many times faster than printf.
#pragma once

#include "base/buffer.h"

size_t tkl_decimal_digits(uint64_t value);

void tkl_decimal_put_uint(struct tkl_buffer *out, uint64_t value);
void tkl_decimal_put_int(struct tkl_buffer *out, int64_t value);
// `value` over ten to the power of `decimals`, which is from 1 to 19, with that many decimals.
void tkl_decimal_put_fixed(struct tkl_buffer *out, int64_t value, unsigned decimals);
// Short text that reads back as the same double, or as the same float if `is_single`.
void tkl_decimal_put_real(struct tkl_buffer *out, double value, bool is_single);
