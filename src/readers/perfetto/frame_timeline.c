#include "readers/perfetto/frame_timeline.h"

#include "model/args.h"
#include "model/async.h"
#include "model/identity.h"

// The fields of FrameTimelineEvent. A display frame is the compositor's, a surface frame an app's.
enum kind {
    EXPECTED_DISPLAY = 1,
    ACTUAL_DISPLAY = 2,
    EXPECTED_SURFACE = 3,
    ACTUAL_SURFACE = 4,
    FRAME_END = 5,
};

// The fields of a surface frame. A display frame lacks two, so its numbers are lower.
enum {
    COOKIE = 1,
    TOKEN = 2,
    DISPLAY_TOKEN = 3,
    PID = 4,
    LAYER_NAME = 5,
    PRESENT_TYPE = 6,
    ON_TIME_FINISH = 7,
    GPU_COMPOSITION = 8,
    JANK_TYPE = 9,
    PREDICTION_TYPE = 10,
    FIELD_COUNT,
};

// Keeps cookies apart from other ids of async zones and flows.
#define ID_SPACE UINT64_C(0x6672616d65740000)

// In Perfetto's words, which people's queries compare with.
static const char *const jank_bits[] = {"None",
                                        "SurfaceFlinger Scheduling",
                                        "Prediction Error",
                                        "Display HAL",
                                        "SurfaceFlinger CPU Deadline Missed",
                                        "SurfaceFlinger GPU Deadline Missed",
                                        "App Deadline Missed",
                                        "Buffer Stuffing",
                                        "Unknown Jank",
                                        "SurfaceFlinger Stuffing",
                                        "Dropped Frame",
                                        "Non Animating",
                                        "App Resynced Jitter",
                                        "Display not ON",
                                        "ModeChange in progress",
                                        "PowerModeChange in progress"};
static const char *const present_types[] = {"Unspecified Present", "On-time Present",
                                            "Late Present",        "Early Present",
                                            "Dropped Frame",       "Unknown Present"};
static const char *const prediction_types[] = {"Unspecified Prediction", "Valid Prediction",
                                               "Expired Prediction", "Unknown Prediction"};

struct event {
    int64_t kind, upid;
    uint64_t fields[FIELD_COUNT]; // the layer's name as an id
};

static bool is_display(const struct event *event)
{
    return event->kind == EXPECTED_DISPLAY || event->kind == ACTUAL_DISPLAY;
}

static bool is_actual(const struct event *event)
{
    return event->kind == ACTUAL_DISPLAY || event->kind == ACTUAL_SURFACE;
}

static bool decode(struct tkl_builder *builder, struct tkl_cursor in, struct event *event)
{
    struct tkl_field outer;
    if (!tkl_field_next(&in, &outer) || outer.number > FRAME_END)
        return false;
    event->kind = outer.number;
    for (struct tkl_field field; tkl_field_next(&outer.bytes, &field);) {
        uint32_t number = field.number;
        if (is_display(event) && number > TOKEN)
            number += number == DISPLAY_TOKEN ? 1 : 2;
        if (number < FIELD_COUNT)
            event->fields[number] = number == LAYER_NAME
                                        ? tkl_builder_intern(builder, tkl_field_text(&field))
                                        : field.value;
    }
    return !outer.bytes.failed;
}

void tkl_frame_timeline_add(struct tkl_sorter *events, struct tkl_perfetto_system *system,
                            const struct tkl_packet *packet, int64_t ts)
{
    struct event event = {.upid = TKL_NONE};
    if (!decode(system->builder, tkl_packet_payload(packet), &event)) {
        tkl_perfetto_malformed(system, packet->offset, "FrameTimelineEvent");
        return;
    }
    if (event.kind != FRAME_END)
        event.upid = tkl_identify_process(system->builder, (uint32_t)event.fields[PID]);
    tkl_sorter_add(events, (struct tkl_sort_key){ts},
                   (struct tkl_str){(const char *)&event, sizeof event}, TKL_STR(""));
}

struct actual_frame {
    struct tkl_frame row;
    uint64_t cookie;
    size_t next; // among the surface frames that wait for one display frame
};

// Frames are known by their index + 1.
struct timeline {
    struct tkl_builder *builder;
    TKL_ARRAY(struct actual_frame) frames;
    struct tkl_map open;     // by cookie
    struct tkl_map waiting;  // the first of a list, by display token
    struct tkl_map expected; // surface frames, by process and token
    struct tkl_map repeats;  // by cookie: those that expected the same again, for another layer
    struct tkl_buffer args;
    TKL_ARRAY(struct tkl_flow_mark) marks;
};

static tkl_name_id jank_name(struct tkl_builder *builder, uint64_t bits)
{
    struct tkl_buffer text = {0};
    for (size_t i = bits > 1; i < TKL_COUNT_OF(jank_bits); i++) {
        if (bits >> i & 1)
            tkl_buffer_printf(&text, "%s%s", text.size ? ", " : "", jank_bits[i]);
    }
    tkl_builder_allocated(builder, !text.failed);
    tkl_name_id name =
        tkl_builder_intern(builder, text.size ? tkl_buffer_str(&text) : TKL_STR("Unspecified"));
    tkl_buffer_deinit(&text);
    return name;
}

static void put_arg(struct timeline *timeline, const char *key, enum tkl_arg_type type,
                    uint64_t value)
{
    tkl_args_put(&timeline->args, (struct tkl_arg){tkl_builder_intern_text(timeline->builder, key),
                                                   type, .integer = (int64_t)value});
}

static void put_choice(struct timeline *timeline, const char *key, const char *const *names,
                       size_t count, uint64_t value)
{
    put_arg(timeline, key, TKL_ARG_TYPE_NAME,
            tkl_builder_intern_text(timeline->builder, names[value < count ? value : 0]));
}

// A flow leads from each surface frame to the display frame that shows it.
static bool link_frame(struct timeline *timeline, const struct event *event)
{
    if (!is_display(event)) {
        struct actual_frame *frame = &timeline->frames.items[timeline->frames.count - 1];
        uint64_t token = event->fields[DISPLAY_TOKEN];
        frame->next = tkl_map_get(&timeline->waiting, token, 0);
        struct tkl_flow_mark mark = {frame->cookie ^ ID_SPACE, TKL_FLOW_LEAVES};
        return tkl_map_set(&timeline->waiting, token, 0, timeline->frames.count) &&
               tkl_array_push(&timeline->marks, mark);
    }
    for (size_t number = tkl_map_get(&timeline->waiting, event->fields[TOKEN], 0); number;
         number = timeline->frames.items[number - 1].next) {
        struct tkl_flow_mark mark = {timeline->frames.items[number - 1].cookie ^ ID_SPACE,
                                     TKL_FLOW_ARRIVES | TKL_FLOW_ENDS, 1};
        if (!tkl_array_push(&timeline->marks, mark))
            return false;
    }
    return tkl_map_set(&timeline->waiting, event->fields[TOKEN], 0, 0);
}

static bool add_actual_frame(struct timeline *timeline, const struct event *event, int64_t ts)
{
    struct tkl_builder *builder = timeline->builder;
    const uint64_t *fields = event->fields;
    tkl_name_id jank = jank_name(builder, fields[JANK_TYPE]);
    put_arg(timeline, "Jank type", TKL_ARG_TYPE_NAME, jank);
    put_arg(timeline, "On time finish", TKL_ARG_TYPE_INT, fields[ON_TIME_FINISH]);
    put_arg(timeline, "GPU composition", TKL_ARG_TYPE_INT, fields[GPU_COMPOSITION]);
    put_choice(timeline, "Present type", present_types, TKL_COUNT_OF(present_types),
               fields[PRESENT_TYPE]);
    put_choice(timeline, "Prediction type", prediction_types, TKL_COUNT_OF(prediction_types),
               fields[PREDICTION_TYPE]);
    int64_t series = (int64_t)fields[LAYER_NAME];
    if (!series)
        series = tkl_builder_intern_text(builder, is_display(event) ? "display" : "surface");
    struct actual_frame frame = {
        {ts, TKL_UNFINISHED, series, (int64_t)fields[TOKEN], TKL_NONE, event->upid, jank},
        fields[COOKIE]};
    return tkl_array_push(&timeline->frames, frame) &&
           tkl_map_set(&timeline->open, frame.cookie, 0, timeline->frames.count) &&
           link_frame(timeline, event);
}

static bool start_frame(struct timeline *timeline, const struct event *event, int64_t ts)
{
    struct tkl_builder *builder = timeline->builder;
    const uint64_t *fields = event->fields;
    if (event->kind == EXPECTED_SURFACE) {
        if (tkl_map_get(&timeline->expected, (uint64_t)event->upid, fields[TOKEN]))
            return tkl_map_set(&timeline->repeats, fields[COOKIE], 0, 1);
        if (!tkl_map_set(&timeline->expected, (uint64_t)event->upid, fields[TOKEN], 1))
            return false;
    }
    timeline->args.size = timeline->marks.count = 0;
    put_arg(timeline, "Display frame token", TKL_ARG_TYPE_INT,
            fields[is_display(event) ? TOKEN : DISPLAY_TOKEN]);
    if (!is_display(event))
        put_arg(timeline, "Surface frame token", TKL_ARG_TYPE_INT, fields[TOKEN]);
    if (fields[LAYER_NAME])
        put_arg(timeline, "Layer name", TKL_ARG_TYPE_NAME, fields[LAYER_NAME]);
    if (is_actual(event) && !add_actual_frame(timeline, event, ts))
        return false;
    const char *track = is_actual(event) ? "Actual Timeline" : "Expected Timeline";
    struct tkl_async_key key = {fields[COOKIE], ID_SPACE, event->upid,
                                tkl_builder_intern_text(builder, track)};
    struct tkl_span span = {
        TKL_SPAN_BEGIN,
        ts,
        .name = tkl_builder_intern_printf(builder, "%lld", (long long)fields[TOKEN]),
        tkl_buffer_str(&timeline->args),
        timeline->marks.items,
        timeline->marks.count};
    tkl_builder_async(builder, &key, &span);
    return !timeline->args.failed;
}

static bool end_frame(struct timeline *timeline, uint64_t cookie, int64_t ts)
{
    if (tkl_map_get(&timeline->repeats, cookie, 0))
        return tkl_map_set(&timeline->repeats, cookie, 0, 0);
    tkl_builder_async(timeline->builder, &(struct tkl_async_key){cookie, ID_SPACE},
                      &(struct tkl_span){TKL_SPAN_END, ts});
    size_t number = tkl_map_get(&timeline->open, cookie, 0);
    if (number && timeline->frames.items) {
        struct tkl_frame *row = &timeline->frames.items[number - 1].row;
        row->dur = tkl_sub_clamped(ts, row->ts);
    }
    return tkl_map_set(&timeline->open, cookie, 0, 0);
}

void tkl_frame_timeline_finish(struct tkl_sorter *events)
{
    struct timeline timeline = {events->builder};
    struct tkl_sort_key time;
    bool ok = true;
    for (struct tkl_str record; ok && tkl_sorter_next(events, &time, &record);) {
        struct event event;
        memcpy(&event, record.data, sizeof event);
        ok = event.kind == FRAME_END ? end_frame(&timeline, event.fields[COOKIE], time.key)
                                     : start_frame(&timeline, &event, time.key);
    }
    tkl_builder_allocated(timeline.builder, ok);
    for (size_t i = 0; i < timeline.frames.count; i++)
        tkl_builder_append(timeline.builder, TKL_KIND_FRAME, 0, &timeline.frames.items[i].row,
                           TKL_STR(""));
    free(timeline.frames.items);
    free(timeline.marks.items);
    tkl_map_deinit(&timeline.open);
    tkl_map_deinit(&timeline.waiting);
    tkl_map_deinit(&timeline.expected);
    tkl_map_deinit(&timeline.repeats);
    tkl_buffer_deinit(&timeline.args);
}
