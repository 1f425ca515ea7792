// What was traced: the build's description goes to `metadata`, and names the process.
#include "readers/utrace/analyzers/import.h"

static const struct {
    const char *field, *key;
} texts[] = {
    {"Platform", "platform"},
    {"ProjectName", "project_name"},
    {"Branch", "branch"},
    {"BuildVersion", "build_version"},
    {"EngineVersion", "engine_version"},
    {"VFSPaths", "vfs_paths"},
};

enum {
    CHOICES = 6
};

static const struct {
    const char *field, *key, *names[CHOICES];
} choices[] = {
    {"ConfigurationType",
     "configuration",
     {"Unknown", "Debug", "DebugGame", "Development", "Shipping", "Test"}},
    {"TargetType", "target_type", {"Unknown", "Game", "Server", "Client", "Editor", "Program"}},
};

struct build {
    struct tkl_utrace_import *import;
};

static void set(struct tkl_utrace_import *import, const char *key, const char *text)
{
    if (*text)
        tkl_builder_set_metadata(import->builder, key, tkl_str_of(text));
}

static void set_name(struct tkl_utrace_import *import, const char *key, tkl_name_id name)
{
    tkl_builder_set_metadata(import->builder, key, tkl_builder_text(import->builder, name));
}

static void describe(struct tkl_utrace_import *import, const struct tkl_utrace_event *event,
                     const char *app_name, const char *command_line)
{
    struct tkl_process *process = tkl_builder_process(import->builder, import->upid);
    process->name = tkl_utrace_intern(import, app_name);
    process->cmdline = tkl_utrace_intern(import, command_line);
    set(import, "app_name", app_name);
    set(import, "command_line", command_line);
    for (size_t i = 0; i < TKL_COUNT_OF(choices); i++) {
        uint64_t choice = tkl_utrace_uint(tkl_utrace_get(event, choices[i].field));
        set(import, choices[i].key, choices[i].names[choice < CHOICES ? choice : 0]);
    }
}

static unsigned word_at(struct tkl_utrace_value array, size_t index)
{
    return (unsigned)tkl_utrace_uint(tkl_utrace_element(array, index));
}

static bool on_session(void *context, const struct tkl_utrace_event *event)
{
    enum {
        APP_NAME,
        COMMAND_LINE,
        CHANGELIST,
        INSTANCE_ID
    };
    struct tkl_utrace_import *import = ((struct build *)context)->import;
    describe(import, event, tkl_utrace_text_at(event, APP_NAME),
             tkl_utrace_text_at(event, COMMAND_LINE));
    for (size_t i = 0; i < TKL_COUNT_OF(texts); i++)
        set(import, texts[i].key, tkl_utrace_text(event, tkl_utrace_get(event, texts[i].field)));
    if (event->fields[CHANGELIST])
        set_name(import, "changelist",
                 tkl_builder_intern_printf(import->builder, "%u",
                                           (unsigned)tkl_utrace_uint_at(event, CHANGELIST)));
    struct tkl_utrace_value id = tkl_utrace_value_at(event, INSTANCE_ID);
    if (id.size_bytes)
        set_name(import, "instance_id",
                 tkl_builder_intern_printf(import->builder, "%08X%08X%08X%08X", word_at(id, 0),
                                           word_at(id, 1), word_at(id, 2), word_at(id, 3)));
    return true;
}

static const char *attached_part(const struct tkl_utrace_event *event, uint64_t from, uint64_t to)
{
    struct tkl_utrace_value part = tkl_utrace_attachment(event);
    to = TKL_MIN(to, part.size_bytes);
    if (from >= to)
        return "";
    part.data += from;
    part.size_bytes = (uint32_t)(to - from);
    return tkl_utrace_text(event, part);
}

static bool on_old_session(void *context, const struct tkl_utrace_event *event)
{
    struct tkl_utrace_import *import = ((struct build *)context)->import;
    uint64_t app_name = tkl_utrace_uint_at(event, 0), command_line = tkl_utrace_uint_at(event, 1);
    describe(import, event, attached_part(event, app_name, command_line),
             attached_part(event, command_line, UINT64_MAX));
    set(import, "platform", attached_part(event, 0, app_name));
    return true;
}

static const struct tkl_utrace_route routes[] = {
    {"Diagnostics", "Session2", on_session, {"AppName", "CommandLine", "Changelist", "InstanceId"}},
    {"Diagnostics", "Session", on_old_session, {"AppNameOffset", "CommandLineOffset"}},
};

const struct tkl_utrace_importer tkl_utrace_build_importer = {
    sizeof(struct build),
    {TKL_UTRACE_ROUTES(routes)},
};
