#include "record/tracer.h"

#include "os/clock.h"
#include "os/disk.h"
#include "record/android/android.h"
#include "record/dated_name.h"
#include "record/watch.h"

#ifdef _WIN32
#include "record/windows/wpr/tracer.h"
#else
#include "record/linux/lttng/tracer.h"
#endif

#define NAP_NS 20000000
#define CHECK_NS 1000000000

static const struct tkl_tracer *const tracers[] = {
    &tkl_android_tracer,
#ifdef _WIN32
    &tkl_etw_tracer,
#else
    &tkl_lttng_tracer,
#endif
    NULL,
};

const struct tkl_tracer *tkl_tracer_named(const char *name)
{
    const struct tkl_tracer *const *tracer = tracers;
    while (*tracer && strcmp((*tracer)->name, name) != 0)
        tracer++;
    return *tracer;
}

static bool expects(const struct tkl_ticket *ticket, const char *path)
{
    char *whole = tkl_path_absolute(path, &(struct tkl_error){0});
    const char *expected = tkl_ticket_get(ticket, "path");
    bool same =
        whole && expected && (strcmp(whole, expected) == 0 || tkl_file_same(whole, expected));
    free(whole);
    return same;
}

// Another recording may have taken a name under which it has saved nothing yet.
static struct tkl_dated_name free_name(const struct tkl_tracer *tracer)
{
    tkl_tickets tickets = tkl_tickets_find(tracer->name);
    struct tkl_dated_name name;
    bool taken = true;
    for (unsigned number = 1; taken; number++) {
        name = tkl_dated_name(number, tracer->ending);
        taken = tkl_file_exists(name.text);
        for (size_t i = 0; i < tickets.count; i++)
            taken |= expects(&tickets.items[i], name.text);
    }
    tkl_tickets_close(&tickets);
    return name;
}

bool tkl_tracer_stop(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                     const char *path, struct tkl_error *err)
{
    const struct tkl_tracer *tracer = tkl_tracer_named(tkl_ticket_get(ticket, "kind"));
    if (!path && !(path = tkl_ticket_get(ticket, "path")))
        return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET,
                        "the note of the recording names no file; give one with -o");
    char *target = strdup(path); // the ticket's text may move
    if (!target)
        return tkl_fail_memory(err);
    struct tkl_record_options own = *options;
    own.replace |= tkl_ticket_get(ticket, "replace") && expects(ticket, target);
    bool saved = tracer->stop(&own, ticket, target, err);
    if (saved || tkl_ticket_get(ticket, "lost"))
        tkl_ticket_remove(ticket);
    if (saved && tkl_file_exists(target))
        options->saved(target);
    free(target);
    return saved;
}

void tkl_tracer_recover(const struct tkl_record_options *options)
{
    struct tkl_record_options own = *options;
    own.replace = false; // that is said of the new recording's file
    tkl_tickets tickets = tkl_tickets_find(options->tracer->name);
    for (size_t i = 0; i < tickets.count; i++) {
        struct tkl_ticket *ticket = &tickets.items[i];
        if (!tkl_ticket_hold(ticket, false) ||
            (tkl_ticket_get(ticket, "started") && tkl_ticket_get(ticket, "begun")))
            continue;
        tkl_record_notify(options, "saving what an interrupted recording left behind");
        struct tkl_dated_name aside = free_name(options->tracer);
        bool in_the_way = options->path && expects(ticket, options->path);
        struct tkl_error err;
        if (!tkl_tracer_stop(&own, ticket, in_the_way ? aside.text : NULL, &err))
            tkl_record_warn(options, "could not save it", &err);
    }
    tkl_tickets_close(&tickets);
}

// `started_as` names the ticket of `--start`, and is otherwise NULL.
static bool start(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                  const char *name, const char *started_as, struct tkl_error *err)
{
    if (!tkl_watch_check_process(options, err) || !tkl_file_may_create(name, options->replace, err))
        return false;
    char *path = tkl_path_absolute(name, err);
    if (!path ||
        !tkl_ticket_create(ticket, started_as ? started_as : tkl_ticket_new_name().text, err)) {
        free(path);
        return false;
    }
    bool started = tkl_ticket_put(ticket, "path", path, err) &&
                   (!options->replace || tkl_ticket_put(ticket, "replace", "", err)) &&
                   (!options->device || tkl_ticket_put(ticket, "device", options->device, err)) &&
                   (!started_as || tkl_ticket_put(ticket, "started", "", err)) &&
                   tkl_ticket_put(ticket, "kind", options->tracer->name, err) &&
                   options->tracer->start(options, ticket, err);
    if (!started && !tkl_ticket_get(ticket, "stranded"))
        tkl_ticket_remove(ticket);
    free(path);
    return started;
}

bool tkl_tracer_start(const struct tkl_record_options *options, const char *ticket_name,
                      struct tkl_error *err)
{
    struct tkl_program shield; // from Ctrl-C, which would leave the tracer running unannounced
    if (!tkl_program_init(&shield, err))
        return false;
    tkl_tracer_recover(options);
    struct tkl_dated_name dated = free_name(options->tracer);
    struct tkl_ticket ticket = {0};
    bool started =
        start(options, &ticket, options->path ? options->path : dated.text, ticket_name, err) &&
        tkl_ticket_put(&ticket, "begun", "", err);
    tkl_ticket_close(&ticket);
    tkl_program_deinit(&shield);
    return started;
}

static bool wait_for_end(struct tkl_watch *watch, struct tkl_ticket *ticket, struct tkl_error *err)
{
    const struct tkl_tracer *tracer = watch->options->tracer;
    int64_t check_at_ns = tkl_monotonic_ns() + CHECK_NS;
    enum tkl_ending ending;
    while ((ending = tkl_watch_poll(watch, err)) == TKL_GOES_ON) {
        tkl_sleep(NAP_NS);
        if (!tracer->is_alive || tkl_monotonic_ns() < check_at_ns)
            continue;
        if (!tracer->is_alive(watch->options, ticket))
            break;
        check_at_ns = tkl_monotonic_ns() + CHECK_NS;
    }
    return ending != TKL_DISK_FULL;
}

bool tkl_tracer_guard(const struct tkl_record_options *options, struct tkl_error *err)
{
    struct tkl_ticket *ticket = options->ticket;
    const char *noted = tkl_ticket_get(ticket, "path");
    char *path = noted ? strdup(noted) : NULL; // the ticket's text may move
    struct tkl_watch watch;
    bool watched = path ? tkl_watch_init(&watch, options, err) : tkl_fail_memory(err);
    bool done = watched && tkl_watch_begin(&watch, path, err) && wait_for_end(&watch, ticket, err);
    options->tracer->halt(options, ticket, &(struct tkl_error){0}); // or else `stop` tries again
    if (watched)
        tkl_watch_deinit(&watch);
    free(path);
    return done;
}

bool tkl_tracer_record(const struct tkl_record_options *options, struct tkl_recording *recording,
                       struct tkl_error *err)
{
    struct tkl_watch watch;
    if (!tkl_watch_init(&watch, options, err))
        return false;
    tkl_tracer_recover(options);
    struct tkl_dated_name dated = free_name(options->tracer);
    const char *path = options->path ? options->path : dated.text;
    struct tkl_ticket ticket = {0};
    bool done = start(options, &ticket, path, NULL, err);
    if (done) {
        done = tkl_watch_begin(&watch, path, err) && wait_for_end(&watch, &ticket, err);
        struct tkl_error later;
        bool saved = tkl_tracer_stop(options, &ticket, path, done ? err : &later);
        if (!saved && !done)
            tkl_record_warn(options, "could not save the recording", &later);
        done &= saved;
    }
    tkl_ticket_close(&ticket);
    recording->status = tkl_watch_deinit(&watch);
    return done;
}
