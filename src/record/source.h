// What the system adds to a recording of our own, beside the probe. Each source is one of these,
// and a row in sources.c. It shares the builder, and threads through model/identity.h. Times are
// those of tkl_monotonic_ns.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "model/builder.h"
#include "record/options.h"

// The start of a source's own struct.
struct tkl_source {
    // A process to record in detail, with what it starts from now on: the program just run, the one
    // to attach to, or one whose probe has joined. The same one may come again.
    void (*follow)(struct tkl_source *source, int64_t pid);
    // Adds what happened before `ts`, without blocking. It comes at least twenty times a second,
    // and when rings are busy thousands of times.
    void (*read)(struct tkl_source *source, int64_t ts);
    // Adds the rest, leaves the system as it was found, and frees the source.
    void (*finish)(struct tkl_source *source);
};

struct tkl_sources {
    const struct tkl_record_options *options;
    struct tkl_builder *builder;
    bool has_switches; // an earlier source gives them
    struct tkl_buffer missing, remedy;
    TKL_ARRAY(struct tkl_source *) open;
};

// Opens those that the system allows, before any program is run, and says in one line what is
// missing.
void tkl_sources_open(struct tkl_sources *sources, const struct tkl_record_options *options,
                      struct tkl_builder *builder);
void tkl_sources_follow(struct tkl_sources *sources, int64_t pid);
void tkl_sources_read(struct tkl_sources *sources, int64_t ts);
// A zeroed one has none.
void tkl_sources_finish(struct tkl_sources *sources);

// For a source that the system refuses: "wakers", and "run as root". The last remedy is given, so
// the source that matters most comes last.
void tkl_sources_lack(struct tkl_sources *sources, const char *what, const char *remedy);
