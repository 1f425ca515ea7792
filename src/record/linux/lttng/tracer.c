#include "record/linux/lttng/tracer.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/disk.h"
#include "os/path.h"
#include "record/linux/lttng/daemon.h"
#include "record/linux/lttng/session.h"

#define PROVIDER_FILE "libtickline-lttng.so"
#define PROVIDER_VARIABLE "TICKLINE_LTTNG_LIBRARY"

// It is beside this program in a build, and among the libraries once installed.
static bool offer_provider(void)
{
    static const char installed[] = TKL_BIN_TO_LIB "/" PROVIDER_FILE;
    char path[PATH_MAX + sizeof installed] = {0};
    if (readlink("/proc/self/exe", path, PATH_MAX) < 0)
        return true;
    char *name = path + (tkl_path_name(path) - path);
    memcpy(name, PROVIDER_FILE, sizeof PROVIDER_FILE);
    if (!tkl_file_exists(path))
        memcpy(name, installed, sizeof installed);
    return !tkl_file_exists(path) || setenv(PROVIDER_VARIABLE, path, 0) == 0;
}

// On a busy machine LTTng's usual three seconds to register may pass, and early events be lost.
static bool prepare_program(const struct tkl_lttng_client *client, struct tkl_error *err)
{
    return (setenv("TICKLINE_BACKEND", "lttng", 1) == 0 && offer_provider() &&
            setenv("LTTNG_UST_ALLOW_BLOCKING", "1", 1) == 0 &&
            setenv("LTTNG_UST_REGISTER_TIMEOUT", "30000", 0) == 0 &&
            (!client->is_private || setenv("LTTNG_HOME", client->home, 1) == 0)) ||
           tkl_fail_memory(err);
}

static int remove_if_empty(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)place;
    return type == FTW_DP ? rmdir(path) : -1;
}

// Only if it holds no file at any depth.
static bool remove_empty_trace(const char *folder)
{
    return nftw(folder, remove_if_empty, 8, FTW_DEPTH | FTW_PHYS) == 0;
}

static bool create_folder(const char *path, struct tkl_error *err)
{
    if (mkdir(path, 0777) == 0)
        return true;
    return tkl_fail_errno(
        err, path, errno == EEXIST ? "cannot replace a file with a folder" : "cannot create");
}

static bool has_session(struct tkl_lttng_client *client, const struct tkl_ticket *ticket)
{
    return TKL_LTTNG(client, &(struct tkl_error){0}, "list", tkl_ticket_name(ticket));
}

// Destroying a session stops it, and waits until its files are complete.
static bool clear_away(struct tkl_lttng_client *client, const struct tkl_ticket *ticket,
                       struct tkl_error *err)
{
    if (!TKL_LTTNG(client, err, "destroy", tkl_ticket_name(ticket)) &&
        (client->latest.ending != TKL_TOOL_EXITED || has_session(client, ticket)))
        return false;
    tkl_lttng_daemon_release(client);
    tkl_lttng_client_remove_home(client);
    return true;
}

static bool start_session(struct tkl_lttng_client *client, const struct tkl_record_options *options,
                          const struct tkl_ticket *ticket, struct tkl_error *err)
{
    const char *session = tkl_ticket_name(ticket);
    return tkl_lttng_daemon_need(client, options->kernel, err) &&
           TKL_LTTNG(client, err, "create", session, "--output", tkl_ticket_get(ticket, "path")) &&
           tkl_lttng_session_configure(client, session, options, err) &&
           TKL_LTTNG(client, err, "start", session) &&
           (!options->command || prepare_program(client, err));
}

static bool start(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                  struct tkl_error *err)
{
    // A daemon of its own sees exactly the program and its descendants. Root cannot have one.
    bool is_private = options->command && !options->all && !options->kernel && geteuid() != 0;
    if (!create_folder(tkl_ticket_get(ticket, "path"), err))
        return false;
    struct tkl_lttng_client client;
    bool has_home = tkl_lttng_client_create(&client, is_private, err);
    bool started = has_home && tkl_ticket_put(ticket, "home", client.home, err) &&
                   start_session(&client, options, ticket, err);
    if (!started && has_home && !clear_away(&client, ticket, &(struct tkl_error){0}))
        tkl_lttng_client_remove_home(&client);
    if (!started)
        remove_empty_trace(tkl_ticket_get(ticket, "path"));
    tkl_lttng_client_deinit(&client);
    return started;
}

static bool is_alive(const struct tkl_record_options *options, struct tkl_ticket *ticket)
{
    (void)options;
    struct tkl_lttng_client client;
    bool alive = !tkl_lttng_client_open(&client, tkl_ticket_get(ticket, "home")) ||
                 has_session(&client, ticket);
    tkl_lttng_client_deinit(&client);
    return alive;
}

static bool end_session(const struct tkl_record_options *options, const struct tkl_ticket *ticket,
                        struct tkl_error *err)
{
    // Without its home, the session may yet be on the user's daemon.
    struct tkl_lttng_client client;
    if (!tkl_lttng_client_open(&client, tkl_ticket_get(ticket, "home")) &&
        !tkl_lttng_client_create(&client, false, err))
        return false;
    bool was_there = has_session(&client, ticket), ended = clear_away(&client, ticket, err);
    if (ended && !was_there)
        tkl_record_notify(options, "warning: the LTTng session had ended already, so the trace "
                                   "may stop early");
    tkl_lttng_client_deinit(&client);
    return ended;
}

static bool halt(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                 struct tkl_error *err)
{
    return tkl_ticket_get(ticket, "ended") ||
           (end_session(options, ticket, err) && tkl_ticket_put(ticket, "ended", "", err));
}

static bool stop(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                 const char *path, struct tkl_error *err)
{
    if (!halt(options, ticket, err))
        return false;
    const char *folder = tkl_ticket_get(ticket, "path");
    if (tkl_file_is_folder(folder) && !remove_empty_trace(folder))
        return tkl_file_move(folder, path, false, err);
    tkl_record_notify(options, "nothing was saved, as LTTng met no program with tracepoints; the "
                               "probe has them with TICKLINE_BACKEND=lttng");
    return true;
}

const struct tkl_tracer tkl_lttng_tracer = {"lttng", "", start, is_alive, stop, halt};
