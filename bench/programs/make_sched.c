// make_sched OUTPUT SWITCHES writes a Perfetto trace of compact_sched bundles from a busy machine:
// threads block, are woken from any CPU, are preempted and migrate, at irregular times.
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "protobuf.h"

enum {
    CPUS = 8,
    THREADS = 300, // 0 is idle
    BUNDLE_EVENTS = 3000,
    FIRST_TID = 2000,
};

// Field numbers and values, from Perfetto's .proto files and the kernel.
enum {
    TRACE_PACKET = 1,
    PACKET_FTRACE_EVENTS = 1,
    PACKET_SEQUENCE_ID = 10,
    PACKET_SYSTEM_INFO = 45,
    INFO_UTSNAME = 1,
    UTSNAME_SYSTEM = 1,
    UTSNAME_RELEASE = 3,
    BUNDLE_CPU = 1,
    BUNDLE_COMPACT = 4,
    SLEEPING = 1,
    UNINTERRUPTIBLE = 2,
    PREEMPTED = 0x100,
};

enum array {
    SWITCH_TS = 1,
    PREV_STATE,
    NEXT_TID,
    NEXT_PRIORITY,
    NAMES,
    NEXT_COMM,
    WAKING_TS,
    WAKING_TID,
    WAKING_CPU,
    WAKING_PRIORITY,
    WAKING_COMM,
    WAKING_FLAGS,
    ARRAYS
};

struct bundle {
    struct tkl_buffer arrays[ARRAYS];
    uint64_t last_ts[ARRAYS];
    uint32_t name_number[THREADS], name_count, event_count;
};

struct threads {
    uint32_t items[THREADS], count;
};

static struct {
    FILE *file;
    uint64_t random, ts;
    struct bundle bundles[CPUS];
    uint32_t running[CPUS];
    struct threads runnable, blocked;
    struct tkl_buffer trace, packet, outer, inner;
} machine;

static uint32_t below(uint64_t limit)
{
    return (uint32_t)tkl_random_below(&machine.random, limit);
}

static uint32_t take_any(struct threads *threads)
{
    uint32_t *place = &threads->items[below(threads->count)], thread = *place;
    *place = threads->items[--threads->count];
    return thread;
}

static void write_packet(uint64_t field)
{
    put_message(&machine.packet, field, &machine.outer);
    put_number(&machine.packet, PACKET_SEQUENCE_ID, 1);
    put_message(&machine.trace, TRACE_PACKET, &machine.packet);
    fwrite(machine.trace.data, 1, machine.trace.size, machine.file);
    machine.trace.size = 0;
}

static void write_bundle(uint32_t cpu)
{
    struct bundle *bundle = &machine.bundles[cpu];
    tkl_buffer_put_str(&machine.inner, tkl_buffer_str(&bundle->arrays[NAMES]));
    bundle->arrays[NAMES].size = 0;
    for (enum array array = SWITCH_TS; array < ARRAYS; array++) {
        if (array != NAMES)
            put_message(&machine.inner, array, &bundle->arrays[array]);
    }
    put_number(&machine.outer, BUNDLE_CPU, cpu);
    put_message(&machine.outer, BUNDLE_COMPACT, &machine.inner);
    write_packet(PACKET_FTRACE_EVENTS);
    memset(bundle->last_ts, 0, sizeof bundle->last_ts);
    memset(bundle->name_number, 0, sizeof bundle->name_number);
    bundle->name_count = bundle->event_count = 0;
}

// The fields that switches and wakings share, in the order of `arrays`: time, tid, priority, name.
static void add_event(uint32_t cpu, uint32_t thread, const enum array arrays[4])
{
    struct bundle *bundle = &machine.bundles[cpu];
    if (!bundle->name_number[thread]) {
        char name[16];
        snprintf(name, sizeof name, thread ? "Worker %u" : "swapper", thread % THREADS);
        put_bytes(&bundle->arrays[NAMES], NAMES, tkl_str_of(name));
        bundle->name_number[thread] = ++bundle->name_count;
    }
    machine.ts += 1 + below(1 << (8 + below(8)));
    const uint64_t values[4] = {machine.ts - bundle->last_ts[arrays[0]],
                                thread ? FIRST_TID + 37 * thread : 0, 120 - thread % 3 * 10,
                                bundle->name_number[thread] - 1};
    for (size_t i = 0; i < 4; i++)
        tkl_buffer_put_varint(&bundle->arrays[arrays[i]], values[i]);
    bundle->last_ts[arrays[0]] = machine.ts;
    if (++bundle->event_count == BUNDLE_EVENTS)
        write_bundle(cpu);
}

static void wake(uint32_t cpu)
{
    uint32_t thread = take_any(&machine.blocked);
    machine.runnable.items[machine.runnable.count++] = thread;
    tkl_buffer_put_varint(&machine.bundles[cpu].arrays[WAKING_CPU], below(CPUS));
    tkl_buffer_put_varint(&machine.bundles[cpu].arrays[WAKING_FLAGS], 1);
    add_event(cpu, thread,
              (const enum array[]){WAKING_TS, WAKING_TID, WAKING_PRIORITY, WAKING_COMM});
}

static void switch_away(uint32_t cpu)
{
    uint32_t old = machine.running[cpu], chance = below(100);
    uint64_t state = !old ? 0 : chance < 17 ? PREEMPTED : chance < 25 ? UNINTERRUPTIBLE : SLEEPING;
    bool idles = old && state != PREEMPTED && below(100) < 26;
    uint32_t next = machine.running[cpu] = idles ? 0 : take_any(&machine.runnable);
    struct threads *queue = state == PREEMPTED ? &machine.runnable : &machine.blocked;
    if (old)
        queue->items[queue->count++] = old;
    tkl_buffer_put_varint(&machine.bundles[cpu].arrays[PREV_STATE], state);
    add_event(cpu, next, (const enum array[]){SWITCH_TS, NEXT_TID, NEXT_PRIORITY, NEXT_COMM});
}

int main(int argc, char **argv)
{
    machine.file = argc == 3 ? fopen(argv[1], "wb") : NULL;
    if (!machine.file) {
        fputs("usage: make_sched OUTPUT SWITCHES\n", stderr);
        return 2;
    }
    put_bytes(&machine.inner, UTSNAME_SYSTEM, TKL_STR("Linux"));
    put_bytes(&machine.inner, UTSNAME_RELEASE, TKL_STR("6.1.0"));
    put_message(&machine.outer, INFO_UTSNAME, &machine.inner);
    write_packet(PACKET_SYSTEM_INFO);
    machine.ts = UINT64_C(1000000000000);
    for (uint32_t thread = 1; thread < THREADS; thread++)
        machine.blocked.items[machine.blocked.count++] = thread;
    for (long long left = strtoll(argv[2], NULL, 10); left > 0; left--) {
        while (machine.runnable.count <= below(CPUS))
            wake(below(CPUS));
        switch_away(below(CPUS));
    }
    for (uint32_t cpu = 0; cpu < CPUS; cpu++)
        write_bundle(cpu);
    bool failed = machine.trace.failed || ferror(machine.file);
    return fclose(machine.file) != 0 || failed;
}
