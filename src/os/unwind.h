// Finds a frame's caller from the unwind tables of an ELF file, in a copy of the stack. libdw reads
// the tables; none of its calls that look for other files is used. Linux only.
#pragma once

#include "os/elf.h"

// Registers go by their DWARF numbers.
enum {
#ifdef __aarch64__
    TKL_UNWIND_SP = 31,
    TKL_UNWIND_PC = 32,
#else
    TKL_UNWIND_SP = 7,
    TKL_UNWIND_PC = 16,
#endif
    TKL_UNWIND_REGISTERS,
};

struct tkl_unwind_frame {
    uint64_t registers[TKL_UNWIND_REGISTERS];
    bool is_calling; // its PC is a return address, and so just past the instruction at work
    struct tkl_str stack;
    uint64_t stack_address;
};

enum tkl_unwind_step {
    TKL_UNWIND_MOVED,
    TKL_UNWIND_OUTERMOST,
    TKL_UNWIND_NO_RULE,
    TKL_UNWIND_OFF_STACK,
};

// The rules that were used last. A zeroed one is empty; it must not outlive their tables.
struct tkl_unwind_cache {
    struct tkl_unwind_rule {
        const struct Dwarf_CFI_s *table;
        uint64_t address;
        struct Dwarf_Frame_s *frame; // NULL if the table has none
    } rules[2048];
};

// Loads libdw. Call it before the rest.
bool tkl_unwind_prepare(struct tkl_error *err);

// Reads all that later steps need, which can take long. NULL if the file has no tables. Close it
// before `elf`.
struct Dwarf_CFI_s *tkl_unwind_table_open(struct tkl_elf *elf);
void tkl_unwind_table_close(struct Dwarf_CFI_s *table);

void tkl_unwind_cache_deinit(struct tkl_unwind_cache *cache);

// Turns `frame` into its caller. `address` is that of its instruction, as the linker gave it.
enum tkl_unwind_step tkl_unwind(struct tkl_unwind_cache *cache, struct Dwarf_CFI_s *table,
                                uint64_t address, struct tkl_unwind_frame *frame);
