// Hands each item to the analyzers that asked for it.
#include <stdio.h>

#include "readers/utrace/engine.h"

#define MAX_SCOPE_DEPTH 65535

static void retire(struct tkl_utrace *reader, size_t index)
{
    struct tkl_utrace_listener listener = reader->routing.listeners.items[index];
    if (!listener.analyzer)
        return;
    reader->routing.listeners.items[index].analyzer = NULL;
    reader->routing.active--;
    if (listener.analyzer->on_end)
        listener.analyzer->on_end(listener.context, reader);
}

void tkl_utrace_retire_all(struct tkl_utrace *reader)
{
    for (size_t i = 0; i < reader->routing.listeners.count; i++)
        retire(reader, i);
}

bool tkl_utrace_add(struct tkl_utrace *reader, const struct tkl_utrace_analyzer *analyzer,
                    void *context, struct tkl_error *err)
{
    struct tkl_utrace_routing *routing = &reader->routing;
    if (reader->transport.offset)
        return tkl_fail(err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                        "analyzers must be added before the reader is fed");
    if (!tkl_array_push(&routing->listeners, (struct tkl_utrace_listener){analyzer, context}))
        return tkl_fail_memory(err);
    routing->active++;
    if (analyzer->on_begin)
        analyzer->on_begin(context, reader);
    if (!analyzer->route_count)
        retire(reader, routing->listeners.count - 1);
    return true;
}

void tkl_utrace_announce_thread(struct tkl_utrace *reader, const struct tkl_utrace_thread *thread)
{
    for (size_t i = 0; i < reader->routing.listeners.count; i++) {
        struct tkl_utrace_listener listener = reader->routing.listeners.items[i];
        if (listener.analyzer && listener.analyzer->on_thread)
            listener.analyzer->on_thread(listener.context, thread);
    }
}

void tkl_utrace_warn(struct tkl_utrace *reader, struct tkl_utrace_warning warning,
                     const char *format, ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    warning.message = message;
    for (size_t i = 0; i < reader->routing.listeners.count; i++) {
        struct tkl_utrace_listener listener = reader->routing.listeners.items[i];
        if (listener.analyzer && listener.analyzer->on_warning)
            listener.analyzer->on_warning(listener.context, &warning);
    }
}

// New types.

enum match {
    BY_NAME,
    BY_LOGGER,
    BY_DEFAULT,
    NO_MATCH
};

static bool has_any_field(const struct tkl_utrace_route *route, const struct tkl_utrace_type *type)
{
    for (size_t i = 0; i < TKL_UTRACE_ROUTE_FIELDS && route->fields[i]; i++)
        if (tkl_utrace_find_field(type, route->fields[i]))
            return true;
    return false;
}

static enum match match(const struct tkl_utrace_route *route, const struct tkl_utrace_type *type)
{
    if ((route->flags & TKL_UTRACE_WITH_FIELD) && !has_any_field(route, type))
        return NO_MATCH;
    if (!route->logger)
        return BY_DEFAULT;
    if (strcmp(route->logger, type->logger) != 0)
        return NO_MATCH;
    return !route->name ? BY_LOGGER : strcmp(route->name, type->name) == 0 ? BY_NAME : NO_MATCH;
}

// Counts the type's subscriptions of one style, and fills in `list` unless it is NULL.
static size_t list_subscriptions(const struct tkl_utrace_routing *routing,
                                 const struct tkl_utrace_type *type, unsigned scoped,
                                 struct tkl_utrace_subscription *list)
{
    size_t count = 0;
    for (enum match level = BY_NAME; level < NO_MATCH; level++) {
        unsigned telling = TKL_UTRACE_SCOPED | (count ? TKL_UTRACE_UNCLAIMED : 0);
        for (size_t i = 0; i < routing->listeners.count; i++) {
            const struct tkl_utrace_analyzer *analyzer = routing->listeners.items[i].analyzer;
            for (size_t r = 0; analyzer && r < analyzer->route_count; r++) {
                const struct tkl_utrace_route *route = &analyzer->routes[r];
                if ((route->flags & telling) != scoped || match(route, type) != level)
                    continue;
                if (list)
                    list[count] = (struct tkl_utrace_subscription){route, i};
                count++;
            }
        }
    }
    return count;
}

static const struct tkl_utrace_subscription *
subscribe(struct tkl_utrace *reader, const struct tkl_utrace_type *type, unsigned scoped)
{
    static const struct tkl_utrace_subscription none;
    size_t count = list_subscriptions(&reader->routing, type, scoped, NULL);
    if (!count)
        return &none;
    struct tkl_utrace_subscription *list =
        tkl_arena_new(&reader->arena, struct tkl_utrace_subscription, count + 1);
    if (!tkl_utrace_allocated(reader, list))
        return &none;
    list_subscriptions(&reader->routing, type, scoped, list);
    for (struct tkl_utrace_subscription *s = list; s->route; s++)
        for (size_t i = 0; i < TKL_UTRACE_ROUTE_FIELDS && s->route->fields[i]; i++)
            s->fields[i] = tkl_utrace_find_field(type, s->route->fields[i]);
    return list;
}

static void announce_type(struct tkl_utrace *reader, const struct tkl_utrace_layout *layout)
{
    for (size_t i = 0; i < reader->routing.listeners.count; i++) {
        struct tkl_utrace_listener listener = reader->routing.listeners.items[i];
        const struct tkl_utrace_subscription *s = layout->plain;
        while (s->route && s->analyzer != i)
            s++;
        if (s->route && listener.analyzer && listener.analyzer->on_type &&
            !listener.analyzer->on_type(listener.context, &layout->type))
            retire(reader, i);
    }
}

static TKL_COLD void declare(struct tkl_utrace *reader, const struct tkl_utrace_stream *stream)
{
    const struct tkl_utrace_item *item = &stream->item;
    struct tkl_str declaration = {(const char *)tkl_utrace_stream_head(stream) + item->body,
                                  item->body_end - item->body};
    struct tkl_utrace_layout *layout =
        tkl_utrace_declare(reader, declaration, tkl_utrace_stream_packet(stream)->offset);
    if (!layout)
        return;
    tkl_utrace_control_claim(layout);
    layout->plain = subscribe(reader, &layout->type, 0);
    layout->scoped = subscribe(reader, &layout->type, TKL_UTRACE_SCOPED);
    announce_type(reader, layout);
    reader->ordering.has_new_types = true;
}

// Events.

static TKL_INLINE void publish(struct tkl_utrace *reader, const struct tkl_utrace_stream *stream,
                               struct tkl_utrace_layout *layout, enum tkl_utrace_style style,
                               size_t size_bytes)
{
    reader->info.events += style != TKL_UTRACE_LEAVE;
    layout->type.count += style != TKL_UTRACE_LEAVE;
    layout->type.size_bytes += size_bytes;
    const struct tkl_utrace_subscription *s =
        style == TKL_UTRACE_PLAIN ? layout->plain : layout->scoped;
    if (!s->route && !layout->control)
        return;

    struct tkl_utrace_event event = {
        .reader = reader,
        .type = &layout->type,
        .style = style,
        .thread = stream->thread,
        .cycle = style == TKL_UTRACE_PLAIN ? 0 : stream->scope_cycle,
        .lacks_base = stream->has_steps && !stream->has_base,
        .offset = tkl_utrace_stream_packet(stream)->offset,
        .size_bytes = size_bytes,
    };
    tkl_utrace_load_contents(reader, stream);
    if (layout->control && style != TKL_UTRACE_LEAVE)
        layout->control(reader, &event);
    for (; s->route; s++) {
        const struct tkl_utrace_listener *listener = &reader->routing.listeners.items[s->analyzer];
        event.fields = s->fields;
        event.route = s->route->id;
        if (listener->analyzer && s->route->on_event &&
            !s->route->on_event(listener->context, &event))
            retire(reader, s->analyzer);
    }
}

static uint64_t read_stamp(const struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    const uint8_t *bytes = tkl_utrace_stream_head(stream) + stream->item.body;
    if (stream->item.stamp == TKL_UTRACE_STAMP_NONE)
        return 0;
    if (stream->item.stamp == TKL_UTRACE_STAMP_ABSOLUTE)
        return tkl_load(bytes, 8);
    uint64_t cycles = tkl_load(bytes - 1, 8) >> 8; // seven bytes, which follow the uid
    stream->has_steps = stream->item.stamp == TKL_UTRACE_STAMP_STEP;
    if (stream->has_steps)
        cycles = stream->stamp_total += cycles;
    return cycles ? reader->control.clock.start_cycle + cycles : 0;
}

// An enter opens an empty slot, which the thread's next event fills.
static void enter(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    stream->scope_cycle = read_stamp(reader, stream);
    stream->marker_bytes = stream->item.size_bytes;
    if (stream->scopes.count == MAX_SCOPE_DEPTH)
        stream->excess_scopes++;
    else
        tkl_utrace_allocated(reader, tkl_array_push(&stream->scopes, NULL));
}

static void leave(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    stream->scope_cycle = read_stamp(reader, stream);
    if (stream->excess_scopes)
        stream->excess_scopes--;
    else if (stream->scopes.count && stream->scopes.items[--stream->scopes.count])
        publish(reader, stream, stream->scopes.items[stream->scopes.count], TKL_UTRACE_LEAVE,
                stream->item.size_bytes);
}

void tkl_utrace_deliver(struct tkl_utrace *reader, struct tkl_utrace_stream *stream)
{
    const struct tkl_utrace_item *item = &stream->item;
    if (TKL_LIKELY(item->kind == TKL_UTRACE_ITEM_EVENT)) {
        size_t depth = stream->scopes.count;
        if (depth && !stream->scopes.items[depth - 1]) {
            stream->scopes.items[depth - 1] = item->layout;
            publish(reader, stream, item->layout, TKL_UTRACE_ENTER,
                    stream->marker_bytes + item->size_bytes);
        } else {
            publish(reader, stream, item->layout, TKL_UTRACE_PLAIN, item->size_bytes);
        }
    } else if (item->kind == TKL_UTRACE_ITEM_ENTER) {
        enter(reader, stream);
    } else if (item->kind == TKL_UTRACE_ITEM_LEAVE) {
        leave(reader, stream);
    } else if (item->kind == TKL_UTRACE_ITEM_DECLARATION) {
        declare(reader, stream);
    }
    tkl_utrace_stream_skip(stream, item->span);
}
