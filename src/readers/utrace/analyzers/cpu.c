// CPU scopes: the events of `CpuProfiler`, and the scoped ones of `Cpu`. The work is done in cpu/.
#include "readers/utrace/analyzers/arguments.h"
#include "readers/utrace/analyzers/cpu/lanes.h"

// Marks the id of a thread that exists only as a row of Epic's standalone tracing library.
#define VIRTUAL_THREAD 0x80000000u

enum {
    ENDS_THREAD = 8
}; // added to a form of batch, for a route's id

static const struct tkl_stat estimated_scopes = {
    "utrace_scopes_with_estimated_times", TKL_INFO,
    "`Cpu` scopes whose durations are known but whose start is not, as after a late connection"};

struct cpu {
    struct tkl_utrace_import *import;
    struct tkl_utrace_lanes lanes;
    TKL_ARRAY(tkl_name_id) scoped_sites; // by type
    struct tkl_buffer args;
    struct tkl_map redirections; // thread -> the virtual one that its next batch is for
    bool needs_recent_cycle;
    uint64_t recent_cycle; // where the latest batch starts
    struct tkl_map bases;  // thread -> 1 + what is added to the stamps that lack a base
};

static void on_begin(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct cpu *cpu = context;
    cpu->lanes.import = cpu->import;
    cpu->lanes.timers.builder = cpu->import->builder;
    tkl_utrace_timers_define(&cpu->lanes.timers, TKL_UTRACE_COROUTINE_KEY / 2,
                             (struct tkl_site){tkl_utrace_intern(cpu->import, "Coroutine")});
    tkl_utrace_timers_define(&cpu->lanes.timers, TKL_UTRACE_COROUTINE_INNER_KEY / 2,
                             (struct tkl_site){tkl_utrace_intern(cpu->import, "<unknown>")});
}

static uint32_t id_at(const struct tkl_utrace_event *event, size_t index)
{
    return (uint32_t)tkl_utrace_uint_at(event, index);
}

static bool on_spec(void *context, const struct tkl_utrace_event *event)
{
    enum {
        ID,
        NAME,
        FILE_NAME,
        LINE,
        CHAR_SIZE
    };
    struct cpu *cpu = context;
    uint8_t format = id_at(event, CHAR_SIZE) == 1 ? TKL_UTRACE_ANSI_STRING : TKL_UTRACE_WIDE_STRING;
    struct tkl_site site = {.line = id_at(event, LINE)};
    site.name = tkl_utrace_intern(cpu->import, event->fields[NAME]
                                                   ? tkl_utrace_text_at(event, NAME)
                                                   : tkl_utrace_attached_text(event, format));
    site.file = tkl_utrace_intern(cpu->import, tkl_utrace_text_at(event, FILE_NAME));
    tkl_utrace_timers_define(&cpu->lanes.timers, id_at(event, ID), site);
    return true;
}

static bool on_metadata_spec(void *context, const struct tkl_utrace_event *event)
{
    enum {
        ID,
        NAME,
        NAME_FORMAT,
        FIELD_NAMES
    };
    struct cpu *cpu = context;
    struct tkl_utrace_metadata_spec spec = {tkl_str_of(tkl_utrace_text_at(event, NAME_FORMAT)),
                                            tkl_utrace_payload_at(event, FIELD_NAMES)};
    tkl_utrace_timers_define_format(&cpu->lanes.timers, id_at(event, ID),
                                    tkl_str_of(tkl_utrace_text_at(event, NAME)), spec);
    return true;
}

static bool on_metadata(void *context, const struct tkl_utrace_event *event)
{
    enum {
        ID,
        SPEC_ID,
        METADATA
    };
    struct cpu *cpu = context;
    tkl_utrace_timers_add_metadata(&cpu->lanes.timers, id_at(event, ID), id_at(event, SPEC_ID),
                                   tkl_utrace_payload_at(event, METADATA));
    return true;
}

// The "thread" is a spec, which names a virtual one.
static bool on_batch_context(void *context, const struct tkl_utrace_event *event)
{
    struct cpu *cpu = context;
    struct tkl_builder *builder = cpu->import->builder;
    uint32_t spec = id_at(event, 0), thread = spec | VIRTUAL_THREAD;
    tkl_builder_thread(builder, tkl_utrace_utid(cpu->import, thread))->name =
        tkl_utrace_timers_reserve(&cpu->lanes.timers, (uint64_t)spec << 1);
    return tkl_builder_allocated(builder,
                                 tkl_map_set(&cpu->redirections, event->thread, 0, thread));
}

static bool on_batch(void *context, const struct tkl_utrace_event *event)
{
    enum {
        DATA,
        THREAD_ID
    };
    struct cpu *cpu = context;
    uint32_t thread = (uint32_t)tkl_map_get(&cpu->redirections, event->thread, 0);
    if (thread)
        tkl_map_set(&cpu->redirections, event->thread, 0, 0);
    else
        thread = tkl_utrace_thread_in(event, event->fields[THREAD_ID]);
    enum tkl_utrace_batch_form form = event->route % ENDS_THREAD;
    struct tkl_str records = tkl_utrace_payload_at(event, DATA);
    if (cpu->needs_recent_cycle)
        cpu->recent_cycle = tkl_utrace_batch_first_cycle(form, records);
    return tkl_utrace_lanes_add_batch(&cpu->lanes, thread, form, records, event->offset) &&
           (event->route < ENDS_THREAD || tkl_utrace_lanes_end_thread(&cpu->lanes, thread, 0));
}

static bool on_end_thread(void *context, const struct tkl_utrace_event *event)
{
    enum {
        CYCLE,
        THREAD_ID
    };
    struct cpu *cpu = context;
    return tkl_utrace_lanes_end_thread(&cpu->lanes,
                                       tkl_utrace_thread_in(event, event->fields[THREAD_ID]),
                                       tkl_utrace_uint_at(event, CYCLE));
}

// Protocol 7 has stamps that need no base, so its many batches are spared a look.
static bool on_type(void *context, const struct tkl_utrace_type *type)
{
    (void)type;
    struct cpu *cpu = context;
    cpu->needs_recent_cycle = tkl_utrace_get_info(cpu->import->reader).protocol < 7;
    return true;
}

// Takes the first of a thread's stamps that lack a base to be about as recent as the latest batch.
static uint64_t estimate_cycle(struct cpu *cpu, const struct tkl_utrace_event *event)
{
    struct tkl_builder *builder = cpu->import->builder;
    uint64_t base = tkl_map_get(&cpu->bases, event->thread, 0);
    if (!base) {
        base = 1 + cpu->recent_cycle - TKL_MIN(cpu->recent_cycle, event->cycle);
        tkl_builder_allocated(builder, tkl_map_set(&cpu->bases, event->thread, 0, base));
    }
    tkl_builder_count(builder, &estimated_scopes, event->style == TKL_UTRACE_ENTER);
    return event->cycle + base - 1;
}

static bool on_scoped(void *context, const struct tkl_utrace_event *event)
{
    struct cpu *cpu = context;
    struct tkl_builder *builder = cpu->import->builder;
    if (!event->cycle)
        return true;
    uint64_t lane = event->thread + (event->lacks_base ? TKL_UTRACE_ESTIMATED : 0);
    uint64_t cycle = event->lacks_base ? estimate_cycle(cpu, event) : event->cycle;
    if (event->style == TKL_UTRACE_LEAVE)
        return tkl_utrace_lanes_add_scoped(&cpu->lanes, lane, cycle, TKL_ZONE_END, TKL_STR(""));
    if (!tkl_array_extend(&cpu->scoped_sites, event->type->index + 1))
        return tkl_builder_allocated(builder, false);
    tkl_name_id *site = &cpu->scoped_sites.items[event->type->index];
    if (!*site) {
        struct tkl_site described = {tkl_builder_intern_text(builder, event->type->name)};
        described.category = tkl_builder_intern_text(builder, event->type->logger);
        *site = tkl_builder_site(builder, described);
    }
    cpu->args.size = 0;
    tkl_utrace_put_fields(cpu->import, event, &cpu->args);
    return tkl_builder_allocated(builder, !cpu->args.failed) &&
           tkl_utrace_lanes_add_scoped(&cpu->lanes, lane, cycle, *site, tkl_buffer_str(&cpu->args));
}

static void on_warning(void *context, const struct tkl_utrace_warning *warning)
{
    struct cpu *cpu = context;
    if (warning->thread == TKL_UTRACE_NO_THREAD)
        return;
    tkl_utrace_lanes_add_gap(&cpu->lanes, warning->thread, warning);
    tkl_utrace_lanes_add_gap(&cpu->lanes, warning->thread + TKL_UTRACE_ESTIMATED, NULL);
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct cpu *cpu = context;
    tkl_utrace_lanes_finish(&cpu->lanes);
    free(cpu->scoped_sites.items);
    tkl_buffer_deinit(&cpu->args);
    tkl_map_deinit(&cpu->redirections);
    tkl_map_deinit(&cpu->bases);
}

#define BATCH(name, id)                                         \
    {                                                           \
        "CpuProfiler", name, on_batch, {"Data", "ThreadId"}, id \
    }

static const struct tkl_utrace_route routes[] = {
    {"CpuProfiler", "EventSpec", on_spec, {"Id", "Name", "File", "Line", "CharSize"}},
    {"CpuProfiler", "MetadataSpec", on_metadata_spec, {"Id", "Name", "NameFormat", "FieldNames"}},
    {"CpuProfiler", "Metadata", on_metadata, {"Id", "SpecId", "Metadata"}},
    {"CpuProfiler", "NextBatchContext", on_batch_context, {"ThreadId"}},
    BATCH("EventBatch", TKL_UTRACE_BATCH_V1),
    BATCH("EventBatchV2", TKL_UTRACE_BATCH_V2),
    BATCH("EventBatchV3", TKL_UTRACE_BATCH_V3),
    BATCH("EndCapture", TKL_UTRACE_BATCH_V1 + ENDS_THREAD),
    BATCH("EndCaptureV2", TKL_UTRACE_BATCH_V2 + ENDS_THREAD),
    {"CpuProfiler", "EndThread", on_end_thread, {"Cycle", "ThreadId"}},
    {"Cpu", NULL, on_scoped, .flags = TKL_UTRACE_SCOPED},
};

const struct tkl_utrace_importer tkl_utrace_cpu_importer = {
    sizeof(struct cpu),
    {TKL_UTRACE_ROUTES(routes), .on_begin = on_begin, .on_type = on_type, .on_warning = on_warning,
     .on_end = on_end},
};
