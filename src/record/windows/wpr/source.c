#include "record/windows/wpr/source.h"

#include "model/identity.h"
#include "os/clock.h"
#include "os/disk.h"
#include "os/path.h"
#include "readers/etl/reader.h"
#include "record/windows/wpr/instance.h"
#include "record/windows/wpr/tracer.h"

static const struct tkl_stat view_lost = {
    "wpr_trace_lost", TKL_DATA_LOSS,
    "the system's view is missing, as wpr's trace could not be read in"};

struct wpr_source {
    struct tkl_source base;
    struct tkl_record_options options; // as for --etw, which saves what we cannot read in
    struct tkl_builder *builder;
    struct tkl_ticket ticket;
    struct tkl_etl_recording recording;
};

static void follow(struct tkl_source *base, int64_t pid)
{
    struct wpr_source *source = (struct wpr_source *)base;
    struct tkl_etl_followed one = {tkl_identify_process(source->builder, pid), tkl_monotonic_ns()};
    tkl_builder_allocated(source->builder, tkl_array_push(&source->recording.followed, one));
}

static void read_nothing(struct tkl_source *base, int64_t ts)
{
    (void)base;
    (void)ts;
}

static void finish(struct tkl_source *base)
{
    struct wpr_source *source = (struct wpr_source *)base;
    struct tkl_error err;
    tkl_builder_checkpoint(source->builder, &err); // wpr may take minutes
    const char *trace = tkl_wpr_stop(&source->ticket, &err);
    // With no process followed, as when the program could not be run, there is nothing to keep.
    bool is_wanted = source->recording.all || source->recording.followed.count;
    if (trace && (!is_wanted || (tkl_etl_join(trace, &source->recording, source->builder, &err) &&
                                 tkl_builder_checkpoint(source->builder, &err)))) {
        tkl_wpr_clear(&source->ticket);
        tkl_ticket_remove(&source->ticket);
    } else {
        tkl_builder_report(source->builder, &view_lost, 1, TKL_NO_OFFSET, "%s", err.message);
        if (trace)
            tkl_tracer_stop(&source->options, &source->ticket, NULL, &err);
        else if (tkl_ticket_get(&source->ticket, "lost"))
            tkl_ticket_remove(&source->ticket);
    }
    tkl_ticket_close(&source->ticket);
    free(source->recording.followed.items);
    free(source);
}

// Should we be killed, it is a leftover of --etw's, to be saved beside our own file.
static bool create_ticket(struct wpr_source *source, struct tkl_error *err)
{
    struct tkl_ticket_name name = tkl_ticket_new_name();
    const char *output = source->options.path ? source->options.path : "";
    struct tkl_buffer beside = {0};
    tkl_buffer_printf(&beside, "%.*s%s%s%c", (int)(tkl_path_name(output) - output), output,
                      name.text, tkl_etw_tracer.ending, 0);
    char *path = !beside.failed || tkl_fail_memory(err)
                     ? tkl_path_absolute((const char *)beside.data, err)
                     : NULL;
    bool created = path && tkl_ticket_create(&source->ticket, name.text, err) &&
                   tkl_ticket_put(&source->ticket, "path", path, err) &&
                   tkl_ticket_put(&source->ticket, "kind", tkl_etw_tracer.name, err);
    free(path);
    tkl_buffer_deinit(&beside);
    return created;
}

static void say_what_lacks(struct tkl_sources *sources, const char *remedy,
                           const struct tkl_error *err)
{
    char cause[sizeof *err], advice[sizeof *err + 32];
    tkl_error_format(err, cause, sizeof cause);
    snprintf(advice, sizeof advice, "put this right: %s", cause);
    tkl_sources_lack(sources, "context switches, wakers, stack samples, memory and presents",
                     remedy ? remedy : advice);
}

struct tkl_source *tkl_wpr_source_open(struct tkl_sources *sources)
{
    if (sources->options->last_ns) // wpr's file would grow for hours, and come too late for a save
        return NULL;
    struct wpr_source *source = calloc(1, sizeof *source);
    tkl_builder_allocated(sources->builder, source);
    if (!source)
        return NULL;
    *source = (struct wpr_source){{follow, read_nothing, finish},
                                  *sources->options,
                                  sources->builder,
                                  .recording.all = sources->options->all};
    source->options.tracer = &tkl_etw_tracer;
    tkl_tracer_recover(&source->options);
    struct tkl_error err;
    const char *remedy = NULL;
    if (create_ticket(source, &err) && tkl_wpr_start(&source->ticket, NULL, &remedy, &err)) {
        sources->has_switches = true;
        return &source->base;
    }
    say_what_lacks(sources, remedy, &err);
    if (source->ticket.file.path)
        tkl_ticket_remove(&source->ticket);
    free(source);
    return NULL;
}
