// Joins a file to a recording that has the probe's threads already, and keeps the detail to that
// recording's processes. Windows reuses ids at once, so an id means one of the recording's rows
// only from the start of that process or thread.
#pragma once

#include "base/map.h"
#include "readers/etl/file.h"
#include "readers/etl/reader.h"
#include "readers/etl/threads.h"

// Set the first two members and leave the rest zero. With no `recording`, all is in focus.
struct tkl_etl_focus {
    const struct tkl_etl_recording *recording;
    struct tkl_etl_threads *threads;
    struct tkl_map born;         // upids + 1, by pid and the time of their start
    struct tkl_map members;      // upids
    struct tkl_map waiting;      // the next utid + 1 to start, by upid and tid
    struct tkl_map successor_of; // utids + 1, by the utid that had their tid before them
};

void tkl_etl_focus_start(struct tkl_etl_focus *focus, const struct tkl_etl_file *file);
void tkl_etl_focus_deinit(struct tkl_etl_focus *focus);

// As tkl_etl_process_add and tkl_etl_thread_add.
void tkl_etl_focus_process(struct tkl_etl_focus *focus, const struct tkl_etl_record *record,
                           const struct tkl_etl_fields *fields);
void tkl_etl_focus_thread(struct tkl_etl_focus *focus, const struct tkl_etl_record *record,
                          const struct tkl_etl_fields *fields);

static inline bool tkl_etl_focus_is_narrow(const struct tkl_etl_focus *focus)
{
    return focus->recording && !focus->recording->all;
}

// For a narrow focus.
bool tkl_etl_focus_has_pid(const struct tkl_etl_focus *focus, int64_t pid);
bool tkl_etl_focus_has_tid(const struct tkl_etl_focus *focus, int64_t tid);
