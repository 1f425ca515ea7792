// The values that become counters, whichever logger they come from. Each gets a track with its
// first row and a name at the end, so a spec may come late and one that is never used costs no
// track.
#pragma once

#include "model/sorter.h"
#include "readers/utrace/analyzers/import.h"

enum tkl_utrace_tally_kind {
    TKL_UTRACE_TALLY_COUNTER,
    TKL_UTRACE_TALLY_STAT,
    TKL_UTRACE_TALLY_CSV,
    TKL_UTRACE_TALLY_MEMORY,
    TKL_UTRACE_TALLY_GPU,
};

// What game frames do to a tally that is changed through tkl_utrace_tally_schedule.
enum tkl_utrace_tally_period {
    TKL_UTRACE_TALLY_RUNNING,  // nothing: each operation makes a row
    TKL_UTRACE_TALLY_CLEARED,  // likewise, but it returns to 0 when a frame begins
    TKL_UTRACE_TALLY_GATHERED, // a frame's operations make one row, at the frame's start
};

// Numbered as in the CSV profiler.
enum tkl_utrace_tally_operation {
    TKL_UTRACE_TALLY_SET,
    TKL_UTRACE_TALLY_MIN,
    TKL_UTRACE_TALLY_MAX,
    TKL_UTRACE_TALLY_ADD,
};

struct tkl_utrace_tally {
    enum tkl_utrace_tally_kind kind;
    uint64_t id, part; // the analyzer's choice; `part` has 56 bits
    tkl_name_id name;
    const char *unit; // or NULL
    enum tkl_utrace_tally_period period;
    double value;
    bool is_listed, has_changed; // for whoever keeps a list of the tallies that need a row
    int64_t track_id;
    struct tkl_row_writer *rows;
};

struct tkl_utrace_tallies {
    struct tkl_utrace_import *import;
    TKL_ARRAY(struct tkl_utrace_tally) all; // a tally's index lasts; its address does not
    struct tkl_map places;                  // id, part and kind -> index + 1
    struct tkl_sorter scheduled;
    TKL_ARRAY(size_t) listed;
    bool in_frame;
    int64_t frame_ts;
};

// Made on first use, which moves the others. NULL when memory runs out.
struct tkl_utrace_tally *tkl_utrace_tally(struct tkl_utrace_tallies *tallies,
                                          enum tkl_utrace_tally_kind kind, uint64_t id,
                                          uint64_t part);

// Writes its `value` as a row.
void tkl_utrace_tally_write(struct tkl_utrace_tallies *tallies, struct tkl_utrace_tally *tally,
                            int64_t ts);

// Threads report their operations in batches, so these are applied at the end, in order of time.
void tkl_utrace_tally_schedule(struct tkl_utrace_tallies *tallies,
                               const struct tkl_utrace_tally *tally, int64_t ts,
                               enum tkl_utrace_tally_operation operation, double operand);
void tkl_utrace_tallies_mark_frame(struct tkl_utrace_tallies *tallies, int64_t ts);
