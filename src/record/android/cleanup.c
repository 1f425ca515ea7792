// Restarts the device's tracing daemons, which only root may do.
#include "os/program.h"
#include "record/android/adb.h"
#include "record/android/android.h"

#define SWITCH_NS INT64_C(20000000000)
#define TRIES 3

// Tries again if the device drops away under it.
static bool step(struct tkl_adb *adb, const char *purpose, const char *script,
                 struct tkl_error *err)
{
    for (int tries = 1; !tkl_adb_shell(adb, purpose, TKL_STR(""), err, "%s", script); tries++)
        if (!adb->dropped || tries == TRIES || !tkl_adb_reconnect(adb, err))
            return false;
    return true;
}

static bool ask_if_root(struct tkl_adb *adb, bool *is_root, struct tkl_error *err)
{
    bool answered = step(adb, "ask who we are", "id -u", err);
    *is_root = answered && tkl_adb_number(adb) == 0;
    return answered;
}

// adb's status says little: it is 0 for a refusal, and may not be for a device that is slow to come
// back. So the device is asked.
static bool set_root(struct tkl_adb *adb, bool wanted, struct tkl_error *err)
{
    const char *words[] = {wanted ? "root" : "unroot", NULL};
    struct tkl_error cause;
    bool refused = false;
    for (int tries = 0; tries < TRIES && !refused; tries++) {
        if (tkl_adb_run(adb, words, SWITCH_NS, &cause)) {
            refused = tkl_str_starts(tkl_adb_output(adb), TKL_STR("adbd cannot"));
            tkl_error_set(&cause, TKL_ERROR_IO, TKL_NO_OFFSET, "`adb %s` had no effect: %.*s",
                          words[0], TKL_STR_ARGS(tkl_adb_output(adb)));
        }
        bool is_root;
        if (!tkl_adb_reconnect(adb, err) || !ask_if_root(adb, &is_root, err))
            return false;
        if (is_root == wanted)
            return true;
    }
    *err = cause;
    return false;
}

// While the device is there every step is tried, so that a failure leaves no daemon stopped.
static bool restart_daemons(struct tkl_adb *adb, struct tkl_error *err)
{
    static const char *const steps[] = {"stop traced_probes", "stop traced", "start traced",
                                        "start traced_probes"};
    bool done = true;
    struct tkl_error later;
    for (size_t i = 0; i < TKL_COUNT_OF(steps) && !adb->dropped; i++)
        done &= step(adb, steps[i], steps[i], done ? err : &later);
    return done;
}

static bool check_idle(struct tkl_adb *adb, struct tkl_error *err)
{
    return step(adb, "look for Perfetto", "pidof perfetto; :", err) &&
           (!tkl_adb_output(adb).size ||
            tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                     "Perfetto is recording on the device (process %.*s), and --cleanup would end "
                     "that; --force does so anyway",
                     TKL_STR_ARGS(tkl_adb_output(adb))));
}

static bool restart_as_root(const struct tkl_record_options *options, struct tkl_adb *adb,
                            struct tkl_error *err)
{
    bool was_root;
    if (!ask_if_root(adb, &was_root, err))
        return false;
    if (was_root) {
        tkl_record_notify(options, "adb was root already, and stays so");
        return restart_daemons(adb, err);
    }
    bool done = set_root(adb, true, err) && restart_daemons(adb, err);
    struct tkl_error later;
    if (set_root(adb, false, done ? err : &later))
        return done;
    tkl_record_notify(options, "warning: adb may still be root on the device; run %s`adb unroot`",
                      done ? "" : "--cleanup again, and then ");
    return false;
}

bool tkl_android_cleanup(const struct tkl_record_options *options, struct tkl_error *err)
{
    struct tkl_program shield; // from Ctrl-C, which would leave root on and the daemons off
    if (!tkl_program_init(&shield, err))
        return false;
    struct tkl_adb adb = {0};
    bool done = tkl_adb_choose(&adb, options->device, err);
    if (done)
        tkl_tracer_recover(options);
    done =
        done && (options->replace || check_idle(&adb, err)) && restart_as_root(options, &adb, err);
    if (done)
        tkl_record_notify(options, "restarted the tracing daemons of %s", adb.serial);
    tkl_adb_deinit(&adb);
    tkl_program_deinit(&shield);
    return done;
}
