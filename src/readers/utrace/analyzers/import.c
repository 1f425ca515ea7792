// Reads an Unreal trace into the model, through the analyzers listed here.
#include "readers/utrace/analyzers/import.h"

#include "model/origin.h"
#include "readers/utrace/analyzers/arguments.h"
#include "readers/utrace/dump.h"
#include "readers/utrace/engine.h"
#include "readers/utrace/reader.h"

// They end in this order, in which `tallies` follows all that use it.
// Each is `tkl_utrace_NAME_importer`, in NAME.c.
#define IMPORTERS(X) \
    X(cpu)           \
    X(frames)        \
    X(steps)         \
    X(threads)       \
    X(platform)      \
    X(gpu_frames)    \
    X(gpu_queues)    \
    X(counters)      \
    X(stats)         \
    X(csv)           \
    X(memory)        \
    X(tallies)       \
    X(bookmarks)     \
    X(regions)       \
    X(logs)          \
    X(tasks)         \
    X(build)         \
    X(events)        \
    X(losses)

#define DECLARE(name) extern const struct tkl_utrace_importer tkl_utrace_##name##_importer;
#define ROW(name) &tkl_utrace_##name##_importer,
IMPORTERS(DECLARE)
static const struct tkl_utrace_importer *const importers[] = {IMPORTERS(ROW)};

int64_t tkl_utrace_utid(struct tkl_utrace_import *import, uint32_t thread)
{
    uint64_t known = tkl_map_get(&import->utids, thread, 0);
    if (known || !tkl_utrace_is_thread(import->reader, thread))
        return (int64_t)known - 1;
    bool is_system = (thread & TKL_UTRACE_SYSTEM_THREAD) == TKL_UTRACE_SYSTEM_THREAD;
    int64_t utid = tkl_builder_add_thread(
        import->builder, import->upid, is_system ? thread & ~TKL_UTRACE_SYSTEM_THREAD : TKL_NONE);
    tkl_builder_allocated(import->builder, tkl_map_set(&import->utids, thread, 0, utid + 1));
    return utid;
}

int64_t tkl_utrace_add_track(struct tkl_utrace_import *import, const char *type, const char *name)
{
    int64_t id = tkl_builder_add_track(import->builder, type, tkl_utrace_intern(import, name));
    tkl_builder_track(import->builder, id)->upid = import->upid;
    return id;
}

tkl_name_id tkl_utrace_type_name(struct tkl_utrace_import *import,
                                 const struct tkl_utrace_type *type)
{
    return tkl_builder_intern_printf(import->builder, "%s.%s", type->logger, type->name);
}

tkl_name_id tkl_utrace_site(struct tkl_utrace_import *import, const char *name,
                            const char *category)
{
    struct tkl_site site = {tkl_utrace_intern(import, name)};
    site.category = tkl_utrace_intern(import, category);
    return tkl_builder_site(import->builder, site);
}

bool tkl_utrace_note_name(struct tkl_utrace_import *import, struct tkl_map *names, uint64_t id,
                          const char *name)
{
    return tkl_builder_allocated(import->builder,
                                 tkl_map_set(names, id, 0, tkl_utrace_intern(import, name)));
}

static void count_records(struct tkl_utrace_import *import)
{
    const struct tkl_utrace_type *type;
    for (size_t i = 0; (type = tkl_utrace_type_at(import->reader, i)); i++) {
        if (type->count)
            tkl_builder_count_records(import->builder, tkl_utrace_type_name(import, type),
                                      (int64_t)type->count);
    }
}

static void set_number(struct tkl_builder *builder, const char *name, uint64_t value)
{
    tkl_name_id text = tkl_builder_intern_printf(builder, "%llu", (unsigned long long)value);
    tkl_builder_set_metadata(builder, name, tkl_builder_text(builder, text));
}

static void describe(const struct tkl_utrace_import *import)
{
    struct tkl_utrace_info info = tkl_utrace_get_info(import->reader);
    set_number(import->builder, "utrace_protocol", info.protocol);
    set_number(import->builder, "utrace_transport", info.transport);
    set_number(import->builder, "utrace_start_cycle", info.start_cycle);
    set_number(import->builder, "utrace_cycle_frequency", info.cycle_frequency);
    if (import->reader->control.start_date_ns)
        tkl_origin_add_snapshot(import->builder, TKL_ON_REALTIME, 0,
                                import->reader->control.start_date_ns);
}

static bool add_importer(struct tkl_utrace_import *import, const struct tkl_utrace_importer *row,
                         void **state, struct tkl_error *err)
{
    struct tkl_utrace_import **first_member = *state = calloc(1, row->state_size);
    if (!first_member)
        return tkl_fail_memory(err);
    *first_member = import;
    return tkl_utrace_add(import->reader, &row->analyzer, *state, err);
}

static bool import_trace(struct tkl_input *input, const struct tkl_read_options *options,
                         struct tkl_builder *builder, struct tkl_error *err)
{
    struct tkl_utrace_import import = {
        .builder = builder,
        .reader = tkl_utrace_create(NULL, err),
        .options = options,
        .upid = tkl_builder_add_process(builder, TKL_NONE),
    };
    void *states[TKL_COUNT_OF(importers)] = {0};
    bool ok = import.reader;
    for (size_t i = 0; ok && i < TKL_COUNT_OF(importers); i++)
        ok = add_importer(&import, importers[i], &states[i], err);
    ok = ok && tkl_utrace_read_input(import.reader, input, err);
    if (ok) {
        count_records(&import);
        describe(&import);
        tkl_utrace_resolve_references(&import);
    }
    tkl_utrace_destroy(import.reader);
    for (size_t i = 0; i < TKL_COUNT_OF(importers); i++)
        free(states[i]);
    tkl_utrace_arguments_deinit(&import);
    tkl_map_deinit(&import.utids);
    tkl_map_deinit(&import.gaps);
    tkl_map_deinit(&import.passed_cycles);
    return ok && tkl_builder_check(builder, err);
}

const struct tkl_reader tkl_utrace_reader = {
    .format = "utrace",
    .recognize = tkl_utrace_has_magic,
    .import = import_trace,
    .dump = tkl_utrace_dump,
};
