#include "record/linux/lttng/client.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/environment.h"

#define HOME_VARIABLE "LTTNG_HOME"
#define LIMIT_NS INT64_C(120000000000)

static bool link_to_users_home(const struct tkl_lttng_client *client, struct tkl_error *err)
{
    const char *variable = getenv(HOME_VARIABLE) ? getenv(HOME_VARIABLE) : getenv("HOME");
    char users[PATH_MAX], target[PATH_MAX + 8], link[PATH_MAX];
    if (!variable || !realpath(variable, users)) // root's daemon needs none
        return true;
    snprintf(target, sizeof target, "%s/.lttng", users);
    snprintf(link, sizeof link, "%s/.lttng", client->home);
    if (geteuid() != 0)
        mkdir(target, 0700); // for a daemon that is yet to start
    return symlink(target, link) == 0 || tkl_fail_errno(err, link, "cannot create");
}

bool tkl_lttng_client_create(struct tkl_lttng_client *client, bool is_private,
                             struct tkl_error *err)
{
    *client = (struct tkl_lttng_client){TKL_LTTNG_HOME_PREFIX "XXXXXX", is_private};
    if (!mkdtemp(client->home))
        return tkl_fail_errno(err, client->home, "cannot create");
    if (is_private || link_to_users_home(client, err))
        return true;
    rmdir(client->home);
    return false;
}

bool tkl_lttng_client_open(struct tkl_lttng_client *client, const char *home)
{
    *client = (struct tkl_lttng_client){0};
    struct stat status;
    if (!tkl_str_starts(tkl_str_of(home), TKL_STR(TKL_LTTNG_HOME_PREFIX)) ||
        strlen(home) != sizeof client->home - 1 || lstat(home, &status) != 0 ||
        !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return false;
    memcpy(client->home, home, sizeof client->home);
    char inner[PATH_MAX];
    snprintf(inner, sizeof inner, "%s/.lttng", home);
    client->is_private = lstat(inner, &status) == 0 && S_ISDIR(status.st_mode);
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    remove(path);
    return 0;
}

void tkl_lttng_client_remove_home(const struct tkl_lttng_client *client)
{
    nftw(client->home, remove_entry, 8, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

void tkl_lttng_client_deinit(struct tkl_lttng_client *client)
{
    tkl_tool_result_deinit(&client->latest);
}

static bool run_at_home(struct tkl_lttng_client *client, const char *const *words,
                        struct tkl_error *err)
{
    char *users = tkl_environment_get(HOME_VARIABLE);
    bool ran = (setenv(HOME_VARIABLE, client->home, 1) == 0 || tkl_fail_memory(err)) &&
               tkl_tool_run(&(struct tkl_tool){words, .limit_ns = LIMIT_NS}, &client->latest, err);
    if (users)
        setenv(HOME_VARIABLE, users, 1);
    else
        unsetenv(HOME_VARIABLE);
    free(users);
    return ran;
}

bool tkl_lttng_run(struct tkl_lttng_client *client, const char *const *words, struct tkl_error *err)
{
    struct tkl_tool_result *result = &client->latest;
    tkl_tool_result_deinit(result);
    if (!run_at_home(client, words, err))
        return result->ending == TKL_TOOL_NOT_INSTALLED &&
               tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                        "%s is not installed; it is in the package lttng-tools", words[0]);
    if (result->status == 0)
        return true;
    const char *messages = tkl_buffer_str(&result->messages).data;
    const char *cause = strstr(messages, "Error: ");
    struct tkl_str line =
        tkl_str_until(tkl_str_of(cause ? strchr(cause, ' ') + 1 : messages), '\n');
    return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "%s failed with status %d%s%.*s", words[0],
                    result->status, line.size ? ": " : "", TKL_STR_ARGS(line));
}
