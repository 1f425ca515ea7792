#include "record/linux/perf/source.h"

#include <errno.h>

#include "os/clock.h"
#include "record/linux/perf/attach.h"
#include "record/linux/perf/drain.h"
#include "record/linux/perf/neighbours.h"

enum {
    DEFAULT_RATE_HZ = 251, // a prime, so as not to keep step with frames
    SHORTEST_TURN_NS = 500000,
    LONGEST_TURN_NS = 20000000,
    CHECKPOINT_NS = 500000000,
    SWEEP_NS = 2000000000,
    BYTES_BETWEEN_LOOKS = 32 << 10, // at the clock
};

struct perf_source {
    struct tkl_source source;
    struct tkl_perf_session session;
    struct tkl_perf_drain drain;
    struct tkl_perf_live live;
    struct tkl_perf_attacher attacher;
    struct tkl_neighbours neighbours; // with no builder, unless they are all that `--all` can have
    bool attaches;                    // else its events cover all that could be followed
    int64_t read_ts;
};

static void follow(struct tkl_source *source, int64_t pid)
{
    struct perf_source *perf = (struct perf_source *)source;
    if (perf->attaches)
        tkl_perf_attacher_request(&perf->attacher, pid);
}

// False if it stopped for the deadline, or for a file that is being read.
static bool add_records(struct perf_source *perf, int64_t before_ts, int64_t deadline_ns)
{
    struct tkl_perf_record record;
    enum tkl_perf_ring_kind kind;
    size_t bytes = 0;
    while (tkl_perf_drain_peek(&perf->drain, &record, &kind) && record.ts < before_ts) {
        if (!tkl_perf_live_add(&perf->live, &record, kind))
            return false;
        tkl_perf_drain_pop(&perf->drain, &record);
        bytes += record.bytes.size;
        if (bytes < BYTES_BETWEEN_LOOKS)
            continue;
        if (tkl_monotonic_ns() > deadline_ns)
            return false;
        bytes = 0;
    }
    tkl_builder_allocated(perf->live.builder, !perf->drain.taken.failed);
    return true;
}

// The loop comes round as often as the probe's rings need, so a turn takes a share of that time.
static void read_records(struct tkl_source *source, int64_t ts)
{
    struct perf_source *perf = (struct perf_source *)source;
    int64_t turn_ns = TKL_MIN(TKL_MAX((ts - perf->read_ts) / 2, SHORTEST_TURN_NS), LONGEST_TURN_NS);
    int64_t deadline_ns = tkl_monotonic_ns() + turn_ns;
    add_records(perf, ts, deadline_ns);
    tkl_perf_attacher_work(&perf->attacher, perf->drain.settled_ts, deadline_ns);
    if (ts / CHECKPOINT_NS != perf->read_ts / CHECKPOINT_NS)
        tkl_perf_live_checkpoint(&perf->live);
    if (perf->attaches && ts / SWEEP_NS != perf->read_ts / SWEEP_NS)
        tkl_perf_session_sweep(&perf->session);
    if (perf->neighbours.builder)
        tkl_neighbours_look(&perf->neighbours);
    perf->read_ts = ts;
}

static void destroy(struct perf_source *perf)
{
    tkl_neighbours_deinit(&perf->neighbours);
    tkl_perf_attacher_deinit(&perf->attacher);
    tkl_perf_drain_deinit(&perf->drain);
    tkl_perf_live_finish(&perf->live);
    tkl_perf_session_close(&perf->session);
    free(perf);
}

static void finish(struct tkl_source *source)
{
    struct perf_source *perf = (struct perf_source *)source;
    int64_t end_ts = tkl_monotonic_ns(); // the events cannot all stop at once
    tkl_perf_session_stop(&perf->session);
    tkl_perf_drain_stop(&perf->drain);
    while (!add_records(perf, end_ts, INT64_MAX))
        continue;
    for (enum tkl_perf_ring_kind kind = 0; kind < TKL_PERF_RING_KINDS; kind++)
        tkl_perf_live_lose(&perf->live, kind, perf->session.lost[kind]);
    destroy(perf);
}

static int start(struct perf_source *perf, struct tkl_sources *sources)
{
    const struct tkl_record_options *options = sources->options;
    struct tkl_perf_session *session = &perf->session;
    int error = tkl_perf_session_open(session);
    if (error)
        return error;
    bool is_cpu_wide = options->all && !tkl_perf_session_watch(session, TKL_PERF_EVERY_THREAD);
    if (options->all && !is_cpu_wide)
        tkl_sources_lack(sources, "samples of other programs",
                         "run `sudo sysctl kernel.perf_event_paranoid=0`");
    if (options->all && !is_cpu_wide && session->wants_switches)
        perf->neighbours.builder = sources->builder;
    perf->attaches = !is_cpu_wide && !options->command;
    if (!is_cpu_wide && options->command &&
        (error = tkl_perf_session_watch(session, TKL_PERF_NEXT_PROGRAM)))
        return error;
    if (!tkl_perf_live_init(&perf->live, sources->builder, session, is_cpu_wide) ||
        !tkl_perf_drain_start(&perf->drain, session))
        return ENOMEM;
    if (is_cpu_wide)
        tkl_perf_live_meet_all(&perf->live);
    return 0;
}

struct tkl_source *tkl_perf_source_open(struct tkl_sources *sources)
{
    const struct tkl_record_options *options = sources->options;
    const char *what = sources->has_switches ? "stack samples" : "context switches, stack samples";
    struct perf_source *perf = calloc(1, sizeof *perf);
    if (!perf) {
        tkl_builder_allocated(sources->builder, false);
        return NULL;
    }
    struct tkl_error err;
    bool has_libelf = tkl_elf_prepare(&err);
    perf->source = (struct tkl_source){.follow = follow, .read = read_records, .finish = finish};
    perf->session =
        (struct tkl_perf_session){options->rate_hz ? options->rate_hz : DEFAULT_RATE_HZ,
                                  !sources->has_switches, has_libelf && tkl_unwind_prepare(&err)};
    perf->attacher = (struct tkl_perf_attacher){options, &perf->session, &perf->live};
    perf->live.samples.binaries.has_libelf = has_libelf;
    int error = start(perf, sources);
    if (error) {
        tkl_sources_lack(sources, what, tkl_perf_remedy(error));
        destroy(perf);
        return NULL;
    }
    if (!perf->session.wants_stacks)
        tkl_sources_lack(sources, has_libelf ? "callers" : "function names, callers",
                         "install libdw (libdw1 on Debian)");
    sources->has_switches = true;
    return &perf->source;
}
