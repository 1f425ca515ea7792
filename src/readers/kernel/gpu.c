#include "readers/kernel/gpu.h"

#include "base/array.h"
#include "base/map.h"
#include "model/args.h"
#include "model/spans.h"

#define MAX_LANES 256                       // of a ring's queue; further jobs share the last
#define FLOW_IDS (UINT64_C(0x677075) << 40) // apart from the ids that programs choose

// The kinds of key in `index`, which go on from enum tkl_gpu_key.
enum {
    JOB_BY_ID = TKL_GPU_BY_ADDRESS + 1,
    RING_BY_NAME,
    SUBMIT_TRACK,
    VBLANK_TRACK,
};

struct job {
    uint64_t number; // from 1; 0 once it has been written
    int64_t submit_ts, hand_over_ts, id;
    uint64_t fences[2]; // by enum tkl_gpu_key
    bool has_fence[2], is_submitted, is_handed_over, has_flow;
    tkl_name_id ring, device;
};

struct lane {
    int64_t track, free_ts;
};

struct ring {
    tkl_name_id name, running, queued;
    struct lane hardware;
    int64_t done_ts; // when the latest job to finish was handed over
    TKL_ARRAY(struct lane) queue;
};

struct tkl_gpu {
    struct tkl_builder *builder;
    struct tkl_map index;
    TKL_ARRAY(struct job) jobs; // circular, by number
    uint64_t job_count, settled_count;
    TKL_ARRAY(struct ring) rings;
    struct tkl_buffer args;
};

static uint64_t kind_of(unsigned kind, uint64_t detail)
{
    return detail << 3 | kind;
}

static void set_index(struct tkl_gpu *gpu, uint64_t kind, uint64_t key, uint64_t value)
{
    tkl_builder_allocated(gpu->builder, tkl_map_set(&gpu->index, kind, key, value));
}

static tkl_name_id site(struct tkl_gpu *gpu, tkl_name_id name)
{
    return tkl_builder_site(gpu->builder,
                            (struct tkl_site){name, tkl_builder_intern_text(gpu->builder, "gpu")});
}

static void put_arg(struct tkl_gpu *gpu, const char *key, enum tkl_arg_type type, uint64_t value)
{
    tkl_args_put(&gpu->args, (struct tkl_arg){tkl_builder_intern_text(gpu->builder, key), type,
                                              .integer = (int64_t)value});
    tkl_builder_allocated(gpu->builder, !gpu->args.failed);
}

// NULL when memory runs out.
static struct ring *ring_of(struct tkl_gpu *gpu, const struct job *job)
{
    struct tkl_builder *builder = gpu->builder;
    uint64_t kind = kind_of(RING_BY_NAME, job->ring);
    size_t number = tkl_map_get(&gpu->index, kind, job->device);
    if (number)
        return &gpu->rings.items[number - 1];
    // The first device with a ring of this name also takes the jobs that name no device.
    size_t first = tkl_map_get(&gpu->index, kind, 0);
    struct tkl_str name = job->ring ? tkl_builder_text(builder, job->ring) : TKL_STR("gpu");
    struct ring ring = {tkl_builder_intern(builder, name), .done_ts = INT64_MIN};
    if (first) {
        struct tkl_str device = tkl_builder_text(builder, job->device);
        ring.name = tkl_builder_intern_printf(builder, "%.*s (%.*s)", TKL_STR_ARGS(name),
                                              TKL_STR_ARGS(device));
    }
    ring.running = site(gpu, tkl_builder_intern_printf(builder, "%.*s job", TKL_STR_ARGS(name)));
    ring.queued = site(gpu, tkl_builder_intern_printf(builder, "%.*s queued", TKL_STR_ARGS(name)));
    ring.hardware = (struct lane){tkl_builder_add_track(builder, "gpu_ring", ring.name), INT64_MIN};
    if (!tkl_builder_allocated(builder, tkl_array_push(&gpu->rings, ring)))
        return NULL;
    set_index(gpu, kind, job->device, gpu->rings.count);
    set_index(gpu, kind, 0, first ? first : gpu->rings.count);
    return &gpu->rings.items[gpu->rings.count - 1];
}

// The first track of the queue that has been free since `ts`; NULL when memory runs out.
static struct lane *queue_lane(struct tkl_gpu *gpu, struct ring *ring, int64_t ts)
{
    for (size_t i = 0; i < ring->queue.count; i++) {
        if (ring->queue.items[i].free_ts <= ts || i + 1 == MAX_LANES)
            return &ring->queue.items[i];
    }
    struct tkl_builder *builder = gpu->builder;
    struct tkl_str of = tkl_builder_text(builder, ring->name);
    tkl_name_id name = tkl_builder_intern_printf(builder, "%.*s queue", TKL_STR_ARGS(of));
    struct lane lane = {tkl_builder_add_track(builder, "gpu_ring_queue", name), INT64_MIN};
    tkl_builder_track(builder, lane.track)->parent_id = ring->hardware.track;
    if (!tkl_builder_allocated(builder, tkl_array_push(&ring->queue, lane)))
        return NULL;
    return &ring->queue.items[ring->queue.count - 1];
}

static void describe(struct tkl_gpu *gpu, const struct job *job)
{
    gpu->args.size = 0;
    if (job->has_fence[TKL_GPU_BY_FENCE]) {
        put_arg(gpu, "context", TKL_ARG_TYPE_UINT, job->fences[TKL_GPU_BY_FENCE] >> 32);
        put_arg(gpu, "seqno", TKL_ARG_TYPE_UINT, (uint32_t)job->fences[TKL_GPU_BY_FENCE]);
    }
    if (job->id != TKL_NONE)
        put_arg(gpu, "id", TKL_ARG_TYPE_UINT, (uint64_t)job->id);
}

static void add_zone(struct tkl_gpu *gpu, const struct job *job, struct lane *lane,
                     struct tkl_span span, bool is_last)
{
    struct tkl_flow_mark mark = {FLOW_IDS + job->number,
                                 TKL_FLOW_ARRIVES | (is_last ? TKL_FLOW_ENDS : 0), 1 + is_last};
    span.args = tkl_buffer_str(&gpu->args);
    span.marks = &mark;
    span.mark_count = job->has_flow;
    tkl_builder_span(gpu->builder, lane->track, &span);
    int64_t end_ts = tkl_add_clamped(span.ts, span.dur < 0 ? 1 : span.dur);
    lane->free_ts = TKL_MAX(lane->free_ts, end_ts);
    if (span.dur < 0) // so that later jobs are not taken to be inside it
        tkl_builder_span(gpu->builder, lane->track, &(struct tkl_span){TKL_SPAN_GAP, end_ts});
}

static struct tkl_span whole(tkl_name_id name, int64_t ts, const int64_t *end_ts)
{
    int64_t dur = end_ts ? TKL_MAX(tkl_sub_clamped(*end_ts, ts), 0) : TKL_UNFINISHED;
    return (struct tkl_span){TKL_SPAN_WHOLE, ts, dur, name};
}

// No event marks a job's start: it is the later of its hand-over and the end of the one before.
static void write_job(struct tkl_gpu *gpu, const struct job *job, const int64_t *end_ts)
{
    struct ring *ring = ring_of(gpu, job);
    if (!ring)
        return;
    describe(gpu, job);
    bool has_run = job->is_handed_over || end_ts;
    int64_t start_ts = job->is_handed_over ? job->hand_over_ts : job->submit_ts;
    // A job whose end was missed has been overtaken, and did not wait for those that came later.
    bool is_overtaken = !end_ts && start_ts < ring->done_ts;
    if (end_ts)
        ring->done_ts = start_ts;
    if (!is_overtaken)
        start_ts = TKL_MAX(start_ts, ring->hardware.free_ts);
    struct lane *lane = job->is_submitted ? queue_lane(gpu, ring, job->submit_ts) : NULL;
    if (lane)
        add_zone(gpu, job, lane, whole(ring->queued, job->submit_ts, has_run ? &start_ts : NULL),
                 !has_run);
    if (has_run)
        add_zone(gpu, job, &ring->hardware, whole(ring->running, start_ts, end_ts), true);
}

// `end_ts` is NULL for a job whose end is not known.
static void settle(struct tkl_gpu *gpu, struct job *job, const int64_t *end_ts)
{
    if (!job->number)
        return;
    write_job(gpu, job, end_ts);
    for (unsigned by = 0; by < TKL_COUNT_OF(job->fences); by++) {
        if (job->has_fence[by])
            set_index(gpu, by, job->fences[by], 0);
    }
    if (job->id != TKL_NONE)
        set_index(gpu, kind_of(JOB_BY_ID, job->ring), (uint64_t)job->id, 0);
    job->number = 0;
}

static struct job *job_numbered(struct tkl_gpu *gpu, uint64_t number)
{
    return number ? &gpu->jobs.items[(number - 1) % TKL_MAX_GPU_JOBS] : NULL;
}

static struct job *new_job(struct tkl_gpu *gpu, tkl_name_id ring)
{
    size_t slots = TKL_MIN(gpu->job_count + 1, TKL_MAX_GPU_JOBS);
    if (!tkl_builder_allocated(gpu->builder, tkl_array_extend(&gpu->jobs, slots)))
        return NULL;
    struct job *job = job_numbered(gpu, ++gpu->job_count);
    settle(gpu, job, NULL);
    *job = (struct job){gpu->job_count, .id = TKL_NONE, .ring = ring};
    return job;
}

// The job that an event speaks of, made on first use; NULL when memory runs out.
static struct job *job_of(struct tkl_gpu *gpu, const struct tkl_gpu_job *event)
{
    struct tkl_builder *builder = gpu->builder;
    tkl_name_id ring = event->ring.size ? tkl_builder_intern(builder, event->ring) : 0;
    struct job *job = job_numbered(gpu, tkl_map_get(&gpu->index, event->by, event->fence));
    if (job && event->by == TKL_GPU_BY_ADDRESS && job->id != event->id) {
        settle(gpu, job, NULL); // its fence has been freed and used again
        job = NULL;
    }
    uint64_t by_id = kind_of(JOB_BY_ID, ring);
    if (!job) {
        job = job_numbered(gpu, tkl_map_get(&gpu->index, by_id, (uint64_t)event->id));
        job = job && !job->has_fence[event->by] ? job : new_job(gpu, ring);
    }
    if (!job)
        return NULL;
    job->has_fence[event->by] = true;
    job->fences[event->by] = event->fence;
    set_index(gpu, event->by, event->fence, job->number);
    if (job->id == TKL_NONE && event->id != TKL_NONE && job->ring == ring) {
        job->id = event->id;
        set_index(gpu, by_id, (uint64_t)job->id, job->number);
    }
    if (event->device.size)
        job->device = tkl_builder_intern(builder, event->device);
    return job;
}

static int64_t track_of(struct tkl_gpu *gpu, unsigned kind, int64_t owner)
{
    struct tkl_builder *builder = gpu->builder;
    int64_t track = (int64_t)tkl_map_get(&gpu->index, kind, (uint64_t)owner) - 1;
    if (track != TKL_NONE)
        return track;
    if (kind == SUBMIT_TRACK) {
        track = tkl_builder_add_track(builder, "gpu_submit", 0);
        tkl_builder_track(builder, track)->utid = owner;
    } else {
        tkl_name_id name = tkl_builder_intern_printf(builder, "vblank-%u", (unsigned)owner);
        track = tkl_builder_add_track(builder, "drm_vblank", name);
    }
    set_index(gpu, kind, (uint64_t)owner, (uint64_t)track + 1);
    return track;
}

static struct tkl_span instant(struct tkl_gpu *gpu, int64_t ts, const char *name)
{
    return (struct tkl_span){TKL_SPAN_INSTANT, ts, 0,
                             site(gpu, tkl_builder_intern_text(gpu->builder, name)),
                             tkl_buffer_str(&gpu->args)};
}

void tkl_gpu_submit(struct tkl_gpu *gpu, int64_t ts, int64_t utid, const struct tkl_gpu_job *event)
{
    struct job *job = job_of(gpu, event);
    if (!job || job->is_submitted || job->is_handed_over)
        return;
    job->is_submitted = true;
    job->submit_ts = ts;
    job->has_flow = utid != TKL_NONE;
    if (!job->has_flow)
        return;
    describe(gpu, job);
    struct tkl_flow_mark mark = {FLOW_IDS + job->number, TKL_FLOW_LEAVES};
    struct tkl_span span = instant(gpu, ts, "gpu submit");
    span.marks = &mark;
    span.mark_count = 1;
    tkl_builder_span(gpu->builder, track_of(gpu, SUBMIT_TRACK, utid), &span);
}

void tkl_gpu_hand_over(struct tkl_gpu *gpu, int64_t ts, const struct tkl_gpu_job *event)
{
    struct job *job = job_of(gpu, event);
    if (job && !job->is_handed_over) {
        job->is_handed_over = true;
        job->hand_over_ts = ts;
    }
}

bool tkl_gpu_signal(struct tkl_gpu *gpu, int64_t ts, enum tkl_gpu_key by, uint64_t fence)
{
    struct job *job = job_numbered(gpu, tkl_map_get(&gpu->index, by, fence));
    if (job)
        settle(gpu, job, &ts);
    return job != NULL;
}

void tkl_gpu_lose(struct tkl_gpu *gpu)
{
    gpu->settled_count = TKL_MAX(gpu->settled_count, gpu->job_count - gpu->jobs.count);
    while (gpu->settled_count < gpu->job_count)
        settle(gpu, job_numbered(gpu, ++gpu->settled_count), NULL);
}

void tkl_gpu_vblank(struct tkl_gpu *gpu, int64_t ts, uint32_t crtc, uint32_t sequence)
{
    gpu->args.size = 0;
    put_arg(gpu, "seq", TKL_ARG_TYPE_UINT, sequence);
    struct tkl_span span = instant(gpu, ts, "vblank");
    tkl_builder_span(gpu->builder, track_of(gpu, VBLANK_TRACK, crtc), &span);
}

struct tkl_gpu *tkl_gpu_create(struct tkl_builder *builder)
{
    struct tkl_gpu *gpu = calloc(1, sizeof *gpu);
    if (tkl_builder_allocated(builder, gpu != NULL) && gpu)
        gpu->builder = builder;
    return gpu;
}

void tkl_gpu_finish(struct tkl_gpu *gpu)
{
    if (!gpu)
        return;
    tkl_gpu_lose(gpu);
    for (size_t i = 0; i < gpu->rings.count; i++)
        free(gpu->rings.items[i].queue.items);
    free(gpu->rings.items);
    free(gpu->jobs.items);
    tkl_map_deinit(&gpu->index);
    tkl_buffer_deinit(&gpu->args);
    free(gpu);
}
