// make_ctf zones|events|kernel COUNT FOLDER writes a trace shaped like LTTng's, of COUNT events on
// eight CPUs: ezEngine's scopes, events with no richer meaning, or the kernel's scheduler.
#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/random.h"

enum {
    CPUS = 8,
    THREADS = 32,
    NAMES = 200,
    DEEPEST = 12,
    PACKET_BYTES = 512 << 10,
    HEAD_BYTES = 76,
    LONGEST_EVENT = 128,
};

static const char preamble[] =
    "/* CTF 1.8 */\n"
    "typealias integer { size = 8; align = 8; } := u8;\n"
    "typealias integer { size = 8; align = 8; encoding = UTF8; } := char;\n"
    "typealias integer { size = 16; align = 8; } := u16;\n"
    "typealias integer { size = 32; align = 8; } := u32;\n"
    "typealias integer { size = 32; align = 8; signed = 1; } := s32;\n"
    "typealias integer { size = 64; align = 8; } := u64;\n"
    "trace { major = 1; minor = 8; byte_order = le;\n"
    "  packet.header := struct { u32 magic; u32 stream_id; u64 stream_instance_id; }; };\n"
    "env { tracer_name = \"lttng\"; };\n"
    "clock { name = monotonic; freq = 1000000000; };\n"
    "typealias integer { size = 32; align = 8; map = clock.monotonic.value; } := time32;\n"
    "typealias integer { size = 64; align = 8; map = clock.monotonic.value; } := time64;\n"
    "stream { id = 0;\n"
    "  packet.context := struct { time64 timestamp_begin; time64 timestamp_end; u64 content_size;\n"
    "    u64 packet_size; u64 packet_seq_num; u64 events_discarded; u32 cpu_id; u64 unused; };\n"
    "  event.header := struct { enum : u16 { compact = 0 ... 65534, extended = 65535 } id;\n"
    "    variant <id> { struct { time32 timestamp; } compact;\n"
    "                   struct { u32 id; time64 timestamp; } extended; } v; } align(8);\n";
static const char user_context[] =
    "  event.context := struct { s32 _vpid; s32 _vtid; char _procname[17]; };\n";
static const char activity[] =
    "u8 ___ms_ActivityId_length; struct { } align(8) __ms_ActivityId_padding; "
    "u8 __ms_ActivityId[___ms_ActivityId_length]; u8 __ms_Opcode;";

struct cpu {
    FILE *file;
    struct tkl_buffer events;
    uint64_t begin, sequence;
    unsigned thread;
};

static struct cpu cpus[CPUS];
static uint64_t now = 1000000000, seed = 1;
static char comms[THREADS][17];

static FILE *create(const char *folder, const char *name)
{
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *file = fopen(path, "wb");
    if (!file) {
        perror(path);
        exit(1);
    }
    return file;
}

static void close_packet(struct cpu *cpu)
{
    static const char zeros[PACKET_BYTES];
    uint64_t number = (uint64_t)(cpu - cpus), size = HEAD_BYTES + cpu->events.size;
    uint64_t head[] = {0xc1fc1fc1,       number,          cpu->begin, now,    8 * size,
                       8 * PACKET_BYTES, cpu->sequence++, 0,          number, 0};
    fwrite(head, HEAD_BYTES, 1, cpu->file);
    fwrite(cpu->events.data, 1, cpu->events.size, cpu->file);
    fwrite(zeros, 1, PACKET_BYTES - size, cpu->file);
    cpu->events.size = 0;
    cpu->begin = now;
}

static struct tkl_buffer *begin_event(struct cpu *cpu, uint64_t id, bool has_context)
{
    if (HEAD_BYTES + cpu->events.size + LONGEST_EVENT > PACKET_BYTES)
        close_packet(cpu);
    struct tkl_buffer *out = &cpu->events;
    tkl_buffer_put_uint(out, id, 2);
    tkl_buffer_put_uint(out, now, 4);
    if (has_context) {
        tkl_buffer_put_uint(out, 1000, 4);
        tkl_buffer_put_uint(out, 1000 + cpu->thread, 4);
        tkl_buffer_put(out, comms[cpu->thread], 17);
    }
    return out;
}

// Each CPU has threads of its own.
static unsigned pick_thread(const struct cpu *cpu)
{
    return (unsigned)(cpu - cpus) + CPUS * (unsigned)tkl_random_below(&seed, THREADS / CPUS);
}

static void declare_zones(FILE *metadata)
{
    for (int id = 0; id < 2 * NAMES; id++)
        fprintf(metadata,
                "event { name = \"ez_Game:Task%d:%s;k;\"; id = %d; fields := struct { %s%s }; };\n",
                id / 2, id % 2 ? "End" : "Begin", id, activity, id % 8 ? "" : " s32 _Count;");
}

static void add_zone(struct cpu *cpu)
{
    static uint64_t open[THREADS][DEEPEST], depths[THREADS];
    uint64_t *depth = &depths[cpu->thread];
    bool ends = tkl_random_below(&seed, DEEPEST) < *depth;
    uint64_t id = ends ? open[cpu->thread][--*depth] + 1
                       : (open[cpu->thread][(*depth)++] = 2 * tkl_random_below(&seed, NAMES));
    struct tkl_buffer *out = begin_event(cpu, id, true);
    tkl_buffer_put_uint(out, ends ? 0x200 : 0x100, 2);
    if (id % 8 == 0)
        tkl_buffer_put_uint(out, tkl_random_below(&seed, 1000), 4);
}

static void declare_events(FILE *metadata)
{
    for (int id = 0; id < NAMES; id++)
        fprintf(metadata, "event { name = \"game:step%d\"; id = %d; fields := struct { %s }; };\n",
                id, id, id % 2 ? "u64 _entity; s32 _count;" : "string _asset; s32 _bytes;");
}

static void add_event(struct cpu *cpu)
{
    uint64_t id = tkl_random_below(&seed, NAMES), number = tkl_random_below(&seed, 5000);
    struct tkl_buffer *out = begin_event(cpu, id, true);
    if (id % 2)
        tkl_buffer_put_uint(out, number, 8);
    else
        tkl_buffer_printf(out, "textures/%d.png%c", (int)number, '\0');
    tkl_buffer_put_uint(out, tkl_random_below(&seed, 100000), 4);
}

static void declare_kernel(FILE *metadata)
{
    fputs("event { name = sched_switch; id = 0; fields := struct { char _prev_comm[16];\n"
          "  s32 _prev_tid; s32 _prev_prio; u64 _prev_state; char _next_comm[16]; s32 _next_tid;\n"
          "  s32 _next_prio; }; };\n"
          "event { name = sched_waking; id = 1; fields := struct { char _comm[16]; s32 _tid;\n"
          "  s32 _prio; s32 _target_cpu; }; };\n",
          metadata);
}

static void put_task(struct tkl_buffer *out, unsigned thread)
{
    tkl_buffer_put(out, comms[thread], 16);
    tkl_buffer_put_uint(out, 1000 + thread, 4);
    tkl_buffer_put_uint(out, 20, 4);
}

static void add_kernel(struct cpu *cpu)
{
    bool wakes = tkl_random_below(&seed, 5) < 2;
    struct tkl_buffer *out = begin_event(cpu, wakes, false);
    put_task(out, wakes ? pick_thread(cpu) : cpu->thread);
    tkl_buffer_put_uint(out, tkl_random_below(&seed, 2), wakes ? 4 : 8);
    if (!wakes)
        put_task(out, cpu->thread = pick_thread(cpu));
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs("usage: make_ctf zones|events|kernel COUNT FOLDER\n", stderr);
        return 2;
    }
    bool is_kernel = strcmp(argv[1], "kernel") == 0, is_zones = strcmp(argv[1], "zones") == 0;
    FILE *metadata = create(argv[3], "metadata");
    fprintf(metadata, "%s%s};\n", preamble, is_kernel ? "" : user_context);
    (is_kernel ? declare_kernel : is_zones ? declare_zones : declare_events)(metadata);
    bool ok = fclose(metadata) == 0;
    for (unsigned i = 0; i < THREADS; i++)
        snprintf(comms[i], sizeof comms[i], "worker-%u", i);
    for (unsigned i = 0; i < CPUS; i++)
        cpus[i] = (struct cpu){create(argv[3], comms[i]), .begin = now, .thread = i};
    for (long long left = atoll(argv[2]); left > 0; left--) {
        struct cpu *cpu = &cpus[tkl_random_below(&seed, CPUS)];
        now += 1 + tkl_random_below(&seed, 500);
        if (!is_kernel && tkl_random_below(&seed, 100) == 0)
            cpu->thread = pick_thread(cpu);
        (is_kernel ? add_kernel : is_zones ? add_zone : add_event)(cpu);
    }
    for (struct cpu *cpu = cpus; cpu < cpus + CPUS; cpu++) {
        close_packet(cpu);
        ok &= !ferror(cpu->file) && fclose(cpu->file) == 0 && !cpu->events.failed;
        tkl_buffer_deinit(&cpu->events);
    }
    return !ok;
}
