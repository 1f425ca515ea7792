// The events that the engine acts on itself: the clock, threads, and definitions.
#include "readers/utrace/engine.h"

#define LAST_OLD_MARKER 4

static const char *keep_text(struct tkl_utrace *reader, const char *text)
{
    const char *copy = tkl_arena_copy(&reader->arena, tkl_str_of(text));
    return tkl_utrace_allocated(reader, copy) ? copy : "";
}

static void read_timing(struct tkl_utrace *reader, const struct tkl_utrace_event *event)
{
    struct tkl_utrace_info *info = &reader->info;
    if (info->cycle_frequency)
        return;
    info->start_cycle = tkl_utrace_uint(tkl_utrace_get(event, "StartCycle"));
    info->cycle_frequency = tkl_utrace_uint(tkl_utrace_get(event, "CycleFrequency"));
    reader->control.clock = tkl_utrace_clock_of(info->start_cycle, info->cycle_frequency);
}

static void read_new_trace(struct tkl_utrace *reader, const struct tkl_utrace_event *event)
{
    uint64_t bias = tkl_utrace_uint(tkl_utrace_get(event, "UserUidBias"));
    reader->control.first_user_uid = (uint32_t)TKL_MIN(bias, LAST_OLD_MARKER + 1);
    double seconds = tkl_utrace_real(tkl_utrace_get(event, "StartDateTime"));
    if (seconds > 0 && seconds < UINT32_MAX)
        reader->control.start_date_ns = (int64_t)(seconds * 1e6) * 1000;
    read_timing(reader, event);
}

static struct tkl_utrace_thread *find_thread(struct tkl_utrace *reader, uint32_t id)
{
    struct tkl_utrace_control *control = &reader->control;
    uint64_t place = tkl_map_get(&control->threads, id, 0);
    if (!place) {
        struct tkl_utrace_thread thread = {.id = id, .name = "", .group = ""};
        place = control->known_threads.count + 1;
        if (!tkl_utrace_allocated(reader, tkl_array_push(&control->known_threads, thread) &&
                                              tkl_map_set(&control->threads, id, 0, place)))
            return NULL;
    }
    return &control->known_threads.items[place - 1];
}

static void read_thread_timing(struct tkl_utrace *reader, const struct tkl_utrace_event *event)
{
    struct tkl_utrace_stream *stream = reader->ordering.streams.items[event->thread];
    stream->stamp_total = tkl_utrace_uint(tkl_utrace_get(event, "BaseTimestamp"));
    stream->has_base = true;
    const struct tkl_utrace_thread *thread = find_thread(reader, event->thread);
    if (thread)
        tkl_utrace_announce_thread(reader, thread);
}

static void read_thread_info(struct tkl_utrace *reader, const struct tkl_utrace_event *event)
{
    struct tkl_utrace_value id = tkl_utrace_get(event, "ThreadId");
    struct tkl_utrace_thread *thread =
        find_thread(reader, id.data ? (uint32_t)tkl_utrace_uint(id) : event->thread);
    if (!thread)
        return;
    struct tkl_utrace_value system_id = tkl_utrace_get(event, "SystemId");
    thread->has_system_id = system_id.data;
    thread->system_id = (uint32_t)tkl_utrace_uint(system_id);
    thread->sort_hint = (int32_t)tkl_utrace_int(tkl_utrace_get(event, "SortHint"));
    const char *name = tkl_utrace_text(event, tkl_utrace_get(event, "Name"));
    if (strcmp(name, thread->name) != 0)
        thread->name = keep_text(reader, name);
    if (!*thread->group && reader->control.group)
        thread->group = reader->control.group;
    tkl_utrace_announce_thread(reader, thread);
}

// The end of a group has no name, and so clears it.
static void read_group(struct tkl_utrace *reader, const struct tkl_utrace_event *event)
{
    const char *name = tkl_utrace_text(event, tkl_utrace_get(event, "Name"));
    reader->control.group = *name ? keep_text(reader, name) : NULL;
}

static void read_definition(struct tkl_utrace *reader, const struct tkl_utrace_event *event)
{
    struct tkl_utrace_control *control = &reader->control;
    const struct tkl_utrace_type *type = event->type;
    const char *text = "";
    for (size_t i = 0; i < type->field_count && !*text; i++)
        if (type->fields[i].format & TKL_UTRACE_STRING)
            text = tkl_utrace_text(event, tkl_utrace_read(event, &type->fields[i]));
    uint64_t id = tkl_utrace_uint(tkl_utrace_get(event, "DefinitionId"));
    const char *known = tkl_utrace_definition(reader, type->uid, id);
    if (strcmp(known ? known : "", text) == 0)
        return;
    tkl_utrace_allocated(
        reader, tkl_array_push(&control->texts, keep_text(reader, text)) &&
                    tkl_map_set(&control->definitions, type->uid, id, control->texts.count));
}

const char *tkl_utrace_definition(const struct tkl_utrace *reader, uint16_t uid, uint64_t id)
{
    uint64_t place = tkl_map_get(&reader->control.definitions, uid, id);
    return place ? reader->control.texts.items[place - 1] : NULL;
}

int64_t tkl_utrace_time_ns(const struct tkl_utrace *reader, uint64_t cycle)
{
    return tkl_utrace_clock_ns(&reader->control.clock, cycle);
}

void tkl_utrace_control_claim(struct tkl_utrace_layout *layout)
{
    static const struct {
        const char *name;
        void (*read)(struct tkl_utrace *reader, const struct tkl_utrace_event *event);
    } own[] = {
        {"NewTrace", read_new_trace},         {"Timing", read_timing},
        {"ThreadTiming", read_thread_timing}, {"ThreadInfo", read_thread_info},
        {"ThreadGroupBegin", read_group},     {"ThreadGroupEnd", read_group},
    };
    const struct tkl_utrace_type *type = &layout->type;
    if (type->flags & TKL_UTRACE_DEFINITION)
        layout->control = read_definition;
    for (size_t i = 0; i < TKL_COUNT_OF(own); i++)
        if (strcmp(type->logger, "$Trace") == 0 && strcmp(type->name, own[i].name) == 0)
            layout->control = own[i].read;
}

void tkl_utrace_control_init(struct tkl_utrace_control *control)
{
    *control = (struct tkl_utrace_control){
        .clock = tkl_utrace_clock_of(0, 0),
        .first_user_uid = LAST_OLD_MARKER + 1,
    };
}

void tkl_utrace_control_deinit(struct tkl_utrace_control *control)
{
    tkl_map_deinit(&control->threads);
    tkl_map_deinit(&control->definitions);
    free(control->known_threads.items);
    free(control->texts.items);
}
