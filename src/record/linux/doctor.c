#include "record/doctor.h"

#include <unistd.h>

#include "os/elf.h"
#include "os/unwind.h"
#include "record/linux/perf/events.h"
#include "record/linux/proc.h"
#include "record/linux/tracefs/instance.h"
#include "record/linux/tracefs/source.h"

static const char *perf_remedy(void)
{
    // The events wait for an exec that never comes.
    struct tkl_perf_session session = {.rate_hz = 1, .wants_switches = true};
    int error = tkl_perf_session_open(&session);
    error = error ? error : tkl_perf_session_watch(&session, TKL_PERF_NEXT_PROGRAM);
    tkl_perf_session_close(&session);
    return error ? tkl_perf_remedy(error) : NULL;
}

static const char *tracefs_remedy(void)
{
    const char *remedy = "unset TICKLINE_TRACEFS";
    int root = tkl_tracefs_is_switched_off() ? -1 : tkl_instance_root(&remedy);
    if (root >= 0)
        close(root);
    return root >= 0 ? NULL : remedy;
}

static bool may_sample_everyone(void)
{
    return geteuid() == 0 || tkl_proc_perf_paranoia() <= 0;
}

void tkl_doctor_examine_system(tkl_ability_fn *report, void *context)
{
    struct tkl_error ignored;
    const char *perf = perf_remedy();
    const struct tkl_ability abilities[] = {
        {"samples", "context switches and stack samples", "record -- PROGRAM", perf},
        {"callers", "their callers and function names", "record -- PROGRAM",
         !tkl_elf_prepare(&ignored) || !tkl_unwind_prepare(&ignored)
             ? "install libdw (libdw1 on Debian)"
             : perf},
        {"wakers", "wakers, GPU events and markers", "record -- PROGRAM", tracefs_remedy()},
        {"all", "samples of other programs", "record --all",
         may_sample_everyone() ? perf : "run `sudo sysctl kernel.perf_event_paranoid=0`"},
        {"lttng", "LTTng providers", "record --lttng",
         tkl_doctor_has_tool("lttng", "--version") ? NULL
                                                   : "install LTTng (lttng-tools on Debian)"},
    };
    for (size_t i = 0; i < TKL_COUNT_OF(abilities); i++)
        report(context, abilities[i]);
}
