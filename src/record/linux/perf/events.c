#include "record/linux/perf/events.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "os/unwind.h"
#include "record/linux/proc.h"

enum {
    STACK_BYTES = 32 << 10,
    // Of a CPU's ring of samples; its other ring is half the size.
    LARGEST_RING_BYTES = 2 << 20,
    USUAL_RING_BYTES = 512 << 10,
    SMALLEST_RING_BYTES = 128 << 10,
    ALL_RINGS_BYTES = 8 << 20, // past which they shrink to the usual size
    SPARE_DESCRIPTORS = 128,   // for the rest of the recorder
    FORMAT_LOST = 1 << 4,      // Linux 6.0
};

// The registers that a sample has, by the kernel's numbers in asm/perf_regs.h.
#if defined __x86_64__
#define REGISTER_MASK 0xff01ff
static const uint8_t dwarf_numbers[] = {0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15};
#define DWARF_NUMBER(index) dwarf_numbers[index]
#elif defined __aarch64__
#define REGISTER_MASK 0x1ffffffff
#define DWARF_NUMBER(index) (index)
#else
#define REGISTER_MASK 0
#define DWARF_NUMBER(index) (index)
#endif

#define COMMON_FIELDS (PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU)

struct tkl_perf_watcher {
    int descriptor;
    enum tkl_perf_ring_kind kind;
};

static int open_event(struct perf_event_attr *attributes, int64_t tid, int cpu)
{
    return (int)syscall(SYS_perf_event_open, attributes, (pid_t)tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

static struct perf_event_attr idle_event(void)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .sample_type = COMMON_FIELDS,
                                    .sample_id_all = 1,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

static struct perf_event_attr event_for(const struct tkl_perf_session *session,
                                        enum tkl_perf_ring_kind kind)
{
    struct perf_event_attr event = idle_event();
    event.read_format = session->counts_losses ? FORMAT_LOST : 0;
    if (kind == TKL_PERF_TASK_RING) {
        event.task = event.comm = event.comm_exec = event.mmap = event.mmap2 = 1;
        event.context_switch = session->wants_switches;
        return event;
    }
    event.config = PERF_COUNT_SW_CPU_CLOCK; // unlike the hardware's, virtual machines have it
    event.sample_period = (uint64_t)(1000000000 / session->rate_hz);
    event.exclude_kernel = !session->samples_kernel;
    event.exclude_idle = 1;
    if (REGISTER_MASK != 0) {
        event.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        event.sample_regs_user = REGISTER_MASK;
        event.sample_stack_user = session->wants_stacks ? STACK_BYTES : 0;
    }
    return event;
}

bool tkl_perf_read_frame(const struct tkl_perf_record *sample, struct tkl_unwind_frame *frame)
{
    struct tkl_cursor in = sample->body;
    *frame = (struct tkl_unwind_frame){0};
    uint64_t abi = tkl_cursor_u64le(&in);
    for (size_t i = 0; abi && i < TKL_UNWIND_REGISTERS; i++)
        frame->registers[DWARF_NUMBER(i)] = tkl_cursor_u64le(&in);
    frame->stack_address = frame->registers[TKL_UNWIND_SP];
    frame->stack = tkl_cursor_str(&in, tkl_cursor_u64le(&in));
    if ((sample->misc & TKL_PERF_MODE_MASK) == TKL_PERF_MODE_USER)
        frame->registers[TKL_UNWIND_PC] = sample->ip;
    return abi == PERF_SAMPLE_REGS_ABI_64 && !in.failed;
}

static int try_event(struct perf_event_attr attributes)
{
    int descriptor = open_event(&attributes, 0, -1);
    return descriptor < 0 ? errno : close(descriptor);
}

static void close_rings(struct tkl_perf_session *session)
{
    while (session->rings.count) {
        struct tkl_perf_ring *ring = &session->rings.items[--session->rings.count];
        if (ring->page != MAP_FAILED)
            munmap(ring->page, ring->mapped_bytes);
        close(ring->descriptor);
    }
}

// A ring belongs to an idle event of our own, so that it outlasts any thread that writes to it.
static int open_ring(struct tkl_perf_session *session, int cpu, enum tkl_perf_ring_kind kind,
                     size_t size_bytes)
{
    if (!tkl_array_reserve(&session->rings, session->rings.count + 1))
        return ENOMEM;
    struct perf_event_attr owner = idle_event();
    owner.watermark = 1;
    owner.wakeup_watermark = (uint32_t)(size_bytes / 4);
    struct tkl_perf_ring ring = {kind, cpu, open_event(&owner, 0, cpu),
                                 .mapped_bytes = size_bytes + (size_t)sysconf(_SC_PAGESIZE)};
    if (ring.descriptor < 0)
        return errno == ENODEV ? 0 : errno; // the CPU is offline
    ring.page =
        mmap(NULL, ring.mapped_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, ring.descriptor, 0);
    session->rings.items[session->rings.count++] = ring;
    return ring.page != MAP_FAILED ? 0 : errno == EPERM ? ENOMEM : errno;
}

static int open_rings(struct tkl_perf_session *session)
{
    size_t cpus = (size_t)sysconf(_SC_NPROCESSORS_CONF), size_bytes = LARGEST_RING_BYTES;
    while (size_bytes > USUAL_RING_BYTES && size_bytes * cpus > ALL_RINGS_BYTES)
        size_bytes /= 2;
    int error = ENOMEM;
    for (; error == ENOMEM && size_bytes >= SMALLEST_RING_BYTES; size_bytes /= 2) {
        close_rings(session);
        error = 0;
        for (int cpu = 0; !error && cpu < (int)cpus; cpu++) {
            error = open_ring(session, cpu, TKL_PERF_TASK_RING, size_bytes / 2);
            if (!error)
                error = open_ring(session, cpu, TKL_PERF_SAMPLE_RING, size_bytes);
        }
    }
    return error;
}

int tkl_perf_session_open(struct tkl_perf_session *session)
{
    struct tkl_perf_event layout = {.sample_type = COMMON_FIELDS, .flags = TKL_PERF_HAS_TRAILERS};
    int error = tkl_array_push(&session->layout.list, layout) ? open_rings(session) : ENOMEM;
    if (error)
        return error;
    struct perf_event_attr counting = idle_event(), in_kernel = idle_event();
    counting.read_format = FORMAT_LOST;
    in_kernel.exclude_kernel = 0;
    session->counts_losses = !try_event(counting);
    session->samples_kernel = !try_event(in_kernel);
    return 0;
}

// A ring tells of a loss only once it has room again, which may be never.
static void close_watcher(struct tkl_perf_session *session, size_t index)
{
    struct tkl_perf_watcher watcher = session->watchers.items[index];
    struct {
        int64_t value, lost;
    } counts;
    if (read(watcher.descriptor, &counts, sizeof counts) == sizeof counts)
        session->lost[watcher.kind] += counts.lost;
    close(watcher.descriptor);
    session->watchers.items[index] = session->watchers.items[--session->watchers.count];
}

// A thread takes two descriptors for each CPU. No program is started after attaching to one, so
// none inherits the higher limit.
static bool leaves_descriptors(int latest)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 ||
        (rlim_t)latest + SPARE_DESCRIPTORS < limit.rlim_cur)
        return true;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           (rlim_t)latest + SPARE_DESCRIPTORS < limit.rlim_cur;
}

static int add_watcher(struct tkl_perf_session *session, const struct tkl_perf_ring *ring,
                       int64_t tid)
{
    if (!tkl_array_reserve(&session->watchers, session->watchers.count + 1))
        return ENOMEM;
    struct perf_event_attr event = event_for(session, ring->kind);
    event.inherit = tid != TKL_PERF_EVERY_THREAD;
    event.enable_on_exec = tid == TKL_PERF_NEXT_PROGRAM;
    // An event with no ring writes nothing. It starts enabled, as would not a copy of it that a new
    // thread inherited a moment too soon.
    event.disabled = event.enable_on_exec;
    int descriptor = open_event(&event, tid, ring->cpu);
    if (descriptor < 0)
        return errno == ENODEV ? 0 : errno;
    session->watchers.items[session->watchers.count++] =
        (struct tkl_perf_watcher){descriptor, ring->kind};
    if (tid > 0 && !leaves_descriptors(descriptor))
        return EMFILE;
    return ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, ring->descriptor) == 0 ? 0 : errno;
}

int tkl_perf_session_watch(struct tkl_perf_session *session, int64_t tid)
{
    size_t before = session->watchers.count;
    int error = 0;
    for (size_t i = 0; !error && i < session->rings.count; i++)
        error = add_watcher(session, &session->rings.items[i], tid);
    while (error && session->watchers.count > before)
        close_watcher(session, session->watchers.count - 1);
    return error;
}

void tkl_perf_session_sweep(struct tkl_perf_session *session)
{
    for (size_t i = session->watchers.count; i--;) {
        struct pollfd watcher = {session->watchers.items[i].descriptor};
        if (poll(&watcher, 1, 0) == 1 && watcher.revents & POLLHUP)
            close_watcher(session, i);
    }
}

void tkl_perf_session_stop(struct tkl_perf_session *session)
{
    while (session->watchers.count)
        close_watcher(session, session->watchers.count - 1);
}

void tkl_perf_session_close(struct tkl_perf_session *session)
{
    tkl_perf_session_stop(session);
    close_rings(session);
    free(session->watchers.items);
    free(session->rings.items);
    free(session->layout.list.items);
}

const char *tkl_perf_remedy(int error)
{
    bool is_refused = error == EACCES || error == EPERM;
    if (is_refused && tkl_proc_perf_paranoia() > 2)
        return "run `sudo sysctl kernel.perf_event_paranoid=2`";
    if (is_refused)
        return "let the container or security policy permit perf_event_open";
    if (error == ENOMEM)
        return "raise `ulimit -l`";
    return error == EMFILE ? "raise `ulimit -n`" : "use a kernel with perf events, 4.17 or later";
}
