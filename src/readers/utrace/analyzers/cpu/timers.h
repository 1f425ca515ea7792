// What the numbers in CPU batches stand for. A key is a spec's id times two, or a metadata id times
// two plus one. Either can be used before it is described, so each has a reserved site.
//
// Only the reading thread adds to this, which keeps the sites' ids the same from run to run.
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "os/thread.h"
#include "readers/utrace/analyzers/metadata.h"

struct tkl_utrace_timer {
    tkl_name_id id;
    struct tkl_site site;
    struct tkl_utrace_metadata_spec metadata;
};

struct tkl_utrace_scope_metadata {
    uint64_t spec;
    struct tkl_str values;
    tkl_name_id stand_in; // the site of the scopes that came before it, or 0
};

// A zeroed one, given a builder, is empty.
struct tkl_utrace_timers {
    struct tkl_builder *builder;
    struct tkl_mutex mutex; // for `keys`, which workers read
    struct tkl_map keys;    // the site; above that, the index + 1 in one of these two, or 0
    TKL_ARRAY(struct tkl_utrace_timer) specs;
    TKL_ARRAY(struct tkl_utrace_scope_metadata) metadata;
    struct tkl_arena arena;
};

void tkl_utrace_timers_deinit(struct tkl_utrace_timers *timers);

void tkl_utrace_timers_define(struct tkl_utrace_timers *timers, uint64_t spec,
                              struct tkl_site site);
void tkl_utrace_timers_define_format(struct tkl_utrace_timers *timers, uint64_t spec,
                                     struct tkl_str name, struct tkl_utrace_metadata_spec format);
void tkl_utrace_timers_add_metadata(struct tkl_utrace_timers *timers, uint64_t id, uint64_t spec,
                                    struct tkl_str values);

// The key's site, or 0 if it has none yet. Any thread.
tkl_name_id tkl_utrace_timers_find(struct tkl_utrace_timers *timers, uint64_t key);
// The same, but makes one. 0 only when the builder has failed.
tkl_name_id tkl_utrace_timers_reserve(struct tkl_utrace_timers *timers, uint64_t key);

// At the end: names the scopes that came before their metadata.
void tkl_utrace_timers_finish(struct tkl_utrace_timers *timers);
// Appends the arguments of a scope that was begun with this key.
void tkl_utrace_timers_put_arguments(const struct tkl_utrace_timers *timers, uint64_t key,
                                     struct tkl_buffer *set);
