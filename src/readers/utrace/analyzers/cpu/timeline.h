// Merges a thread's two sources of scopes, by time, into its zones. Scoped events of logger `Cpu`
// arrive at once, and so ahead of the batch whose records surround them.
//
// Times are cycles since the start. A name is a site, or TKL_ZONE_END.
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "model/zones.h"
#include "readers/utrace/clock.h"

// Added to the name of a record that has a note.
#define TKL_UTRACE_NOTED TKL_MAX_NAMES

// Tells which zone a batch record became.
struct tkl_utrace_note {
    uint64_t key;
    int64_t ordinal;
};

struct tkl_utrace_scoped {
    int64_t time;
    tkl_name_id name;
    size_t args_size;
};

struct tkl_utrace_timeline {
    struct tkl_builder *builder;
    struct tkl_zone_writer *zones;
    struct tkl_utrace_clock clock;
    bool in_cycles; // the zones take them as they are
    int64_t latest;

    // Batch records. Those before `written` are in the zones.
    TKL_ARRAY(int64_t) times;
    TKL_ARRAY(tkl_name_id) names; // its `count` is not kept
    size_t written, next_merge;
    TKL_ARRAY(struct tkl_utrace_note) notes; // one for each noted record, in order
    size_t notes_written;

    TKL_ARRAY(struct tkl_utrace_scoped) scoped;
    struct tkl_buffer args;
    size_t scoped_written, args_written;
    TKL_ARRAY(size_t) scoped_open; // the depth of each among the zones
    int64_t lookahead; // how many more records may be examined, which keeps the time linear
};

void tkl_utrace_timeline_init(struct tkl_utrace_timeline *timeline, struct tkl_builder *builder,
                              int64_t track_id, struct tkl_utrace_clock clock);
// Frees all but the notes, which are the caller's.
void tkl_utrace_timeline_release(struct tkl_utrace_timeline *timeline);

// Makes room for records after `times.count`. Write them there, then commit them.
static inline bool tkl_utrace_timeline_reserve(struct tkl_utrace_timeline *timeline, size_t more)
{
    size_t total = timeline->times.count + more;
    return (tkl_array_reserve(&timeline->times, total) &&
            tkl_array_reserve(&timeline->names, total)) ||
           tkl_builder_allocated(timeline->builder, false);
}

void tkl_utrace_timeline_commit(struct tkl_utrace_timeline *timeline, size_t count);
void tkl_utrace_timeline_add_scoped(struct tkl_utrace_timeline *timeline, int64_t time,
                                    tkl_name_id name, struct tkl_str args);

// Writes what it can, and if that is all frees the room for records.
void tkl_utrace_timeline_rest(struct tkl_utrace_timeline *timeline);

// Each writes all that is held. What is then open stays so; ends; or is given up as unfinished.
void tkl_utrace_timeline_flush(struct tkl_utrace_timeline *timeline);
void tkl_utrace_timeline_close(struct tkl_utrace_timeline *timeline, int64_t time);
void tkl_utrace_timeline_abandon(struct tkl_utrace_timeline *timeline);
