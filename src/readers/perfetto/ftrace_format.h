// How a bundle encodes its events, for both importing and dumping them.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "readers/kernel/linux.h"
#include "readers/perfetto/wire.h"

enum tkl_ftrace_bundle_field {
    TKL_BUNDLE_CPU = 1,
    TKL_BUNDLE_EVENT = 2,
    TKL_BUNDLE_LOST_EVENTS = 3,
    TKL_BUNDLE_COMPACT = 4,
    TKL_BUNDLE_CLOCK = 5,
    TKL_BUNDLE_FTRACE_TS = 6,
    TKL_BUNDLE_BOOT_TS = 7,
    TKL_BUNDLE_LAST_READ_TS = 9, // what older recorders have for the next, and only roughly
    TKL_BUNDLE_PREVIOUS_END_TS = 10,
    TKL_BUNDLE_DESCRIPTOR = 11,
};

// The fields of FtraceEvent that are known by more than their description.
enum tkl_ftrace_type {
    TKL_FTRACE_PRINT = 3,
    TKL_FTRACE_SWITCH = 4,
    TKL_FTRACE_CPU_FREQUENCY = 11,
    TKL_FTRACE_CPU_IDLE = 13,
    TKL_FTRACE_CLOCK_SET_RATE = 16,
    TKL_FTRACE_WAKEUP = 17,
    TKL_FTRACE_BLOCKED_REASON = 18,
    TKL_FTRACE_WAKING = 20,
    TKL_FTRACE_WORK_ACTIVATE = 56,
    TKL_FTRACE_WORK_QUEUE = 59,
    TKL_FTRACE_MDSS_MARK = 80,
    TKL_FTRACE_WAKEUP_NEW = 114,
    TKL_FTRACE_TASK_NEW = 235,
    TKL_FTRACE_TASK_RENAME = 236,
    TKL_FTRACE_PROCESS_FREE = 240,
    TKL_FTRACE_CLK_SET_RATE = 322,
    TKL_FTRACE_GENERIC = 327,
    TKL_FTRACE_ZERO = 331,
    TKL_FTRACE_GPU_FREQUENCY = 332,
    TKL_FTRACE_SDE_MARK = 333,
    TKL_FTRACE_DPU_MARK = 348,
    TKL_FTRACE_G2D_MARK = 349,
    TKL_FTRACE_MALI_MARK = 350,
    TKL_FTRACE_FENCE_INIT = 414,
    TKL_FTRACE_FENCE_SIGNALED = 416,
    TKL_FTRACE_FENCE_WAIT_START = 417,
    TKL_FTRACE_FENCE_WAIT_END = 418,
    TKL_FTRACE_LWIS_MARK = 467,
    TKL_FTRACE_SAMSUNG_MARK = 484,
    TKL_FTRACE_PANEL_MARK = 490,
};

// Whether such an event refers to an interned kernel function.
static inline bool tkl_ftrace_has_function(uint32_t type)
{
    return type == TKL_FTRACE_BLOCKED_REASON ||
           (type >= TKL_FTRACE_WORK_ACTIVATE && type <= TKL_FTRACE_WORK_QUEUE);
}

struct tkl_ftrace_event {
    int64_t ts, tid; // or TKL_NONE
    uint32_t type;
    enum tkl_cpu_context context;
    struct tkl_cursor fields;
};

// False if it is malformed, or has no time.
bool tkl_ftrace_event_decode(struct tkl_cursor message, struct tkl_ftrace_event *event);

// See event_fields.h. Empty for a type that is not built in.
const char *tkl_ftrace_description(uint32_t type);

// The fields of CompactSched: parallel arrays, and the names that two of them index.
enum tkl_compact_field {
    TKL_COMPACT_SWITCH_TS = 1,
    TKL_COMPACT_PREV_STATE,
    TKL_COMPACT_NEXT_TID,
    TKL_COMPACT_NEXT_PRIORITY,
    TKL_COMPACT_NAMES,
    TKL_COMPACT_NEXT_COMM,
    TKL_COMPACT_WAKING_TS,
    TKL_COMPACT_WAKING_TID,
    TKL_COMPACT_WAKING_CPU,
    TKL_COMPACT_WAKING_PRIORITY,
    TKL_COMPACT_WAKING_COMM,
    TKL_COMPACT_WAKING_FLAGS, // older recorders have none
    TKL_COMPACT_FIELDS
};

// A zeroed one is empty. Load one after another into the same struct, which keeps its memory.
struct tkl_compact {
    struct tkl_buffer arrays[TKL_COMPACT_FIELDS]; // of varints, with TKL_VARINT_PADDING after them
    TKL_ARRAY(struct tkl_str) names;
};

void tkl_compact_deinit(struct tkl_compact *compact);
// Joins each array's pieces, packed or not. False when memory runs out.
bool tkl_compact_load(struct tkl_compact *compact, struct tkl_cursor *message);

static inline struct tkl_cursor tkl_compact_array(const struct tkl_compact *compact,
                                                  enum tkl_compact_field field)
{
    return tkl_cursor_of(tkl_buffer_str(&compact->arrays[field]));
}
