#include "record/probes.h"

#include <inttypes.h>

#include "model/losses.h"
#include "os/clock.h"
#include "os/environment.h"
#include "os/process.h"
#include "readers/ring/ring_reader.h"
#include "record/control.h"
#include "record/heartbeat.h"
#include "record/system.h"

#define SHORTEST_SLEEP_NS 100000
#define LONGEST_SLEEP_NS 50000000
#define REVIEW_NS 100000000
#define BEST_FULLNESS 0.2 // well short of the half at which a probe pays to wake us

static const struct tkl_stat refused = {"probe_connections_failed", TKL_DATA_LOSS,
                                        "processes or threads that could not be recorded"};

struct process {
    struct process *next;
    int64_t pid;
    bool ended; // its rings are read once more
    bool gone;  // rather than replaced by exec
    struct tkl_process_reader reader;
    TKL_ARRAY(struct tkl_ring_reader) rings;
};

struct tkl_probes {
    struct tkl_builder *builder;
    struct tkl_sources *sources;
    struct tkl_listener listener;
    struct tkl_control control;
    struct tkl_heartbeat heartbeat;
    struct process *processes; // newest first
    size_t running, died;
    bool found;
    int64_t read_at_ns, sleep_ns;
    struct tkl_clock_map counter, system_clock; // a process uses one or the other
};

static uint64_t clock_ns(void)
{
    return (uint64_t)tkl_monotonic_ns();
}

static void read_clocks(struct tkl_probes *probes)
{
    struct tkl_wire_reading now = tkl_wire_read_clocks(clock_ns);
    int64_t time = (int64_t)now.ns / TKL_CLOCK_UNIT_NS;
    tkl_clock_map_add(&probes->counter, (struct tkl_tick_reading){now.ticks, time});
    tkl_clock_map_add(&probes->system_clock, (struct tkl_tick_reading){now.ns, time});
}

static const char *clock_for_probes(void)
{
    char *wanted = tkl_environment_get(TKL_WIRE_CLOCK_VARIABLE);
    bool system = (wanted && strcmp(wanted, "system") == 0) || !tkl_counter_is_invariant();
    free(wanted);
    return system ? "system" : TKL_WIRE_COUNTER_NAME;
}

bool tkl_probes_invite(struct tkl_probes *probes, int64_t pid, struct tkl_error *err)
{
    return tkl_control_offer(&probes->control, probes->listener.name, clock_for_probes(), pid, err);
}

struct tkl_probes *tkl_probes_create(struct tkl_builder *builder, struct tkl_sources *sources,
                                     struct tkl_error *err)
{
    struct tkl_probes *probes = calloc(1, sizeof *probes);
    if (!probes) {
        tkl_fail_memory(err);
        return NULL;
    }
    probes->builder = builder;
    probes->sources = sources;
    probes->read_at_ns = tkl_monotonic_ns();
    read_clocks(probes);
    tkl_builder_count(builder, &tkl_stat_dropped, 0);
    if (tkl_listener_open(&probes->listener, err) && tkl_heartbeat_start(&probes->heartbeat, err) &&
        ((tkl_process_pass_on(TKL_WIRE_RECORDER_VARIABLE, probes->listener.name) &&
          tkl_process_pass_on(TKL_WIRE_CLOCK_VARIABLE, clock_for_probes())) ||
         tkl_fail_memory(err)))
        return probes;
    tkl_probes_destroy(probes);
    return NULL;
}

static struct tkl_wire_process *shared_of(struct process *process)
{
    return process->reader.region.memory;
}

static void finish_reading(struct process *process, int64_t ts)
{
    process->reader.runs_on = !process->ended;
    for (size_t i = 0; i < process->rings.count; i++)
        tkl_ring_reader_deinit(&process->rings.items[i], ts);
    tkl_process_reader_settle(&process->reader, INT64_MAX);
}

// A thread on its way to wait for room would miss the wake, but sees that `tail` has moved.
static void let_go_of_ring(struct tkl_region region)
{
    struct tkl_wire_ring *ring = region.memory;
    atomic_store(&ring->tail, atomic_load(&ring->head));
    tkl_ring_wake(ring);
    tkl_ring_release(region);
}

// Only after finish_reading, since what a thread drops once it knows is no part of the recording.
static void remove_process(struct tkl_probes *probes, struct process **link)
{
    struct process *process = *link;
    *link = process->next;
    probes->running--;
    // The region of one that has ended stays open, as a child that has yet to join looks at it.
    if (process->reader.runs_on)
        atomic_store(&shared_of(process)->closed, TKL_WIRE_CLOSED);
    for (size_t i = 0; i < process->rings.count; i++) {
        struct tkl_ring_reader *ring = &process->rings.items[i];
        if (process->reader.runs_on)
            let_go_of_ring(ring->region);
        tkl_region_unmap(ring->region);
    }
    tkl_process_reader_deinit(&process->reader);
    tkl_heartbeat_remove(&probes->heartbeat, &shared_of(process)->heartbeat);
    tkl_region_unmap(process->reader.region);
    free(process->rings.items);
    free(process);
}

void tkl_probes_destroy(struct tkl_probes *probes)
{
    if (!probes)
        return;
    for (struct process *process = probes->processes; process; process = process->next)
        finish_reading(process, probes->read_at_ns);
    tkl_control_withdraw(&probes->control); // first, or those that we let go would join again
    while (probes->processes)
        remove_process(probes, &probes->processes);
    tkl_listener_close(&probes->listener);
    tkl_heartbeat_stop(&probes->heartbeat);
    free(probes);
}

static struct process *find_process(struct tkl_probes *probes, int64_t pid)
{
    struct process *process = probes->processes;
    while (process && process->pid != pid)
        process = process->next;
    return process;
}

static bool add_process(struct tkl_probes *probes, const struct tkl_arrival *arrival)
{
    struct process *process = calloc(1, sizeof *process);
    if (!tkl_builder_allocated(probes->builder, process) || !process ||
        !tkl_process_reader_init(&process->reader, probes->builder, arrival->region,
                                 arrival->pid)) {
        free(process);
        return false;
    }
    struct process *replaced = find_process(probes, arrival->pid); // by exec
    if (replaced) {
        replaced->ended = true;
        tkl_builder_process(probes->builder, replaced->reader.upid)->end_ts = probes->read_at_ns;
    }
    struct process *parent = find_process(probes, process->reader.parent_pid);
    if (parent)
        tkl_builder_process(probes->builder, process->reader.upid)->parent_upid =
            parent->reader.upid;
    process->pid = arrival->pid;
    process->next = probes->processes;
    probes->processes = process;
    probes->running++;
    tkl_sources_follow(probes->sources, process->pid);
    tkl_builder_allocated(probes->builder,
                          tkl_heartbeat_add(&probes->heartbeat, &shared_of(process)->heartbeat));
    return true;
}

static bool add_ring(struct tkl_probes *probes, const struct tkl_arrival *arrival)
{
    struct process *process = find_process(probes, arrival->pid);
    struct tkl_ring_reader ring;
    return process && tkl_ring_reader_init(&ring, &process->reader, arrival->region) &&
           tkl_builder_allocated(probes->builder, tkl_array_push(&process->rings, ring));
}

static void admit(struct tkl_probes *probes, struct tkl_arrival *arrival)
{
    probes->found = true;
    if (arrival->subject != TKL_WIRE_FAILURE &&
        !(arrival->subject == TKL_WIRE_RING ? add_ring : add_process)(probes, arrival)) {
        tkl_region_unmap(arrival->region);
        arrival->failure = "its memory is not laid out as expected";
    }
    if (!arrival->failure)
        return;
    tkl_builder_report(probes->builder, &refused, 1, TKL_NO_OFFSET, "process %" PRId64 ": %s",
                       arrival->pid, arrival->failure);
    tkl_builder_mark_loss(probes->builder, &refused, 1, tkl_gap_at(tkl_monotonic_ns()));
}

static void admit_arrivals(struct tkl_probes *probes)
{
    for (struct tkl_arrival arrival; tkl_listener_next(&probes->listener, &arrival);)
        admit(probes, &arrival);
}

// How full the fullest ring is.
static double look_at_rings(struct tkl_probes *probes)
{
    double fullest = 0;
    for (struct process *process = probes->processes; process; process = process->next) {
        for (size_t i = 0; i < process->rings.count; i++) {
            double fullness = tkl_ring_reader_look(&process->rings.items[i]);
            fullest = TKL_MAX(fullest, fullness);
        }
    }
    return fullest;
}

static void read_rings(struct tkl_probes *probes, int64_t settled_ts)
{
    for (struct process **link = &probes->processes, *process; (process = *link);) {
        const struct tkl_clock_map *clock =
            process->reader.system_clock ? &probes->system_clock : &probes->counter;
        for (size_t i = 0; i < process->rings.count; i++) {
            tkl_ring_reader_read(&process->rings.items[i], clock);
            tkl_ring_wake(process->rings.items[i].region.memory);
        }
        tkl_process_reader_settle(&process->reader, settled_ts);
        if (process->ended) {
            finish_reading(process, settled_ts);
            remove_process(probes, link);
        } else {
            link = &process->next;
        }
    }
}

// What is too costly to keep up with at each read.
static void review_threads(struct tkl_probes *probes)
{
    for (struct process *process = probes->processes; process; process = process->next) {
        for (size_t i = 0; i < process->rings.count; i++) {
            // A thread that is killed cannot tell us its name, so we ask while it is at work.
            struct tkl_ring_reader *ring = &process->rings.items[i];
            char name[TKL_WIRE_THREAD_NAME_BYTES];
            if (tkl_ring_reader_count_records(ring) && !ring->named)
                tkl_ring_reader_name_thread(ring,
                                            tkl_thread_system_name(process->pid, ring->tid, name));
        }
    }
}

// Each step relies on those before: a process that was gone can send no more rings, a ring holds
// all that was written before the read began, and the clock's reading is later than all that we
// read.
void tkl_probes_read(struct tkl_probes *probes)
{
    int64_t now_ns = tkl_monotonic_ns(), elapsed_ns = now_ns - probes->read_at_ns;
    bool reviews = now_ns / REVIEW_NS != probes->read_at_ns / REVIEW_NS;
    probes->read_at_ns = now_ns;
    for (struct process *process = probes->processes; process; process = process->next) {
        // The costlier test also finds one that has died, but that its parent has yet to collect.
        process->ended = process->gone =
            tkl_process_is_gone(process->pid) || (reviews && !tkl_process_is_running(process->pid));
        atomic_store(&shared_of(process)->called, 0);
    }
    admit_arrivals(probes);
    for (struct process *process = probes->processes; process; process = process->next)
        probes->died += process->gone && process->rings.count && !shared_of(process)->exited;
    double fullest = look_at_rings(probes);
    read_clocks(probes);
    read_rings(probes, now_ns);
    if (reviews)
        review_threads(probes);

    int64_t longest_ns = TKL_MIN(2 * probes->sleep_ns + SHORTEST_SLEEP_NS, LONGEST_SLEEP_NS);
    double best_ns = fullest > 0 ? (double)elapsed_ns * BEST_FULLNESS / fullest : LONGEST_SLEEP_NS;
    probes->sleep_ns = (int64_t)TKL_MIN(best_ns, (double)longest_ns);
}

int64_t tkl_probes_spare_ns(const struct tkl_probes *probes)
{
    return probes->read_at_ns + probes->sleep_ns - tkl_monotonic_ns();
}

void tkl_probes_wait(struct tkl_probes *probes, int other_descriptor)
{
    int64_t left_ns = tkl_probes_spare_ns(probes);
    if (left_ns > 0)
        tkl_listener_wait(&probes->listener, other_descriptor, left_ns);
}

size_t tkl_probes_running(const struct tkl_probes *probes)
{
    return probes->running;
}

size_t tkl_probes_died(const struct tkl_probes *probes)
{
    return probes->died;
}

bool tkl_probes_found(const struct tkl_probes *probes)
{
    return probes->found;
}
