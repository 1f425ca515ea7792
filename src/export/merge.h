// Several traces as one timeline: see docs/merge.md. Align them, then merge them.
#pragma once

#include "model/origin.h"

enum tkl_alignment {
    TKL_ALIGNED_FIRST, // its clock is the result's
    TKL_ALIGNED_BY_OFFSET,
    TKL_ALIGNED_BY_CLOCK,
};

struct tkl_merge_input {
    // The caller sets these.
    struct tkl_trace *trace;
    const char *name;    // for messages and `metadata`
    const char *machine; // or NULL. Inputs with equal ones ran on one machine, and others did not
    bool has_offset;
    int64_t offset_ns; // added to its times. tkl_merge_align sets it unless `has_offset`

    // tkl_merge_align sets these.
    enum tkl_alignment alignment;
    enum tkl_system_clock clock; // that it shares with the input at index `partner`
    size_t partner;
    int64_t drift_ns;     // by which that clock moved against the traces' own while they lasted
    size_t machine_input; // the index of the first input of its machine
};

// Reads next to nothing. It is a usage error, which says what to give, if an input has neither an
// offset nor a clock in common with the others.
bool tkl_merge_align(struct tkl_merge_input *inputs, size_t count, struct tkl_error *err);

// How that input was aligned, and whose machine it shares, in words.
struct tkl_merge_note {
    char text[768];
};
struct tkl_merge_note tkl_merge_describe(const struct tkl_merge_input *inputs, size_t index);

// What the result's bounds will be.
struct tkl_bounds tkl_merge_bounds(const struct tkl_merge_input *inputs, size_t count);

struct tkl_merge_options {
    size_t memory_bytes; // for the result, as a builder's
    // For a caller that will cut the result to this range: what lies outside need not be copied.
    const struct tkl_bounds *range;
};

// A new trace of aligned inputs, which it does not need afterwards; or NULL. No other thread may be
// reading them. `options` may be NULL.
struct tkl_trace *tkl_merge(const struct tkl_merge_input *inputs, size_t count,
                            const struct tkl_merge_options *options, struct tkl_error *err);
