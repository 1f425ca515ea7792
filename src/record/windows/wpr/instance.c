#include "record/windows/wpr/instance.h"

#include "os/native.h"
#include "os/path.h"
#include "os/tool.h"
#include "os/windows/wide.h"
#include "record/windows/wpr/profile.h"

#define NOT_RECORDING 0xc5583000
#define ELEVATE "run tickline from an elevated prompt"
#define END_THE_OTHER "end the other recording; `logman query -ets` lists them"
#define START_LIMIT_NS INT64_C(120000000000)

static const struct refusal {
    uint32_t status;
    const char *cause, *remedy;
} refusals[] = {
    {0xc5585011, "it may not profile the system", ELEVATE},
    {0x80070005, "access is denied", ELEVATE},
    {0xc5583001, "the profile is running already", END_THE_OTHER},
    {0xc5583014, "a collector is in use", END_THE_OTHER},
    {0x800700b7, "a session of that name exists", END_THE_OTHER},
    {0xc558300c, "a provider is not running", "check the providers' names"},
    {0xc5580612, "a session has no providers", "check the providers' names"},
    {0x80070070, "the disk is full", "make room on the disk"},
    {NOT_RECORDING, "nothing is recording"},
};

struct outcome {
    enum tkl_tool_ending ending;
    uint32_t status;
    const char *remedy;
};

static void explain(const struct tkl_tool_result *result, const char *verb, struct outcome *outcome,
                    struct tkl_error *err)
{
    const char *text =
        tkl_buffer_str(result->messages.size ? &result->messages : &result->output).data;
    text += strspn(text, " \t\r\n");
    struct tkl_str cause = {text, strcspn(text, "\r\n")};
    for (size_t i = 0; i < TKL_COUNT_OF(refusals); i++) {
        if (refusals[i].status == outcome->status) {
            cause = tkl_str_of(refusals[i].cause);
            outcome->remedy = refusals[i].remedy;
        }
    }
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "wpr %s failed with 0x%08x%s%.*s", verb,
                  outcome->status, cause.size ? ": " : "", TKL_STR_ARGS(cause));
}

static bool run(const struct tkl_tool *tool, struct outcome *outcome, struct tkl_error *err)
{
    struct tkl_tool_result result;
    bool exited = tkl_tool_run(tool, &result, err);
    *outcome = (struct outcome){result.ending, (uint32_t)result.status};
    if (result.ending == TKL_TOOL_NOT_INSTALLED) {
        tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "wpr was not found");
        outcome->remedy = "put wpr.exe, which comes with Windows 10, on the PATH";
    }
    if (exited && result.status)
        explain(&result, tool->arguments[1], outcome, err);
    tkl_tool_result_deinit(&result);
    return exited && !outcome->status;
}

static bool note_path(struct tkl_ticket *ticket, const char *key, const char *name,
                      struct tkl_error *err)
{
    const char *output = tkl_ticket_get(ticket, "path");
    struct tkl_buffer path = {0};
    tkl_buffer_printf(&path, "%.*s%s%s%c", (int)(tkl_path_name(output) - output), output,
                      tkl_ticket_name(ticket), name, 0);
    bool noted = path.failed ? tkl_fail_memory(err)
                             : tkl_ticket_put(ticket, key, (const char *)path.data, err);
    tkl_buffer_deinit(&path);
    return noted;
}

static bool create_folder(const char *path, struct tkl_error *err)
{
    wchar_t *wide = tkl_wide_path(path);
    bool created = wide && CreateDirectoryW(wide, NULL);
    tkl_wide_free(wide);
    return created || tkl_fail_native(err, path, "cannot create");
}

static bool write_profile(const char *path, const char *providers, struct tkl_error *err)
{
    struct tkl_buffer text = {0};
    struct tkl_file file = {0};
    tkl_wpr_profile_write(&text, providers);
    bool written = (!text.failed || tkl_fail_memory(err)) &&
                   tkl_file_create(&file, path, false, err) &&
                   tkl_file_write_at(&file, 0, text.data, text.size, err);
    tkl_file_close(&file);
    tkl_buffer_deinit(&text);
    return written;
}

bool tkl_wpr_start(struct tkl_ticket *ticket, const char *providers, const char **remedy,
                   struct tkl_error *err)
{
    *remedy = NULL;
    if (!note_path(ticket, "folder", "", err) ||
        !note_path(ticket, "profile", "\\tickline.wprp", err) ||
        !note_path(ticket, "trace", "\\trace.etl", err) ||
        !create_folder(tkl_ticket_get(ticket, "folder"), err))
        return false;
    const char *profile = tkl_ticket_get(ticket, "profile"), *name = tkl_ticket_name(ticket);
    const char *start[] = {"wpr",
                           "-start",
                           profile,
                           "-filemode",
                           "-recordtempto",
                           tkl_ticket_get(ticket, "folder"),
                           "-instancename",
                           name,
                           NULL};
    struct outcome outcome = {0};
    if (write_profile(profile, providers, err) &&
        run(&(struct tkl_tool){start, .limit_ns = START_LIMIT_NS}, &outcome, err))
        return true;
    *remedy = outcome.remedy;
    const char *cancel[] = {"wpr", "-cancel", "-instancename", name, NULL};
    if (outcome.ending == TKL_TOOL_TIMED_OUT) // it may have got half-way
        run(&(struct tkl_tool){cancel, .limit_ns = START_LIMIT_NS}, &outcome,
            &(struct tkl_error){0});
    tkl_wpr_clear(ticket);
    return false;
}

// After a restart the sessions are gone, but not what they had written.
static void give_up(struct tkl_ticket *ticket, struct tkl_error *err)
{
    tkl_ticket_put(ticket, "lost", "", err);
    tkl_wpr_clear(ticket);
    const char *folder = tkl_ticket_get(ticket, "folder");
    bool has_parts = folder && tkl_file_is_folder(folder);
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "wpr was no longer recording%s%s",
                  has_parts ? "; what it had written is in " : "", has_parts ? folder : "");
}

static bool stop_sessions(struct tkl_ticket *ticket, struct tkl_error *err)
{
    const char *trace = tkl_ticket_get(ticket, "trace");
    const char *stop[] = {
        "wpr", "-stop", trace, "-skipPdbGen", "-instancename", tkl_ticket_name(ticket), NULL};
    struct outcome outcome = {.status = NOT_RECORDING};
    if ((trace && run(&(struct tkl_tool){stop}, &outcome, err)) ||
        (trace && outcome.status == NOT_RECORDING && tkl_file_exists(trace)))
        return true;
    if (outcome.status == NOT_RECORDING) {
        give_up(ticket, err);
        return false;
    }
    struct tkl_error cause = *err;
    return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                    "%s; %s%s`tickline record --stop` tries again", cause.message,
                    outcome.remedy ? outcome.remedy : "", outcome.remedy ? ", and " : "");
}

const char *tkl_wpr_stop(struct tkl_ticket *ticket, struct tkl_error *err)
{
    if (!tkl_ticket_get(ticket, "ended") &&
        !(stop_sessions(ticket, err) && tkl_ticket_put(ticket, "ended", "", err)))
        return NULL;
    if (tkl_file_exists(tkl_ticket_get(ticket, "trace")))
        return tkl_ticket_get(ticket, "trace");
    give_up(ticket, err);
    return NULL;
}

void tkl_wpr_clear(const struct tkl_ticket *ticket)
{
    if (!tkl_ticket_get(ticket, "trace"))
        return;
    tkl_file_remove(tkl_ticket_get(ticket, "profile"));
    tkl_file_remove(tkl_ticket_get(ticket, "trace"));
    wchar_t *wide = tkl_wide_path(tkl_ticket_get(ticket, "folder"));
    if (wide)
        RemoveDirectoryW(wide);
    free(wide);
}
