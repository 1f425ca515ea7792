// Sums a trace's zones into the cells of a run. A zone belongs to the frame in which it began.
#include "analysis/diff/run.h"
#include "analysis/zone_scan.h"
#include "base/random.h"
#include "os/pool.h"

enum {
    ROWS = TKL_DIFF_STRETCHES + TKL_DIFF_SAMPLES,
    MAX_SEGMENTS = TKL_DIFF_STRETCHES + 2 * TKL_DIFF_SAMPLES,
    EARLY_CALLS = 16,
    AHEAD = 4,
    MANY_ZONES = 10000000,
    QUICK_CELLS = 300000,
    USEFUL_SAMPLES = 3 * TKL_DIFF_STRETCHES,
};

// Segments divide the run's time. Each is a sampled frame, or frames of one stretch between those.
struct layout {
    struct tkl_diff_run run;
    const struct tkl_frame *frames; // NULL if there are only steps
    int64_t start_ts, end_ts;
    size_t segment_count;
    struct segment {
        size_t first_frame;
        int64_t ts;
        size_t row; // a stretch, or TKL_DIFF_STRETCHES + a sample
    } segments[MAX_SEGMENTS + 1];
};

typedef TKL_ARRAY(struct tkl_diff_cell) cell_row; // by column

// A name's first calls, packed.
struct early_calls {
    tkl_name_id name; // plain
    uint32_t count;
    union {
        uint64_t only;
        uint64_t *listed;
    };
};

// Names that are made at run time are many, and most are seldom used. So a name gets a column of
// cells only once its calls are too many to list.
struct worker {
    TKL_ARRAY(struct early_calls) early;
    struct tkl_arena arena;
    uint32_t *early_of;  // by plain name; both count from 1
    uint32_t *column_of; // by name, whether plain or a site
    uint32_t column_count;
    cell_row rows[ROWS];
};

struct job {
    struct tkl_trace *trace;
    struct tkl_diff *diff;
    const struct layout *layout;
    struct tkl_filter range; // the trace's own
    struct tkl_str place;
    size_t name_count;
    bool failed;
    struct worker workers[TKL_MAX_WORKERS];
};

static int64_t frame_start(const struct layout *layout, size_t frame)
{
    return frame == layout->run.frame_count ? layout->end_ts
           : layout->frames                 ? layout->frames[frame].ts
                            : layout->start_ts + (int64_t)frame * layout->run.step_ns;
}

// Frames that the filter cuts would lack some of their zones.
static void span_frames(struct layout *layout, const struct tkl_frame_times *times,
                        const struct tkl_filter *filter)
{
    const struct tkl_frame *first = times->frames.items, *last = first + times->frames.count - 1;
    while (first < last && first->ts < filter->from_ts)
        first++;
    while (first < last && tkl_add_clamped(last->ts, last->dur) > filter->to_ts)
        last--;
    layout->frames = first;
    layout->run.frame_count = (size_t)(last - first) + 1;
    layout->start_ts = first->ts;
    layout->end_ts = tkl_add_clamped(last->ts, last->dur);
}

// Every run takes the first one's step, so that their samples are alike.
static void span_steps(struct layout *layout, const struct tkl_diff *diff, struct tkl_bounds bounds,
                       const struct tkl_filter *filter)
{
    layout->start_ts = TKL_MAX(bounds.start_ts, filter->from_ts);
    layout->end_ts = TKL_MIN(tkl_add_clamped(bounds.end_ts, 1), filter->to_ts);
    layout->end_ts = TKL_MAX(layout->end_ts, layout->start_ts);
    int64_t duration_ns = tkl_sub_clamped(layout->end_ts, layout->start_ts);
    layout->run.step_ns =
        diff->runs.count ? diff->runs.items[0].step_ns : TKL_MAX(duration_ns / TKL_DIFF_SAMPLES, 1);
    layout->run.frame_count = (size_t)TKL_MAX(duration_ns / layout->run.step_ns, 1);
}

// Each sample takes a cell for each name, so a large trace with very many gets fewer.
static size_t affordable_samples(struct tkl_trace *trace)
{
    size_t zones = (size_t)tkl_trace_row_count(trace, TKL_KIND_ZONES);
    size_t names = TKL_MAX(TKL_MIN(tkl_trace_name_count(trace), zones), 1);
    size_t fit = tkl_trace_memory_budget(trace) /
                 (names * tkl_worker_count() * sizeof(struct tkl_diff_cell));
    size_t quick = zones < MANY_ZONES ? SIZE_MAX : TKL_MAX(QUICK_CELLS / names, USEFUL_SAMPLES);
    return TKL_MIN(TKL_MIN(quick, fit), TKL_DIFF_SAMPLES);
}

static void add_segment(struct layout *layout, size_t frame, size_t row)
{
    layout->segments[layout->segment_count++] =
        (struct segment){frame, frame_start(layout, frame), row};
}

// Samples fall at random within even shares of a stretch, so that no rhythm of the game is missed.
static void divide(struct layout *layout, size_t samples)
{
    struct tkl_diff_run *run = &layout->run;
    run->duration_ns = tkl_sub_clamped(layout->end_ts, layout->start_ts);
    run->stretch_count = TKL_MIN(run->frame_count, TKL_DIFF_STRETCHES);
    uint64_t seed = 0;
    for (size_t stretch = 0; stretch < run->stretch_count; stretch++) {
        int64_t all = (int64_t)run->frame_count, parts = (int64_t)run->stretch_count;
        size_t first = (size_t)tkl_scale(all, stretch, parts), next = first;
        size_t end = (size_t)tkl_scale(all, stretch + 1, parts);
        run->stretch_frames[stretch] = end - first;
        run->stretch_ns[stretch] =
            tkl_sub_clamped(frame_start(layout, end), frame_start(layout, first));
        size_t shares = TKL_MIN(samples / TKL_DIFF_STRETCHES, end - first);
        for (size_t i = 0; i < shares; i++) {
            size_t from = i * (end - first) / shares, to = (i + 1) * (end - first) / shares;
            size_t frame = first + from + tkl_random_below(&seed, to - from);
            if (frame > next)
                add_segment(layout, next, stretch);
            add_segment(layout, frame, TKL_DIFF_STRETCHES + run->sample_count);
            run->sample_stretch[run->sample_count++] = (uint8_t)stretch;
            next = frame + 1;
        }
        if (next < end)
            add_segment(layout, next, stretch);
    }
    layout->segments[layout->segment_count] = (struct segment){run->frame_count, layout->end_ts};
}

static bool add_frames(struct tkl_diff *diff, const struct layout *layout)
{
    struct tkl_diff_cells cells = {0};
    for (size_t i = 0; i < layout->segment_count; i++) {
        const struct segment *segment = &layout->segments[i];
        for (size_t frame = segment->first_frame; frame < segment[1].first_frame; frame++)
            tkl_diff_cells_add(&cells, &layout->run, segment->row,
                               (struct tkl_diff_cell){layout->frames[frame].dur, 1});
    }
    return tkl_diff_add_frames(diff, &cells);
}

static uint64_t *calls_of(struct early_calls *early)
{
    return early->count > 1 ? early->listed : &early->only;
}

static bool list_call(struct early_calls *early, uint64_t call, struct tkl_arena *arena)
{
    if (early->count == 1) {
        uint64_t *listed = tkl_arena_new(arena, uint64_t, EARLY_CALLS);
        if (!listed)
            return false;
        listed[0] = early->only;
        early->listed = listed;
    }
    early->count++;
    calls_of(early)[early->count - 1] = call;
    return true;
}

// Early calls are three cache misses away. Each is started for a name that is a step further off.
static TKL_INLINE void prefetch_calls(const struct worker *worker, tkl_name_id soon,
                                      tkl_name_id later, tkl_name_id last)
{
    TKL_PREFETCH(&worker->early_of[last]);
    TKL_PREFETCH(&worker->column_of[last]);
    if (worker->early_of[later])
        TKL_PREFETCH(&worker->early.items[worker->early_of[later] - 1]);
    if (worker->early_of[soon]) {
        struct early_calls *early = &worker->early.items[worker->early_of[soon] - 1];
        TKL_PREFETCH(calls_of(early));
        TKL_PREFETCH(calls_of(early) + early->count);
    }
}

// For a name that has no column yet.
static TKL_NOINLINE bool add_early_call(struct tkl_trace *trace, struct worker *worker, size_t row,
                                        tkl_name_id name, int64_t self_ns)
{
    tkl_name_id plain = worker->early_of[name] ? name : tkl_trace_plain_name(trace, name);
    if (!worker->early_of[plain]) {
        if (!tkl_array_push(&worker->early, (struct early_calls){plain}))
            return false;
        worker->early_of[plain] = (uint32_t)worker->early.count;
    }
    struct early_calls *early = &worker->early.items[worker->early_of[plain] - 1];
    if (early->count < EARLY_CALLS && self_ns <= TKL_DIFF_LONGEST_PACKED_NS)
        return list_call(early, tkl_diff_pack_call(self_ns, row), &worker->arena);
    if (!worker->column_of[plain])
        worker->column_of[plain] = ++worker->column_count;
    uint32_t column = worker->column_of[name] = worker->column_of[plain];
    if (!tkl_array_extend(&worker->rows[row], worker->column_count + 1))
        return false;
    tkl_diff_cell_add(&worker->rows[row].items[column], (struct tkl_diff_cell){self_ns, 1});
    return true;
}

static bool add_slices(struct tkl_trace *trace, struct worker *worker, size_t row,
                       const struct tkl_slices *slices, size_t first, size_t end)
{
    if (!tkl_array_extend(&worker->rows[row], worker->column_count + 1))
        return false;
    const tkl_name_id *names = slices->name;
    const int64_t *self_dur = slices->self_dur;
    const uint32_t *column_of = worker->column_of;
    struct tkl_diff_cell *cells = worker->rows[row].items;
    for (size_t i = first; i < end; i++) {
        if (TKL_UNLIKELY(self_dur[i] < 0))
            continue;
        uint32_t column = column_of[names[i]];
        if (TKL_LIKELY(column)) {
            tkl_diff_cell_add(&cells[column], (struct tkl_diff_cell){self_dur[i], 1});
            continue;
        }
        if (i + 3 * AHEAD < end)
            prefetch_calls(worker, names[i + AHEAD], names[i + 2 * AHEAD], names[i + 3 * AHEAD]);
        if (!add_early_call(trace, worker, row, names[i], self_dur[i]))
            return false;
        cells = worker->rows[row].items;
    }
    return true;
}

// A zone that reaches out of an excerpt has lost children, whose time would pass for its own.
static bool add_slices_within(struct tkl_trace *trace, struct worker *worker, size_t row,
                              const struct tkl_slices *slices, size_t first, size_t end,
                              const struct tkl_filter *range)
{
    for (size_t i = first; tkl_filter_limits_time(range) && i < end; i++) {
        if (slices->ts[i] >= range->from_ts && slices->end_ts[i] <= range->to_ts)
            continue;
        if (!add_slices(trace, worker, row, slices, first, i))
            return false;
        first = i + 1;
    }
    return add_slices(trace, worker, row, slices, first, end);
}

static bool prepare_worker(struct worker *worker, size_t name_count)
{
    if (!worker->early_of)
        worker->early_of = calloc(name_count, sizeof *worker->early_of);
    if (!worker->column_of)
        worker->column_of = calloc(name_count, sizeof *worker->column_of);
    return worker->early_of && worker->column_of;
}

static bool visit_block(void *context, const struct tkl_zone_visit *visit, struct tkl_error *err)
{
    struct job *job = context;
    struct worker *worker = &job->workers[visit->worker];
    const struct tkl_slices *slices = visit->slices;
    const struct segment *segments = job->layout->segments;
    size_t edges = job->layout->segment_count + 1;
    if (!prepare_worker(worker, job->name_count))
        return tkl_fail_memory(err);
    struct tkl_filter range = job->range;
    tkl_filter_narrow_to_track(&range, job->trace, visit->stream->owner);
    for (size_t first = slices->own; first < slices->count;) {
        TKL_BISECT(next, edges, segments[at].ts > slices->ts[first])
        if (next == edges)
            break;
        TKL_BISECT(more, slices->count - first - 1, slices->ts[first + 1 + at] >= segments[next].ts)
        size_t end = first + 1 + more;
        if (next && !add_slices_within(job->trace, worker, segments[next - 1].row, slices, first,
                                       end, &range))
            return tkl_fail_memory(err);
        first = end;
    }
    return true;
}

// Takes the name from every worker that met it, so that it is gathered only once. False if none
// did.
static bool gather(struct job *job, tkl_name_id name, struct tkl_diff_cells *cells)
{
    bool is_met = false;
    const struct tkl_diff_run *run = &job->layout->run;
    for (struct worker *worker = job->workers; worker < job->workers + TKL_MAX_WORKERS; worker++) {
        if (!worker->early_of || !worker->early_of[name])
            continue;
        if (!is_met)
            tkl_diff_cells_clear(cells, run);
        is_met = true;
        struct early_calls *early = &worker->early.items[worker->early_of[name] - 1];
        for (const uint64_t *call = calls_of(early); call < calls_of(early) + early->count; call++)
            tkl_diff_cells_add_call(cells, run, *call);
        uint32_t column = worker->column_of[name];
        for (size_t row = 0; column && row < TKL_DIFF_STRETCHES + run->sample_count; row++) {
            if (column < worker->rows[row].count)
                tkl_diff_cells_add(cells, run, row, worker->rows[row].items[column]);
        }
        worker->early_of[name] = 0;
    }
    return is_met;
}

static void add_zone(void *context, tkl_name_id id, const struct tkl_name *name)
{
    struct job *job = context;
    if (id >= job->name_count)
        return;
    if (id + 3 * AHEAD < job->name_count) {
        for (size_t i = 0; i < TKL_MAX_WORKERS; i++) {
            if (job->workers[i].early.count)
                prefetch_calls(&job->workers[i], id + AHEAD, id + 2 * AHEAD, id + 3 * AHEAD);
        }
    }
    struct tkl_diff_cells cells;
    if (!job->failed && gather(job, id, &cells))
        job->failed = !tkl_diff_add_zone(job->diff, tkl_name_text(name), job->place, &cells);
}

static bool add_zones(struct job *job)
{
    size_t met = 0;
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++)
        met += job->workers[i].early.count;
    if (met > job->name_count / 8) // so that the trace keeps no copy of them
        tkl_trace_visit_names(job->trace, add_zone, job);
    for (struct worker *worker = job->workers; worker < job->workers + TKL_MAX_WORKERS; worker++) {
        for (size_t i = 0; !job->failed && i < worker->early.count; i++) {
            tkl_name_id id = worker->early.items[i].name;
            if (worker->early_of[id])
                add_zone(job, id, tkl_trace_name(job->trace, id));
        }
    }
    return !job->failed;
}

static bool add_place(struct tkl_diff *diff, const struct layout *layout, struct tkl_trace *trace,
                      struct tkl_filter filter, tkl_name_id place, struct tkl_error *err)
{
    filter.by_place = true;
    filter.place = place;
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return tkl_fail_memory(err);
    job->layout = layout;
    job->trace = trace;
    job->diff = diff;
    job->range = tkl_filter_of_trace(trace);
    job->place = tkl_name_text(tkl_trace_name(trace, place));
    job->name_count = tkl_trace_name_count(trace);
    bool ok = tkl_scan_whole_zones(trace, &filter, visit_block, job, err) &&
              (add_zones(job) || tkl_fail_memory(err));
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++) {
        free(job->workers[i].early.items);
        tkl_arena_deinit(&job->workers[i].arena);
        free(job->workers[i].early_of);
        free(job->workers[i].column_of);
        for (size_t row = 0; row < ROWS; row++)
            free(job->workers[i].rows[row].items);
    }
    free(job);
    return ok;
}

bool tkl_diff_add_trace(struct tkl_diff *diff, struct tkl_trace *trace,
                        const struct tkl_filter *filter, const struct tkl_frame_times *frames,
                        struct tkl_error *err)
{
    struct layout layout = {0};
    if (frames->frames.count)
        span_frames(&layout, frames, filter);
    else
        span_steps(&layout, diff, tkl_trace_bounds(trace), filter);
    divide(&layout, affordable_samples(trace));
    if (!tkl_diff_begin_run(diff, &layout.run) || (layout.frames && !add_frames(diff, &layout)))
        return tkl_fail_memory(err);

    size_t track_count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &track_count);
    struct tkl_map done = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < track_count; i++) {
        tkl_name_id place = tkl_track_place(trace, streams[i].owner);
        if (!tkl_map_get(&done, place, 0))
            ok = tkl_map_set(&done, place, 0, 1)
                     ? add_place(diff, &layout, trace, *filter, place, err)
                     : tkl_fail_memory(err);
    }
    tkl_map_deinit(&done);
    return ok;
}
