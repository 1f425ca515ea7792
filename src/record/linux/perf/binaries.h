// The programs and libraries that are mapped, with their functions and unwind tables. Reading a
// large one takes long, so a thread does it, when a sample first needs it.
#pragma once

#include "model/builder.h"
#include "os/thread.h"
#include "os/unwind.h"
#include "readers/perf/record.h"

struct tkl_perf_binary {
    const char *path;
    struct tkl_file_identity identity;
    bool is_read; // or found unreadable. Until then the rest is the thread's
    bool is_open;
    struct tkl_elf code, debug;
    const struct tkl_elf *symbols; // one of those two
    struct Dwarf_CFI_s *unwind_table;
};

// Set the first three, and leave the rest zero.
struct tkl_perf_binaries {
    struct tkl_builder *builder;
    bool has_libelf, wants_tables;
    TKL_ARRAY(struct tkl_perf_binary *) list;
    struct tkl_map place_of_file;

    struct tkl_os_thread thread;
    struct tkl_perf_binary *reading; // or NULL
    struct tkl_mutex mutex;          // for `is_done`
    struct tkl_condition done;
    bool is_done;
};

void tkl_perf_binaries_deinit(struct tkl_perf_binaries *binaries);

// NULL unless the file that was mapped is still there. It lasts as long as `binaries`.
struct tkl_perf_binary *tkl_perf_binaries_find(struct tkl_perf_binaries *binaries,
                                               const struct tkl_perf_mmap *mmap);

// Whether it has been read, after a moment's wait at most. If not, ask again later.
bool tkl_perf_binaries_read(struct tkl_perf_binaries *binaries, struct tkl_perf_binary *binary);
