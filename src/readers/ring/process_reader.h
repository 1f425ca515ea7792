// Reads the region that a process shares (see probe/wire.h), and holds what its rings have in
// common. The process can change any byte at any moment, so each is copied once and then checked.
#pragma once

#include "base/array.h"
#include "readers/local_names.h"
#include "readers/marks/marks.h"

// Memory that a probe has shared.
struct tkl_region {
    void *memory;
    size_t size_bytes;
};

struct tkl_site_names {
    tkl_name_id site; // with its file and line; 0 until the site has been read
    tkl_name_id plain;
};

struct tkl_process_reader {
    struct tkl_builder *builder;
    struct tkl_region region; // the caller's
    int64_t upid;
    int64_t parent_pid;
    bool system_clock;
    bool runs_on;                           // past the end of the recording
    TKL_ARRAY(struct tkl_site_names) sites; // by id
    struct tkl_marked_process *marks;
    tkl_name_id recent_names[1 << 10]; // made at run time, by a rough hash
    uint64_t dropped;                  // as last counted
};

extern const struct tkl_stat tkl_stat_dropped, tkl_stat_damaged;

// Adds the process to the trace. False if the region is too small to be one.
bool tkl_process_reader_init(struct tkl_process_reader *process, struct tkl_builder *builder,
                             struct tkl_region region, int64_t pid);
void tkl_process_reader_deinit(struct tkl_process_reader *process);

// Interns text that is not empty. Most has been seen before, which spares the builder's lock.
static inline tkl_name_id tkl_process_reader_intern(struct tkl_process_reader *process,
                                                    struct tkl_str text)
{
    tkl_name_id *recent =
        &process->recent_names[tkl_rough_hash(text) % TKL_COUNT_OF(process->recent_names)];
    if (!tkl_str_equal(tkl_builder_text(process->builder, *recent), text))
        *recent = tkl_builder_intern(process->builder, text);
    return *recent;
}

// Zeroes if there is no such site.
struct tkl_site_names tkl_process_reader_site(struct tkl_process_reader *process, uint32_t id);

// Adds the process's losses, and settles its marks: before `ts` its rings have all been read.
void tkl_process_reader_settle(struct tkl_process_reader *process, int64_t ts);
