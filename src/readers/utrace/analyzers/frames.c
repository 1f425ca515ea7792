// Game and render frames.
#include "base/cursor.h"
#include "readers/utrace/analyzers/steps.h"
#include "readers/utrace/analyzers/tallies.h"

enum {
    GAME,
    RENDER,
    SERIES_COUNT
};
enum {
    CYCLE,
    FRAME_TYPE
};
enum {
    ENDS = SERIES_COUNT
}; // added to a series, for a route's id

// A frame is held until the next begins, since any end until then is its own, barring a gap.
struct series {
    struct tkl_frame latest;
    int64_t count;
    struct tkl_utrace_stepped stepped; // in UE 4
    uint32_t thread, gaps;             // where the latest began, and that thread's gaps by then
};

struct frames {
    struct tkl_utrace_import *import;
    struct series series[SERIES_COUNT];
};

static void write_latest(struct frames *frames, const struct series *series)
{
    if (series->count)
        tkl_builder_append(frames->import->builder, TKL_KIND_FRAME, 0, &series->latest,
                           TKL_STR(""));
}

static void mark(struct frames *frames, const struct tkl_utrace_event *event, size_t which,
                 uint64_t cycle)
{
    struct series *series = &frames->series[which];
    int64_t ts = tkl_utrace_time_ns(event->reader, cycle);
    frames->import->frame_cycle = cycle;
    if (event->route >= ENDS) {
        if (series->count && ts >= series->latest.ts &&
            tkl_utrace_gaps(frames->import, series->thread) == series->gaps)
            series->latest.dur = tkl_sub_clamped(ts, series->latest.ts);
        return;
    }
    if (which == GAME)
        tkl_utrace_tallies_mark_frame(frames->import->tallies, ts);
    write_latest(frames, series);
    series->thread = event->thread;
    series->gaps = tkl_utrace_gaps(frames->import, event->thread);
    series->latest = (struct tkl_frame){
        .ts = ts,
        .dur = TKL_UNFINISHED,
        .series = tkl_utrace_intern(frames->import, which == GAME ? "game" : "render"),
        .number = series->count++,
        .utid = tkl_utrace_utid(frames->import, event->thread),
        .upid = frames->import->upid,
    };
}

static bool on_frame(void *context, const struct tkl_utrace_event *event)
{
    uint64_t which = tkl_utrace_uint_at(event, FRAME_TYPE);
    if (which < SERIES_COUNT)
        mark(context, event, which, tkl_utrace_uint_at(event, CYCLE));
    return true;
}

// What tells that this mark stands too early tells the same of the frame that is held.
static void catch_up(struct frames *frames, const struct tkl_utrace_event *event,
                     struct series *series)
{
    uint64_t before = series->stepped.cycle;
    if (!tkl_utrace_catch_up(&series->stepped,
                             tkl_utrace_passed_cycle(frames->import, event->thread)) ||
        tkl_utrace_gaps(frames->import, series->thread) != series->gaps)
        return;
    int64_t lag_ns = tkl_sub_clamped(tkl_utrace_time_ns(event->reader, series->stepped.cycle),
                                     tkl_utrace_time_ns(event->reader, before));
    series->latest.ts = tkl_add_clamped(series->latest.ts, lag_ns);
}

static bool on_old_frame(void *context, const struct tkl_utrace_event *event)
{
    struct frames *frames = context;
    size_t which = (size_t)event->route % SERIES_COUNT;
    struct tkl_cursor in = tkl_cursor_of(tkl_utrace_bytes(tkl_utrace_attachment(event)));
    uint64_t step = tkl_cursor_varint(&in);
    if (in.failed)
        return true;
    struct tkl_utrace_stepped *stepped = &frames->series[which].stepped;
    tkl_utrace_step(frames->import, event, stepped, step);
    if (stepped->is_adrift)
        catch_up(frames, event, &frames->series[which]);
    if (event->route < ENDS && stepped->is_adrift)
        tkl_builder_count(frames->import->builder, &tkl_utrace_stat_adrift, 1);
    mark(frames, event, which, stepped->cycle);
    return true;
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct frames *frames = context;
    for (size_t i = 0; i < SERIES_COUNT; i++)
        write_latest(frames, &frames->series[i]);
}

static const struct tkl_utrace_route routes[] = {
    {"Misc", "BeginFrame", on_frame, {"Cycle", "FrameType"}},
    {"Misc", "EndFrame", on_frame, {"Cycle", "FrameType"}, ENDS},
    {"Misc", "BeginGameFrame", on_old_frame, .id = GAME},
    {"Misc", "EndGameFrame", on_old_frame, .id = GAME + ENDS},
    {"Misc", "BeginRenderFrame", on_old_frame, .id = RENDER},
    {"Misc", "EndRenderFrame", on_old_frame, .id = RENDER + ENDS},
};

const struct tkl_utrace_importer tkl_utrace_frames_importer = {
    sizeof(struct frames),
    {TKL_UTRACE_ROUTES(routes), .on_end = on_end},
};
