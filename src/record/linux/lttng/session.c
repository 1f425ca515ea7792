#include "record/linux/lttng/session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#include "os/disk.h"

#define CHANNEL "tickline"
#define PROBE_EVENTS "tickline:*"
#define SUBBUFFERS 8
#define MOST_SUBBUFFER_BYTES (2 << 20)
#define LEAST_SUBBUFFER_BYTES (16 << 10)

// Each CPU has its own, and LTTng records nothing if they do not all fit in shared memory.
static int64_t subbuffer_bytes(void)
{
    int64_t room = tkl_disk_free_bytes("/dev/shm/") / 4, bytes = MOST_SUBBUFFER_BYTES;
    int64_t count = SUBBUFFERS * sysconf(_SC_NPROCESSORS_CONF);
    while (bytes > LEAST_SUBBUFFER_BYTES && bytes * count > room)
        bytes /= 2;
    return bytes;
}

// Only a program with LTTNG_UST_ALLOW_BLOCKING waits for room, and the kernel never does.
static bool add_channel(struct tkl_lttng_client *client, const char *session, bool kernel,
                        struct tkl_error *err)
{
    char size[48], count[32];
    snprintf(size, sizeof size, "--subbuf-size=%" PRId64, subbuffer_bytes());
    snprintf(count, sizeof count, "--num-subbuf=%d", SUBBUFFERS);
    return TKL_LTTNG(client, err, "enable-channel", kernel ? "--kernel" : "--userspace", "-s",
                     session, size, count, kernel ? "--discard" : "--blocking-timeout=inf",
                     CHANNEL);
}

static bool add_scheduling(struct tkl_lttng_client *client, const char *session,
                           struct tkl_error *err)
{
    static const char events[] = "sched_switch,sched_waking,sched_wakeup_new,sched_process_fork,"
                                 "sched_process_free,lttng_statedump_process_state";
    if (add_channel(client, session, true, err) &&
        TKL_LTTNG(client, err, "enable-event", "--kernel", "-s", session, "-c", CHANNEL, events))
        return true;
    struct tkl_error cause = *err;
    return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                    "--kernel needs lttng-modules and root's lttng-sessiond; %s", cause.message);
}

static bool track_only(struct tkl_lttng_client *client, const char *session, int64_t pid,
                       struct tkl_error *err)
{
    char option[32];
    snprintf(option, sizeof option, "--vpid=%" PRId64, pid);
    return TKL_LTTNG(client, err, "track", "--userspace", "-s", session, option);
}

// LTTng cannot follow a program into its children, and naming the program alone would lose what a
// launcher starts. So on a daemon that others use, the filter names those that are there already.
static bool exclude_running(struct tkl_lttng_client *client, struct tkl_buffer *filter,
                            struct tkl_error *err)
{
    static const char before_pid[] = "<pid><id>";
    if (!TKL_LTTNG(client, err, "list", "--userspace"))
        return false;
    for (const char *at = tkl_lttng_output(client); (at = strstr(at, before_pid));) {
        at += sizeof before_pid - 1;
        tkl_buffer_printf(filter, "%s$ctx.vpid != %ld",
                          filter->size ? " && " : "--filter=", strtol(at, NULL, 10));
    }
    return true;
}

// lttng refuses a pattern that it has been given before.
static void list_patterns(struct tkl_buffer *list, const char *wanted)
{
    tkl_buffer_put_str(list, tkl_str_of(*wanted ? PROBE_EVENTS : "*"));
    for (struct tkl_str rest = tkl_str_of(wanted); rest.size;) {
        struct tkl_str pattern = tkl_str_take(&rest, ',');
        if (!tkl_str_lists(tkl_buffer_str(list), ',', pattern))
            tkl_buffer_printf(list, ",%.*s", TKL_STR_ARGS(pattern));
    }
}

static bool add_events(struct tkl_lttng_client *client, const char *session,
                       const struct tkl_record_options *options, struct tkl_error *err)
{
    struct tkl_buffer patterns = {0}, filter = {0};
    list_patterns(&patterns, options->providers);
    bool added = !options->command || options->all || client->is_private ||
                 exclude_running(client, &filter, err);
    tkl_buffer_put_u8(&patterns, 0);
    tkl_buffer_put_u8(&filter, 0);
    added = added && ((!patterns.failed && !filter.failed) || tkl_fail_memory(err)) &&
            TKL_LTTNG(client, err, "enable-event", "--userspace", "-s", session, "-c", CHANNEL,
                      (const char *)patterns.data, *filter.data ? (const char *)filter.data : NULL);
    tkl_buffer_deinit(&patterns);
    tkl_buffer_deinit(&filter);
    return added;
}

bool tkl_lttng_session_configure(struct tkl_lttng_client *client, const char *session,
                                 const struct tkl_record_options *options, struct tkl_error *err)
{
    return (!options->kernel || add_scheduling(client, session, err)) &&
           add_channel(client, session, false, err) &&
           TKL_LTTNG(client, err, "add-context", "--userspace", "-s", session, "-c", CHANNEL,
                     "--type=vpid", "--type=vtid", "--type=procname") &&
           (!options->pid || options->all || track_only(client, session, options->pid, err)) &&
           add_events(client, session, options, err);
}
