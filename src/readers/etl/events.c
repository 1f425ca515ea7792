#include "readers/etl/events.h"

#include "model/async.h"
#include "model/row_writer.h"
#include "model/zones.h"
#include "readers/ezengine.h"

// Scopes are known by their index + 1, and linked into stacks and a free list.
struct tkl_etl_open_scope {
    tkl_name_id site;
    size_t next;
};

// An event with its fields decoded.
struct decoded {
    const struct tkl_etl_record_type *type;
    const struct tkl_etl_record *record;
    int64_t utid;
    struct tkl_str args;
};

void tkl_etl_events_deinit(struct tkl_etl_events *events)
{
    free(events->scopes.items);
    tkl_map_deinit(&events->innermost);
    tkl_map_deinit(&events->started);
}

// False when memory runs out.
static bool prepare(struct tkl_etl_events *events)
{
    if (TKL_LIKELY(events->rows))
        return true;
    struct tkl_builder *builder = events->args->builder;
    events->level_key = tkl_builder_intern_text(builder, "level");
    events->opcode_key = tkl_builder_intern_text(builder, "opcode");
    events->version_key = tkl_builder_intern_text(builder, "version");
    events->task_key = tkl_builder_intern_text(builder, "task");
    events->keywords_key = tkl_builder_intern_text(builder, "keywords");
    events->correlation_key = tkl_builder_intern_text(builder, "CorrelationId");
    events->text_key = tkl_builder_intern_text(builder, "Text");
    events->type_key = tkl_builder_intern_text(builder, "Type");
    events->log_message = tkl_builder_intern_text(builder, "LogMessage");
    events->rows = tkl_builder_rows(builder, TKL_KIND_EVENT, 0);
    return events->rows;
}

static struct decoded take_decoded(struct tkl_etl_events *events,
                                   const struct tkl_etl_record_type *type,
                                   const struct tkl_etl_record *record)
{
    return (struct decoded){type, record, tkl_etl_utid(events->threads, record->pid, record->tid),
                            tkl_etl_arguments_take(events->args)};
}

static void add_row(struct tkl_etl_events *events, const struct decoded *event)
{
    struct tkl_event row = {event->record->ts, event->type->name, event->record->cpu, event->utid};
    tkl_rows_append(events->rows, &row, event->args);
}

static void put_number(struct tkl_etl_events *events, tkl_name_id key, uint64_t number)
{
    tkl_args_put(&events->args->set,
                 (struct tkl_arg){key, TKL_ARG_TYPE_UINT, .integer = (int64_t)number});
}

void tkl_etl_event_add(struct tkl_etl_events *events, const struct tkl_etl_record_type *type,
                       const struct tkl_etl_record *record, const struct tkl_etl_event *event,
                       const struct tkl_etl_fields *fields)
{
    if (!prepare(events))
        return;
    if (record->form == TKL_ETL_EVENT) {
        put_number(events, events->level_key, event->level);
        put_number(events, events->opcode_key, record->opcode);
        put_number(events, events->version_key, record->version);
        put_number(events, events->task_key, event->task);
        put_number(events, events->keywords_key, event->keywords);
    }
    if (fields)
        tkl_etl_fields_dump(&events->args->out, fields);
    struct decoded decoded = take_decoded(events, type, record);
    add_row(events, &decoded);
}

static void push_scope(struct tkl_etl_events *events, const struct decoded *start)
{
    uint64_t utid = (uint64_t)start->utid, provider = start->type->provider;
    struct tkl_etl_open_scope scope = {start->type->site,
                                       tkl_map_get(&events->innermost, utid, provider)};
    size_t number = events->free_scope ? events->free_scope : events->scopes.count + 1;
    bool ok = tkl_array_extend(&events->scopes, number) &&
              tkl_map_set(&events->innermost, utid, provider, number) &&
              tkl_map_set(&events->started, scope.site, 0, true);
    if (tkl_builder_allocated(events->args->builder, ok)) {
        events->free_scope = events->scopes.items[number - 1].next;
        events->scopes.items[number - 1] = scope;
    }
}

// The site that a stop ends: its own if a start has had that name, else the innermost of its
// provider. 0 if the thread has none of that provider's open.
static tkl_name_id pop_scope(struct tkl_etl_events *events, const struct decoded *stop)
{
    uint64_t utid = (uint64_t)stop->utid, provider = stop->type->provider;
    size_t number = tkl_map_get(&events->innermost, utid, provider);
    if (!number)
        return 0;
    struct tkl_etl_open_scope *scope = &events->scopes.items[number - 1];
    tkl_map_set(&events->innermost, utid, provider, scope->next);
    scope->next = events->free_scope;
    events->free_scope = number;
    return tkl_map_get(&events->started, stop->type->site, 0) ? stop->type->site : scope->site;
}

static struct tkl_span span_of(const struct decoded *event)
{
    enum tkl_span_type type = event->record->opcode == TKL_ETL_START  ? TKL_SPAN_BEGIN
                              : event->record->opcode == TKL_ETL_STOP ? TKL_SPAN_END
                                                                      : TKL_SPAN_INSTANT;
    return (struct tkl_span){type, event->record->ts, .name = event->type->site,
                             .args = event->args};
}

static void add_to_thread(struct tkl_etl_events *events, const struct decoded *event)
{
    struct tkl_builder *builder = events->args->builder;
    struct tkl_span span = span_of(event);
    if (span.type == TKL_SPAN_BEGIN)
        push_scope(events, event);
    if (span.type == TKL_SPAN_END && !(span.name = pop_scope(events, event))) {
        tkl_builder_count(builder, &tkl_stat_unmatched_ends, 1);
        add_row(events, event);
        return;
    }
    tkl_builder_span(builder, tkl_builder_thread_track(builder, event->utid), &span);
}

// The two ends of an activity may have different names.
static void add_activity(struct tkl_builder *builder, const struct decoded *event, uint64_t id,
                         uint64_t scope)
{
    struct tkl_async_key key = {id, scope, tkl_builder_thread(builder, event->utid)->upid};
    struct tkl_span span = span_of(event);
    if (span.type == TKL_SPAN_END)
        span.name = 0;
    tkl_builder_async(builder, &key, &span);
}

static bool find_argument(struct tkl_str args, tkl_name_id key, struct tkl_arg *arg)
{
    for (struct tkl_cursor in = tkl_cursor_of(args); tkl_args_next(&in, arg);) {
        if (arg->key == key)
            return true;
    }
    return false;
}

static void add_log(struct tkl_etl_events *events, const struct decoded *event, struct tkl_str text)
{
    struct tkl_builder *builder = events->args->builder;
    struct tkl_arg type;
    bool has_type = find_argument(event->args, events->type_key, &type);
    const char *level = has_type ? tkl_ez_log_level(type.integer) : NULL;
    struct tkl_log row = {event->record->ts, event->utid,
                          level ? tkl_builder_intern_text(builder, level) : 0,
                          event->type->provider};
    tkl_builder_append(builder, TKL_KIND_LOG, 0, &row, text);
}

static void add_ezengine(struct tkl_etl_events *events, const struct decoded *event)
{
    struct tkl_builder *builder = events->args->builder;
    bool is_instant = span_of(event).type == TKL_SPAN_INSTANT;
    struct tkl_arg arg;
    if (is_instant && event->type->event == events->log_message &&
        find_argument(event->args, events->text_key, &arg) && arg.type == TKL_ARG_TYPE_TEXT)
        add_log(events, event, arg.text);
    else if (!is_instant && find_argument(event->args, events->correlation_key, &arg) &&
             arg.type != TKL_ARG_TYPE_TEXT)
        add_activity(builder, event, (uint64_t)arg.integer,
                     (uint64_t)event->record->pid << 32 | event->type->event);
    else
        add_to_thread(events, event);
}

bool tkl_etl_tracelogging_add(struct tkl_etl_events *events, const struct tkl_etl_record_type *type,
                              const struct tkl_etl_record *record,
                              const struct tkl_etl_event *event)
{
    static const struct tkl_etl_guid ezengine =
        TKL_ETL_GUID(0xbfd4350a, 0xba77, 0x463d, 0xb4bee30374e42494);
    if (!prepare(events))
        return true;
    struct tkl_etl_output *out = &events->args->out;
    bool ok = tkl_etl_tracelogging_dump(out, event);
    tkl_etl_guid_dump(out, TKL_STR("activity_id"), event->activity);
    tkl_etl_guid_dump(out, TKL_STR("related_activity_id"), event->related_activity);
    struct decoded decoded = take_decoded(events, type, record);
    bool has_thread = decoded.utid != TKL_NONE;
    if (has_thread && tkl_etl_guid_equal(tkl_etl_provider(record), ezengine))
        add_ezengine(events, &decoded);
    else if (!has_thread || span_of(&decoded).type == TKL_SPAN_INSTANT)
        add_row(events, &decoded);
    else if (event->activity.low || event->activity.high)
        add_activity(events->args->builder, &decoded, event->activity.low, event->activity.high);
    else
        add_to_thread(events, &decoded);
    return ok;
}
