#include "readers/perfetto/ftrace_events.h"

#define EVENTS_AHEAD 32 // a window is fresh from another core

tkl_name_id tkl_comm_intern(struct tkl_map *known, struct tkl_builder *builder, struct tkl_str comm)
{
    if (!comm.size || comm.size >= 2 * sizeof(uint64_t))
        return comm.size ? tkl_builder_intern(builder, comm) : 0;
    // Two loads, which may overlap, cover the name.
    uint64_t head = 0, tail = 0;
    if (comm.size >= 8) {
        head = tkl_load(comm.data, 8);
        tail = tkl_load(comm.data + comm.size - 8, 8) >> 8;
    }
    for (size_t i = 0; comm.size < 8 && i < comm.size; i++)
        head = head << 8 | (uint8_t)comm.data[i];
    tail = tail << 8 | comm.size;
    tkl_name_id name = (tkl_name_id)tkl_map_get(known, head, tail);
    if (!name) {
        name = tkl_builder_intern(builder, comm);
        tkl_builder_allocated(builder, tkl_map_set(known, head, tail, name));
    }
    return name;
}

bool tkl_ftrace_events_init(struct tkl_ftrace_events *events, struct tkl_perfetto_system *system,
                            const struct tkl_ftrace_types *types)
{
    *events = (struct tkl_ftrace_events){system,
                                         types,
                                         tkl_linux_create(system->builder, system->kernel_release),
                                         {system->builder}};
    if (events->kernel) // as Perfetto does, so that its users' counts of slices hold
        tkl_linux_leave_plain_markers(events->kernel);
    return events->kernel != NULL;
}

void tkl_ftrace_events_finish(struct tkl_ftrace_events *events)
{
    // The last trees may tell of processes that the kernel's events left unknown.
    tkl_perfetto_apply_trees(events->system, INT64_MAX);
    tkl_linux_finish(events->kernel);
    tkl_perfetto_count(events->system, "sched_switch", events->switch_count);
    tkl_perfetto_count(events->system, "sched_waking", events->waking_count);
    tkl_event_args_deinit(&events->args);
    tkl_map_deinit(&events->comms);
    tkl_map_deinit(&events->names);
    tkl_map_deinit(&events->gap_starts);
}

static tkl_name_id comm_of(struct tkl_ftrace_events *events, struct tkl_str comm)
{
    return tkl_comm_intern(&events->comms, events->system->builder, comm);
}

static tkl_name_id name_of(struct tkl_ftrace_events *events, const struct tkl_ftrace_event *event)
{
    tkl_name_id name = (tkl_name_id)tkl_map_get(&events->names, event->type, 0);
    if (name)
        return name;
    char room[TKL_FTRACE_NAME_BYTES];
    struct tkl_builder *builder = events->system->builder;
    name = tkl_builder_intern(builder, tkl_ftrace_name(events->types, event, room));
    if (event->type != TKL_FTRACE_GENERIC)
        tkl_builder_allocated(builder, tkl_map_set(&events->names, event->type, 0, name));
    return name;
}

// False if `type` is none that a driver writes.
static bool add_marker(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                       uint64_t type, struct tkl_str name, uint64_t pid, uint64_t value)
{
    if (type != TKL_MARKER_BEGIN && type != TKL_MARKER_END && type != TKL_MARKER_INSTANT &&
        type != TKL_MARKER_COUNTER)
        return false;
    // Drivers write any pid, so it serves only to group their counters.
    struct tkl_marker marker = {(enum tkl_marker_type)type,
                                type == TKL_MARKER_COUNTER ? (uint32_t)pid : TKL_NONE, name,
                                .value = (double)(int64_t)value};
    tkl_linux_marker(kernel, origin, &marker);
    return true;
}

// Older drivers have a flag for a begin in place of a type. 0 if it is absent.
static uint64_t type_of_flag(const struct tkl_event_fields *fields, unsigned number)
{
    if (!(fields->present >> number & 1))
        return 0;
    return fields->numbers[number] ? TKL_MARKER_BEGIN : TKL_MARKER_END;
}

// These three index the fields as their descriptions list them, and are false if the event is still
// to be kept in `event`.
static bool apply_driver_marker(struct tkl_linux *kernel, const struct tkl_linux_origin *origin,
                                uint32_t type, const struct tkl_event_fields *fields)
{
    const uint64_t *number = fields->numbers;
    const struct tkl_str *text = fields->texts;
    switch (type) {
    case TKL_FTRACE_ZERO: // its flags are begin, end and counter
        return add_marker(kernel, origin, (uint8_t) "BEC"[tkl_lowest_bit(number[1] | 8)], text[2],
                          number[3], number[4]);
    case TKL_FTRACE_MDSS_MARK:
        return add_marker(kernel, origin, type_of_flag(fields, 3), text[2], 0, 0);
    case TKL_FTRACE_SDE_MARK:
        return add_marker(kernel, origin, number[3] ? number[3] : type_of_flag(fields, 5), text[2],
                          number[1], number[4]);
    case TKL_FTRACE_SAMSUNG_MARK:
        return add_marker(kernel, origin, number[4], text[2], number[1], number[5]);
    case TKL_FTRACE_LWIS_MARK:
        return add_marker(kernel, origin, number[2], text[4], number[3], number[5]);
    case TKL_FTRACE_PANEL_MARK:
    case TKL_FTRACE_DPU_MARK:
    case TKL_FTRACE_G2D_MARK:
        return add_marker(kernel, origin, number[5], text[4], number[1], number[6]);
    case TKL_FTRACE_MALI_MARK:
        return add_marker(kernel, origin, number[3], text[1], number[2], number[4]);
    case TKL_FTRACE_FENCE_WAIT_START:
        return add_marker(kernel, origin, TKL_MARKER_BEGIN, TKL_STR("dma_fence_wait"), 0, 0);
    case TKL_FTRACE_FENCE_WAIT_END:
        return add_marker(kernel, origin, TKL_MARKER_END, TKL_STR(""), 0, 0);
    default:
        return false;
    }
}

static bool apply_device_event(struct tkl_linux *kernel, int64_t ts, uint32_t type,
                               const struct tkl_event_fields *fields)
{
    const uint64_t *number = fields->numbers;
    struct tkl_linux_fence fence = {fields->texts[4], (uint32_t)number[1], (uint32_t)number[3]};
    switch (type) {
    case TKL_FTRACE_CPU_FREQUENCY:
        tkl_linux_cpu_frequency(kernel, ts, (uint32_t)number[2], number[1]);
        return true;
    case TKL_FTRACE_CPU_IDLE:
        tkl_linux_cpu_idle(kernel, ts, (uint32_t)number[2], (uint32_t)number[1]);
        return true;
    case TKL_FTRACE_GPU_FREQUENCY:
        tkl_linux_gpu_frequency(kernel, ts, (uint32_t)number[1], number[2]);
        return true;
    case TKL_FTRACE_CLOCK_SET_RATE:
    case TKL_FTRACE_CLK_SET_RATE:
        tkl_linux_clock_rate(kernel, ts, fields->texts[1], number[2]);
        return true;
    case TKL_FTRACE_FENCE_INIT:
        tkl_linux_fence_init(kernel, ts, &fence);
        return false; // it tells more than its slice can hold
    case TKL_FTRACE_FENCE_SIGNALED:
        tkl_linux_fence_signaled(kernel, ts, &fence);
        return false;
    default:
        return false;
    }
}

static bool apply_task_event(struct tkl_ftrace_events *events, struct tkl_linux_origin origin,
                             uint32_t type, const struct tkl_event_fields *fields,
                             tkl_name_id function)
{
    struct tkl_linux *kernel = events->kernel;
    const uint64_t *number = fields->numbers;
    const struct tkl_str *text = fields->texts;
    switch (type) {
    case TKL_FTRACE_SWITCH: {
        struct tkl_linux_switch event = {tkl_linux_state(kernel, number[4]), (uint32_t)number[6],
                                         (int32_t)number[7]};
        event.prev_comm = comm_of(events, text[1]);
        event.next_comm = comm_of(events, text[5]);
        origin.tid = (uint32_t)number[2];
        tkl_linux_switch(kernel, &origin, &event);
        return true;
    }
    case TKL_FTRACE_WAKING:
        tkl_linux_waking(kernel, &origin, (uint32_t)number[2], comm_of(events, text[1]));
        return true;
    case TKL_FTRACE_WAKEUP_NEW:
        tkl_linux_wakeup_new(kernel, &origin, (uint32_t)number[2], comm_of(events, text[1]));
        return true;
    case TKL_FTRACE_WAKEUP:
        tkl_linux_wakeup(kernel, origin.ts, (uint32_t)number[2], comm_of(events, text[1]));
        return true;
    case TKL_FTRACE_BLOCKED_REASON:
        tkl_linux_blocked_reason(kernel, (uint32_t)number[1], number[3] != 0, function);
        return true;
    case TKL_FTRACE_TASK_NEW:
        tkl_linux_task_new(kernel, &origin, (uint32_t)number[1], comm_of(events, text[2]),
                           number[3]);
        return true;
    case TKL_FTRACE_TASK_RENAME: // in some kernels it has no pid
        tkl_linux_thread(kernel, number[1] ? (uint32_t)number[1] : origin.tid,
                         comm_of(events, text[3]));
        return true;
    case TKL_FTRACE_PROCESS_FREE:
        tkl_linux_task_free(kernel, origin.ts, (uint32_t)number[2]);
        return true;
    case TKL_FTRACE_PRINT:
        tkl_linux_print(kernel, &origin, text[2]);
        return true;
    default:
        return false;
    }
}

static void apply_message(struct tkl_ftrace_events *events, struct tkl_linux_origin origin,
                          struct tkl_cursor message, tkl_name_id function)
{
    struct tkl_ftrace_event event;
    struct tkl_event_fields fields;
    tkl_ftrace_event_decode(message, &event);
    origin.tid = event.tid;
    origin.context = event.context;
    tkl_name_id name = name_of(events, &event);
    tkl_builder_count_records(events->system->builder, name, 1);
    if (!tkl_event_fields_decode(event.fields, &fields)) {
        tkl_perfetto_malformed_event(events->system, TKL_NO_OFFSET, "FtraceEvent",
                                     tkl_gap_of_cpu(origin.cpu, origin.ts, origin.ts));
        return;
    }
    if (apply_task_event(events, origin, event.type, &fields, function) ||
        apply_device_event(events->kernel, origin.ts, event.type, &fields) ||
        apply_driver_marker(events->kernel, &origin, event.type, &fields))
        return;
    tkl_linux_event(events->kernel, &origin, name,
                    event.type == TKL_FTRACE_GENERIC
                        ? tkl_event_args_of_generic(&events->args, event.fields)
                        : tkl_event_args_of(&events->args,
                                            tkl_ftrace_types_get(events->types, event.type),
                                            event.fields, function));
}

static TKL_COLD void cross_gap_edge(struct tkl_ftrace_events *events,
                                    struct tkl_linux_origin origin, bool ends)
{
    struct tkl_builder *builder = events->system->builder;
    int64_t start_ts = (int64_t)tkl_map_get(&events->gap_starts, origin.cpu, 0);
    tkl_builder_allocated(
        builder, tkl_map_set(&events->gap_starts, origin.cpu, 0, ends ? 0 : (uint64_t)origin.ts));
    tkl_linux_lost(events->kernel, &origin);
    if (ends)
        tkl_linux_count_loss(
            builder, TKL_NONE,
            tkl_gap_of_cpu(origin.cpu, start_ts ? start_ts : origin.ts, origin.ts));
}

void tkl_ftrace_events_apply(struct tkl_ftrace_events *events,
                             const struct tkl_event_window *window)
{
    struct tkl_linux *kernel = events->kernel;
    for (size_t i = 0; i < window->events.count; i++) {
        const struct tkl_bundled_event *event = &window->events.items[i];
        struct tkl_linux_origin origin = {event->ts, event->cpu, TKL_NONE};
        TKL_PREFETCH(&window->events.items[TKL_MIN(i + EVENTS_AHEAD, window->events.count)]);
        tkl_perfetto_apply_trees(events->system, event->ts);
        if (event->kind == TKL_BUNDLED_SWITCH) {
            events->switch_count++;
            tkl_linux_switch(kernel, &origin,
                             &(struct tkl_linux_switch){tkl_linux_state(kernel, event->prev_state),
                                                        event->tid, event->priority,
                                                        .next_comm = event->name});
        } else if (event->kind == TKL_BUNDLED_WAKING) {
            events->waking_count++;
            origin.context = event->context;
            tkl_linux_waking(kernel, &origin, event->tid, event->name);
        } else if (event->kind == TKL_BUNDLED_MESSAGE) {
            apply_message(events, origin, tkl_event_window_message(window, event), event->name);
        } else {
            cross_gap_edge(events, origin, event->kind == TKL_BUNDLED_GAP_ENDS);
        }
    }
}
