#include "record/linux/tracefs/source.h"

#include <unistd.h>

#include "os/environment.h"
#include "record/linux/tracefs/drain.h"
#include "record/linux/tracefs/leftovers.h"

#define READ_EVERY_NS 20000000
#define STORE_EVERY_NS 250000000
#define SETTLE_NS 2000000 // an event has its time a moment before it can be read
#define ALL_OF_IT "wakers, GPU events and markers"

struct tracefs {
    struct tkl_source base;
    const struct tkl_record_options *options;
    struct tkl_instance instance;
    struct tkl_drain drain;
    int64_t read_at_ns, store_at_ns;
};

static void follow(struct tkl_source *source, int64_t pid)
{
    tkl_tasks_follow(&((struct tracefs *)source)->drain.tasks, pid);
}

static void read_events(struct tkl_source *source, int64_t ts)
{
    struct tracefs *tracefs = (struct tracefs *)source;
    if (ts < tracefs->read_at_ns)
        return;
    tracefs->read_at_ns = ts + READ_EVERY_NS;
    tkl_drain_until(&tracefs->drain, ts - SETTLE_NS);
    if (ts < tracefs->store_at_ns)
        return;
    tracefs->store_at_ns = ts + STORE_EVERY_NS;
    tkl_scheduler_flush(tkl_linux_scheduler(tracefs->drain.points.kernel));
}

static void finish(struct tkl_source *source)
{
    struct tracefs *tracefs = (struct tracefs *)source;
    tkl_drain_finish(&tracefs->drain);
    struct tkl_error err;
    if (!tkl_instance_remove(&tracefs->instance, &err))
        tkl_record_warn(tracefs->options, "tracefs is left for the next recording to clear", &err);
    close(tracefs->instance.root);
    free(tracefs);
}

static bool start(struct tracefs *tracefs, int root, struct tkl_builder *builder,
                  struct tkl_error *err)
{
    struct tkl_instance *instance = &tracefs->instance;
    // Such zones are sorted when the builder finishes, so a flight recorder could neither save nor
    // forget them.
    if (!tkl_instance_create(instance, root, !tracefs->options->last_ns, err))
        return false;
    bool all = tracefs->options->all;
    if (tkl_drain_init(&tracefs->drain, instance, builder, err) &&
        (!all || tkl_ticket_put(&instance->ticket, "all", "", err))) {
        tracefs->drain.tasks.follows_all = all;
        tracefs->drain.tasks.ticket = &instance->ticket;
        return true;
    }
    tkl_drain_finish(&tracefs->drain);
    tkl_instance_remove(instance, &(struct tkl_error){0});
    return false;
}

bool tkl_tracefs_is_switched_off(void)
{
    char *value = tkl_environment_get("TICKLINE_TRACEFS");
    bool is_off = value && strcmp(value, "off") == 0;
    free(value);
    return is_off;
}

struct tkl_source *tkl_tracefs_source_open(struct tkl_sources *sources)
{
    if (tkl_tracefs_is_switched_off())
        return NULL;
    const char *remedy;
    int root = tkl_instance_root(&remedy);
    if (root < 0) {
        tkl_sources_lack(sources, ALL_OF_IT, remedy);
        return NULL;
    }
    tkl_tracefs_clear_leftovers(root, sources->options);
    struct tkl_error err;
    struct tracefs *tracefs = malloc(sizeof *tracefs);
    if (tracefs)
        *tracefs = (struct tracefs){{follow, read_events, finish}, sources->options};
    if (tracefs ? !start(tracefs, root, sources->builder, &err) : !tkl_fail_memory(&err)) {
        char cause[sizeof err];
        tkl_record_notify(sources->options, "recording without " ALL_OF_IT ": %s",
                          tkl_error_format(&err, cause, sizeof cause));
        close(root);
        free(tracefs);
        return NULL;
    }
    if (sources->options->last_ns)
        tkl_sources_lack(sources, "GPU events and markers", "record without --last");
    else if (!tracefs->instance.has_markers)
        tkl_sources_lack(sources, "markers",
                         "free the top level of tracefs, which is in use or holds events");
    sources->has_switches = true;
    return &tracefs->base;
}
