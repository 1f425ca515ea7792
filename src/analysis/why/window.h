// What threads were doing between two times, laid out to be walked. Each part is read when it is
// first wanted.
#pragma once

#include "base/array.h"
#include "base/slots.h"
#include "model/rows.h"
#include "model/slices.h"

// A stack of open zones. Path 0 is the empty one.
struct tkl_zone_path {
    size_t parent;
    tkl_name_id name; // plain
    bool is_wait;
};

// Lasts until the next one's `ts`.
struct tkl_stretch {
    int64_t ts;
    uint32_t path;
    bool begins; // with the begin of its innermost zone
};

struct tkl_lane {
    int64_t utid, track_id;                    // either may be TKL_NONE
    TKL_ARRAY(struct tkl_stretch) stretches;   // the first starts before any time
    TKL_ARRAY(struct tkl_thread_state) states; // these are in order of time too
    TKL_ARRAY(struct tkl_wait) waits;
    TKL_ARRAY(struct tkl_flow) arrivals; // but for the arrows that end waits
    TKL_ARRAY(struct tkl_sample) samples;
    bool loaded;
};

typedef TKL_ARRAY(struct tkl_sched) tkl_stays;
typedef TKL_ARRAY(int64_t) tkl_track_ids;

// Set `trace` and leave the rest zero.
struct tkl_window {
    struct tkl_trace *trace;
    bool failed; // memory ran out
    int64_t from_ts, to_ts;
    size_t effort; // spent so far, where reading and walking one zone is 1
    TKL_ARRAY(struct tkl_zone_path) paths;
    struct tkl_map path_of, track_of; // by parent and site; see window.c
    struct tkl_map wakings;           // by utid and waker
    struct tkl_slots lanes, cpus;
    tkl_track_ids gpu_tracks;
    bool tracks_surveyed, shared_rows_loaded;
    struct tkl_loaded_block {
        const struct tkl_stream *stream;
        size_t index;
        struct tkl_slices slices;
        struct tkl_rows rows;
    } blocks[64];
    TKL_ARRAY(struct tkl_open_zone) open;
};

void tkl_window_deinit(struct tkl_window *window);
// Paths keep their numbers; lanes and stays are gone.
void tkl_window_move(struct tkl_window *window, int64_t from_ts, int64_t to_ts);

// The track that has most of the thread's own zones, or TKL_NONE.
int64_t tkl_window_track(struct tkl_window *window, int64_t utid);
tkl_track_ids tkl_window_gpu_tracks(struct tkl_window *window);
// NULL when memory runs out. The track is TKL_NONE for the thread's usual one.
const struct tkl_lane *tkl_window_lane(struct tkl_window *window, int64_t utid, int64_t track_id);
// Who was on a CPU, in order of time.
tkl_stays tkl_window_stays(struct tkl_window *window, int64_t cpu);

// How often one thread wakes another, in a sample from anywhere in the trace.
uint64_t tkl_window_wakings(struct tkl_window *window, int64_t utid, int64_t waker_utid);

struct tkl_zone_facts {
    int64_t track_id, utid;
    int64_t ts, end_ts;
    tkl_name_id name; // plain
    bool finished;
};

// Of any zone, within the window or not. False if there is no such zone.
bool tkl_window_zone(struct tkl_window *window, int64_t track_id, int64_t ordinal,
                     struct tkl_zone_facts *zone);
