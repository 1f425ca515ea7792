// A run, boiled down. It is cut into stretches of whole frames, and each measure of each zone
// becomes a series with about a point for each. Some frames, spread evenly, are also kept singly.
// A run without frames is cut into equal steps of time, which stand in for them.
#pragma once

#include "analysis/diff/diff.h"

enum {
    TKL_DIFF_STRETCHES = 20,
    TKL_DIFF_SAMPLES = 400,
    TKL_DIFF_MEASURES = TKL_CHANGE_CALLS + 1,
};

struct tkl_diff_run {
    int64_t step_ns; // 0 if it has frames
    size_t frame_count;
    int64_t duration_ns;
    size_t stretch_count, sample_count;
    size_t stretch_frames[TKL_DIFF_STRETCHES];
    int64_t stretch_ns[TKL_DIFF_STRETCHES];
    uint8_t sample_stretch[TKL_DIFF_SAMPLES];
    double zones_ns; // the self time of them all
    int64_t tick_ns; // divides every time so far
    // By stretch: the points of the calls, which are the same for all zones that ran there alone.
    struct tkl_diff_point *burst_points[TKL_DIFF_STRETCHES];
};

struct tkl_diff_cell {
    int64_t self_ns, calls;
};

static inline void tkl_diff_cell_add(struct tkl_diff_cell *cell, struct tkl_diff_cell more)
{
    cell->self_ns += more.self_ns;
    cell->calls += more.calls;
}

struct tkl_diff_cells {
    struct tkl_diff_cell stretches[TKL_DIFF_STRETCHES], samples[TKL_DIFF_SAMPLES];
};

struct tkl_diff_point {
    float offset; // from the series' level; they add up to 0
    uint8_t stretch;
};

struct tkl_diff_series {
    double level; // a logarithm
    struct tkl_diff_point *points;
    size_t count;
};

// One zone in one run. All is zero if it never ran.
struct tkl_diff_record {
    struct tkl_diff_cell total;
    size_t stretches, samples;               // in which it ran
    double quantiles_ns[TKL_CHANGE_LOW + 1]; // by measure, over all of those samples
    struct tkl_diff_series series[TKL_DIFF_MEASURES];
};

// Names that are made at run time are many, and most have one call in a run at most. Just that is
// kept of them, which takes a twentieth of the room of a record.
struct tkl_diff_zone {
    tkl_name_id name, place; // in the diff's names
    uint32_t namesake;       // an earlier zone, while runs are added
    bool has_records;
    union { // by run
        struct tkl_diff_record *records;
        uint64_t *lone_calls; // 0, or the complement of a packed call
    };
};

// A row is a stretch, or TKL_DIFF_STRETCHES + a sample.
void tkl_diff_cells_add(struct tkl_diff_cells *cells, const struct tkl_diff_run *run, size_t row,
                        struct tkl_diff_cell more);
void tkl_diff_cells_clear(struct tkl_diff_cells *cells, const struct tkl_diff_run *run);

// A packed call is its self time, and below that its row.
#define TKL_DIFF_ROW_BITS 9
#define TKL_DIFF_LONGEST_PACKED_NS (INT64_MAX >> TKL_DIFF_ROW_BITS)
_Static_assert(TKL_DIFF_STRETCHES + TKL_DIFF_SAMPLES <= 1 << TKL_DIFF_ROW_BITS, "a row fits");

static inline uint64_t tkl_diff_pack_call(int64_t self_ns, size_t row)
{
    return (uint64_t)self_ns << TKL_DIFF_ROW_BITS | row;
}

void tkl_diff_cells_add_call(struct tkl_diff_cells *cells, const struct tkl_diff_run *run,
                             uint64_t packed);

struct tkl_str tkl_diff_text(const struct tkl_diff *diff, tkl_name_id name);
// By run, until the next call. NULL when memory runs out.
const struct tkl_diff_record *tkl_diff_records(struct tkl_diff *diff,
                                               const struct tkl_diff_zone *zone);

// Each is false when memory runs out. Frames and zones go to the run that was begun last.
bool tkl_diff_begin_run(struct tkl_diff *diff, const struct tkl_diff_run *run);
bool tkl_diff_add_frames(struct tkl_diff *diff, const struct tkl_diff_cells *cells);
bool tkl_diff_add_zone(struct tkl_diff *diff, struct tkl_str name, struct tkl_str place,
                       const struct tkl_diff_cells *cells);

static inline size_t tkl_diff_run_count(const struct tkl_diff *diff)
{
    return diff->run_counts[TKL_BEFORE] + diff->run_counts[TKL_AFTER];
}

static inline enum tkl_side tkl_diff_side(const struct tkl_diff *diff, size_t run)
{
    return run < diff->run_counts[TKL_BEFORE] ? TKL_BEFORE : TKL_AFTER;
}

// What the run's sums are divided by: its frames, or 1 if it has none.
static inline double tkl_diff_divisor(const struct tkl_diff_run *run)
{
    return run->step_ns ? 1 : (double)run->frame_count;
}
