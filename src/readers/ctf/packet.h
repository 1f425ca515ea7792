// The header and context with which a packet starts.
#pragma once

#include "readers/ctf/decoder.h"

#define TKL_CTF_MAGIC_NUMBER 0xc1fc1fc1

// Decodes from the packet's start. The numbers are left in the decoder's `roles`, where sizes that
// the packet does not give are those of the `file_bytes` that are left. Returns its class; or NULL,
// with an error that is TKL_ERROR_TRUNCATED if the decoder's bits ran out.
struct tkl_ctf_stream_class *tkl_ctf_read_packet_head(struct tkl_ctf_decoder *in,
                                                      const struct tkl_ctf_metadata *metadata,
                                                      uint64_t file_bytes, struct tkl_error *err);

// The same error for any outcome but success. Returns false.
bool tkl_ctf_explain(enum tkl_ctf_outcome outcome, const char *what, struct tkl_error *err);

static inline int64_t tkl_ctf_time_ns(const struct tkl_ctf_clock *clock, uint64_t ticks)
{
    int64_t ns = TKL_LIKELY(clock->frequency == 1000000000)
                     ? (int64_t)ticks
                     : tkl_scale((int64_t)ticks, 1000000000, clock->frequency);
    return tkl_add_clamped(ns, clock->shift_ns);
}
