#include "record/windows/wpr/tracer.h"

#include <inttypes.h>

#include "base/units.h"
#include "os/disk.h"
#include "os/process.h"
#include "readers/etl/prune.h"
#include "record/windows/wpr/instance.h"

// A program that we run is found as our descendant.
static bool note_family(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                        struct tkl_error *err)
{
    char pid[24];
    snprintf(pid, sizeof pid, "%" PRId64, options->command ? tkl_own_process_id() : options->pid);
    return options->all || !(options->command || options->pid) ||
           tkl_ticket_put(ticket, "family", pid, err);
}

static bool start(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                  struct tkl_error *err)
{
    if (options->command && !tkl_process_pass_on("TICKLINE_BACKEND", "etw"))
        return tkl_fail_memory(err);
    const char *remedy = NULL;
    if (note_family(options, ticket, err) &&
        tkl_wpr_start(ticket, options->providers, &remedy, err))
        return true;
    struct tkl_error cause = *err;
    return remedy && tkl_fail(err, cause.kind, TKL_NO_OFFSET, "%s; %s", cause.message, remedy);
}

static bool stop(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                 const char *path, struct tkl_error *err)
{
    const char *trace = tkl_wpr_stop(ticket, err), *family = tkl_ticket_get(ticket, "family");
    if (!trace)
        return false;
    int64_t pid;
    if (family && tkl_parse_integer(family, &pid) && !tkl_etl_prune(trace, pid, err))
        tkl_record_notify(options, "warning: other programs' events are still in the trace: %s",
                          err->message);
    if (!tkl_file_move(trace, path, options->replace, err))
        return false;
    tkl_wpr_clear(ticket);
    return true;
}

static bool halt(const struct tkl_record_options *options, struct tkl_ticket *ticket,
                 struct tkl_error *err)
{
    (void)options;
    return tkl_wpr_stop(ticket, err) != NULL;
}

const struct tkl_tracer tkl_etw_tracer = {"etw", ".etl", start, NULL, stop, halt};
