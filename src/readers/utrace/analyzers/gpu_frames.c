// GPU timing up to UE 5.5: one event holds a frame's scopes, in microseconds.
#include "model/losses.h"
#include "model/zones.h"
#include "readers/utrace/analyzers/arguments.h"
#include "readers/utrace/analyzers/gpu/specs.h"
#include "readers/utrace/analyzers/texts.h"

static const struct tkl_stat bad_frames = {"utrace_bad_gpu_frames", TKL_DATA_LOSS,
                                           "GPU frames whose last record is cut short"};
static const struct tkl_stat too_early = {"utrace_gpu_scopes_before_start", TKL_INFO,
                                          "GPU scopes left out for beginning before the trace"};

struct timeline {
    struct tkl_zone_writer *zones;
    int64_t latest_ts;
};

struct gpu_frames {
    struct tkl_utrace_import *import;
    struct tkl_utrace_gpu_specs specs;
    struct timeline gpus[2];
    struct tkl_buffer args; // for the outermost scopes
};

static bool on_spec(void *context, const struct tkl_utrace_event *event)
{
    struct gpu_frames *gpu = context;
    return tkl_utrace_gpu_define(
        gpu->import, &gpu->specs, tkl_utrace_uint_at(event, 0),
        tkl_str_of(tkl_utrace_first_text(event, 1, TKL_UTRACE_WIDE_STRING)),
        (struct tkl_utrace_metadata_spec){0});
}

static void begin_scope(struct gpu_frames *gpu, struct timeline *timeline, int64_t ts, uint32_t id)
{
    if (ts < 0) {
        tkl_builder_count(gpu->import->builder, &too_early, 1);
        return;
    }
    const struct tkl_utrace_gpu_spec *spec = tkl_utrace_gpu_spec(gpu->import, &gpu->specs, id);
    tkl_zones_begin(timeline->zones, tkl_utrace_gpu_advance(gpu->import, &timeline->latest_ts, ts),
                    spec ? spec->site : 0);
    if (tkl_zones_depth(timeline->zones) == 1)
        tkl_zones_add_args(timeline->zones, tkl_buffer_str(&gpu->args));
}

static bool on_frame(void *context, const struct tkl_utrace_event *event)
{
    enum {
        BIAS,
        BASE,
        NUMBER,
        DATA
    };
    struct gpu_frames *gpu = context;
    struct tkl_utrace_import *import = gpu->import;
    struct timeline *timeline = &gpu->gpus[event->route];
    if (!timeline->zones)
        timeline->zones = tkl_builder_zones(
            import->builder, tkl_utrace_add_track(import, "gpu", event->route ? "GPU 1" : "GPU 0"));
    gpu->args.size = 0;
    tkl_utrace_put_int(import, &gpu->args, "frame", (int64_t)tkl_utrace_uint_at(event, NUMBER));
    if (!timeline->zones || gpu->args.failed)
        return tkl_builder_allocated(import->builder, false);

    int64_t zero_ts = tkl_utrace_time_ns(event->reader, 0);
    uint64_t time_us = tkl_utrace_uint_at(event, BASE) + tkl_utrace_uint_at(event, BIAS);
    struct tkl_cursor in = tkl_cursor_of(tkl_utrace_payload_at(event, DATA));
    while (tkl_cursor_left(&in)) {
        uint64_t head = tkl_cursor_varint(&in);
        uint32_t id = head & 1 ? tkl_cursor_u32le(&in) : 0;
        time_us += head >> 1;
        int64_t ts = tkl_add_clamped(tkl_mul_clamped((int64_t)time_us, 1000), zero_ts);
        if (in.failed) {
            tkl_builder_report(import->builder, &bad_frames, 1, event->offset,
                               "a GPU frame ends inside a record");
            tkl_builder_mark_loss(import->builder, &bad_frames, 1, tkl_gap_at(ts));
            break;
        }
        if (head & 1)
            begin_scope(gpu, timeline, ts, id);
        else if (tkl_zones_depth(timeline->zones))
            tkl_zones_end(timeline->zones,
                          tkl_utrace_gpu_advance(import, &timeline->latest_ts, ts));
    }
    for (size_t left = tkl_zones_depth(timeline->zones); left; left--)
        tkl_zones_abandon(timeline->zones, timeline->latest_ts);
    return true;
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct gpu_frames *gpu = context;
    tkl_utrace_gpu_specs_deinit(&gpu->specs);
    tkl_buffer_deinit(&gpu->args);
}

#define FRAME_FIELDS "CalibrationBias", "TimestampBase", "RenderingFrameNumber", "Data"

static const struct tkl_utrace_route routes[] = {
    {"GpuProfiler", "EventSpec", on_spec, {"EventType", "Name"}},
    {"GpuProfiler", "Frame", on_frame, {FRAME_FIELDS}, 0},
    {"GpuProfiler", "Frame2", on_frame, {FRAME_FIELDS}, 1},
};

const struct tkl_utrace_importer tkl_utrace_gpu_frames_importer = {
    sizeof(struct gpu_frames),
    {TKL_UTRACE_ROUTES(routes), .on_end = on_end},
};
