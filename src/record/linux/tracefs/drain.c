#include "record/linux/tracefs/drain.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "os/clock.h"
#include "readers/tracedat/pages.h"
#include "record/linux/tracefs/files.h"

static const struct tkl_stat markers_cut_off = {
    "markers_cut_off", TKL_DATA_LOSS,
    "whether markers stop early, as someone else began to trace at the top level of tracefs"};

struct tkl_cpu_pipe {
    struct tkl_tracedat_stream stream;
    int file; // or -1
    bool is_top_level, is_absent, has_event;
};

static void add_formats(struct tkl_drain *drain)
{
    struct tkl_event_formats *formats = &drain->layout.formats;
    int folder = drain->instance->root;
    struct tkl_buffer text = {0};
    tkl_tracefs_load(folder, "events/header_page", &text);
    tkl_tracedat_set_page_layout(&drain->layout, tkl_buffer_str(&text));
    for (const struct tkl_tracefs_event *event = tkl_tracefs_events; event->folder; event++) {
        char path[96];
        snprintf(path, sizeof path, "events/%s/format", event->folder);
        if (!tkl_tracefs_load(folder, path, &text))
            continue;
        int64_t id = tkl_event_formats_add(formats, tkl_buffer_str(&text));
        if (id != TKL_NONE &&
            tkl_builder_allocated(formats->builder,
                                  tkl_array_extend(&drain->roles, (size_t)id + 1)))
            drain->roles.items[id] = (uint8_t)event->role;
    }
    tkl_buffer_deinit(&text);
}

static bool open_pipe(const struct tkl_instance *instance, struct tkl_cpu_pipe *pipe)
{
    if (pipe->file < 0)
        pipe->file = tkl_tracefs_open(pipe->is_top_level ? instance->root : instance->folder,
                                      O_RDONLY | O_NONBLOCK, "per_cpu/cpu%u/trace_pipe_raw",
                                      pipe->stream.buffer.cpu);
    return pipe->file >= 0;
}

static void close_pipe(struct tkl_cpu_pipe *pipe)
{
    if (pipe->file >= 0)
        close(pipe->file);
    pipe->file = -1;
}

static bool add_pipes(struct tkl_drain *drain, bool is_top_level, struct tkl_error *err)
{
    int folder = is_top_level ? drain->instance->root : drain->instance->folder;
    int64_t kib = tkl_tracefs_number(tkl_tracefs_get(folder, "buffer_subbuf_size_kb").text, "");
    uint32_t page_bytes = (uint32_t)(kib ? kib << 10 : sysconf(_SC_PAGESIZE));
    tkl_tracefs_numbers cpus = tkl_tracefs_cpus(folder);
    bool ok = cpus.count || tkl_fail_errno(err, "per_cpu", "cannot list");
    for (size_t i = 0; ok && i < cpus.count; i++) {
        struct tkl_tracedat_buffer buffer = {.cpu = (uint32_t)cpus.items[i], page_bytes};
        struct tkl_cpu_pipe pipe = {{buffer}, -1, is_top_level};
        if (!is_top_level && !open_pipe(drain->instance, &pipe))
            ok = errno == ENODEV || tkl_fail_errno(err, "trace_pipe_raw", "cannot open");
        else if (!(ok = tkl_array_push(&drain->pipes, pipe) || tkl_fail_memory(err)))
            close_pipe(&pipe);
    }
    free(cpus.items);
    return ok;
}

bool tkl_drain_init(struct tkl_drain *drain, struct tkl_instance *instance,
                    struct tkl_builder *builder, struct tkl_error *err)
{
    *drain = (struct tkl_drain){instance, {.builder = builder}, .tasks = {&drain->points}};
    drain->layout.formats = (struct tkl_event_formats){builder, .long_bytes = sizeof(long)};
    struct utsname system = {0};
    uname(&system);
    if (!tkl_tracepoints_init(&drain->points, builder, tkl_str_of(system.release)))
        return tkl_fail_memory(err);
    add_formats(drain);
    return add_pipes(drain, false, err) &&
           (!tkl_instance_keeps_top_level(instance) || add_pipes(drain, true, err));
}

static bool read_page(struct tkl_drain *drain, struct tkl_cpu_pipe *pipe)
{
    struct tkl_buffer *page = &pipe->stream.pages;
    if (pipe->is_absent || (pipe->is_top_level && !drain->instance->has_top_level))
        return false;
    page->size = pipe->stream.next_page = 0;
    size_t size = pipe->stream.buffer.page_bytes;
    uint8_t *room = tkl_buffer_reserve(page, size);
    if (!tkl_builder_allocated(drain->layout.builder, room != NULL))
        return false;
    ssize_t got = open_pipe(drain->instance, pipe) ? read(pipe->file, room, size) : -1;
    pipe->is_absent = got < 0 && errno == ENODEV; // a CPU that the machine only has room for
    if (got <= 0)
        return false;
    page->size = (size_t)got;
    return true;
}

static void lose(struct tkl_drain *drain, uint32_t cpu, int64_t count, struct tkl_gap gap)
{
    tkl_tasks_lose(&drain->tasks, &(struct tkl_linux_origin){drain->ts, cpu, TKL_NONE});
    tkl_linux_count_loss(drain->layout.builder, count, gap);
    drain->lost += TKL_MAX(count, 0);
}

static bool advance(struct tkl_drain *drain, struct tkl_cpu_pipe *pipe)
{
    struct tkl_tracedat_stream *stream = &pipe->stream;
    int64_t previous_ts = stream->ts;
    do
        pipe->has_event = tkl_tracedat_next(&drain->layout, stream);
    while (!pipe->has_event && read_page(drain, pipe));
    if (stream->follows_gap)
        lose(drain, stream->buffer.cpu, stream->lost, tkl_tracedat_gap(stream, previous_ts));
    stream->follows_gap = false;
    stream->lost = 0;
    return pipe->has_event;
}

static void take_event(struct tkl_drain *drain, const struct tkl_tracedat_stream *stream)
{
    struct tkl_event_formats *formats = &drain->layout.formats;
    struct tkl_str payload = stream->payload;
    struct tkl_event_format *format = tkl_event_format_of(formats, payload);
    if (!format || !format->point)
        return;
    format->count++;
    drain->ts = TKL_MAX(drain->ts, stream->ts);
    enum tkl_tracefs_role role = drain->roles.items[tkl_event_load(formats, payload.data, 2)];
    struct tkl_linux_origin origin = {drain->ts, stream->buffer.cpu,
                                      tkl_event_tid(formats, format, payload),
                                      tkl_event_context(payload)};
    // The thread that an interrupt happened to find running woke nobody.
    if (role == TKL_ROLE_WAKING && origin.context == TKL_CONTEXT_INTERRUPT)
        origin.tid = 0;
    struct tkl_tracepoint_value values[TKL_TRACEPOINT_FIELDS];
    tkl_event_values(formats, format, payload, values);
    tkl_tasks_add(&drain->tasks, role, format->point, &origin, values);
}

void tkl_drain_until(struct tkl_drain *drain, int64_t ts)
{
    struct tkl_builder *builder = drain->layout.builder;
    if (drain->instance->has_top_level && !tkl_instance_keeps_top_level(drain->instance))
        tkl_builder_lose(builder, &markers_cut_off, 1, tkl_gap_at(ts));
    struct tkl_heap *order = &drain->order;
    order->count = 0;
    for (size_t i = 0; i < drain->pipes.count; i++) {
        struct tkl_cpu_pipe *pipe = &drain->pipes.items[i];
        if (pipe->has_event || advance(drain, pipe))
            tkl_builder_allocated(builder, tkl_heap_push(order, pipe->stream.ts, i));
    }
    while (order->count && order->items[0].key < ts) {
        struct tkl_cpu_pipe *pipe = &drain->pipes.items[order->items[0].source];
        take_event(drain, &pipe->stream);
        if (advance(drain, pipe))
            tkl_heap_update(order, pipe->stream.ts);
        else
            tkl_heap_pop(order);
    }
    // While one of these is open, nobody can choose a tracer there.
    for (size_t i = 0; i < drain->pipes.count; i++)
        if (drain->pipes.items[i].is_top_level)
            close_pipe(&drain->pipes.items[i]);
    tkl_tasks_catch_up(&drain->tasks);
}

static int64_t lost_in(int folder)
{
    return tkl_tracefs_total(folder, "\noverrun:") + tkl_tracefs_total(folder, "commit overrun:") +
           tkl_tracefs_total(folder, "dropped events:");
}

void tkl_drain_finish(struct tkl_drain *drain)
{
    const struct tkl_instance *instance = drain->instance;
    if (drain->pipes.count) {
        tkl_instance_stop(instance);
        tkl_drain_until(drain, tkl_monotonic_ns());
        // A full page has no room for the count of what was lost before it.
        int64_t lost =
            lost_in(instance->folder) + (instance->has_top_level ? lost_in(instance->root) : 0);
        if (lost > drain->lost)
            lose(drain, 0, lost - drain->lost, TKL_UNTIMED_GAP);
    }
    for (size_t i = 0; i < drain->pipes.count; i++) {
        close_pipe(&drain->pipes.items[i]);
        tkl_buffer_deinit(&drain->pipes.items[i].stream.pages);
    }
    tkl_tasks_deinit(&drain->tasks);
    tkl_tracepoints_finish(&drain->points);
    tkl_event_formats_finish(&drain->layout.formats);
    free(drain->roles.items);
    free(drain->pipes.items);
    free(drain->order.items);
}
