// What a trace says of the system that it came from, which the readers of all payloads share.
#pragma once

#include "model/clocks.h"
#include "model/losses.h"
#include "model/sorter.h"
#include "readers/perfetto/packets.h"

enum tkl_builtin_clock {
    TKL_CLOCK_REALTIME = 1,
    TKL_CLOCK_MONOTONIC = 3,
    TKL_CLOCK_MONOTONIC_RAW = 5,
    TKL_CLOCK_BOOT = 6,
};

struct tkl_perfetto_system {
    struct tkl_builder *builder;
    // Either may come after the first bundle of kernel events.
    struct tkl_str kernel_release; // from utsname, or empty
    int64_t tracing_started_ts;    // or TKL_NONE

    struct tkl_clocks clocks;
    struct tkl_clock_cache cache;
    struct tkl_map clock_units; // by global clock: its unit in nanoseconds, less 1
    uint64_t trace_clock;
    bool trace_clock_used;
    struct tkl_bracket damage; // among the packets of all sequences

    struct tkl_sorter trees; // process trees that are still to be applied
    struct tkl_str next_tree;
    int64_t next_tree_ts;
};

void tkl_perfetto_system_init(struct tkl_perfetto_system *system, struct tkl_builder *builder);
void tkl_perfetto_system_deinit(struct tkl_perfetto_system *system);

// Moves `ns` from one of the trace's global clocks to the one that results are shown on. False,
// leaving it alone, if the snapshots so far do not join the two.
static inline bool tkl_perfetto_convert(struct tkl_perfetto_system *system, uint64_t clock,
                                        int64_t *ns)
{
    bool known =
        tkl_clocks_convert(&system->clocks, &system->cache, clock, system->trace_clock, ns);
    system->trace_clock_used |= known;
    return known;
}

// Once all snapshots have been read: see model/origin.h.
void tkl_perfetto_tell_origin(struct tkl_perfetto_system *system);

// Adds to a row of `event_type`. It interns the name, so give it totals.
void tkl_perfetto_count(struct tkl_perfetto_system *system, const char *name, int64_t count);

// For a message inside a sound packet whose own fields are not well-formed.
TKL_COLD void tkl_perfetto_malformed(struct tkl_perfetto_system *system, int64_t offset,
                                     const char *message_name);
// The same for what is found in a bundle, once all packets have been read. Any thread.
TKL_COLD void tkl_perfetto_malformed_event(struct tkl_perfetto_system *system, int64_t offset,
                                           const char *message_name, struct tkl_gap gap);

// Process trees wait until every packet has been read, since ids are reused. Whoever then replays
// the starts and ends of threads calls this before each event, so that the trees up to that time
// name the threads that had those ids then.
void tkl_perfetto_add_tree(struct tkl_perfetto_system *system, int64_t ts, struct tkl_str tree);
void tkl_perfetto_apply_due_trees(struct tkl_perfetto_system *system, int64_t ts);

static inline void tkl_perfetto_apply_trees(struct tkl_perfetto_system *system, int64_t ts)
{
    if (TKL_UNLIKELY(ts >= system->next_tree_ts))
        tkl_perfetto_apply_due_trees(system, ts);
}

// Takes the words of a command line from this field of a message. The first names the process.
void tkl_perfetto_read_cmdline(struct tkl_builder *builder, struct tkl_process *process,
                               struct tkl_cursor in, uint32_t number);

// Each takes the payload of that name.
void tkl_perfetto_system_info(struct tkl_perfetto_system *system, struct tkl_cursor in);
void tkl_perfetto_service_event(struct tkl_perfetto_system *system,
                                const struct tkl_packet *packet);
