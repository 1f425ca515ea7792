// The files that a recording's processes mapped, and where on this machine their symbols are.
#pragma once

#include "model/symbol_files.h"
#include "readers/perf/record.h"

struct tkl_builder;

// Set `builder` and leave the rest zero.
struct tkl_perf_modules {
    struct tkl_builder *builder;
    TKL_ARRAY(struct tkl_perf_mapped_file) places;
    struct tkl_map place_of_path;
};

void tkl_perf_modules_deinit(struct tkl_perf_modules *modules);

// Notes which file had this path, for want of a build id.
void tkl_perf_modules_note(struct tkl_perf_modules *modules, tkl_name_id path,
                           const struct tkl_perf_mapped_file *file);

// Names frames from the files that can be shown to be the ones that ran. `recording` is the path of
// the recording itself, if it has one.
bool tkl_perf_modules_symbolize(struct tkl_perf_modules *modules, const char *recording,
                                struct tkl_error *err);
