// probe/windows/etw.c writes these events. Fields are found by name, so a later probe may add some.
#include "readers/etl/probe.h"

#include "model/losses.h"
#include "model/zone_block.h"
#include "model/zones.h"
#include "readers/etl/tracelogging.h"

#define MOST_FIELDS 16

static const struct tkl_stat missing = {"etl_probe_events_missing", TKL_DATA_LOSS,
                                        "events that the probe wrote but the file does not have"};
static const struct tkl_stat pauses = {
    "etl_probe_pauses", TKL_DATA_LOSS,
    "times that a thread's events resume after the probe's provider was disabled"};
static const struct tkl_stat texts_cut = {"etl_probe_texts_cut", TKL_DATA_LOSS,
                                          "names and messages that were cut to fit an ETW event"};

static const struct event_name {
    const char *name;
    enum tkl_wire_kind kind, stop_kind; // with the stop opcode, if that differs
} event_names[] = {
    {"Zone", TKL_WIRE_ZONE},
    {"Instant", TKL_WIRE_INSTANT},
    {"Frame", TKL_WIRE_FRAME},
    {"Counter", TKL_WIRE_COUNTER},
    {"ThreadName", TKL_WIRE_THREAD_NAME},
    {"Span", TKL_WIRE_SPAN},
    {"ArgInt", TKL_WIRE_ARG_INT},
    {"ArgReal", TKL_WIRE_ARG_REAL},
    {"ArgText", TKL_WIRE_ARG_TEXT},
    {"Log", TKL_WIRE_LOG},
    {"Async", TKL_WIRE_ASYNC_BEGIN, TKL_WIRE_ASYNC_END},
    {"FlowOut", TKL_WIRE_FLOW_OUT},
    {"FlowIn", TKL_WIRE_FLOW_IN},
    {"Wait", TKL_WIRE_WAIT_BEGIN, TKL_WIRE_WAIT_END},
    {"Signal", TKL_WIRE_SIGNAL},
    {"Fiber", TKL_WIRE_FIBER_ENTER, TKL_WIRE_FIBER_LEAVE},
};

enum part {
    UNKNOWN,
    NAME,
    TEXT,
    VALUE,
    DURATION,
    NOW,
    CATEGORY,
    SOURCE_FILE,
    LINE,
    CUT,
    SEQUENCE,
    COPY,
    PERIOD,
    PART_COUNT
};

static const struct {
    const char *name;
    enum part part;
} field_names[] = {
    {"Name", NAME},    {"Text", TEXT},         {"Value", VALUE},      {"Id", VALUE},
    {"Object", VALUE}, {"Level", VALUE},       {"StartNs", VALUE},    {"DurationNs", DURATION},
    {"NowNs", NOW},    {"Category", CATEGORY}, {"File", SOURCE_FILE}, {"Line", LINE},
    {"Cut", CUT},      {"Sequence", SEQUENCE}, {"Copy", COPY},        {"Period", PERIOD},
};

// What one event's metadata says, worked out once.
struct form {
    const struct event_name *event; // NULL if it is unknown
    size_t field_count;
    uint8_t types[MOST_FIELDS], parts[MOST_FIELDS];
    bool is_described;
};

// One thread's events through one copy of the probe: the latest of them.
struct writer {
    int64_t ts;
    uint64_t period;
    uint32_t sequence;
    bool has_written;
};

static void describe(struct form *form, struct tkl_str metadata)
{
    struct tkl_etl_scalar fields[MOST_FIELDS];
    form->is_described = true;
    form->field_count = tkl_etl_tracelogging_scalars(metadata, fields, MOST_FIELDS);
    for (size_t i = 0; i < form->field_count; i++) {
        form->types[i] = (uint8_t)fields[i].type;
        for (size_t j = 0; j < TKL_COUNT_OF(field_names); j++)
            if (tkl_str_equal(fields[i].name, tkl_str_of(field_names[j].name)))
                form->parts[i] = (uint8_t)field_names[j].part;
    }
    for (size_t i = 0; i < TKL_COUNT_OF(event_names); i++)
        if (tkl_str_equal(tkl_etl_tracelogging_name(metadata), tkl_str_of(event_names[i].name)))
            form->event = &event_names[i];
}

static bool read_parts(struct tkl_etl_value parts[PART_COUNT], const struct form *form,
                       struct tkl_cursor payload)
{
    for (size_t i = 0; i < form->field_count; i++)
        tkl_etl_value_read(&parts[form->parts[i]], &payload, form->types[i], 0);
    return !payload.failed && parts[SEQUENCE].type;
}

static void notice_gap(struct tkl_etl_probe *probe, int64_t utid, int64_t ts,
                       const struct tkl_etl_value *parts)
{
    struct tkl_builder *builder = probe->timeline.builder;
    struct writer *writer =
        tkl_slots_get(&probe->writers, utid, parts[COPY].number, sizeof *writer);
    if (!tkl_builder_allocated(builder, writer) || !writer)
        return;
    struct writer last = *writer;
    *writer = (struct writer){ts, parts[PERIOD].number, (uint32_t)parts[SEQUENCE].number, true};
    int32_t skipped = (int32_t)(writer->sequence - last.sequence - 1);
    bool has_paused = writer->period != last.period;
    // The count starts again in a new thread with the same id, and in a DLL that is loaded again.
    if (!last.has_written || writer->sequence == 1 || (!skipped && !has_paused))
        return;
    struct tkl_gap gap = tkl_gap_of_thread(utid, last.ts, ts);
    if (skipped)
        tkl_builder_lose(builder, &missing, TKL_MAX(skipped, 1), gap);
    if (has_paused)
        tkl_builder_lose(builder, &pauses, 1, gap);
    // Just before this event, which may start a frame that is whole.
    tkl_mark_timeline_lose(&probe->timeline, utid, ts - (ts > last.ts));
}

static void name_mark(struct tkl_builder *builder, struct tkl_mark *mark,
                      const struct tkl_etl_value *parts)
{
    struct tkl_str category = parts[CATEGORY].bytes, file = parts[SOURCE_FILE].bytes;
    mark->site = mark->name = tkl_builder_intern(builder, parts[NAME].bytes);
    if (!file.size && !category.size)
        return;
    struct tkl_site site = {mark->name, .line = (uint32_t)parts[LINE].number};
    site.category = category.size ? tkl_builder_intern(builder, category) : 0;
    site.file = file.size ? tkl_builder_intern(builder, file) : 0;
    mark->site = tkl_builder_site(builder, site);
}

static void add_mark(struct tkl_etl_probe *probe, int64_t utid, const struct event_name *event,
                     const struct tkl_etl_record *record, const struct tkl_etl_value *parts)
{
    struct tkl_builder *builder = probe->timeline.builder;
    bool is_stop = record->opcode == TKL_ETL_STOP;
    struct tkl_mark mark = {is_stop && event->stop_kind ? event->stop_kind : event->kind,
                            record->ts, .text = parts[TEXT].bytes, .value = parts[VALUE].number,
                            .dur_ns = (int64_t)parts[DURATION].number};
    if (mark.kind == TKL_WIRE_ZONE && is_stop)
        mark.site = TKL_ZONE_END;
    else
        name_mark(builder, &mark, parts);
    if (mark.kind == TKL_WIRE_SPAN && !probe->shares_clock)
        mark.value = (uint64_t)tkl_mark_timeline_span_start(
            &probe->timeline, record->ts, (int64_t)parts[NOW].number, (int64_t)mark.value);
    tkl_mark_timeline_add(&probe->timeline, utid, &mark);
    if (mark.kind == TKL_WIRE_THREAD_NAME)
        tkl_builder_allocated(
            builder, tkl_map_set(&probe->names, utid, 0, tkl_builder_thread(builder, utid)->name));
}

bool tkl_etl_probe_add(struct tkl_etl_probe *probe, const struct tkl_etl_record_type *type,
                       const struct tkl_etl_record *record, const struct tkl_etl_event *event)
{
    struct tkl_builder *builder = probe->timeline.builder;
    struct form *form = tkl_slots_get(&probe->forms, type->number, 0, sizeof *form);
    if (!tkl_builder_allocated(builder, form) || !form)
        return true;
    if (!form->is_described)
        describe(form, event->metadata);
    struct tkl_etl_value parts[PART_COUNT] = {0};
    parts[NAME].bytes = parts[TEXT].bytes = TKL_STR("");
    int64_t utid = tkl_etl_utid(probe->threads, record->pid, record->tid);
    if (!read_parts(parts, form, event->payload) || utid == TKL_NONE || record->ts <= -TKL_MAX_TS ||
        record->ts >= TKL_MAX_TS)
        return false;
    notice_gap(probe, utid, record->ts, parts);
    if (parts[CUT].number)
        tkl_builder_count(builder, &texts_cut, (uint16_t)parts[CUT].number);
    if (form->event) // else it is a later probe's, and only counted
        add_mark(probe, utid, form->event, record, parts);
    return true;
}

void tkl_etl_probe_finish(struct tkl_etl_probe *probe)
{
    // The kernel's list of threads comes last, and has put the system's names in their place.
    for (size_t i = 0; i < probe->names.capacity; i++) {
        const struct tkl_map_slot *slot = &probe->names.slots[i];
        if (slot->value)
            tkl_builder_thread(probe->timeline.builder, (int64_t)slot->key[0])->name =
                (int64_t)slot->value;
    }
    tkl_mark_timeline_deinit(&probe->timeline);
    tkl_slots_deinit(&probe->forms);
    tkl_slots_deinit(&probe->writers);
    tkl_map_deinit(&probe->names);
}
