#include "record/background.h"

#include "os/clock.h"
#include "os/disk.h"
#include "os/process.h"
#include "os/program.h"
#include "record/record.h"
#include "record/tracer.h"

#define OWN_KIND "tkl"
#define NAP_NS 1000000

// The recorder's end.

static struct tkl_ticket own_ticket;

static void note_message(const char *message)
{
    tkl_ticket_put(&own_ticket, tkl_ticket_get(&own_ticket, "begun") ? "later" : "message", message,
                   &(struct tkl_error){0});
}

static void note_saved(const char *name)
{
    struct tkl_error ignored;
    char *path = tkl_path_absolute(name, &ignored);
    tkl_ticket_put(&own_ticket, "saved", path ? path : name, &ignored);
    free(path);
}

bool tkl_background_serve(const struct tkl_record_options *options, const char *ticket_name,
                          struct tkl_error *err)
{
    if (!(options->tracer ? tkl_ticket_open : tkl_ticket_create)(&own_ticket, ticket_name, err))
        return false;
    struct tkl_record_options own = *options;
    own.ticket = &own_ticket;
    own.notify = note_message;
    own.saved = note_saved;
    struct tkl_recording recording = {0};
    if (options->tracer && !tkl_ticket_hold(&own_ticket, true)) { // it has been stopped already
        tkl_ticket_close(&own_ticket);
        return true;
    }
    bool done = options->tracer ? tkl_tracer_guard(&own, err)
                                : tkl_ticket_put(&own_ticket, "started", "", err) &&
                                      tkl_ticket_put(&own_ticket, "kind", OWN_KIND, err) &&
                                      tkl_record(&own, &recording, err);
    struct tkl_error ignored;
    if (!done) {
        tkl_ticket_put(&own_ticket, "error file", err->file, &ignored);
        tkl_ticket_put(&own_ticket, "error", err->message, &ignored);
    } else if (recording.lacks_probe) {
        tkl_ticket_put(&own_ticket, "lacks probe", "", &ignored);
    }
    tkl_ticket_put(&own_ticket, "exited", "", &ignored);
    tkl_ticket_close(&own_ticket);
    return done;
}

// The user's end.

static void relay(const struct tkl_record_options *options, const struct tkl_ticket *ticket,
                  const char *key)
{
    size_t at = 0;
    for (const char *message; (message = tkl_ticket_next(ticket, key, &at));)
        options->notify(message);
}

static bool fail_as_noted(const struct tkl_ticket *ticket, struct tkl_error *err)
{
    const char *message = tkl_ticket_get(ticket, "error");
    tkl_error_set(err, TKL_ERROR_IO, TKL_NO_OFFSET, "%s",
                  message ? message : "the recorder ended before it began to record");
    if (message)
        tkl_error_name_file(err, tkl_ticket_get(ticket, "error file"));
    return false;
}

// Of a recorder of ours that has ended. `wanted` is where its last trace is to go, or NULL.
static bool collect(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                    const char *wanted, struct tkl_error *err)
{
    relay(options, ticket, "later");
    // A flight recorder notes no path, as it writes nothing until it saves.
    bool lost = !tkl_ticket_get(ticket, "exited") && !tkl_ticket_get(ticket, "path");
    const char *last = lost ? NULL : tkl_ticket_get(ticket, "saved");
    size_t at = 0;
    for (const char *path; (path = tkl_ticket_next(ticket, "saved", &at)) != last;)
        options->saved(path);
    if (!last && (last = tkl_ticket_get(ticket, "path")) && !tkl_ticket_get(ticket, "error"))
        tkl_record_notify(options, "warning: the recorder was killed; this is what it had written");
    bool moved = !last || !wanted || tkl_file_move(last, wanted, options->replace, err);
    if (last)
        options->saved(moved && wanted ? wanted : last);
    bool done = moved && (!tkl_ticket_get(ticket, "error") || fail_as_noted(ticket, err));
    if (lost)
        done = tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                        "the recorder was killed, and what it held in memory is lost");
    tkl_ticket_remove(ticket);
    return done;
}

static bool is_own(const struct tkl_ticket *ticket)
{
    return strcmp(tkl_ticket_get(ticket, "kind"), OWN_KIND) == 0;
}

static bool is_for_device(const struct tkl_record_options *options, const struct tkl_ticket *ticket)
{
    const char *device = tkl_ticket_get(ticket, "device");
    return !options->device || !device || strcmp(device, options->device) == 0;
}

// Clears away recorders of ours that have ended with nobody to collect them.
static bool make_way(const struct tkl_record_options *options, struct tkl_error *err)
{
    bool clear = true;
    tkl_tickets tickets = tkl_tickets_find(options->tracer ? options->tracer->name : OWN_KIND);
    for (size_t i = 0; i < tickets.count; i++) {
        struct tkl_ticket *ticket = &tickets.items[i];
        if (!tkl_ticket_get(ticket, "begun") || !is_for_device(options, ticket))
            continue;
        if (is_own(ticket) && tkl_ticket_hold(ticket, false)) {
            tkl_record_notify(options, "an earlier recording ended without --stop");
            struct tkl_error earlier;
            if (!collect(options, ticket, NULL, &earlier))
                tkl_record_warn(options, "in that one", &earlier);
        } else {
            clear =
                tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                         "a recording has been started already; `tickline record --stop` saves it");
        }
    }
    tkl_tickets_close(&tickets);
    return clear;
}

static bool wait_until_begun(const struct tkl_record_options *options, const char *name,
                             int64_t pid, struct tkl_error *err)
{
    struct tkl_ticket ticket = {0};
    for (bool running = true; running && !tkl_ticket_get(&ticket, "begun"); tkl_sleep(NAP_NS)) {
        running = tkl_process_is_running(pid);
        tkl_ticket_close(&ticket);
        tkl_ticket_open(&ticket, name, err);
    }
    relay(options, &ticket, "message");
    bool begun =
        tkl_ticket_get(&ticket, "begun") || (ticket.file.path && fail_as_noted(&ticket, err));
    if (!begun && ticket.file.path)
        tkl_ticket_remove(&ticket);
    tkl_ticket_close(&ticket);
    return begun;
}

// A recorder that cannot make its ticket has no way to say why.
static bool can_note(const char *ticket_name, struct tkl_error *err)
{
    struct tkl_ticket trial;
    if (!tkl_ticket_create(&trial, ticket_name, err))
        return false;
    tkl_ticket_remove(&trial);
    return true;
}

static bool start_server(const char *const *arguments, const char *ticket_name, int64_t *pid,
                         struct tkl_error *err)
{
    size_t count = 0;
    while (arguments[count])
        count++;
    const char **words = calloc(count + 2, sizeof *words);
    if (!words)
        return tkl_fail_memory(err);
    memcpy(words, arguments, count * sizeof *words);
    words[count] = ticket_name;
    bool started = tkl_process_start_apart(words, pid, err);
    free(words);
    return started;
}

bool tkl_background_start(const struct tkl_record_options *options, const char *const *arguments,
                          struct tkl_error *err)
{
    if (!make_way(options, err))
        return false;
    struct tkl_ticket_name name = tkl_ticket_new_name();
    int64_t pid = 0;
    if (!options->tracer)
        return can_note(name.text, err) && start_server(arguments, name.text, &pid, err) &&
               wait_until_begun(options, name.text, pid, err);
    if (!tkl_tracer_start(options, name.text, err))
        return false;
    struct tkl_error cause;
    if (options->tracer->halt && !start_server(arguments, name.text, &pid, &cause))
        tkl_record_warn(options, "nothing will end the recording but --stop", &cause);
    return true;
}

// One that was started, or else is left over. Never one that a recorder in a terminal is at work
// on.
static bool is_to_stop(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                       bool leftovers)
{
    return (is_own(ticket) || tkl_tracer_named(tkl_ticket_get(ticket, "kind"))) &&
           is_for_device(options, ticket) &&
           (leftovers ? tkl_ticket_hold(ticket, false) : tkl_ticket_get(ticket, "begun") != NULL);
}

static bool stop(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                 struct tkl_recording *recording, struct tkl_error *err)
{
    const char *path = options->path, *expected = tkl_ticket_get(ticket, "path");
    bool is_served = is_own(ticket) || tkl_tracer_named(tkl_ticket_get(ticket, "kind"))->halt;
    if ((path && !(expected && tkl_file_same(path, expected)) &&
         !tkl_file_may_create(path, options->replace, err)) ||
        (is_served && !tkl_ticket_ask_to_stop(ticket, err)))
        return false;
    if (!tkl_ticket_hold(ticket, true))
        return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "another --stop has saved the recording");
    recording->lacks_probe = tkl_ticket_get(ticket, "lacks probe");
    if (is_own(ticket))
        return collect(options, ticket, path, err);
    struct tkl_program shield; // from Ctrl-C, after which the tracer's tool would save unwatched
    if (!tkl_program_init(&shield, err))
        return false;
    relay(options, ticket, "later");
    bool whole = !tkl_ticket_get(ticket, "error") || fail_as_noted(ticket, err);
    bool saved = tkl_tracer_stop(options, ticket, path, err);
    tkl_program_deinit(&shield);
    return saved && whole;
}

bool tkl_background_stop(const struct tkl_record_options *options, struct tkl_recording *recording,
                         struct tkl_error *err)
{
    *recording = (struct tkl_recording){0};
    tkl_tickets tickets = tkl_tickets_find(options->tracer ? options->tracer->name : NULL);
    size_t count = 0;
    for (size_t i = 0; i < tickets.count; i++)
        count += is_to_stop(options, &tickets.items[i], false);
    bool leftovers = !count;
    for (size_t i = 0; leftovers && i < tickets.count; i++)
        count += is_to_stop(options, &tickets.items[i], true);
    bool done =
        count || tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET,
                          "no recording has been started; `tickline record --start` begins one");
    if (count > 1 && options->path)
        done =
            tkl_fail(err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                     "-o names one file, and %zu recordings are running; say which to stop", count);
    for (size_t i = 0, end = done ? tickets.count : 0; i < end; i++) {
        struct tkl_error later;
        if (!is_to_stop(options, &tickets.items[i], leftovers) ||
            stop(options, &tickets.items[i], recording, done ? err : &later))
            continue;
        if (!done)
            tkl_record_warn(options, "could not save another recording", &later);
        done = false;
    }
    tkl_tickets_close(&tickets);
    return done;
}
