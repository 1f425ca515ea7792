// Writes an irregular trace.dat of switches, wakings, markers, idle states and GPU jobs on 8 CPUs.
//
//     make_tracedat 6|none|zstd|zlib EVENTS FILE [PAGE_BYTES]     any word means version 7
#include <stdio.h>

#include "../../tests/readers/support/tracedat_writer.h"
#include "base/random.h"

enum {
    THREADS_A_CPU = 25,
    ZONE_NAMES = 300,
    MAX_DEPTH = 8,
};

struct machine {
    struct dat_writer dat;
    uint64_t random, ts, jobs;
    uint32_t running[DAT_CPUS];
    uint8_t depth[DAT_CPUS * THREADS_A_CPU];
    char comms[DAT_CPUS * THREADS_A_CPU][16];
};

static uint32_t tid_of(uint32_t thread)
{
    return 1000 + 7 * thread;
}

static void add_marker(struct machine *machine, unsigned cpu)
{
    uint32_t thread = machine->running[cpu];
    uint8_t *depth = &machine->depth[thread];
    char text[64] = "E|1000\n";
    bool begins = !*depth || (*depth < MAX_DEPTH && tkl_random_below(&machine->random, 2));
    if (begins)
        snprintf(text, sizeof text, "B|1000|System%u::Update\n",
                 (unsigned)tkl_random_below(&machine->random, ZONE_NAMES));
    *depth = (uint8_t)(*depth + (begins ? 1 : -1));
    DAT_EVENT(&machine->dat, cpu, machine->ts, tid_of(thread), PRINT, {0xffffffff81000010},
              DAT_TEXT(text));
}

static void add_job_step(struct machine *machine, unsigned cpu, uint32_t tid)
{
    uint64_t step = machine->jobs % 3, job = machine->jobs++ / 3;
    if (step == 2)
        DAT_EVENT(&machine->dat, cpu, machine->ts, tid, SIGNALED, {9}, {job});
    else
        dat_event(&machine->dat, cpu, machine->ts, tid, step ? DAT_AMD_RUN : DAT_AMD_SUBMIT,
                  (struct dat_value[5]){{job}, DAT_TEXT("gfx"), {9}, {job}});
}

static void add_event(struct machine *machine)
{
    struct dat_writer *dat = &machine->dat;
    uint64_t kind = tkl_random_below(&machine->random, 100);
    unsigned cpu = (unsigned)tkl_random_below(&machine->random, DAT_CPUS);
    uint32_t self = machine->running[cpu], tid = tid_of(self);
    uint32_t other = cpu + DAT_CPUS * (uint32_t)tkl_random_below(&machine->random, THREADS_A_CPU);
    uint64_t ts = machine->ts += 100 + tkl_random_below(&machine->random, 5000);
    if (kind < 35) {
        DAT_EVENT(dat, cpu, ts, tid, SWITCH, DAT_TEXT(machine->comms[self]), {tid}, {120},
                  {kind % 3}, DAT_TEXT(machine->comms[other]), {tid_of(other)}, {120});
        machine->running[cpu] = other;
    } else if (kind < 60) {
        DAT_EVENT(dat, cpu, ts, tid, WAKING, DAT_TEXT(machine->comms[other]), {tid_of(other)},
                  {120}, {cpu});
    } else if (kind < 88) {
        add_marker(machine, cpu);
    } else if (kind < 93) {
        DAT_EVENT(dat, cpu, ts, tid, IDLE, {kind % 2 ? UINT32_MAX : 1}, {cpu});
    } else {
        add_job_step(machine, cpu, tid);
    }
}

int main(int count, char **words)
{
    if (count < 4) {
        fprintf(stderr, "usage: make_tracedat 6|none|zstd|zlib EVENTS FILE [PAGE_BYTES]\n");
        return 2;
    }
    static struct machine machine = {.ts = 5000000000000};
    machine.dat = (struct dat_writer){words[1][0] == '6' ? 6 : 7,
                                      false,
                                      words[1],
                                      8,
                                      count > 4 ? strtoul(words[4], NULL, 10) : 4096,
                                      .kallsyms = "ffffffff81000000 t tracing_mark_write\n"
                                                  "ffffffff81001000 t next\n"};
    for (uint32_t i = 0; i < TKL_COUNT_OF(machine.comms); i++) {
        snprintf(machine.comms[i], sizeof machine.comms[i], "%s %u", i % 3 ? "Worker" : "io", i);
        machine.running[i % DAT_CPUS] = i;
    }
    for (uint64_t events = strtoull(words[2], NULL, 10); events; events--)
        add_event(&machine);
    struct tkl_str bytes = dat_finish(&machine.dat);
    FILE *file = fopen(words[3], "wb");
    return !file || fwrite(bytes.data, 1, bytes.size, file) != bytes.size || fclose(file) != 0;
}
