// Runs LTTng's programs for one recording, with an LTTNG_HOME that is the recording's own. lttng
// notes the current session there, so the user's stays current whatever becomes of us.
#pragma once

#include "os/tool.h"

#define TKL_LTTNG_HOME_PREFIX "/tmp/tickline-lttng-" // short, since it may hold sockets

struct tkl_lttng_client {
    char home[sizeof TKL_LTTNG_HOME_PREFIX + 6];
    bool is_private;               // its daemon is in `home`, where other programs do not look
    struct tkl_tool_result latest; // of the last program that it ran
};

// Makes a new home. Unless the client is private, it leads to the user's daemon.
bool tkl_lttng_client_create(struct tkl_lttng_client *client, bool is_private,
                             struct tkl_error *err);
// Takes up a home. False if it has gone, as after a restart.
bool tkl_lttng_client_open(struct tkl_lttng_client *client, const char *home);
void tkl_lttng_client_remove_home(const struct tkl_lttng_client *client);
void tkl_lttng_client_deinit(struct tkl_lttng_client *client);

// False, with the program's own complaint, unless it succeeds. `words` ends with NULL.
bool tkl_lttng_run(struct tkl_lttng_client *client, const char *const *words,
                   struct tkl_error *err);

// Runs lttng, whose output is then XML. With a group that does not exist, a member of `tracing`
// reaches a private daemon rather than root's.
#define TKL_LTTNG(client, err, ...)                                                                \
    tkl_lttng_run(client,                                                                          \
                  (const char *const[]){                                                           \
                      "lttng", (client)->is_private ? "--group=tickline-none" : "--group=tracing", \
                      "--no-sessiond", "--mi=xml", __VA_ARGS__, NULL},                             \
                  err)

// The latest output.
static inline const char *tkl_lttng_output(const struct tkl_lttng_client *client)
{
    return tkl_buffer_str(&client->latest.output).data;
}
