#include "analysis/diff/run.h"

#include <math.h>

#include "analysis/diff/statistics.h"
#include "analysis/durations.h"

#define PASSING_BYTES (64 << 10)

void tkl_diff_deinit(struct tkl_diff *diff)
{
    free(diff->changes.items);
    free(diff->doubts.items);
    free(diff->runs.items);
    free(diff->zones.items);
    free(diff->last_zone_of.items);
    tkl_name_table_deinit(&diff->names);
    tkl_arena_deinit(&diff->passing);
    tkl_arena_deinit(&diff->arena);
}

bool tkl_diff_begin_run(struct tkl_diff *diff, const struct tkl_diff_run *run)
{
    return (diff->runs.count || tkl_name_table_init(&diff->names)) &&
           tkl_array_push(&diff->runs, *run);
}

void tkl_diff_cells_add(struct tkl_diff_cells *cells, const struct tkl_diff_run *run, size_t row,
                        struct tkl_diff_cell more)
{
    if (row >= TKL_DIFF_STRETCHES) {
        tkl_diff_cell_add(&cells->samples[row - TKL_DIFF_STRETCHES], more);
        row = run->sample_stretch[row - TKL_DIFF_STRETCHES];
    }
    tkl_diff_cell_add(&cells->stretches[row], more);
}

void tkl_diff_cells_add_call(struct tkl_diff_cells *cells, const struct tkl_diff_run *run,
                             uint64_t packed)
{
    tkl_diff_cells_add(cells, run, packed % (1 << TKL_DIFF_ROW_BITS),
                       (struct tkl_diff_cell){(int64_t)(packed >> TKL_DIFF_ROW_BITS), 1});
}

void tkl_diff_cells_clear(struct tkl_diff_cells *cells, const struct tkl_diff_run *run)
{
    memset(cells->stretches, 0, sizeof cells->stretches);
    memset(cells->samples, 0, run->sample_count * sizeof *cells->samples);
}

// Never 0, so that it has a logarithm.
static double per_call(struct tkl_diff_cell cell)
{
    return fmax((double)cell.self_ns / (double)cell.calls, 1);
}

static bool make_room(struct tkl_diff_series *series, size_t count, struct tkl_arena *arena)
{
    series->count = count;
    return !count || (series->points = tkl_arena_new(arena, struct tkl_diff_point, count));
}

// The single frames in which a zone ran.
struct singles {
    double times[TKL_DIFF_SAMPLES];
    uint8_t stretches[TKL_DIFF_SAMPLES];
    size_t count;
};

static bool measure_batches(struct tkl_diff_series *series, struct singles *singles, double share,
                            struct tkl_arena *arena)
{
    size_t batches = TKL_MIN(singles->count, TKL_DIFF_STRETCHES);
    if (!make_room(series, batches, arena))
        return false;
    double levels[TKL_DIFF_STRETCHES];
    for (size_t i = 0; i < batches; i++) {
        size_t first = i * singles->count / batches, end = (i + 1) * singles->count / batches;
        levels[i] = log(tkl_quantile(singles->times + first, end - first, share));
        series->level += levels[i] / (double)batches;
        series->points[i].stretch = singles->stretches[(first + end) / 2];
    }
    for (size_t i = 0; i < batches; i++)
        series->points[i].offset = (float)(levels[i] - series->level);
    return true;
}

// By nearest rank, as in the other reports, so that it is a time that some frame had.
static double percentile_of(struct singles *singles, unsigned percent)
{
    return tkl_select(singles->times, singles->count,
                      tkl_percentile_index(singles->count, percent));
}

static bool measure_quantiles(struct tkl_diff_record *record, const struct tkl_diff_run *run,
                              const struct tkl_diff_cells *cells, struct tkl_arena *arena)
{
    struct singles singles;
    singles.count = 0;
    for (size_t i = 0; i < run->sample_count; i++) {
        if (cells->samples[i].calls) {
            singles.times[singles.count] = per_call(cells->samples[i]);
            singles.stretches[singles.count++] = run->sample_stretch[i];
        }
    }
    record->samples = singles.count;
    if (singles.count) {
        struct singles reordered = singles;
        record->quantiles_ns[TKL_CHANGE_MEDIAN] = percentile_of(&reordered, 50);
        record->quantiles_ns[TKL_CHANGE_LOW] = percentile_of(&reordered, 10);
    }
    // A batch of fewer than nine has no tenth percentile.
    return measure_batches(&record->series[TKL_CHANGE_MEDIAN], &singles, 0.5, arena) &&
           (singles.count / TKL_DIFF_STRETCHES < 9 ||
            measure_batches(&record->series[TKL_CHANGE_LOW], &singles, 0.1, arena));
}

// A ratio of two sums. A point is its stretch's pull on the ratio's logarithm, to first order.
static bool measure_mean(struct tkl_diff_record *record, const struct tkl_diff_run *run,
                         const struct tkl_diff_cells *cells, struct tkl_arena *arena)
{
    struct tkl_diff_series *series = &record->series[TKL_CHANGE_MEAN];
    if (!make_room(series, record->stretches, arena))
        return false;
    double mean = per_call(record->total);
    double share_ns = mean * (double)record->total.calls / (double)record->stretches;
    series->level = log(mean);
    struct tkl_diff_point *point = series->points;
    for (size_t i = 0; i < run->stretch_count; i++) {
        struct tkl_diff_cell cell = cells->stretches[i];
        double excess_ns = (double)cell.self_ns - mean * (double)cell.calls;
        if (cell.calls)
            *point++ = (struct tkl_diff_point){(float)(excess_ns / share_ns), (uint8_t)i};
    }
    return true;
}

// Likewise.
static bool measure_calls(struct tkl_diff_record *record, struct tkl_diff_run *run,
                          const struct tkl_diff_cells *cells, struct tkl_arena *arena)
{
    struct tkl_diff_series *series = &record->series[TKL_CHANGE_CALLS];
    double calls = (double)record->total.calls;
    struct tkl_diff_point **shared =
        &run->burst_points[record->series[TKL_CHANGE_MEAN].points[0].stretch];
    *series =
        (struct tkl_diff_series){log(calls / tkl_diff_divisor(run)), *shared, run->stretch_count};
    if (record->stretches == 1 && *shared)
        return true;
    if (!make_room(series, run->stretch_count, arena))
        return false;
    if (record->stretches == 1)
        *shared = series->points;
    for (size_t i = 0; i < series->count; i++) {
        double excess = (double)cells->stretches[i].calls / calls -
                        (double)run->stretch_frames[i] / (double)run->frame_count;
        series->points[i] =
            (struct tkl_diff_point){(float)(excess * (double)series->count), (uint8_t)i};
    }
    return true;
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    return a == 1 || b <= 0 ? a : common_divisor(b, a % b);
}

static struct tkl_diff_cell total_of(const struct tkl_diff_cells *cells,
                                     const struct tkl_diff_run *run)
{
    struct tkl_diff_cell total = {0};
    for (size_t i = 0; i < run->stretch_count; i++) {
        total.self_ns = tkl_add_clamped(total.self_ns, cells->stretches[i].self_ns);
        total.calls += cells->stretches[i].calls;
    }
    return total;
}

static void note_ticks(struct tkl_diff_run *run, const struct tkl_diff_cells *cells)
{
    for (size_t i = 0; i < run->stretch_count; i++)
        run->tick_ns = common_divisor(run->tick_ns, cells->stretches[i].self_ns);
}

static bool fill_record(struct tkl_diff *diff, struct tkl_diff_record *records, size_t number,
                        const struct tkl_diff_cells *cells, struct tkl_arena *arena)
{
    struct tkl_diff_run *run = &diff->runs.items[number];
    struct tkl_diff_record *record = &records[number];
    record->total = total_of(cells, run);
    for (size_t i = 0; i < run->stretch_count; i++)
        record->stretches += cells->stretches[i].calls > 0;
    return !record->stretches || (measure_quantiles(record, run, cells, arena) &&
                                  measure_mean(record, run, cells, arena) &&
                                  measure_calls(record, run, cells, &diff->arena));
}

static struct tkl_diff_record *make_records(struct tkl_diff *diff, const uint64_t *lone_calls,
                                            struct tkl_arena *arena)
{
    struct tkl_diff_record *records =
        tkl_arena_new(arena, struct tkl_diff_record, tkl_diff_run_count(diff));
    struct tkl_diff_cells cells;
    for (size_t run = 0; records && lone_calls && run < diff->runs.count; run++) {
        if (!lone_calls[run])
            continue;
        tkl_diff_cells_clear(&cells, &diff->runs.items[run]);
        tkl_diff_cells_add_call(&cells, &diff->runs.items[run], ~lone_calls[run]);
        if (!fill_record(diff, records, run, &cells, arena))
            return NULL;
    }
    return records;
}

const struct tkl_diff_record *tkl_diff_records(struct tkl_diff *diff,
                                               const struct tkl_diff_zone *zone)
{
    if (diff->passing.size_bytes > PASSING_BYTES)
        tkl_arena_deinit(&diff->passing);
    return zone->has_records ? zone->records : make_records(diff, zone->lone_calls, &diff->passing);
}

bool tkl_diff_add_frames(struct tkl_diff *diff, const struct tkl_diff_cells *cells)
{
    size_t run = diff->runs.count - 1;
    note_ticks(&diff->runs.items[run], cells);
    return (diff->frames || (diff->frames = make_records(diff, NULL, &diff->arena))) &&
           fill_record(diff, diff->frames, run, cells, &diff->arena);
}

struct tkl_str tkl_diff_text(const struct tkl_diff *diff, tkl_name_id name)
{
    return name ? tkl_name_text(tkl_name_table_at(&diff->names, name)) : (struct tkl_str){0};
}

// No name at all and an empty one are two zones, as in the other reports.
static bool intern(struct tkl_diff *diff, struct tkl_str text, tkl_name_id *id)
{
    *id = text.data ? tkl_name_table_intern(&diff->names, text, true) : 0;
    return *id || !text.data;
}

static bool has_run(const struct tkl_diff_zone *zone, size_t run)
{
    return zone->has_records ? zone->records[run].stretches
                             : zone->lone_calls && zone->lone_calls[run];
}

// One that the last run has not filled in. NULL when memory runs out.
static struct tkl_diff_zone *find_zone(struct tkl_diff *diff, struct tkl_str name,
                                       struct tkl_str place)
{
    struct tkl_diff_zone zone = {0};
    if (!intern(diff, name, &zone.name) || !intern(diff, place, &zone.place) ||
        !tkl_array_extend(&diff->last_zone_of, (size_t)zone.name + 1))
        return NULL;
    zone.namesake = diff->last_zone_of.items[zone.name];
    for (size_t number = zone.namesake; number; number = diff->zones.items[number - 1].namesake) {
        struct tkl_diff_zone *known = &diff->zones.items[number - 1];
        if (known->place == zone.place && !has_run(known, diff->runs.count - 1))
            return known;
    }
    if (diff->zones.count == UINT32_MAX || !tkl_array_push(&diff->zones, zone))
        return NULL;
    diff->last_zone_of.items[zone.name] = (uint32_t)diff->zones.count;
    return &diff->zones.items[diff->zones.count - 1];
}

static size_t row_of_lone_call(const struct tkl_diff_cells *cells, const struct tkl_diff_run *run)
{
    size_t stretch = 0;
    while (!cells->stretches[stretch].calls)
        stretch++;
    TKL_BISECT(sample, run->sample_count, run->sample_stretch[at] >= stretch)
    for (; sample < run->sample_count && run->sample_stretch[sample] == stretch; sample++) {
        if (cells->samples[sample].calls)
            return TKL_DIFF_STRETCHES + sample;
    }
    return stretch;
}

bool tkl_diff_add_zone(struct tkl_diff *diff, struct tkl_str name, struct tkl_str place,
                       const struct tkl_diff_cells *cells)
{
    struct tkl_diff_zone *zone = find_zone(diff, name, place);
    if (!zone)
        return false;
    size_t number = diff->runs.count - 1;
    struct tkl_diff_run *run = &diff->runs.items[number];
    struct tkl_diff_cell total = total_of(cells, run);
    run->zones_ns += (double)total.self_ns;
    note_ticks(run, cells);
    // In a run of one stretch, a lone call is enough to set the pace.
    if (!zone->has_records && total.calls == 1 && run->stretch_count > 1 &&
        (uint64_t)total.self_ns <= TKL_DIFF_LONGEST_PACKED_NS) {
        if (!zone->lone_calls)
            zone->lone_calls = tkl_arena_new(&diff->arena, uint64_t, tkl_diff_run_count(diff));
        if (zone->lone_calls)
            zone->lone_calls[number] =
                ~tkl_diff_pack_call(total.self_ns, row_of_lone_call(cells, run));
        return zone->lone_calls != NULL;
    }
    if (!zone->has_records)
        zone->records = make_records(diff, zone->lone_calls, &diff->arena);
    zone->has_records = zone->records != NULL;
    return zone->records && fill_record(diff, zone->records, number, cells, &diff->arena);
}
