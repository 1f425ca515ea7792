// GPU timing from UE 5.6: each queue has a track of breadcrumbs, with others beneath it.
#include "model/zones.h"
#include "readers/utrace/analyzers/arguments.h"
#include "readers/utrace/analyzers/gpu/fences.h"
#include "readers/utrace/analyzers/gpu/specs.h"
#include "readers/utrace/analyzers/tallies.h"

// The routes' first fields.
enum {
    QUEUE_ID,
    CYCLE
};

enum lane_kind {
    BREADCRUMBS,
    WORK,
    WAITS,
    FENCES,
    LANE_COUNT
};

static const struct {
    const char *track_type, *suffix;
} lane_kinds[] = {
    {"gpu", ""},
    {"gpu_work", " work"},
    {"gpu_wait", " waits"},
    {"gpu_fence", " fences"},
};

struct lane {
    struct tkl_zone_writer *zones; // NULL until it is used
    int64_t track_id, latest_ts;
    uint32_t thread, gaps; // of its latest event, and that thread's gaps by then
};

struct queue {
    uint32_t id; // bits 0-7 its type, 8-15 its GPU, 16-23 its index
    tkl_name_id type_name;
    struct lane lanes[LANE_COUNT];
    TKL_ARRAY(size_t) stats; // indexes of tallies
};

struct gpu_queues {
    struct tkl_utrace_import *import;
    struct tkl_utrace_gpu_specs specs;
    TKL_ARRAY(struct queue) queues;
    struct tkl_map places; // id -> index + 1
    struct tkl_sorter fences;
    struct tkl_buffer args;
};

static void on_begin(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct gpu_queues *gpu = context;
    gpu->fences.builder = gpu->import->builder;
}

// Made on first use. NULL when memory runs out.
static struct queue *queue_of(struct gpu_queues *gpu, const struct tkl_utrace_event *event)
{
    uint32_t id = (uint32_t)tkl_utrace_uint_at(event, QUEUE_ID);
    uint64_t place = tkl_map_get(&gpu->places, id, 0);
    if (place)
        return &gpu->queues.items[place - 1];
    bool ok = tkl_array_push(&gpu->queues, (struct queue){id}) &&
              tkl_map_set(&gpu->places, id, 0, gpu->queues.count);
    tkl_builder_allocated(gpu->import->builder, ok);
    return ok ? &gpu->queues.items[gpu->queues.count - 1] : NULL;
}

// The ends of the zones that were open at a gap may be lost in it.
static void mind_gap(struct gpu_queues *gpu, struct lane *lane, uint32_t thread)
{
    if (tkl_utrace_gaps(gpu->import, lane->thread) != lane->gaps) {
        for (size_t open = tkl_zones_depth(lane->zones); open; open--)
            tkl_zones_abandon(lane->zones, lane->latest_ts);
    }
    lane->thread = thread;
    lane->gaps = tkl_utrace_gaps(gpu->import, thread);
}

// NULL too for an event that the GPU gave no time.
static struct lane *lane_of(struct gpu_queues *gpu, const struct tkl_utrace_event *event,
                            enum lane_kind kind)
{
    struct queue *queue = tkl_utrace_uint_at(event, CYCLE) ? queue_of(gpu, event) : NULL;
    if (!queue)
        return NULL;
    struct lane *lane = &queue->lanes[kind];
    if (!lane->zones) {
        lane->track_id = tkl_utrace_add_track(gpu->import, lane_kinds[kind].track_type, "");
        lane->zones = tkl_builder_zones(gpu->import->builder, lane->track_id);
    }
    if (!lane->zones)
        return NULL;
    mind_gap(gpu, lane, event->thread);
    return lane;
}

static int64_t advance(struct gpu_queues *gpu, struct lane *lane,
                       const struct tkl_utrace_event *event, size_t field)
{
    return tkl_utrace_gpu_advance(gpu->import, &lane->latest_ts, tkl_utrace_ts_at(event, field));
}

// Takes `gpu->args`.
static void begin_zone(struct gpu_queues *gpu, struct lane *lane,
                       const struct tkl_utrace_event *event, tkl_name_id site)
{
    tkl_zones_begin(lane->zones, advance(gpu, lane, event, CYCLE), site);
    if (tkl_builder_allocated(gpu->import->builder, !gpu->args.failed) && gpu->args.size)
        tkl_zones_add_args(lane->zones, tkl_buffer_str(&gpu->args));
    gpu->args.size = 0;
}

static bool on_queue_spec(void *context, const struct tkl_utrace_event *event)
{
    struct gpu_queues *gpu = context;
    struct queue *queue = queue_of(gpu, event);
    if (queue)
        queue->type_name = tkl_utrace_intern(gpu->import, tkl_utrace_text_at(event, 1));
    return true;
}

static bool on_breadcrumb_spec(void *context, const struct tkl_utrace_event *event)
{
    enum {
        SPEC_ID,
        NAME,
        NAME_FORMAT,
        FIELD_NAMES
    };
    struct gpu_queues *gpu = context;
    struct tkl_utrace_metadata_spec metadata = {tkl_str_of(tkl_utrace_text_at(event, NAME_FORMAT)),
                                                tkl_utrace_payload_at(event, FIELD_NAMES)};
    return tkl_utrace_gpu_define(gpu->import, &gpu->specs, tkl_utrace_uint_at(event, SPEC_ID),
                                 tkl_str_of(tkl_utrace_text_at(event, NAME)), metadata);
}

static bool on_breadcrumb(void *context, const struct tkl_utrace_event *event)
{
    enum {
        SPEC_ID = CYCLE + 1,
        METADATA
    };
    struct gpu_queues *gpu = context;
    struct lane *lane = lane_of(gpu, event, BREADCRUMBS);
    const struct tkl_utrace_gpu_spec *spec =
        tkl_utrace_gpu_spec(gpu->import, &gpu->specs, tkl_utrace_uint_at(event, SPEC_ID));
    if (!lane || !spec)
        return true;
    tkl_utrace_put_metadata(gpu->import->builder, spec->metadata,
                            tkl_utrace_payload_at(event, METADATA), &gpu->args);
    begin_zone(gpu, lane, event, spec->site);
    return true;
}

static bool on_work(void *context, const struct tkl_utrace_event *event)
{
    enum {
        SUBMITTED = CYCLE + 1
    };
    struct gpu_queues *gpu = context;
    struct lane *lane = lane_of(gpu, event, WORK);
    if (!lane)
        return true;
    if (tkl_zones_depth(lane->zones)) // work does not nest, so its end was lost
        tkl_zones_abandon(lane->zones, lane->latest_ts);
    if (tkl_utrace_uint_at(event, SUBMITTED))
        tkl_utrace_put_int(gpu->import, &gpu->args, "submitted_ts",
                           tkl_utrace_ts_at(event, SUBMITTED));
    begin_zone(gpu, lane, event, tkl_utrace_site(gpu->import, "GpuWork", "gpu"));
    return true;
}

// After a late connection, the first ends have no begins.
static bool on_zone_end(void *context, const struct tkl_utrace_event *event)
{
    struct lane *lane = lane_of(context, event, event->route);
    if (lane && tkl_zones_depth(lane->zones))
        tkl_zones_end(lane->zones, advance(context, lane, event, CYCLE));
    return true;
}

static bool on_wait(void *context, const struct tkl_utrace_event *event)
{
    enum {
        END_CYCLE = CYCLE + 1
    };
    struct gpu_queues *gpu = context;
    struct lane *lane = lane_of(gpu, event, WAITS);
    if (!lane)
        return true;
    begin_zone(gpu, lane, event, tkl_utrace_site(gpu->import, "GpuWait", "gpu"));
    tkl_zones_end(lane->zones, advance(gpu, lane, event, END_CYCLE));
    return true;
}

static bool on_fence(void *context, const struct tkl_utrace_event *event)
{
    enum {
        VALUE = CYCLE + 1,
        SIGNALLER
    };
    struct gpu_queues *gpu = context;
    struct lane *lane = lane_of(gpu, event, FENCES);
    if (!lane)
        return true;
    tkl_utrace_put_fields(gpu->import, event, &gpu->args);
    begin_zone(gpu, lane, event, tkl_utrace_site(gpu->import, event->type->name, "gpu"));
    struct tkl_utrace_fence fence = {
        .is_wait = event->route,
        .queue = (uint32_t)tkl_utrace_uint_at(event, SIGNALLER),
        .value = tkl_utrace_uint_at(event, VALUE),
        .ts = lane->latest_ts,
        .track_id = lane->track_id,
        .ordinal = tkl_zones_ordinal(lane->zones),
    };
    tkl_utrace_fences_add(&gpu->fences, fence);
    tkl_zones_end(lane->zones, lane->latest_ts);
    return true;
}

// Releases add to these fields, so every number but the queue's id is summed.
static bool on_stats(void *context, const struct tkl_utrace_event *event)
{
    struct gpu_queues *gpu = context;
    struct tkl_utrace_tallies *tallies = gpu->import->tallies;
    struct queue *queue = queue_of(gpu, event);
    for (size_t i = 0; queue && i < event->type->field_count; i++) {
        const struct tkl_utrace_field *field = &event->type->fields[i];
        if (field == event->fields[QUEUE_ID] || (field->format & TKL_UTRACE_ARRAY))
            continue;
        struct tkl_utrace_tally *tally = tkl_utrace_tally(
            tallies, TKL_UTRACE_TALLY_GPU, queue->id, tkl_utrace_intern(gpu->import, field->name));
        if (!tally || (!tally->is_listed &&
                       !tkl_array_push(&queue->stats, (size_t)(tally - tallies->all.items))))
            return tkl_builder_allocated(gpu->import->builder, false);
        tally->is_listed = true;
        tally->value += tkl_utrace_real(tkl_utrace_read(event, field));
    }
    return true;
}

// A boundary has no time of its own.
static bool on_frame_boundary(void *context, const struct tkl_utrace_event *event)
{
    struct gpu_queues *gpu = context;
    struct tkl_utrace_tallies *tallies = gpu->import->tallies;
    struct queue *queue = queue_of(gpu, event);
    for (size_t i = 0; queue && i < queue->stats.count; i++) {
        struct tkl_utrace_tally *tally = &tallies->all.items[queue->stats.items[i]];
        tkl_utrace_tally_write(
            tallies, tally,
            TKL_MAX(queue->lanes[BREADCRUMBS].latest_ts, queue->lanes[WORK].latest_ts));
        tally->value = 0;
    }
    return true;
}

static tkl_name_id name_within(struct tkl_builder *builder, const struct queue *queue,
                               const char *separator, struct tkl_str rest)
{
    tkl_name_id type = queue->type_name
                           ? queue->type_name
                           : tkl_builder_intern_printf(builder, "Queue%u", queue->id & 0xff);
    struct tkl_str type_text = tkl_builder_text(builder, type);
    return tkl_builder_intern_printf(builder, "GPU %u %.*s %u%s%.*s", queue->id >> 8 & 0xff,
                                     TKL_STR_ARGS(type_text), queue->id >> 16, separator,
                                     TKL_STR_ARGS(rest));
}

static void name_tracks(struct tkl_utrace_import *import, const struct queue *queue)
{
    struct tkl_builder *builder = import->builder;
    for (enum lane_kind kind = BREADCRUMBS; kind < LANE_COUNT; kind++) {
        if (!queue->lanes[kind].zones)
            continue;
        struct tkl_track *track = tkl_builder_track(builder, queue->lanes[kind].track_id);
        track->name = name_within(builder, queue, lane_kinds[kind].suffix, TKL_STR(""));
        if (kind != BREADCRUMBS && queue->lanes[BREADCRUMBS].zones)
            track->parent_id = queue->lanes[BREADCRUMBS].track_id;
    }
    for (size_t i = 0; i < queue->stats.count; i++) {
        struct tkl_utrace_tally *tally = &import->tallies->all.items[queue->stats.items[i]];
        tally->name =
            name_within(builder, queue, "/", tkl_builder_text(builder, (tkl_name_id)tally->part));
    }
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct gpu_queues *gpu = context;
    for (size_t i = 0; i < gpu->queues.count; i++) {
        name_tracks(gpu->import, &gpu->queues.items[i]);
        free(gpu->queues.items[i].stats.items);
    }
    tkl_utrace_fences_join(&gpu->fences);
    tkl_utrace_gpu_specs_deinit(&gpu->specs);
    free(gpu->queues.items);
    tkl_map_deinit(&gpu->places);
    tkl_buffer_deinit(&gpu->args);
}

// clang-format off
static const struct tkl_utrace_route routes[] = {
    {"GpuProfiler", "QueueSpec", on_queue_spec, {"QueueId", "TypeString"}},
    {"GpuProfiler", "EventBreadcrumbSpec", on_breadcrumb_spec,
     {"SpecId", "StaticName", "NameFormat", "FieldNames"}},
    {"GpuProfiler", "EventBeginBreadcrumb", on_breadcrumb,
     {"QueueId", "GPUTimestampTOP", "SpecId", "Metadata"}},
    {"GpuProfiler", "EventEndBreadcrumb", on_zone_end, {"QueueId", "GPUTimestampBOP"}, BREADCRUMBS},
    {"GpuProfiler", "EventBeginWork", on_work, {"QueueId", "GPUTimestampTOP", "CPUTimestamp"}},
    {"GpuProfiler", "EventEndWork", on_zone_end, {"QueueId", "GPUTimestampBOP"}, WORK},
    {"GpuProfiler", "EventWait", on_wait, {"QueueId", "StartTime", "EndTime"}},
    {"GpuProfiler", "SignalFence", on_fence, {"QueueId", "CPUTimestamp", "Value", "QueueId"}, false},
    {"GpuProfiler", "WaitFence", on_fence,
     {"QueueId", "CPUTimestamp", "Value", "QueueToWaitForId"}, true},
    {"GpuProfiler", "EventStats", on_stats, {"QueueId"}},
    {"GpuProfiler", "EventFrameBoundary", on_frame_boundary, {"QueueId"}},
};
// clang-format on

const struct tkl_utrace_importer tkl_utrace_gpu_queues_importer = {
    sizeof(struct gpu_queues),
    {TKL_UTRACE_ROUTES(routes), .on_begin = on_begin, .on_end = on_end},
};
