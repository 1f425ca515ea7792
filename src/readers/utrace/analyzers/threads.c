// Threads' names, groups and system ids.
#include "readers/utrace/analyzers/import.h"

// In the oldest traces a thread inherits the group that its creator has open.
struct open_group {
    tkl_name_id name;
    size_t outer; // index + 1, or 0
};

struct threads {
    struct tkl_utrace_import *import;
    TKL_ARRAY(struct open_group) groups;
    struct tkl_map innermost; // thread -> index + 1 in `groups`
};

static struct tkl_thread *row_of(struct threads *threads, uint32_t thread)
{
    return tkl_builder_thread(threads->import->builder, tkl_utrace_utid(threads->import, thread));
}

static void on_thread(void *context, const struct tkl_utrace_thread *thread)
{
    struct threads *threads = context;
    struct tkl_thread *row = row_of(threads, thread->id);
    if (*thread->name)
        row->name = tkl_utrace_intern(threads->import, thread->name);
    if (*thread->group)
        row->group_name = tkl_utrace_intern(threads->import, thread->group);
    if (thread->has_system_id)
        row->tid = thread->system_id;
    row->sort_hint = thread->sort_hint;
}

static tkl_name_id attached_name(struct threads *threads, const struct tkl_utrace_event *event,
                                 uint8_t format)
{
    return tkl_utrace_intern(threads->import, tkl_utrace_attached_text(event, format));
}

static bool on_game_thread(void *context, const struct tkl_utrace_event *event)
{
    struct threads *threads = context;
    row_of(threads, tkl_utrace_thread_in(event, event->fields[0]))->name =
        tkl_utrace_intern(threads->import, "GameThread");
    return true;
}

static bool on_create(void *context, const struct tkl_utrace_event *event)
{
    struct threads *threads = context;
    uint32_t creator = tkl_utrace_thread_in(event, event->fields[0]);
    struct tkl_thread *row = row_of(threads, tkl_utrace_thread_in(event, event->fields[1]));
    row->name = attached_name(threads, event, TKL_UTRACE_WIDE_STRING);
    uint64_t group = tkl_map_get(&threads->innermost, creator, 0);
    if (group)
        row->group_name = threads->groups.items[group - 1].name;
    return true;
}

static bool on_set_group(void *context, const struct tkl_utrace_event *event)
{
    row_of(context, tkl_utrace_thread_in(event, event->fields[0]))->group_name =
        attached_name(context, event, TKL_UTRACE_ANSI_STRING);
    return true;
}

static bool on_begin_group(void *context, const struct tkl_utrace_event *event)
{
    struct threads *threads = context;
    uint32_t thread = tkl_utrace_thread_in(event, event->fields[0]);
    struct open_group group = {attached_name(threads, event, TKL_UTRACE_ANSI_STRING),
                               tkl_map_get(&threads->innermost, thread, 0)};
    return tkl_builder_allocated(
        threads->import->builder,
        tkl_array_push(&threads->groups, group) &&
            tkl_map_set(&threads->innermost, thread, 0, threads->groups.count));
}

static bool on_end_group(void *context, const struct tkl_utrace_event *event)
{
    struct threads *threads = context;
    uint32_t thread = tkl_utrace_thread_in(event, event->fields[0]);
    uint64_t group = tkl_map_get(&threads->innermost, thread, 0);
    return !group || tkl_builder_allocated(threads->import->builder,
                                           tkl_map_set(&threads->innermost, thread, 0,
                                                       threads->groups.items[group - 1].outer));
}

// A late connection to UE 4 brings neither names nor system ids to tell threads apart by.
static void name_the_nameless(struct tkl_utrace_import *import)
{
    for (size_t i = 0; i < import->utids.capacity; i++) {
        const struct tkl_map_slot *slot = &import->utids.slots[i];
        struct tkl_thread *row = tkl_builder_thread(import->builder, (int64_t)slot->value - 1);
        if (slot->value && !row->name && row->tid == TKL_NONE)
            row->name =
                tkl_builder_intern_printf(import->builder, "Thread %u", (unsigned)slot->key[0]);
    }
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct threads *threads = context;
    name_the_nameless(threads->import);
    free(threads->groups.items);
    tkl_map_deinit(&threads->innermost);
}

static const struct tkl_utrace_route routes[] = {
    {"Misc", "RegisterGameThread", on_game_thread, {"ThreadId"}},
    {"Misc", "CreateThread", on_create, {"CurrentThreadId", "CreatedThreadId"}},
    {"Misc", "SetThreadGroup", on_set_group, {"ThreadId"}},
    {"Misc", "BeginThreadGroupScope", on_begin_group, {"CurrentThreadId"}},
    {"Misc", "EndThreadGroupScope", on_end_group, {"CurrentThreadId"}},
};

const struct tkl_utrace_importer tkl_utrace_threads_importer = {
    sizeof(struct threads),
    {TKL_UTRACE_ROUTES(routes), .on_thread = on_thread, .on_end = on_end},
};
