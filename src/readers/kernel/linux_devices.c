// What Linux tells of its hardware: clocks, idle states and fences.
#include "readers/kernel/linux_state.h"

enum device_counter {
    CPU_FREQUENCY,
    CPU_IDLE,
    GPU_FREQUENCY,
};

static void add_sample(struct tkl_linux *kernel, int64_t ts, enum device_counter counter,
                       uint32_t device, uint64_t value)
{
    static const struct {
        const char *type, *name, *unit;
    } tracks[] = {[CPU_FREQUENCY] = {"cpu_frequency", "cpufreq", "kHz"},
                  [CPU_IDLE] = {"cpu_idle", "cpuidle"},
                  [GPU_FREQUENCY] = {"gpu_frequency", "gpufreq", "kHz"}};
    struct tkl_builder *builder = kernel->builder;
    int64_t id = (int64_t)tkl_map_get(&kernel->device_tracks, counter, device) - 1;
    if (id == TKL_NONE) {
        id = tkl_builder_add_track(builder, tracks[counter].type,
                                   tkl_builder_intern_text(builder, tracks[counter].name));
        struct tkl_track *track = tkl_builder_track(builder, id);
        track->is_counter = true;
        track->cpu = counter == GPU_FREQUENCY ? TKL_NONE : device;
        track->unit =
            tracks[counter].unit ? tkl_builder_intern_text(builder, tracks[counter].unit) : 0;
        tkl_builder_allocated(
            builder, tkl_map_set(&kernel->device_tracks, counter, device, (uint64_t)id + 1));
    }
    tkl_builder_counter(builder, id, ts, (double)value);
}

void tkl_linux_cpu_frequency(struct tkl_linux *kernel, int64_t ts, uint32_t cpu, uint64_t khz)
{
    add_sample(kernel, ts, CPU_FREQUENCY, cpu, khz);
}

void tkl_linux_cpu_idle(struct tkl_linux *kernel, int64_t ts, uint32_t cpu, uint32_t level)
{
    add_sample(kernel, ts, CPU_IDLE, cpu, level);
}

void tkl_linux_gpu_frequency(struct tkl_linux *kernel, int64_t ts, uint32_t gpu, uint64_t khz)
{
    add_sample(kernel, ts, GPU_FREQUENCY, gpu, khz);
}

void tkl_linux_clock_rate(struct tkl_linux *kernel, int64_t ts, struct tkl_str clock, uint64_t rate)
{
    struct tkl_builder *builder = kernel->builder;
    tkl_name_id name = tkl_builder_intern_printf(builder, "%.*s Frequency", TKL_STR_ARGS(clock));
    tkl_builder_counter(builder, tkl_builder_counter_track(builder, TKL_NONE, name), ts,
                        (double)rate);
}

// NULL if there is none.
static struct tkl_fence_timeline *timeline_of(struct tkl_linux *kernel, uint32_t context)
{
    size_t number = tkl_map_get(&kernel->timeline_of, context, 0);
    return number ? &kernel->timelines.items[number - 1] : NULL;
}

static void add_timeline(struct tkl_linux *kernel, const struct tkl_linux_fence *fence)
{
    struct tkl_builder *builder = kernel->builder;
    tkl_name_id name = tkl_builder_intern_printf(builder, "fence-%.*s-%u",
                                                 TKL_STR_ARGS(fence->timeline), fence->context);
    struct tkl_fence_timeline timeline = {tkl_builder_add_track(builder, "drm_fence", name)};
    tkl_builder_allocated(
        builder, tkl_array_push(&kernel->timelines, timeline) &&
                     tkl_map_set(&kernel->timeline_of, fence->context, 0, kernel->timelines.count));
}

static void begin_fence(struct tkl_builder *builder, int64_t ts, int64_t track)
{
    struct tkl_span span = {TKL_SPAN_BEGIN, ts, .name = tkl_builder_intern_text(builder, "fence")};
    tkl_builder_span(builder, track, &span);
}

void tkl_linux_fence_init(struct tkl_linux *kernel, int64_t ts, const struct tkl_linux_fence *fence)
{
    if (tkl_str_is(fence->timeline, "unbound")) // a set of fences, each with a context of its own
        return;
    if (!tkl_map_get(&kernel->timeline_of, fence->context, 0))
        add_timeline(kernel, fence);
    struct tkl_fence_timeline *timeline = timeline_of(kernel, fence->context);
    if (timeline && !timeline->pending++) {
        timeline->first_seqno = fence->seqno;
        begin_fence(kernel->builder, ts, timeline->track);
    }
}

void tkl_linux_fence_signaled(struct tkl_linux *kernel, int64_t ts,
                              const struct tkl_linux_fence *fence)
{
    struct tkl_fence_timeline *timeline = timeline_of(kernel, fence->context);
    if (!timeline || !timeline->pending || fence->seqno < timeline->first_seqno)
        return;
    tkl_builder_span(kernel->builder, timeline->track, &(struct tkl_span){TKL_SPAN_END, ts});
    if (--timeline->pending)
        begin_fence(kernel->builder, ts, timeline->track);
}
