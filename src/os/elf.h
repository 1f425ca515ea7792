// The identity and the functions of an ELF program or library, or of its separate debug file. This
// uses libelf alone, which unlike libdw knows nothing of debuginfod: no other file is consulted.
#pragma once

#include "base/array.h"
#include "base/str.h"
#include "os/file.h"

struct tkl_elf_function {
    uint64_t address, size_bytes;
    const char *symbol;
};

// Windows has no libelf: there, a file can be recognized but not opened.
// What it points to lasts until it is closed.
struct tkl_elf {
    struct tkl_str build_id; // bytes; empty if there is none
    uint64_t image_address;  // that the linker gave to the first byte
    uint64_t entry_address;  // where it starts to run
    bool has_all_symbols;    // and not just the exported ones
    bool is_unsupported;     // it is an ELF file, but this system cannot open one
    TKL_ARRAY(struct tkl_elf_function) functions;
    struct tkl_str starts; // see tkl_elf_read_starts
    uint64_t starts_origin;

    struct tkl_file file;
    struct Elf *handle;
    struct Elf_Scn *symbol_table;
};

// Loads libelf. Call it before the rest.
bool tkl_elf_prepare(struct tkl_error *err);

// False if the file cannot be read as one of the above. Close it either way.
bool tkl_elf_open(struct tkl_elf *elf, const char *path);
void tkl_elf_close(struct tkl_elf *elf);
// Gives up its descriptor. What has been read stays, and no more can be.
void tkl_elf_leave_file(struct tkl_elf *elf);

// The address that the linker gave to the code at this offset of the file, which was mapped from
// `mapped_offset` on. UINT64_MAX if there is no code there.
uint64_t tkl_elf_address_of(const struct tkl_elf *elf, uint64_t offset, uint64_t mapped_offset);

// Fills in `functions`. False when memory runs out.
bool tkl_elf_read_functions(struct tkl_elf *elf);
// The one that holds this address, or NULL.
const struct tkl_elf_function *tkl_elf_function_at(const struct tkl_elf *elf, uint64_t address);

// Reads the index of the unwind table, which has the starts of functions even in a stripped file.
void tkl_elf_read_starts(struct tkl_elf *elf);
// The last of those at or before this address.
bool tkl_elf_start_before(const struct tkl_elf *elf, uint64_t address, uint64_t *start);
