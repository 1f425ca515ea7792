#include "readers/kernel/tracepoints.h"

#include "readers/kernel/gpu.h"

#define RECENT_COMMS 1024

// Spares the table of names a look-up for each task in each event.
struct tkl_recent_comm {
    struct tkl_str text;
    tkl_name_id name;
};

static tkl_name_id comm_of(struct tkl_tracepoints *points, int64_t tid, struct tkl_str comm)
{
    if (!tid || !comm.size) // the idle task has a name for each CPU, and takes none
        return 0;
    struct tkl_recent_comm *recent = &points->comms[(uint64_t)tid % RECENT_COMMS];
    if (TKL_UNLIKELY(!tkl_str_equal(recent->text, comm))) {
        recent->name = tkl_builder_intern(points->builder, comm);
        recent->text = tkl_builder_text(points->builder, recent->name);
    }
    return recent->name;
}

// Each of these is a tkl_tracepoint_fn. Its values are those of its rows in the table below.
#define TRACEPOINT(name)                                                                    \
    static bool name(struct tkl_tracepoints *points, const struct tkl_linux_origin *origin, \
                     const struct tkl_tracepoint_value *values)

TRACEPOINT(add_switch)
{
    struct tkl_linux_origin leaving = {origin->ts, origin->cpu, values[0].number};
    struct tkl_linux_switch change = {
        values[1].text.size ? tkl_linux_state_named(points->kernel, values[1].text)
                            : tkl_linux_state(points->kernel, (uint64_t)values[1].number),
        values[2].number, (int32_t)values[3].number};
    change.prev_comm = comm_of(points, leaving.tid, values[4].text);
    change.next_comm = comm_of(points, change.next_tid, values[5].text);
    tkl_linux_switch(points->kernel, &leaving, &change);
    return true;
}

TRACEPOINT(add_waking)
{
    int64_t tid = values[0].number;
    tkl_linux_waking(points->kernel, origin, tid, comm_of(points, tid, values[1].text));
    return true;
}

TRACEPOINT(add_wakeup)
{
    int64_t tid = values[0].number;
    tkl_linux_wakeup(points->kernel, origin->ts, tid, comm_of(points, tid, values[1].text));
    return true;
}

TRACEPOINT(add_wakeup_new)
{
    int64_t tid = values[0].number;
    tkl_linux_wakeup_new(points->kernel, origin, tid, comm_of(points, tid, values[1].text));
    return true;
}

TRACEPOINT(add_blocked_reason)
{
    (void)origin;
    struct tkl_str function = tkl_str_until(values[2].text, '+');
    tkl_linux_blocked_reason(points->kernel, values[0].number, values[1].number != 0,
                             function.size ? tkl_builder_intern(points->builder, function) : 0);
    return true;
}

// It stays an event too, for the sake of its `delay`.
TRACEPOINT(add_io_wait)
{
    (void)origin;
    tkl_linux_blocked_reason(points->kernel, values[0].number, true, 0);
    return false;
}

TRACEPOINT(add_task_new)
{
    int64_t tid = values[0].number;
    tkl_linux_task_new(points->kernel, origin, tid, comm_of(points, tid, values[2].text),
                       (uint64_t)values[1].number);
    return true;
}

TRACEPOINT(add_task_rename)
{
    int64_t tid = values[1].is_present ? values[1].number : origin->tid;
    tkl_linux_thread(points->kernel, tid, comm_of(points, tid, values[0].text));
    return true;
}

TRACEPOINT(add_task_free)
{
    tkl_linux_task_free(points->kernel, origin->ts, values[0].number);
    return true;
}

TRACEPOINT(add_print)
{
    struct tkl_str text = values[0].text;
    text.size -= text.size && text.data[text.size - 1] == '\n';
    tkl_linux_print(points->kernel, origin, text);
    return true;
}

TRACEPOINT(add_cpu_frequency)
{
    tkl_linux_cpu_frequency(points->kernel, origin->ts, (uint32_t)values[1].number,
                            (uint64_t)values[0].number);
    return true;
}

TRACEPOINT(add_cpu_idle)
{
    tkl_linux_cpu_idle(points->kernel, origin->ts, (uint32_t)values[1].number,
                       (uint32_t)values[0].number);
    return true;
}

TRACEPOINT(add_gpu_frequency)
{
    tkl_linux_gpu_frequency(points->kernel, origin->ts, (uint32_t)values[1].number,
                            (uint64_t)values[0].number);
    return true;
}

TRACEPOINT(add_clock_rate)
{
    tkl_linux_clock_rate(points->kernel, origin->ts, values[1].text, (uint64_t)values[0].number);
    return true;
}

static bool add_reading(struct tkl_builder *builder, int64_t ts,
                        const struct tkl_tracepoint_value *values, const char *what)
{
    tkl_name_id name =
        tkl_builder_intern_printf(builder, "%.*s %s", TKL_STR_ARGS(values[1].text), what);
    tkl_builder_counter(builder, tkl_builder_counter_track(builder, TKL_NONE, name), ts,
                        (double)values[0].number);
    return true;
}

TRACEPOINT(add_temperature)
{
    return add_reading(points->builder, origin->ts, values, "Temperature");
}

TRACEPOINT(add_cooling)
{
    return add_reading(points->builder, origin->ts, values, "Cooling Device");
}

static uint64_t fence_key(const struct tkl_tracepoint_value *values)
{
    return tkl_gpu_fence((uint64_t)values[0].number, (uint64_t)values[1].number);
}

static struct tkl_linux_fence fence_of(const struct tkl_tracepoint_value *values)
{
    return (struct tkl_linux_fence){values[2].text, (uint32_t)values[0].number,
                                    (uint32_t)values[1].number};
}

TRACEPOINT(add_fence_init)
{
    struct tkl_linux_fence fence = fence_of(values);
    tkl_linux_fence_init(points->kernel, origin->ts, &fence);
    return true;
}

TRACEPOINT(add_job_done)
{
    return tkl_gpu_signal(points->gpu, origin->ts, TKL_GPU_BY_FENCE, fence_key(values));
}

TRACEPOINT(add_fence_signaled)
{
    struct tkl_linux_fence fence = fence_of(values);
    tkl_linux_fence_signaled(points->kernel, origin->ts, &fence);
    return add_job_done(points, origin, values);
}

TRACEPOINT(add_job_done_at_address)
{
    return tkl_gpu_signal(points->gpu, origin->ts, TKL_GPU_BY_ADDRESS, (uint64_t)values[0].number);
}

// The fence is an address in the events that have no sequence number.
static struct tkl_gpu_job job_of(const struct tkl_tracepoint_value *values)
{
    bool has_seqno = values[1].is_present;
    return (struct tkl_gpu_job){has_seqno ? TKL_GPU_BY_FENCE : TKL_GPU_BY_ADDRESS,
                                has_seqno ? fence_key(values) : (uint64_t)values[0].number,
                                values[3].is_present ? values[3].number : TKL_NONE, values[2].text,
                                values[4].text};
}

TRACEPOINT(add_job_submit)
{
    struct tkl_gpu_job job = job_of(values);
    tkl_gpu_submit(points->gpu, origin->ts, tkl_linux_thread(points->kernel, origin->tid, 0), &job);
    return true;
}

TRACEPOINT(add_job_run)
{
    struct tkl_gpu_job job = job_of(values);
    tkl_gpu_hand_over(points->gpu, origin->ts, &job);
    return true;
}

TRACEPOINT(add_vblank)
{
    tkl_gpu_vblank(points->gpu, origin->ts, (uint32_t)values[0].number, (uint32_t)values[1].number);
    return true;
}

// clang-format off
#define NUMBER(name, ...) {name, TKL_SYNTAX_DECIMAL, __VA_ARGS__}
#define HEX(name)         {name, TKL_SYNTAX_HEX}
#define TEXT(name, ...)   {name, TKL_SYNTAX_TEXT, __VA_ARGS__}
#define SEQNO(name)       {name, TKL_SYNTAX_SEQNO, "fence"}

#define TASK       {{"pid"}, TEXT("comm", NULL)}
#define FENCE      {{"context"}, {"seqno"}, TEXT("timeline", NULL)}
#define AMDGPU_JOB {NUMBER("context", "fence"), SEQNO("seqno"), TEXT("timeline", NULL), {"sched_job_id", .alias = "sched_job"}}
#define OLD_JOB    {HEX("fence"), {"seqno"}, TEXT("name", "ring"), {"id"}}
#define NEW_JOB    {NUMBER("fence_context", "fence"), SEQNO("fence_seqno"), TEXT("name", "ring"), {"id"}, TEXT("dev", NULL)}

static const struct tkl_tracepoint tracepoints[] = {
    {"sched_switch", add_switch, 4, {{"prev_pid"}, TEXT("prev_state", NULL), {"next_pid"}, {"next_prio"},
                                     TEXT("prev_comm", NULL), TEXT("next_comm", NULL)}},
    {"sched_waking", add_waking, 1, TASK},
    {"sched_wakeup", add_wakeup, 1, TASK},
    {"sched_wakeup_new", add_wakeup_new, 1, TASK},
    {"sched_blocked_reason", add_blocked_reason, 2, {{"pid"}, NUMBER("io_wait", "iowait"), TEXT("caller", NULL)}},
    {"sched_stat_iowait", add_io_wait, 1, TASK},
    {"task_newtask", add_task_new, 2, {{"pid"}, HEX("clone_flags"), TEXT("comm", NULL)}},
    {"task_rename", add_task_rename, 1, {TEXT("newcomm", NULL), {"pid"}}},
    {"sched_process_free", add_task_free, 1, TASK},
    {"print", add_print, 1, {TEXT("buf", NULL)}},

    {"cpu_frequency", add_cpu_frequency, 2, {{"state"}, {"cpu_id"}}},
    {"cpu_idle", add_cpu_idle, 2, {{"state"}, {"cpu_id"}}},
    {"gpu_frequency", add_gpu_frequency, 2, {{"state"}, {"gpu_id"}}},
    {"clock_set_rate", add_clock_rate, 2, {{"state"}, TEXT("name", NULL)}},
    {"thermal_temperature", add_temperature, 2, {{"temp"}, TEXT("thermal_zone", NULL)}},
    {"cdev_update", add_cooling, 2, {{"target"}, TEXT("type", NULL)}},

    {"dma_fence_init", add_fence_init, 3, FENCE},
    {"fence_init", add_fence_init, 3, FENCE},
    {"dma_fence_signaled", add_fence_signaled, 2, FENCE},
    {"fence_signaled", add_fence_signaled, 2, FENCE},
    {"amdgpu_cs_ioctl", add_job_submit, 2, AMDGPU_JOB},
    {"amdgpu_sched_run_job", add_job_run, 2, AMDGPU_JOB},
    {"drm_sched_job", add_job_submit, 1, OLD_JOB},
    {"drm_run_job", add_job_run, 1, OLD_JOB},
    {"drm_sched_process_job", add_job_done_at_address, 1, {HEX("fence")}},
    {"drm_sched_job_queue", add_job_submit, 2, NEW_JOB},
    {"drm_sched_job_run", add_job_run, 2, NEW_JOB},
    {"drm_sched_job_done", add_job_done, 2, {NUMBER("fence_context", "fence"), SEQNO("fence_seqno")}},
    {"drm_vblank_event", add_vblank, 2, {{"crtc"}, {"seq"}}},
};
// clang-format on

const struct tkl_tracepoint *tkl_tracepoint_named(struct tkl_str name)
{
    for (size_t i = 0; i < TKL_COUNT_OF(tracepoints); i++) {
        if (tkl_str_is(name, tracepoints[i].name))
            return &tracepoints[i];
    }
    return NULL;
}

static unsigned digit_value(char c)
{
    unsigned digit = (unsigned)c - '0', letter = ((unsigned)c | 0x20) - 'a';
    return digit < 10 ? digit : letter < 6 ? letter + 10 : 16;
}

struct tkl_tracepoint_value tkl_tracepoint_parse(const struct tkl_tracepoint_field *field,
                                                 struct tkl_str text)
{
    if (field->syntax == TKL_SYNTAX_TEXT) {
        text.size -= text.size && text.data[text.size - 1] == ',';
        return (struct tkl_tracepoint_value){true, .text = text};
    }
    size_t context_size = field->syntax == TKL_SYNTAX_SEQNO ? tkl_str_until(text, ':').size : 0;
    if (context_size && context_size < text.size)
        text = tkl_str_skip(text, context_size + 1);
    bool is_negative = tkl_str_starts(text, TKL_STR("-"));
    bool has_prefix = tkl_str_starts(text, TKL_STR("0x"));
    unsigned base = has_prefix || field->syntax == TKL_SYNTAX_HEX ? 16 : 10;
    size_t start = has_prefix ? 2 : is_negative, i = start;
    uint64_t sum = 0;
    for (unsigned digit; i < text.size && (digit = digit_value(text.data[i])) < base; i++)
        sum = sum * base + digit;
    return (struct tkl_tracepoint_value){i > start, (int64_t)(is_negative ? -sum : sum)};
}

bool tkl_tracepoints_add(struct tkl_tracepoints *points, const struct tkl_tracepoint *point,
                         const struct tkl_linux_origin *origin,
                         const struct tkl_tracepoint_value values[TKL_TRACEPOINT_FIELDS])
{
    for (size_t i = 0; i < point->required; i++) {
        if (!values[i].is_present)
            return false;
    }
    return point->add(points, origin, values);
}

void tkl_tracepoints_lost(struct tkl_tracepoints *points, const struct tkl_linux_origin *origin)
{
    tkl_linux_lost(points->kernel, origin);
    tkl_gpu_lose(points->gpu);
}

bool tkl_tracepoints_init(struct tkl_tracepoints *points, struct tkl_builder *builder,
                          struct tkl_str release)
{
    *points = (struct tkl_tracepoints){builder, tkl_linux_create(builder, release)};
    points->gpu = tkl_gpu_create(builder);
    points->comms = calloc(RECENT_COMMS, sizeof *points->comms);
    return tkl_builder_allocated(builder, points->kernel && points->gpu && points->comms);
}

void tkl_tracepoints_finish(struct tkl_tracepoints *points)
{
    tkl_gpu_finish(points->gpu);
    tkl_linux_finish(points->kernel);
    free(points->comms);
    *points = (struct tkl_tracepoints){0};
}
