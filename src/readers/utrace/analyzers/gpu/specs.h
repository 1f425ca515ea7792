// What the numbers of GPU scopes stand for. One can be used before it is described, so each has a
// reserved site.
#pragma once

#include "base/arena.h"
#include "readers/utrace/analyzers/import.h"
#include "readers/utrace/analyzers/metadata.h"

struct tkl_utrace_gpu_spec {
    tkl_name_id site;
    struct tkl_utrace_metadata_spec metadata;
};

// A zeroed one is empty.
struct tkl_utrace_gpu_specs {
    TKL_ARRAY(struct tkl_utrace_gpu_spec) all;
    struct tkl_map places; // id -> index + 1
    struct tkl_arena arena;
};

// Both forms of GPU timing keep a track's time from running backwards, and count that here.
extern const struct tkl_stat tkl_utrace_gpu_times_raised;

void tkl_utrace_gpu_specs_deinit(struct tkl_utrace_gpu_specs *specs);

// Made on first use, and valid until the next. NULL when memory runs out.
struct tkl_utrace_gpu_spec *tkl_utrace_gpu_spec(struct tkl_utrace_import *import,
                                                struct tkl_utrace_gpu_specs *specs, uint64_t id);
// False when memory runs out.
bool tkl_utrace_gpu_define(struct tkl_utrace_import *import, struct tkl_utrace_gpu_specs *specs,
                           uint64_t id, struct tkl_str name,
                           struct tkl_utrace_metadata_spec metadata);

// Returns `ts`, or `*latest_ts` if that is later, and leaves the result there.
static inline int64_t tkl_utrace_gpu_advance(struct tkl_utrace_import *import, int64_t *latest_ts,
                                             int64_t ts)
{
    if (ts < *latest_ts)
        tkl_builder_count(import->builder, &tkl_utrace_gpu_times_raised, 1);
    return *latest_ts = TKL_MAX(*latest_ts, ts);
}
