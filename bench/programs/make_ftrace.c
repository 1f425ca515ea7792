// make_ftrace FILE LINES writes the kernel's text for a busy machine: switches and wakings of 200
// threads on 8 CPUs, nested atrace zones, counters, idle states and interrupts.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"

enum {
    CPUS = 8,
    THREADS = 200,
    FIRST_TID = 1000,
    THREADS_PER_PROCESS = 20,
};

struct thread {
    char comm[16];
    int tid, pid, depth;
    bool is_running;
};

static struct thread threads[THREADS], *running[CPUS];
static uint64_t seed = 1, now_us = 1000000000;

static int below(int limit)
{
    return (int)tkl_random_below(&seed, (uint64_t)limit);
}

static struct thread *waiting_thread(void)
{
    struct thread *thread = &threads[below(THREADS)];
    while (thread->is_running)
        thread = &threads[below(THREADS)];
    return thread;
}

static void write_switch(FILE *out, int cpu)
{
    static const char *const states[] = {"S", "S", "S", "R", "R+", "D"};
    struct thread *from = running[cpu], *to = running[cpu] = waiting_thread();
    from->is_running = false;
    to->is_running = true;
    fprintf(out,
            "sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s ==> next_comm=%s "
            "next_pid=%d next_prio=120\n",
            from->comm, from->tid, states[below(TKL_COUNT_OF(states))], to->comm, to->tid);
}

static void write_edge(FILE *out, struct thread *thread)
{
    bool begins = below(8) >= thread->depth * 2;
    thread->depth += begins ? 1 : -1;
    if (begins)
        fprintf(out, "tracing_mark_write: B|%d|Subsystem::Step%d\n", thread->pid, below(500));
    else
        fprintf(out, "tracing_mark_write: E|%d\n", thread->pid);
}

static void write_line(FILE *out)
{
    int cpu = below(CPUS), kind = below(100);
    struct thread *thread = running[cpu];
    now_us += (uint64_t)below(20);
    fprintf(out, "%16s-%-7d (%7d) [%03d] d..2. %5" PRIu64 ".%06" PRIu64 ": ", thread->comm,
            thread->tid, thread->pid, cpu, now_us / 1000000, now_us % 1000000);
    if (kind < 25) {
        write_switch(out, cpu);
    } else if (kind < 47) {
        const struct thread *woken = waiting_thread();
        fprintf(out, "sched_waking: comm=%s pid=%d prio=120 target_cpu=%03d\n", woken->comm,
                woken->tid, below(CPUS));
    } else if (kind < 87) {
        write_edge(out, thread);
    } else if (kind < 91) {
        int queue = below(8);
        fprintf(out, "tracing_mark_write: C|%d|queue%d|%d\n", thread->pid, queue, below(1000));
    } else if (kind < 95) {
        fprintf(out, "cpu_idle: state=%u cpu_id=%d\n", below(2) ? UINT32_MAX : 1, cpu);
    } else {
        fprintf(out, "irq_handler_entry: irq=%d name=arch_timer\n", below(64));
    }
}

int main(int argc, char **argv)
{
    static const char *const roles[] = {"Job Worker", "Render", "binder:42_", "io-", "Audio"};
    FILE *out = argc == 3 ? fopen(argv[1], "wb") : NULL;
    if (!out) {
        fputs("usage: make_ftrace FILE LINES\n", stderr);
        return 2;
    }
    for (int i = 0; i < THREADS; i++) {
        threads[i] = (struct thread){"", FIRST_TID + i, FIRST_TID + i - i % THREADS_PER_PROCESS,
                                     .is_running = i < CPUS};
        snprintf(threads[i].comm, sizeof threads[i].comm, "%s%d", roles[i % TKL_COUNT_OF(roles)],
                 i);
    }
    for (int cpu = 0; cpu < CPUS; cpu++)
        running[cpu] = &threads[cpu];
    fputs("# tracer: nop\n#\n", out);
    for (long left = strtol(argv[2], NULL, 10); left > 0; left--)
        write_line(out);
    return fclose(out) != 0;
}
