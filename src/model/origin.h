// Where a trace's times and ids come from: its clock, how other clocks stood against that, and its
// machine. All are rows of `metadata`, set only where the source says, and merging reads them.
#pragma once

#include "model/builder.h"
#include "model/trace.h"

// All but the last mean something only within one boot of one machine.
enum tkl_system_clock {
    TKL_ON_UNKNOWN,
    TKL_ON_MONOTONIC,
    TKL_ON_BOOT,
    TKL_ON_MONOTONIC_RAW,
    TKL_ON_LOCAL, // Linux's scheduler's, the default of ftrace and perf
    TKL_ON_QPC,   // Windows' performance counter
    TKL_ON_REALTIME,
    TKL_SYSTEM_CLOCKS,
};

// NULL for the unknown one.
const char *tkl_system_clock_name(enum tkl_system_clock clock);

// The first three do nothing with an unknown clock or an empty text.
void tkl_origin_set_clock(struct tkl_builder *builder, enum tkl_system_clock clock);
void tkl_origin_set_host(struct tkl_builder *builder, struct tkl_str host_name);
void tkl_origin_set_boot(struct tkl_builder *builder, struct tkl_str boot_id);
// At the trace's time `ts`, `clock` read `ns`. Give them in order. Only changes are kept.
void tkl_origin_add_snapshot(struct tkl_builder *builder, enum tkl_system_clock clock, int64_t ts,
                             int64_t ns);
// All of those, for a trace that is being recorded here on tkl_monotonic_ns.
void tkl_origin_set_here(struct tkl_builder *builder);

// Whether a row of `metadata` is one of these.
bool tkl_origin_has_row(const char *name);

struct tkl_origin {
    enum tkl_system_clock clock;
    const char *host_name, *boot_id; // or NULL. Valid for as long as the trace
    struct tkl_clock_lead {
        bool is_known;
        int64_t ns;       // what the clock read, less the trace's time, as the trace started
        int64_t drift_ns; // how far from that it came to be while the trace lasted
    } leads[TKL_SYSTEM_CLOCKS];
};

struct tkl_origin tkl_trace_origin(struct tkl_trace *trace);
