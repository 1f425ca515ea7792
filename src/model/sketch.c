#include "model/sketch.h"

#include <math.h>

#include "model/zone_block.h"

bool tkl_can_sketch(enum tkl_kind kind)
{
    return kind == TKL_KIND_ZONES || kind == TKL_KIND_COUNTER || kind == TKL_KIND_SCHED ||
           kind == TKL_KIND_THREAD_STATE || kind == TKL_KIND_SAMPLE || kind == TKL_KIND_LOG ||
           kind == TKL_KIND_EVENT || kind == TKL_KIND_LOSS || kind == TKL_KIND_THREAD_SAMPLE;
}

void tkl_sketch_deinit(struct tkl_sketch *sketch)
{
    free(sketch->runs.items);
}

void tkl_sketch_work_deinit(struct tkl_sketch_work *work)
{
    tkl_slices_deinit(&work->slices);
    tkl_rows_deinit(&work->rows);
}

void tkl_sketch_begin(struct tkl_sketch *sketch, enum tkl_kind kind, unsigned shift,
                      int64_t from_ts, int64_t last_ts)
{
    *sketch = (struct tkl_sketch){sketch->runs,           shift,
                                  from_ts >> shift,       last_ts >> shift,
                                  .lanes = TKL_ALL_LANES, .is_counter = kind == TKL_KIND_COUNTER};
    sketch->runs.count = 0;
}

static TKL_INLINE bool is_thin(const struct tkl_run *run)
{
    return (run->count > 1) | (run->cells < TKL_WIDE_CELLS);
}

static TKL_INLINE bool join_spans(struct tkl_run *into, const struct tkl_run *run)
{
    int64_t offset = run->cell - into->cell;
    bool are_thin = is_thin(into) && is_thin(run);
    if (!(are_thin & (offset >= 0) & (offset - into->cells <= TKL_GAP_CELLS) &
          (run->cell >> TKL_GROUP_SHIFT == into->cell >> TKL_GROUP_SHIFT)))
        return false;
    into->cells = TKL_MAX(into->cells, offset + run->cells);
    into->count += run->count;
    into->busy += run->busy;
    into->unfinished += run->unfinished;
    into->name = run->longest > into->longest ? run->name : into->name;
    into->longest = TKL_MAX(into->longest, run->longest);
    return true;
}

static TKL_INLINE bool join_values(struct tkl_run *into, const struct tkl_run *run)
{
    if (run->cell != into->cell)
        return false;
    double least = tkl_real_from_bits(into->least), most = tkl_real_from_bits(into->most);
    into->least = tkl_real_from_bits(run->least) < least || isnan(least) ? run->least : into->least;
    into->most = tkl_real_from_bits(run->most) > most || isnan(most) ? run->most : into->most;
    into->last = run->last;
    into->count += run->count;
    return true;
}

// Room for it, or NULL. Passing the run here would have it put together in memory for every row.
static TKL_NOINLINE struct tkl_run *start_run(struct tkl_sketch *sketch, int64_t lane, int64_t cell)
{
    uint32_t *latest = &sketch->latest[lane];
    sketch->disordered |= *latest && cell < sketch->runs.items[*latest - 1].cell;
    if (!tkl_array_reserve(&sketch->runs, sketch->runs.count + 1)) {
        sketch->failed = true;
        return NULL;
    }
    *latest = (uint32_t)++sketch->runs.count;
    return &sketch->runs.items[*latest - 1];
}

static TKL_INLINE void add(struct tkl_sketch *sketch, struct tkl_run run, bool is_counter)
{
    if (run.cell + run.cells < sketch->from_cell) {
        if (is_counter && (!sketch->has_earlier || run.cell >= sketch->earlier.cell))
            sketch->earlier = run;
        sketch->has_earlier = is_counter;
        return;
    }
    if (run.cell > sketch->last_cell)
        return;
    if ((uint64_t)run.lane - (uint64_t)sketch->lanes.first >= (uint64_t)sketch->lanes.count) {
        if (run.lane < TKL_SKETCH_LANES)
            sketch->depth = TKL_MAX(sketch->depth, run.lane + 1);
        return;
    }
    uint32_t latest = sketch->latest[run.lane];
    if (TKL_LIKELY(latest && (is_counter ? join_values(&sketch->runs.items[latest - 1], &run)
                                         : join_spans(&sketch->runs.items[latest - 1], &run))))
        return;
    struct tkl_run *room = start_run(sketch, run.lane, run.cell);
    run.shift = sketch->shift;
    if (room)
        *room = run;
}

void tkl_sketch_add_runs(struct tkl_sketch *sketch, const struct tkl_run *runs, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        struct tkl_run run = runs[i];
        unsigned by = (sketch->shift - (unsigned)run.shift) & 63;
        run.cells = ((run.cell + run.cells) >> by) - (run.cell >> by);
        run.cell >>= by;
        add(sketch, run, sketch->is_counter);
    }
}

static TKL_INLINE struct tkl_run run_of(unsigned shift, int64_t ts, int64_t end_ts, int64_t name,
                                        int64_t lane, bool is_unfinished)
{
    return (struct tkl_run){.cell = ts >> shift,
                            .cells = (end_ts >> shift) - (ts >> shift),
                            .count = 1,
                            .name = name,
                            .longest = end_ts - ts,
                            .busy = end_ts - ts,
                            .lane = lane,
                            .unfinished = is_unfinished};
}

static TKL_INLINE void add_zone(struct tkl_sketch *sketch, const struct tkl_slices *slices,
                                size_t row)
{
    add(sketch,
        run_of(sketch->shift, slices->ts[row], slices->end_ts[row], slices->name[row],
               slices->depth[row], slices->self_dur[row] < 0),
        false);
}

void tkl_sketch_add_open_zones(struct tkl_sketch *sketch, const struct tkl_slices *slices)
{
    for (size_t level = 1; slices->count && level <= slices->scratch->open_count; level++)
        add_zone(sketch, slices, slices->scratch->open[level]);
}

static void add_ended_zones(struct tkl_sketch *sketch, const struct tkl_slices *slices)
{
    const struct tkl_slices_scratch *scratch = slices->scratch;
    for (size_t row = 1, level = 1; row < slices->count; row++, level++) {
        size_t next_open = level <= scratch->open_count ? scratch->open[level] : slices->count;
        for (; row < next_open; row++)
            add_zone(sketch, slices, row);
    }
}

static void add_values(struct tkl_sketch *sketch, const struct tkl_rows *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        const struct tkl_counter *row = tkl_rows_at(rows, i);
        add(sketch,
            (struct tkl_run){.cell = row->ts >> sketch->shift,
                             .count = 1,
                             .least = row->value,
                             .most = row->value,
                             .last = row->value},
            true);
    }
}

static size_t name_column(enum tkl_kind kind)
{
    return kind == TKL_KIND_SCHED          ? TKL_FIELD_INDEX(tkl_sched, utid)
           : kind == TKL_KIND_THREAD_STATE ? TKL_FIELD_INDEX(tkl_thread_state, state)
           : kind == TKL_KIND_LOG          ? TKL_FIELD_INDEX(tkl_log, level)
           : kind == TKL_KIND_EVENT        ? TKL_FIELD_INDEX(tkl_event, name)
           : kind == TKL_KIND_LOSS         ? TKL_FIELD_INDEX(tkl_loss, name)
                                           : 0;
}

static void add_rows(struct tkl_sketch *sketch, struct tkl_trace *trace,
                     const struct tkl_stream *stream, const struct tkl_rows *rows)
{
    enum tkl_kind kind = stream->kind;
    bool has_dur = tkl_schema_of(kind)->shape == TKL_SHAPE_SPANS;

    size_t named = name_column(kind);
    for (size_t i = 0; i < rows->count; i++) {
        const int64_t *row = tkl_rows_at(rows, i);
        int64_t ts = row[0], dur = has_dur ? row[1] : 0, name = named ? row[named] : 0;
        if (kind == TKL_KIND_SCHED && name == TKL_IDLE)
            continue;
        struct tkl_run run =
            run_of(sketch->shift, ts,
                   dur < 0 ? tkl_row_end(trace, stream, rows, i) : tkl_add_clamped(ts, dur), name,
                   0, dur < 0);
        if (dur < 0 ||
            (kind == TKL_KIND_THREAD_STATE &&
             !tkl_str_equal(tkl_name_text(tkl_trace_name(trace, name)), TKL_STR("Running"))))
            run.busy = 0;
        add(sketch, run, false);
    }
}

void tkl_sketch_add_block(struct tkl_sketch *sketch, struct tkl_sketch_work *work,
                          struct tkl_trace *trace, const struct tkl_stream *stream, size_t index)
{
    if (stream->kind == TKL_KIND_ZONES) {
        if (tkl_slices_load(&work->slices, trace, stream, index))
            add_ended_zones(sketch, &work->slices);
    } else if (tkl_rows_load(&work->rows, trace, stream, index)) {
        if (sketch->is_counter)
            add_values(sketch, &work->rows);
        else
            add_rows(sketch, trace, stream, &work->rows);
    }
}

static int compare_runs(const void *first, const void *second)
{
    const struct tkl_run *a = first, *b = second;
    return a->lane != b->lane ? TKL_ORDER(a->lane, b->lane) : TKL_ORDER(a->cell, b->cell);
}

// In place: no more runs come out than have gone in.
static void redo(struct tkl_sketch *sketch)
{
    size_t count = sketch->runs.count;
    sketch->runs.count = 0;
    memset(sketch->latest, 0, sizeof sketch->latest);
    tkl_sketch_add_runs(sketch, sketch->runs.items, count);
}

// Each lane is in order already, so its runs need only be gathered.
static void gather_lanes(struct tkl_sketch *sketch)
{
    size_t count = sketch->runs.count, starts[TKL_SKETCH_LANES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        starts[sketch->runs.items[i].lane + 1]++;
    if (starts[1] == count)
        return;
    if (!tkl_array_reserve(&sketch->runs, 2 * count)) {
        sketch->failed = true;
        return;
    }
    struct tkl_run *runs = sketch->runs.items;
    memcpy(runs + count, runs, count * sizeof *runs);
    for (size_t lane = 1; lane < TKL_SKETCH_LANES; lane++)
        starts[lane] += starts[lane - 1];
    for (const struct tkl_run *run = runs + count; run < runs + 2 * count; run++)
        runs[starts[run->lane]++] = *run;
}

void tkl_sketch_finish(struct tkl_sketch *sketch)
{
    if (sketch->disordered) {
        tkl_array_sort(&sketch->runs, compare_runs);
        redo(sketch);
    } else {
        gather_lanes(sketch);
    }
    if (sketch->runs.count)
        sketch->depth = TKL_MAX(sketch->depth, sketch->runs.items[sketch->runs.count - 1].lane + 1);
}

void tkl_sketch_coarsen(struct tkl_sketch *sketch)
{
    sketch->shift++;
    sketch->from_cell >>= 1;
    sketch->last_cell >>= 1;
    redo(sketch);
}
