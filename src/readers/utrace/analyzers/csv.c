// `CsvProfiler`: a counter for each column of the CSV file, with a value for each game frame.
#include "model/args.h"
#include "readers/utrace/analyzers/arguments.h"
#include "readers/utrace/analyzers/tallies.h"
#include "readers/utrace/analyzers/texts.h"

// The first fields of a stat's events.
enum {
    STAT_ID,
    CYCLE
};

enum timer_kind {
    INCLUSIVE,
    EXCLUSIVE, // pauses while another exclusive one runs within it
    TIMER_KINDS
};

enum {
    INTEGER,
    REAL
};

#define DEEPEST_SEARCH 64 // for the timer that an end belongs to

struct timer {
    uint64_t stat;
    int64_t ts;
    uint32_t gaps; // of its thread, when it began
    int64_t paused_ns;
};

struct thread {
    TKL_ARRAY(struct timer) open[TIMER_KINDS];
};

// A tally's `part` is 0 for a custom stat, and for a timed one its thread's utid.
struct csv {
    struct tkl_utrace_import *import;
    struct tkl_map category_names, stat_names;
    struct tkl_map categories;        // stat -> its category's index
    TKL_ARRAY(struct thread) threads; // by utid
    struct tkl_buffer scratch;
};

static bool on_category(void *context, const struct tkl_utrace_event *event)
{
    struct csv *csv = context;
    return tkl_utrace_note_name(csv->import, &csv->category_names, tkl_utrace_uint_at(event, 0),
                                tkl_utrace_first_text(event, 1, TKL_UTRACE_WIDE_STRING));
}

// The route's id is the format of an attached name.
static bool on_definition(void *context, const struct tkl_utrace_event *event)
{
    enum {
        CATEGORY = STAT_ID + 1,
        NAME
    };
    struct csv *csv = context;
    uint64_t stat = tkl_utrace_uint_at(event, STAT_ID);
    return tkl_utrace_note_name(csv->import, &csv->stat_names, stat,
                                tkl_utrace_first_text(event, NAME, (uint8_t)event->route)) &&
           tkl_builder_allocated(
               csv->import->builder,
               tkl_map_set(&csv->categories, stat, 0, tkl_utrace_uint_at(event, CATEGORY)));
}

static bool gather(struct csv *csv, const struct tkl_utrace_event *event, uint64_t part,
                   enum tkl_utrace_tally_operation operation, double operand)
{
    struct tkl_utrace_tally *tally = tkl_utrace_tally(csv->import->tallies, TKL_UTRACE_TALLY_CSV,
                                                      tkl_utrace_uint_at(event, STAT_ID), part);
    if (!tally)
        return false;
    tally->period = TKL_UTRACE_TALLY_GATHERED;
    tkl_utrace_tally_schedule(csv->import->tallies, tally, tkl_utrace_ts_at(event, CYCLE),
                              operation, operand);
    return true;
}

static bool on_custom(void *context, const struct tkl_utrace_event *event)
{
    enum {
        VALUE = CYCLE + 1,
        OPERATION
    };
    struct tkl_utrace_value value = tkl_utrace_value_at(event, VALUE);
    return gather(context, event, 0, tkl_utrace_uint_at(event, OPERATION) & 3,
                  event->route == REAL ? tkl_utrace_real(value) : (double)tkl_utrace_int(value));
}

static int64_t utid_of(struct csv *csv, const struct tkl_utrace_event *event)
{
    return tkl_utrace_utid(csv->import, tkl_utrace_thread_in(event, event->fields[CYCLE + 1]));
}

static bool on_timer_begin(void *context, const struct tkl_utrace_event *event)
{
    struct csv *csv = context;
    int64_t utid = utid_of(csv, event);
    struct timer timer = {tkl_utrace_uint_at(event, STAT_ID), tkl_utrace_ts_at(event, CYCLE),
                          tkl_utrace_gaps(csv->import, event->thread)};
    return utid == TKL_NONE ||
           tkl_builder_allocated(
               csv->import->builder,
               tkl_array_extend(&csv->threads, (size_t)utid + 1) &&
                   tkl_array_push(&csv->threads.items[utid].open[event->route], timer));
}

static bool on_timer_end(void *context, const struct tkl_utrace_event *event)
{
    struct csv *csv = context;
    uint64_t utid = (uint64_t)utid_of(csv, event), stat = tkl_utrace_uint_at(event, STAT_ID);
    if (utid >= csv->threads.count)
        return true;
    struct timer *open = csv->threads.items[utid].open[event->route].items;
    size_t *count = &csv->threads.items[utid].open[event->route].count;
    for (size_t depth = *count; depth-- && *count - depth <= DEEPEST_SEARCH;) {
        struct timer timer = open[depth];
        if (timer.gaps != tkl_utrace_gaps(csv->import, event->thread))
            break;
        if (timer.stat != stat)
            continue;
        int64_t dur = tkl_sub_clamped(tkl_utrace_ts_at(event, CYCLE), timer.ts);
        if (event->route == EXCLUSIVE && depth)
            open[depth - 1].paused_ns = tkl_add_clamped(open[depth - 1].paused_ns, dur);
        memmove(open + depth, open + depth + 1, (--*count - depth) * sizeof *open);
        return gather(csv, event, utid, TKL_UTRACE_TALLY_ADD,
                      (double)tkl_sub_clamped(dur, timer.paused_ns) / 1e6);
    }
    return true;
}

// These two would reach `event` unclaimed, but without the text that UE 4 attaches.
static bool on_remark(void *context, const struct tkl_utrace_event *event)
{
    enum {
        TIME,
        TEXT
    };
    struct csv *csv = context;
    csv->scratch.size = 0;
    tkl_utrace_put_fields(csv->import, event, &csv->scratch);
    if (!event->fields[TEXT]) {
        struct tkl_arg text = {tkl_utrace_intern(csv->import, event->route ? "FileName" : "Text"),
                               TKL_ARG_TYPE_TEXT};
        text.text = tkl_str_of(tkl_utrace_attached_text(event, TKL_UTRACE_WIDE_STRING));
        tkl_args_put(&csv->scratch, text);
    }
    struct tkl_event row = {tkl_utrace_ts_at(event, TIME),
                            tkl_utrace_type_name(csv->import, event->type), TKL_NONE,
                            tkl_utrace_utid(csv->import, event->thread)};
    tkl_builder_append(csv->import->builder, TKL_KIND_EVENT, 0, &row,
                       tkl_buffer_str(&csv->scratch));
    return tkl_builder_allocated(csv->import->builder, !csv->scratch.failed);
}

static bool on_metadata(void *context, const struct tkl_utrace_event *event)
{
    struct csv *csv = context;
    struct tkl_builder *builder = csv->import->builder;
    struct tkl_cursor attached = tkl_utrace_attached(event);
    const char *key = tkl_utrace_next_text(event, 0, &attached, TKL_UTRACE_WIDE_STRING);
    const char *value = tkl_utrace_next_text(event, 1, &attached, TKL_UTRACE_WIDE_STRING);
    tkl_name_id name = tkl_builder_intern_printf(builder, "csv_%s", key);
    if (name)
        tkl_builder_set_metadata(builder, tkl_builder_text(builder, name).data, tkl_str_of(value));
    return true;
}

// As the file's columns are named: CATEGORY/THREAD/STAT, less the parts that it does not have.
static void name_tally(struct csv *csv, struct tkl_utrace_tally *tally)
{
    struct tkl_builder *builder = csv->import->builder;
    uint64_t parts[] = {
        tkl_map_get(&csv->category_names, tkl_map_get(&csv->categories, tally->id, 0), 0),
        tally->part ? (uint64_t)tkl_builder_thread(builder, (int64_t)tally->part)->name : 0,
        tkl_map_get(&csv->stat_names, tally->id, 0),
    };
    tally->unit = tally->part ? "ms" : NULL;
    if (!parts[2])
        return;
    csv->scratch.size = 0;
    for (size_t i = 0; i < TKL_COUNT_OF(parts); i++) {
        if (parts[i] && csv->scratch.size)
            tkl_buffer_put_u8(&csv->scratch, '/');
        tkl_buffer_put_str(&csv->scratch, tkl_builder_text(builder, (tkl_name_id)parts[i]));
    }
    if (tkl_builder_allocated(builder, !csv->scratch.failed))
        tally->name = tkl_builder_intern(builder, tkl_buffer_str(&csv->scratch));
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct csv *csv = context;
    struct tkl_utrace_tallies *tallies = csv->import->tallies;
    for (size_t i = 0; tallies && i < tallies->all.count; i++)
        if (tallies->all.items[i].kind == TKL_UTRACE_TALLY_CSV)
            name_tally(csv, &tallies->all.items[i]);
    for (size_t i = 0; i < csv->threads.count; i++)
        for (size_t kind = 0; kind < TIMER_KINDS; kind++)
            free(csv->threads.items[i].open[kind].items);
    free(csv->threads.items);
    tkl_map_deinit(&csv->category_names);
    tkl_map_deinit(&csv->stat_names);
    tkl_map_deinit(&csv->categories);
    tkl_buffer_deinit(&csv->scratch);
}

#define DEFINITION "StatId", "CategoryIndex", "Name"
#define TIMER "StatId", "Cycle", "ThreadId"
#define CUSTOM "StatId", "Cycle", "Value", "OpType"

static const struct tkl_utrace_route routes[] = {
    {"CsvProfiler", "RegisterCategory", on_category, {"Index", "Name"}},
    {"CsvProfiler", "DefineDeclaredStat", on_definition, {DEFINITION}, TKL_UTRACE_WIDE_STRING},
    {"CsvProfiler", "DefineInlineStat", on_definition, {DEFINITION}, TKL_UTRACE_ANSI_STRING},
    {"CsvProfiler", "BeginStat", on_timer_begin, {TIMER}, INCLUSIVE},
    {"CsvProfiler", "EndStat", on_timer_end, {TIMER}, INCLUSIVE},
    {"CsvProfiler", "BeginExclusiveStat", on_timer_begin, {TIMER}, EXCLUSIVE},
    {"CsvProfiler", "EndExclusiveStat", on_timer_end, {TIMER}, EXCLUSIVE},
    {"CsvProfiler", "CustomStatInt", on_custom, {CUSTOM}, INTEGER},
    {"CsvProfiler", "CustomStatFloat", on_custom, {CUSTOM}, REAL},
    {"CsvProfiler", "Event", on_remark, {"Cycle", "Text"}, false},
    {"CsvProfiler", "BeginCapture", on_remark, {"Cycle", "FileName"}, true},
    {"CsvProfiler", "Metadata", on_metadata, {"Key", "Value"}},
};

const struct tkl_utrace_importer tkl_utrace_csv_importer = {
    sizeof(struct csv),
    {TKL_UTRACE_ROUTES(routes), .on_end = on_end},
};
