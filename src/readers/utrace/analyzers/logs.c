// `Logging`, as rows of `log`.
#include "readers/utrace/analyzers/messages.h"
#include "readers/utrace/analyzers/texts.h"

static const char *const levels[16] = {
    NULL, "Fatal", "Error", "Warning", "Display", "Log", "Verbose", "VeryVerbose",
};

struct logs {
    struct tkl_utrace_import *import;
    struct tkl_utrace_messages messages;
    struct tkl_map categories; // address -> name
};

static void on_begin(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct logs *logs = context;
    logs->messages.waiting.builder = logs->import->builder;
}

static bool on_category(void *context, const struct tkl_utrace_event *event)
{
    struct logs *logs = context;
    return tkl_utrace_note_name(logs->import, &logs->categories, tkl_utrace_uint_at(event, 0),
                                tkl_utrace_first_text(event, 1, TKL_UTRACE_WIDE_STRING));
}

static bool on_spec(void *context, const struct tkl_utrace_event *event)
{
    struct logs *logs = context;
    struct tkl_utrace_message_spec *spec = tkl_utrace_messages_define(&logs->messages, event);
    if (!spec)
        return false;
    spec->category = tkl_utrace_uint(tkl_utrace_get(event, "CategoryPointer"));
    spec->verbosity = tkl_utrace_uint(tkl_utrace_get(event, "Verbosity")) % TKL_COUNT_OF(levels);
    return true;
}

static bool on_message(void *context, const struct tkl_utrace_event *event)
{
    struct logs *logs = context;
    tkl_utrace_messages_add(&logs->messages, event, tkl_utrace_utid(logs->import, event->thread));
    return true;
}

static void on_end(void *context, struct tkl_utrace *reader)
{
    (void)reader;
    struct logs *logs = context;
    tkl_name_id level_names[TKL_COUNT_OF(levels)] = {0};
    for (size_t i = 1; logs->messages.specs.count && levels[i]; i++)
        level_names[i] = tkl_utrace_intern(logs->import, levels[i]);
    for (struct tkl_utrace_message message; tkl_utrace_messages_next(&logs->messages, &message);) {
        struct tkl_log row = {message.ts, message.utid};
        if (message.spec) {
            row.level = level_names[message.spec->verbosity];
            row.category = (int64_t)tkl_map_get(&logs->categories, message.spec->category, 0);
        }
        tkl_builder_append(logs->import->builder, TKL_KIND_LOG, 0, &row, message.text);
    }
    tkl_utrace_messages_deinit(&logs->messages);
    tkl_map_deinit(&logs->categories);
}

static const struct tkl_utrace_route routes[] = {
    {"Logging", "LogCategory", on_category, {"CategoryPointer", "Name"}},
    {"Logging", "LogMessageSpec", on_spec, {TKL_UTRACE_MESSAGE_SPEC_FIELDS("LogPoint")}},
    {"Logging", "LogMessage", on_message, {TKL_UTRACE_MESSAGE_FIELDS("LogPoint")}},
};

const struct tkl_utrace_importer tkl_utrace_logs_importer = {
    sizeof(struct logs),
    {TKL_UTRACE_ROUTES(routes), .on_begin = on_begin, .on_end = on_end},
};
