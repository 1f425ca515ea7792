#include "record/tracer.h"

#include "os/clock.h"
#include "os/disk.h"
#include "record/dated_name.h"
#include "record/watch.h"

#ifdef _WIN32
#else
#include "record/linux/lttng/tracer.h"
#endif

#define NAP_NS 20000000
#define CHECK_NS 1000000000

static const struct tkl_tracer *const tracers[] = {
#ifdef _WIN32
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

bool tkl_tracer_stop(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                     const char *path, struct tkl_error *err)
{
    const struct tkl_tracer *tracer = tkl_tracer_named(tkl_ticket_get(ticket, "kind"));
    char *target = strdup(path ? path : tkl_str_of(tkl_ticket_get(ticket, "path")).data);
    if (!target)
        return tkl_fail_memory(err);
    struct tkl_record_options own = *options;
    own.replace = path ? options->replace : tkl_ticket_get(ticket, "replace") != NULL;
    bool saved = tracer->stop(&own, ticket, target, err);
    if (saved || tkl_ticket_get(ticket, "lost"))
        tkl_ticket_remove(ticket);
    if (saved && tkl_file_exists(target))
        options->saved(target);
    free(target);
    return saved;
}

static void recover_leftovers(const struct tkl_record_options *options)
{
    tkl_tickets tickets = tkl_tickets_find(options->tracer->name);
    for (size_t i = 0; i < tickets.count; i++) {
        struct tkl_ticket *ticket = &tickets.items[i];
        if (!tkl_ticket_hold(ticket, false) ||
            (tkl_ticket_get(ticket, "started") && tkl_ticket_get(ticket, "begun")))
            continue;
        tkl_record_notify(options, "saving what an interrupted recording left behind");
        struct tkl_error err;
        if (!tkl_tracer_stop(options, ticket, NULL, &err))
            tkl_record_notify(options, "warning: could not save it: %s", err.message);
    }
    tkl_tickets_close(&tickets);
}

static bool start(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                  const char *name, bool unwatched, struct tkl_error *err)
{
    char *path =
        tkl_file_may_create(name, options->replace, err) ? tkl_path_absolute(name, err) : NULL;
    if (!path || !tkl_ticket_create(ticket, tkl_ticket_new_name().text, err)) {
        free(path);
        return false;
    }
    bool started = tkl_ticket_put(ticket, "path", path, err) &&
                   (!options->replace || tkl_ticket_put(ticket, "replace", "", err)) &&
                   (!options->device || tkl_ticket_put(ticket, "device", options->device, err)) &&
                   (!unwatched || tkl_ticket_put(ticket, "started", "", err)) &&
                   tkl_ticket_put(ticket, "kind", options->tracer->name, err) &&
                   options->tracer->start(options, ticket, err);
    if (!started)
        tkl_ticket_remove(ticket);
    free(path);
    return started;
}

bool tkl_tracer_start(const struct tkl_record_options *options, struct tkl_error *err)
{
    recover_leftovers(options);
    struct tkl_dated_name dated = tkl_dated_name_unused(options->tracer->ending);
    struct tkl_ticket ticket = {0};
    bool started = start(options, &ticket, options->path ? options->path : dated.text, true, err) &&
                   tkl_ticket_put(&ticket, "begun", "", err);
    tkl_ticket_close(&ticket);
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

bool tkl_tracer_record(const struct tkl_record_options *options, struct tkl_recording *recording,
                       struct tkl_error *err)
{
    struct tkl_watch watch;
    if (!tkl_watch_init(&watch, options, err))
        return false;
    recover_leftovers(options);
    struct tkl_dated_name dated = tkl_dated_name_unused(options->tracer->ending);
    const char *path = options->path ? options->path : dated.text;
    struct tkl_ticket ticket = {0};
    bool done = start(options, &ticket, path, false, err);
    if (done) {
        struct tkl_error later;
        done = tkl_watch_begin(&watch, path, err) && wait_for_end(&watch, &ticket, err);
        done = tkl_tracer_stop(options, &ticket, path, done ? err : &later) && done;
    }
    tkl_ticket_close(&ticket);
    recording->status = tkl_watch_deinit(&watch);
    return done;
}
