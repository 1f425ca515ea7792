// FtraceEventBundle: the Linux kernel's events, a CPU's worth at a time.
#pragma once

#include "readers/perfetto/bundle_merge.h"
#include "readers/perfetto/ftrace_types.h"
#include "readers/perfetto/sequence.h"

// Set `merge.system` and leave the rest zero.
struct tkl_ftrace {
    struct tkl_bundle_merge merge;
    struct tkl_ftrace_types types;
    struct tkl_buffer functions; // the notes on a bundle: a name for each event that has a function
    const struct tkl_sequence *sequence; // of the latest bundle
    bool has_shift;
    int64_t shift_ns; // from the kernel's own clock to boot time
};

void tkl_ftrace_deinit(struct tkl_ftrace *ftrace);

void tkl_ftrace_add(struct tkl_ftrace *ftrace, const struct tkl_sequence *sequence,
                    const struct tkl_packet *packet);
// After the last packet: applies the events, and the process trees among them, in order of time.
void tkl_ftrace_replay(struct tkl_ftrace *ftrace);

// A record for each event of the bundle, which may add to `types`.
void tkl_ftrace_dump(struct tkl_record_sink *sink, const struct tkl_packet *packet,
                     struct tkl_ftrace_types *types, struct tkl_builder *builder);
