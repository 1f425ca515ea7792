// One run of Perfetto on the device. Its file is named after our ticket, and that name on a
// process's command line is what makes it ours: an id alone may have passed to someone else's.
#include <inttypes.h>

#include "base/scan.h"
#include "base/units.h"
#include "os/clock.h"
#include "os/disk.h"
#include "record/android/adb.h"
#include "record/android/android.h"
#include "record/android/config.h"

#define FOLDER "/data/misc/perfetto-traces"
#define TRACE FOLDER "/%s.pftrace"
#define SIGNAL_MARK "/data/local/tmp/%s.stopping"
#define NO_INPUT TKL_STR("")

#define SECOND_NS INT64_C(1000000000)
#define NAP_NS (SECOND_NS / 20)
#define SETTLE_NS (2 * SECOND_NS)
#define FINISH_NS (30 * SECOND_NS)
#define PULL_NS_PER_BYTE 10000 // 100 kB a second
#define UNKNOWN_ROOM_BYTES ((int64_t)1 << 30)

#define fail(err, ...) tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, __VA_ARGS__)

struct session {
    struct tkl_adb adb;
    struct tkl_ticket *ticket;
    const char *name;
    int64_t pid; // 0 if we never heard
    // When it was last looked at.
    bool running;
    int64_t size_bytes;
};

static bool session_open(struct session *session, struct tkl_ticket *ticket, struct tkl_error *err)
{
    *session = (struct session){.ticket = ticket, .name = tkl_ticket_name(ticket)};
    const char *pid = tkl_ticket_get(ticket, "pid");
    if (session->name[strspn(session->name, "abcdefghijklmnopqrstuvwxyz0123456789-")] ||
        (pid && !tkl_parse_integer(pid, &session->pid))) // both go into scripts
        return fail(err, "the note of the recording is damaged");
    return tkl_adb_choose(&session->adb, tkl_ticket_get(ticket, "device"), err);
}

// Runs `action` with $pid set, if our Perfetto is running; and then takes the file's size.
static bool look(struct session *session, const char *purpose, const char *action,
                 struct tkl_error *err)
{
    char pids[32] = "$(pidof perfetto)";
    if (session->pid > 0)
        snprintf(pids, sizeof pids, "%" PRId64, session->pid);
    if (!tkl_adb_shell(&session->adb, purpose, NO_INPUT, err,
                       "trace=" TRACE "; for pid in %s; do "
                       "case $(cat /proc/$pid/cmdline 2>/dev/null) in *$trace*) echo running; %s;; "
                       "esac; done; [ ! -e $trace ] || stat -c %%s $trace",
                       session->name, pids, action))
        return false;
    session->running = tkl_str_starts(tkl_adb_output(&session->adb), TKL_STR("running"));
    session->size_bytes = TKL_MAX(tkl_adb_number(&session->adb), 0);
    return true;
}

static bool refresh(struct session *session, struct tkl_error *err)
{
    return look(session, "look for Perfetto", ":", err);
}

// A second signal would kill it. Only the device can know whether one has arrived, since the cable
// may be pulled at any moment; so it keeps the mark.
static bool signal_once(struct session *session, struct tkl_error *err)
{
    char action[512];
    snprintf(action, sizeof action,
             "trap '' HUP; mark=" SIGNAL_MARK
             "; [ -e $mark ] || { kill -TERM $pid && touch $mark; }",
             session->name);
    return look(session, "stop Perfetto", action, err);
}

// The file has no end mark: it is whole when its writer has gone.
static bool wait_until_gone(struct session *session, struct tkl_error *err)
{
    for (int64_t start_ns = tkl_monotonic_ns(); session->running;) {
        if (tkl_monotonic_ns() - start_ns > FINISH_NS)
            return fail(err,
                        "Perfetto has not finished after %s; if it is stuck, run `tickline record "
                        "--android --cleanup --force`",
                        tkl_label_duration(FINISH_NS).text);
        tkl_sleep(NAP_NS);
        if (!refresh(session, err))
            return false;
    }
    return true;
}

static bool delete_files(struct session *session, struct tkl_error *err)
{
    return tkl_adb_shell(&session->adb, "delete the trace", NO_INPUT, err,
                         "rm -f " TRACE " " SIGNAL_MARK, session->name, session->name);
}

// Starting

static bool check_version(struct tkl_adb *adb, int64_t *api_level, struct tkl_error *err)
{
    if (!tkl_adb_shell(adb, "read Android's version", NO_INPUT, err,
                       "getprop ro.build.version.sdk"))
        return false;
    *api_level = tkl_adb_number(adb);
    if (*api_level < 0)
        return fail(err, "the device %s does not give its version of Android", adb->serial);
    return *api_level >= TKL_ANDROID_10 ||
           fail(err,
                "the device %s is too old: it has API level %" PRId64
                ", and recording needs Android 10 (level %d)",
                adb->serial, *api_level, TKL_ANDROID_10);
}

// The trace must fit on the device, and then here.
static int64_t room_bytes(struct session *session)
{
    int64_t there = UNKNOWN_ROOM_BYTES, blocks, block_bytes;
    if (tkl_adb_shell(&session->adb, "measure the disk", NO_INPUT, &(struct tkl_error){0},
                      "stat -f -c '%%a %%S' " FOLDER)) {
        struct tkl_str text = tkl_adb_output(&session->adb);
        if (tkl_scan_int(&text, &blocks) && tkl_scan_literal(&text, " ") &&
            tkl_scan_int(&text, &block_bytes))
            there = tkl_mul_clamped(blocks, block_bytes);
    }
    int64_t here = tkl_disk_free_bytes(tkl_ticket_get(session->ticket, "path"));
    return TKL_MAX((here < 0 ? there : TKL_MIN(here, there)) / 4 * 3, 1); // 0 would mean no limit
}

static bool note_pid(struct session *session, struct tkl_error *err)
{
    session->pid = TKL_MAX(tkl_adb_number(&session->adb), 0);
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, session->pid);
    return tkl_ticket_put(session->ticket, "pid", text, err);
}

// Before Android 13 Perfetto returns before it has asked its service. The first bytes in the file
// show that it has begun; with a config that writes none until the end, only its staying alive
// does.
static bool wait_until_begun(struct session *session, int64_t api_level, struct tkl_error *err)
{
    int64_t end_ns = tkl_monotonic_ns() + (api_level < TKL_ANDROID_13 ? SETTLE_NS : 0);
    for (; refresh(session, err); tkl_sleep(NAP_NS)) {
        if (!session->running && !session->size_bytes)
            return fail(err,
                        "Perfetto ended without recording; `adb logcat -s perfetto` tells why%s",
                        api_level > TKL_ANDROID_10
                            ? ""
                            : ". Android 10 may need `adb shell setprop persist.traced.enable 1`");
        if (session->size_bytes || tkl_monotonic_ns() >= end_ns)
            return true;
    }
    return false;
}

static bool launch(struct session *session, int64_t api_level, struct tkl_str config,
                   struct tkl_error *err)
{
    if (!tkl_ticket_put(session->ticket, "launched", "", err))
        return false;
    if (tkl_adb_shell(&session->adb, "start Perfetto", config, err,
                      "perfetto --background%s --txt --config - --out " TRACE,
                      api_level < TKL_ANDROID_13 ? "" : "-wait", session->name) &&
        note_pid(session, err) && wait_until_begun(session, api_level, err))
        return true;
    struct tkl_error later;
    if (!signal_once(session, &later) || !wait_until_gone(session, &later) ||
        !delete_files(session, &later))
        tkl_ticket_put(session->ticket, "stranded", "", &later);
    return false;
}

static void say_what_remains(const struct tkl_record_options *options,
                             const struct tkl_ticket *ticket)
{
    tkl_record_notify(
        options,
        "the recording stays on the device, for `tickline record --stop`; to give it up, delete %s",
        ticket->file.path);
}

static bool start(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                  struct tkl_error *err)
{
    struct session session = {0};
    struct tkl_buffer config = {0};
    int64_t api_level = 0;
    bool ok = (!options->config || tkl_android_config_read(&config, options->config, err)) &&
              session_open(&session, ticket, err) &&
              tkl_ticket_put(ticket, "device", session.adb.serial, err) &&
              check_version(&session.adb, &api_level, err);
    if (ok && !options->config)
        tkl_android_config_make(&config, options->apps, api_level, room_bytes(&session));
    // The user's config may have a duration of its own, so it gets ours only if it must.
    if (ok && options->duration_ns && (!options->config || tkl_ticket_get(ticket, "started")))
        ok = tkl_android_config_add_duration(&config, options->duration_ns, err);
    if (ok && !options->duration_ns && !options->config)
        ok = tkl_ticket_put(ticket, "endless", "", err);
    ok = ok && (!config.failed || tkl_fail_memory(err)) &&
         launch(&session, api_level, tkl_buffer_str(&config), err);
    if (tkl_ticket_get(ticket, "stranded"))
        say_what_remains(options, ticket);
    tkl_buffer_deinit(&config);
    tkl_adb_deinit(&session.adb);
    return ok;
}

// Stopping

static bool is_alive(const struct tkl_record_options *options, struct tkl_ticket *ticket)
{
    (void)options;
    struct session session;
    struct tkl_error ignored; // stopping will meet it again
    bool alive =
        session_open(&session, ticket, &ignored) && refresh(&session, &ignored) && session.running;
    tkl_adb_deinit(&session.adb);
    return alive;
}

static bool finish(const struct tkl_record_options *options, struct session *session,
                   struct tkl_error *err)
{
    bool is_first_try = !tkl_ticket_get(session->ticket, "stopping");
    if (!tkl_ticket_put(session->ticket, "stopping", "", err) || !signal_once(session, err))
        return false;
    if (!session->running && is_first_try && tkl_ticket_get(session->ticket, "endless"))
        tkl_record_notify(options, "warning: Perfetto had ended early: the trace grew to its "
                                   "limit, or the device or its tracing service restarted");
    return wait_until_gone(session, err);
}

static bool check_size(const char *path, int64_t size_bytes, struct tkl_error *err)
{
    struct tkl_file file = {0};
    bool whole = tkl_file_open(&file, path, err) &&
                 (file.size_bytes == size_bytes ||
                  fail(err, "adb brought %" PRId64 " of the trace's %" PRId64 " bytes",
                       file.size_bytes, size_bytes));
    tkl_file_close(&file);
    return whole;
}

// To a file beside `path`, which is absolute, so that only a whole trace ever has that name.
static bool pull(struct session *session, const char *path, bool replace, struct tkl_error *err)
{
    struct tkl_buffer names = {0};
    tkl_buffer_printf(&names, TRACE "%c%s.%s.part%c", session->name, 0, path, session->name, 0);
    if (names.failed) {
        tkl_buffer_deinit(&names);
        return tkl_fail_memory(err);
    }
    const char *remote = tkl_buffer_str(&names).data, *part = remote + strlen(remote) + 1;
    int64_t limit_ns =
        tkl_add_clamped(FINISH_NS, tkl_mul_clamped(session->size_bytes, PULL_NS_PER_BYTE));
    bool pulled =
        tkl_file_may_create(path, replace, err) &&
        tkl_adb_run(&session->adb, (const char *[]){"pull", remote, part, NULL}, limit_ns, err) &&
        check_size(part, session->size_bytes, err) && tkl_file_move(part, path, replace, err);
    tkl_file_remove(part);
    tkl_buffer_deinit(&names);
    return pulled && tkl_ticket_put(session->ticket, "pulled", path, err);
}

static bool save(struct session *session, const char *path, bool replace, struct tkl_error *err)
{
    const char *earlier = tkl_ticket_get(session->ticket, "pulled");
    if (earlier && tkl_file_exists(earlier))
        return tkl_file_move(earlier, path, replace, err);
    if (!session->size_bytes)
        return delete_files(session, err) && tkl_ticket_put(session->ticket, "lost", "", err) &&
               fail(err, "there is no trace on the device; `adb logcat -s perfetto` may tell why");
    char *whole = tkl_path_absolute(path, err);
    bool saved = whole && pull(session, whole, replace, err);
    free(whole);
    return saved;
}

static bool stop(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                 const char *path, struct tkl_error *err)
{
    if (!tkl_ticket_get(ticket, "launched"))
        return tkl_ticket_put(ticket, "lost", "", err) && fail(err, "the recording never began");
    struct session session;
    bool saved = session_open(&session, ticket, err) && finish(options, &session, err) &&
                 save(&session, path, options->replace, err);
    struct tkl_error later;
    if (saved && !delete_files(&session, &later))
        tkl_record_warn(options, "a copy of the trace is left in " FOLDER, &later);
    if (!saved && !tkl_ticket_get(ticket, "lost"))
        say_what_remains(options, ticket);
    tkl_adb_deinit(&session.adb);
    return saved;
}

const struct tkl_tracer tkl_android_tracer = {"android", ".pftrace", start, is_alive, stop};
