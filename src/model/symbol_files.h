// The ELF and PE files under a folder, and which of them belongs to a module.
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "model/trace.h"

struct tkl_symbol_file {
    const char *path, *name;
    struct tkl_str build_id; // lower-case hex
    struct tkl_str code_id;  // of a PE file alone, which a trace may give instead
    bool has_all_symbols;    // for a PE file, that its own PDB is beside it
};

struct tkl_symbol_files {
    TKL_ARRAY(struct tkl_symbol_file) list;
    bool has_unsupported_elf;
    struct tkl_arena arena;
};

// Call tkl_symbol_files_deinit whatever this returns.
bool tkl_symbol_files_init(struct tkl_symbol_files *files, const char *folder,
                           struct tkl_error *err);
// Adds one more to the list, unless it is of neither kind. `name` is the last part of `path`.
bool tkl_symbol_files_add(struct tkl_symbol_files *files, const char *path, const char *name,
                          struct tkl_error *err);
void tkl_symbol_files_deinit(struct tkl_symbol_files *files);

// Whether the file has the build id that a trace gives, which is hex with a terminator.
bool tkl_symbol_file_has_id(const struct tkl_symbol_file *file, struct tkl_str traced);

// The file with the module's build id or, if the trace gives none, the ELF file with its name.
// NULL, with the reason in `stats`, if there is no such file or no telling which.
const struct tkl_symbol_file *tkl_symbol_files_match(const struct tkl_symbol_files *files,
                                                     struct tkl_trace *trace, int64_t mapping_id);
