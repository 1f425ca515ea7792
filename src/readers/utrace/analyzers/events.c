// The timed events that no other analyzer claims, as rows of `event`.
#include "readers/utrace/analyzers/arguments.h"

static const struct tkl_stat no_time = {
    "utrace_events_without_usable_time", TKL_INFO,
    "events left out of `event`, since their time is not on the trace's clock"};

// What is further than this from the start is some other kind of time, such as a date.
#define LONGEST_TRACE_NS (INT64_C(365) * 24 * 60 * 60 * 1000000000)

struct kind {
    bool is_examined;
    const struct tkl_utrace_field *time; // or NULL
    uint64_t base_cycle;                 // added to that
    tkl_name_id name;                    // 0 until it is needed
};

// A scope's row waits for the leave, which gives its `dur`.
struct scope {
    struct tkl_event row; // with no name if it is not timed
    bool is_stamped;
    size_t args_start;
};

struct thread {
    TKL_ARRAY(struct scope) open;
    struct tkl_buffer args; // of each in turn
};

struct events {
    struct tkl_utrace_import *import;
    TKL_ARRAY(struct kind) kinds;     // by type
    TKL_ARRAY(struct thread) threads; // by id
    struct tkl_buffer args;
    int64_t untimed;
};

static TKL_COLD struct kind *examine(struct events *events, const struct tkl_utrace_event *event)
{
    if (!tkl_array_extend(&events->kinds, event->type->index + 1)) {
        tkl_builder_allocated(events->import->builder, false);
        return NULL;
    }
    struct kind *kind = &events->kinds.items[event->type->index];
    kind->is_examined = true;
    for (size_t i = 0; !kind->time && i < TKL_UTRACE_ROUTE_FIELDS; i++) {
        const struct tkl_utrace_field *field = event->fields[i];
        if (field && field->family == TKL_UTRACE_REGULAR &&
            (field->format & ~TKL_UTRACE_SIGNED) == TKL_UTRACE_WIDTH) // an integer of 64 bits
            kind->time = field;
    }
    // The writer's own statistics count from the start.
    if (strcmp(event->type->logger, "$Trace") == 0 && kind->time == event->fields[0])
        kind->base_cycle = tkl_utrace_get_info(event->reader).start_cycle;
    return kind;
}

static struct kind *kind_of(struct events *events, const struct tkl_utrace_event *event)
{
    size_t index = event->type->index;
    return index < events->kinds.count && events->kinds.items[index].is_examined
               ? &events->kinds.items[index]
               : examine(events, event);
}

// Appends the event's fields to `args`, or returns a row with no name.
static struct tkl_event describe(struct events *events, const struct tkl_utrace_event *event,
                                 struct kind *kind, struct tkl_buffer *args)
{
    bool is_stamped = event->cycle && !event->lacks_base;
    uint64_t cycle = is_stamped
                         ? event->cycle
                         : kind->base_cycle + tkl_utrace_uint(tkl_utrace_read(event, kind->time));
    int64_t ts = tkl_utrace_time_ns(event->reader, cycle);
    if (!(is_stamped || kind->time) || ts < 0 || ts > LONGEST_TRACE_NS) {
        events->untimed += event->cycle || kind->time;
        return (struct tkl_event){0};
    }
    if (!kind->name)
        kind->name = tkl_utrace_type_name(events->import, event->type);
    tkl_utrace_put_fields(events->import, event, args);
    return (struct tkl_event){ts, kind->name, TKL_NONE,
                              tkl_utrace_utid(events->import, event->thread)};
}

// Takes the arguments from `start` on.
static void write_row(struct events *events, const struct tkl_event *row, struct tkl_buffer *args,
                      size_t start)
{
    if (row->name && tkl_builder_allocated(events->import->builder, !args->failed))
        tkl_builder_append(events->import->builder, TKL_KIND_EVENT, 0, row,
                           tkl_str_skip(tkl_buffer_str(args), start));
    args->size = start;
}

static bool on_plain(void *context, const struct tkl_utrace_event *event)
{
    struct events *events = context;
    struct kind *kind = kind_of(events, event);
    if (kind && kind->time) {
        struct tkl_event row = describe(events, event, kind, &events->args);
        write_row(events, &row, &events->args, 0);
    }
    return true;
}

// `end_cycle` is 0 when it is not known.
static void leave(struct events *events, struct thread *thread, uint64_t end_cycle)
{
    const struct scope *scope = &thread->open.items[--thread->open.count];
    if (scope->row.name && scope->is_stamped) {
        int64_t end_ts = tkl_utrace_time_ns(events->import->reader, end_cycle);
        tkl_utrace_put_int(events->import, &thread->args, "dur",
                           end_cycle && end_ts >= scope->row.ts ? end_ts - scope->row.ts
                                                                : TKL_UNFINISHED);
    }
    write_row(events, &scope->row, &thread->args, scope->args_start);
}

static bool on_scoped(void *context, const struct tkl_utrace_event *event)
{
    struct events *events = context;
    struct kind *kind = kind_of(events, event);
    if (!kind || !tkl_array_extend(&events->threads, event->thread + 1))
        return tkl_builder_allocated(events->import->builder, false);
    struct thread *thread = &events->threads.items[event->thread];
    if (event->style == TKL_UTRACE_LEAVE) {
        if (thread->open.count)
            leave(events, thread, event->cycle);
        return true;
    }
    struct scope scope = {.is_stamped = event->cycle && !event->lacks_base,
                          .args_start = thread->args.size};
    scope.row = describe(events, event, kind, &thread->args);
    return tkl_builder_allocated(events->import->builder, tkl_array_push(&thread->open, scope));
}

static void abandon_scopes(struct events *events, struct thread *thread)
{
    while (thread->open.count)
        leave(events, thread, 0);
}

static void on_warning(void *context, const struct tkl_utrace_warning *warning)
{
    struct events *events = context;
    if (warning->thread < events->threads.count)
        abandon_scopes(events, &events->threads.items[warning->thread]);
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct events *events = context;
    for (size_t i = 0; i < events->threads.count; i++) {
        abandon_scopes(events, &events->threads.items[i]);
        free(events->threads.items[i].open.items);
        tkl_buffer_deinit(&events->threads.items[i].args);
    }
    if (events->untimed)
        tkl_builder_count(events->import->builder, &no_time, events->untimed);
    free(events->threads.items);
    free(events->kinds.items);
    tkl_buffer_deinit(&events->args);
}

// The engine's names for a reading of the cycle counter. Of several, the first here counts.
#define TIME_FIELDS "Cycle", "Cycles", "Timestamp", "TimeStamp", "Time", "StartCycle", "StartTime"

static const struct tkl_utrace_route routes[] = {
    {"$Trace", "Timing"}, // its StartCycle is the clock's origin
    {NULL, NULL, on_plain, {TIME_FIELDS}, .flags = TKL_UTRACE_UNCLAIMED | TKL_UTRACE_WITH_FIELD},
    {NULL, NULL, on_scoped, {TIME_FIELDS}, .flags = TKL_UTRACE_UNCLAIMED | TKL_UTRACE_SCOPED},
};

const struct tkl_utrace_importer tkl_utrace_events_importer = {
    sizeof(struct events),
    {TKL_UTRACE_ROUTES(routes), .on_warning = on_warning, .on_end = on_end},
};
