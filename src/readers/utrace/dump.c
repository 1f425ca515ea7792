#include "readers/utrace/dump.h"

#include "readers/utrace/analyzers/import.h"
#include "readers/utrace/reader.h"

extern const struct tkl_utrace_importer tkl_utrace_losses_importer;

struct dump {
    struct tkl_utrace_import import;
    struct tkl_record_sink *sink;
    TKL_ARRAY(struct tkl_str) names; // by type
};

// "Logger.Event". Empty when memory runs out.
static struct tkl_str name_of(struct dump *dump, const struct tkl_utrace_type *type)
{
    struct tkl_builder *builder = dump->import.builder;
    if (!tkl_array_extend(&dump->names, type->index + 1)) {
        tkl_builder_allocated(builder, false);
        return TKL_STR("");
    }
    struct tkl_str *name = &dump->names.items[type->index];
    if (!name->size)
        *name = tkl_builder_text(
            builder, tkl_builder_intern_printf(builder, "%s.%s", type->logger, type->name));
    return *name;
}

static void dump_number(struct tkl_record_sink *sink, struct tkl_str key,
                        struct tkl_utrace_value value)
{
    if ((value.format & TKL_UTRACE_FLOAT) && value.size_bytes == sizeof(float))
        tkl_dump_float(sink, key, tkl_utrace_real(value));
    else if (value.format & TKL_UTRACE_FLOAT)
        tkl_dump_real(sink, key, tkl_utrace_real(value));
    else if (value.format & TKL_UTRACE_SIGNED)
        tkl_dump_int(sink, key, tkl_utrace_int(value));
    else
        tkl_dump_uint(sink, key, tkl_utrace_uint(value));
}

static void dump_field(struct tkl_record_sink *sink, const struct tkl_utrace_event *event,
                       const struct tkl_utrace_field *field)
{
    struct tkl_str key = tkl_str_of(field->name);
    struct tkl_utrace_value value = tkl_utrace_read(event, field);
    // A reference whose definition has not arrived shows as its id.
    const char *text = value.refers_to ? tkl_utrace_definition(event->reader, value.refers_to,
                                                               tkl_utrace_uint(value))
                                       : NULL;
    if (text || (value.format & TKL_UTRACE_STRING)) {
        tkl_dump_text(sink, key, tkl_str_of(text ? text : tkl_utrace_text(event, value)));
    } else if (value.format == TKL_UTRACE_ARRAY) {
        tkl_dump_bytes(sink, key, tkl_utrace_bytes(value));
    } else if (value.format & TKL_UTRACE_ARRAY) {
        tkl_dump_open_array(sink, key);
        for (size_t i = 0, count = tkl_utrace_count(value); i < count; i++)
            dump_number(sink, TKL_NO_KEY, tkl_utrace_element(value, i));
        tkl_dump_close(sink);
    } else {
        dump_number(sink, key, value);
    }
}

// A scope has its stamp; by convention, other events have one of the route's fields.
static uint64_t cycle_of(const struct tkl_utrace_event *event)
{
    if (event->style != TKL_UTRACE_PLAIN)
        return event->lacks_base ? 0 : event->cycle;
    const struct tkl_utrace_field *field = event->fields[0] ? event->fields[0] : event->fields[1];
    bool is_cycle = field && field->size == sizeof(uint64_t) && !(field->format & TKL_UTRACE_FLOAT);
    return is_cycle ? tkl_utrace_uint(tkl_utrace_read(event, field)) : 0;
}

static bool on_event(void *context, const struct tkl_utrace_event *event)
{
    static const enum tkl_record_scope scopes[] = {[TKL_UTRACE_PLAIN] = TKL_RECORD_PLAIN,
                                                   [TKL_UTRACE_ENTER] = TKL_RECORD_ENTER,
                                                   [TKL_UTRACE_LEAVE] = TKL_RECORD_LEAVE};
    struct dump *dump = (struct dump *)*(struct tkl_utrace_import **)context;
    struct tkl_record_sink *sink = dump->sink;
    uint64_t cycle = cycle_of(event);
    struct tkl_record record = {
        .name = name_of(dump, event->type),
        .offset = event->offset,
        .size_bytes = (int64_t)event->size_bytes,
        .thread = tkl_utrace_is_thread(event->reader, event->thread) ? event->thread : TKL_NONE,
        .cpu = TKL_NONE,
        .ts = cycle ? tkl_utrace_time_ns(event->reader, cycle) : 0,
        .has_ts = cycle != 0,
        .scope = scopes[event->style],
    };
    if (tkl_dump_begin(sink, &record)) {
        for (size_t i = 0; event->style != TKL_UTRACE_LEAVE && i < event->type->field_count; i++)
            dump_field(sink, event, &event->type->fields[i]);
        struct tkl_str attachment = tkl_utrace_bytes(tkl_utrace_attachment(event));
        if (attachment.size)
            tkl_dump_bytes(sink, TKL_STR("$attachment"), attachment);
        tkl_dump_end(sink);
    }
    return !sink->stopped;
}

// The reader keeps these totals by itself.
static void add_sizes(struct dump *dump)
{
    const struct tkl_utrace_type *type;
    for (size_t i = 0; (type = tkl_utrace_type_at(dump->import.reader, i)); i++) {
        if (type->count)
            dump->sink->add_size(dump->sink, name_of(dump, type), (int64_t)type->count,
                                 (int64_t)type->size_bytes);
    }
}

bool tkl_utrace_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                     struct tkl_builder *builder, struct tkl_error *err)
{
    static const struct tkl_utrace_route routes[] = {
        {"$Trace", .on_event = on_event}, // its cycles count from other origins
        {.on_event = on_event, .fields = {"Cycle", "Timestamp"}, .flags = TKL_UTRACE_UNCLAIMED},
        {.on_event = on_event, .flags = TKL_UTRACE_SCOPED},
    };
    // The routes join the analyzer that counts losses, so that the two retire together.
    struct tkl_utrace_analyzer analyzer = tkl_utrace_losses_importer.analyzer;
    if (!sink->add_size) {
        analyzer.routes = routes;
        analyzer.route_count = TKL_COUNT_OF(routes);
    }
    struct tkl_utrace_import **state = calloc(1, tkl_utrace_losses_importer.state_size);
    if (!state)
        return tkl_fail_memory(err);
    struct tkl_utrace *reader = tkl_utrace_create(NULL, err);
    struct dump dump = {{.builder = builder, .reader = reader}, sink};
    *state = &dump.import;
    bool ok = reader && tkl_utrace_add(reader, &analyzer, state, err) &&
              tkl_utrace_read_input(reader, input, err);
    if (ok && sink->add_size)
        add_sizes(&dump);
    tkl_utrace_destroy(reader);
    tkl_map_deinit(&dump.import.gaps);
    free(dump.names.items);
    free(state);
    return ok && tkl_builder_check(builder, err);
}
