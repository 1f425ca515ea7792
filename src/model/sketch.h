// What a stream looks like from afar. Time is cut into cells of a power of two of nanoseconds, and
// what is too thin to tell apart is joined into runs, so nothing disappears and the runs are few.
//
// A sketch of finer sketches is exactly the sketch of their rows. So they stack: see outlines.h.
#pragma once

#include "model/rows.h"
#include "model/slices.h"

#define TKL_SKETCH_LANES 256 // deeper zones are left to their ancestors
#define TKL_WIDE_CELLS 3     // a row that crosses this many edges of cells stands alone
#define TKL_GAP_CELLS 2      // runs that are further apart stay apart
#define TKL_GROUP_SHIFT 4    // all of a run begins within one group of 16 cells
#define TKL_MOST_SHIFT 62

// A run is a struct tkl_run. Its `name` is that of its longest row, the first among equals:
//
//     stream         lane    name        busy
//     zones          depth   the zone's  their lengths
//     thread_state   0       the state   the time running
//     sched          0       the utid    the time not idle, which is left out
//     log            0       the level
//     event, loss    0       its own
//     samples        0       0
//
// A counter has a run for each cell with values: the least, the greatest and the last of them.
bool tkl_can_sketch(enum tkl_kind kind);

struct tkl_lanes {
    int64_t first, count; // together, no more than TKL_SKETCH_LANES
};

#define TKL_ALL_LANES ((struct tkl_lanes){0, TKL_SKETCH_LANES})

// A zeroed one is ready for tkl_sketch_begin, which keeps its memory.
struct tkl_sketch {
    TKL_ARRAY(struct tkl_run) runs;
    unsigned shift;               // a cell is 1 << shift nanoseconds
    int64_t from_cell, last_cell; // what touches neither these nor any between is left out
    bool has_earlier;             // but a counter's last run before them is kept here
    struct tkl_run earlier;
    struct tkl_lanes lanes; // the others are left out too; all, unless set after beginning
    int64_t depth;          // once finished: how many lanes those cells have, kept or not
    bool failed;            // memory ran out

    bool is_counter, disordered;
    uint32_t latest[TKL_SKETCH_LANES]; // each lane's last run, counting from 1
};

// Where blocks are decoded on their way to a sketch. A zeroed one is ready.
struct tkl_sketch_work {
    struct tkl_slices slices;
    struct tkl_rows rows;
};

void tkl_sketch_deinit(struct tkl_sketch *sketch);
void tkl_sketch_work_deinit(struct tkl_sketch_work *work);

void tkl_sketch_begin(struct tkl_sketch *sketch, enum tkl_kind kind, unsigned shift,
                      int64_t from_ts, int64_t last_ts);

// Runs of a sketch that is no coarser than this one.
void tkl_sketch_add_runs(struct tkl_sketch *sketch, const struct tkl_run *runs, size_t count);
// Of zones, those that end in the block: what they are never changes, though the trace may grow.
void tkl_sketch_add_block(struct tkl_sketch *sketch, struct tkl_sketch_work *work,
                          struct tkl_trace *trace, const struct tkl_stream *stream, size_t index);
// The others, of a block that has been loaded.
void tkl_sketch_add_open_zones(struct tkl_sketch *sketch, const struct tkl_slices *slices);

// Puts the runs in order of lane and then of time. Nothing more may be added.
void tkl_sketch_finish(struct tkl_sketch *sketch);
// Doubles the cells of a finished sketch.
void tkl_sketch_coarsen(struct tkl_sketch *sketch);
