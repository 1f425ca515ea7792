// Puts the events of per-CPU bundles in order of time. Bundles wait as they came, within the memory
// budget, until every packet has been read. Then one core decodes and orders them, a window of time
// after another, while a second applies the windows.
#pragma once

#include "readers/perfetto/system.h"

enum tkl_bundled_kind {
    TKL_BUNDLED_MESSAGE, // an event that is still encoded
    TKL_BUNDLED_SWITCH,
    TKL_BUNDLED_WAKING,
    TKL_BUNDLED_GAP_BEGINS, // the CPU lost events after this time
    TKL_BUNDLED_GAP_ENDS,
};

struct tkl_bundled_event {
    int64_t ts;
    union {
        struct {
            uint32_t tid;
            union {
                uint16_t prev_state;
                uint16_t context; // of a waking: a tkl_cpu_context
            };
            int16_t priority;
        };
        struct {
            uint32_t at, size; // of a message, in the window's bytes
        };
    };
    tkl_name_id name; // of the thread, or of the kernel function that a message refers to
    uint16_t cpu, kind;
};

struct tkl_event_window {
    TKL_ARRAY(struct tkl_bundled_event) events;
    struct tkl_buffer bytes;
};

// False when memory runs out.
bool tkl_event_window_add(struct tkl_event_window *window, struct tkl_bundled_event event,
                          struct tkl_str message);

static inline struct tkl_cursor tkl_event_window_message(const struct tkl_event_window *window,
                                                         const struct tkl_bundled_event *event)
{
    return tkl_cursor_over(event->size ? window->bytes.data + event->at : NULL, event->size, 0);
}

struct tkl_bundle {
    int64_t offset; // of its packet
    uint32_t cpu;   // below TKL_MAX_CPUS
    // Its times are on this clock (0 is the trace's own) once `shift_ns` is added.
    uint32_t clock;
    int64_t shift_ns;
    int64_t first_ts;        // INT64_MAX if it has no events
    int64_t previous_end_ts; // of the bundle that was written before it, or 0
    int64_t whole_from_ts;   // in a CPU's first bundle: any events until then were lost
    bool follows_loss;
    struct tkl_str notes, bytes; // what its reader noted when it came, and the message
};

// One of its times, on the trace's clock.
int64_t tkl_bundle_time(struct tkl_perfetto_system *system, const struct tkl_bundle *bundle,
                        int64_t ts);

// Set `system` and leave the rest zero.
struct tkl_bundle_merge {
    struct tkl_perfetto_system *system;
    TKL_ARRAY(struct tkl_bundle_queue) queues; // by CPU
    uint64_t loss_count;
    struct tkl_buffer head;
};

void tkl_bundle_merge_deinit(struct tkl_bundle_merge *merge);

void tkl_bundle_merge_add(struct tkl_bundle_merge *merge, const struct tkl_bundle *bundle);

// Packets were lost, which may have been any CPU's.
static inline void tkl_bundle_merge_lose(struct tkl_bundle_merge *merge)
{
    merge->loss_count++;
}

// The first member of a format's replay.
struct tkl_bundle_reader {
    // Adds a bundle's events to the window. False when memory runs out.
    bool (*decode)(struct tkl_bundle_reader *reader, const struct tkl_bundle *bundle,
                   struct tkl_event_window *window);
    // Runs beside `decode`, and is meanwhile the thread that drives the builder.
    void (*apply)(struct tkl_bundle_reader *reader, const struct tkl_event_window *window);
};

void tkl_bundle_merge_run(struct tkl_bundle_merge *merge, struct tkl_bundle_reader *reader);
