// The flight recorder: has a builder keep only the recent past, and decides when to save that.
#pragma once

#include "base/array.h"
#include "record/flight_saver.h"
#include "record/watch.h"

#define TKL_FLIGHT_DEFAULT_LAST_NS INT64_C(10000000000)
#define TKL_FLIGHT_DEFAULT_BYTES ((int64_t)256 << 20)
#define TKL_FLIGHT_LEAST_BYTES ((int64_t)4 << 20)

// Keeps a storm of events of one kind from making a storm of files.
struct tkl_flight_ration {
    unsigned saves;
    int64_t latest_ts, covered_ts; // the moment that the last of them was for, and its end
    bool told;                     // that there will be no more
};

struct tkl_flight_plan {
    struct tkl_flight_window window;
    struct tkl_bounds event;
    int64_t due_ns;
    struct tkl_flight_ration *ration; // NULL if the user asked for it
};

struct tkl_flight {
    const struct tkl_record_options *options;
    const struct tkl_watch *watch;
    struct tkl_builder *builder;
    struct tkl_flight_saver saver;
    struct tkl_recent recent;
    int64_t begun_ns, forget_at_ns;
    bool told_of_cut;

    TKL_ARRAY(struct tkl_flight_plan) plans;
    struct tkl_flight_ration slow_frames, deaths;
    int64_t slowest_ns; // of the frames that are saved or will be
    unsigned requests;  // these two as last seen
    size_t death_count;
};

// `builder` forgets. It and `watch` must outlive the flight. The first save goes to
// `path`.
bool tkl_flight_init(struct tkl_flight *flight, const struct tkl_watch *watch,
                     struct tkl_builder *builder, const char *path, struct tkl_error *err);
// Tells the user what is kept, and how to save it.
void tkl_flight_announce(const struct tkl_flight *flight);
// Waits for a save that is under way. A zeroed flight has none.
void tkl_flight_deinit(struct tkl_flight *flight);

// Call it after each read of the sources, with the time before that read and how many processes
// have died so far. False if the recording must end, as the memory is used up.
bool tkl_flight_step(struct tkl_flight *flight, int64_t now_ns, size_t death_count,
                     struct tkl_error *err);
// Saves the time before `now_ns`, along with all that is still to be saved.
bool tkl_flight_finish(struct tkl_flight *flight, int64_t now_ns, struct tkl_error *err);
