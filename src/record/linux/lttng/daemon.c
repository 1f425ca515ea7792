#include "record/linux/lttng/daemon.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/file.h"
#include "os/process.h"

// Keeps it from loading the user's saved sessions, and marks it as ours for as long as it runs.
#define LOAD_OPTION "--load="
#define ROOTS_PID_FILE "/var/run/lttng/lttng-sessiond.pid"
#define NAP_NS 5000000
#define PATIENCE_NS INT64_C(10000000000)

bool tkl_lttng_daemon_need(struct tkl_lttng_client *client, bool kernel, struct tkl_error *err)
{
    if (TKL_LTTNG(client, err, "list"))
        return true;
    if (client->latest.ending != TKL_TOOL_EXITED)
        return false;
    if (kernel && geteuid() != 0)
        return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                        "--kernel needs root's lttng-sessiond, and root or the group tracing");
    char load[sizeof LOAD_OPTION + sizeof client->home];
    snprintf(load, sizeof load, LOAD_OPTION "%s", client->home);
    const char *words[] = {"lttng-sessiond", "--daemonize", load, kernel ? NULL : "--no-kernel",
                           NULL};
    // Another recording may have started one meanwhile.
    return tkl_lttng_run(client, words, err) || TKL_LTTNG(client, &(struct tkl_error){0}, "list");
}

// Gives its size, which is 0 if it cannot be read. A terminator follows.
static size_t read_start(const char *path, char text[PATH_MAX])
{
    struct tkl_file file = {0};
    struct tkl_error ignored;
    size_t size = 0;
    if (!tkl_file_open(&file, path, &ignored) ||
        !tkl_file_read(&file, text, PATH_MAX - 1, &size, &ignored))
        size = 0;
    tkl_file_close(&file);
    text[size] = '\0';
    return size;
}

// Or 0.
static pid_t find_ours(const struct tkl_lttng_client *client)
{
    static const char mark[] = "\0" LOAD_OPTION TKL_LTTNG_HOME_PREFIX;
    char path[PATH_MAX], text[PATH_MAX];
    snprintf(path, sizeof path, "%s/.lttng/lttng-sessiond.pid", client->home);
    read_start(geteuid() == 0 ? ROOTS_PID_FILE : path, text);
    pid_t pid = (pid_t)strtol(text, NULL, 10);
    snprintf(path, sizeof path, "/proc/%d/cmdline", pid);
    return memmem(text, read_start(path, text), mark, sizeof mark - 1) ? pid : 0;
}

void tkl_lttng_daemon_release(struct tkl_lttng_client *client)
{
    pid_t pid = find_ours(client);
    bool is_in_use = pid && TKL_LTTNG(client, &(struct tkl_error){0}, "list") &&
                     strstr(tkl_lttng_output(client), "<session>");
    if (!pid || is_in_use || kill(pid, SIGTERM) != 0)
        return;
    int64_t deadline_ns = tkl_monotonic_ns() + PATIENCE_NS;
    while (tkl_process_is_running(pid) && tkl_monotonic_ns() < deadline_ns)
        tkl_sleep(NAP_NS);
}
