// Any bytes as a program, library or PDB: its identity, its functions, and its unwind tables.
#include <sys/resource.h>

#include "os/demangle.h"
#include "os/pe.h"
#include "os/unwind.h"
#include "support/exercise.h"

#define MOST_FUNCTIONS 16
#define MOST_FUNCTION_BYTES 16
#define STACK_ADDRESS 0x7000

// NOLINTBEGIN(bugprone-reserved-identifier)
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void);
__attribute__((visibility("default"))) const char *__asan_default_options(void);
__attribute__((visibility("default"))) const char *__tsan_default_options(void);

// libelf forgets the sections that it has read, once libdw has it read a damaged file whole.
const char *__lsan_default_suppressions(void)
{
    return "leak:libelf.so";
}

// libdw makes room for any register that a table names. Only a program that is being recorded is
// ever unwound, and that could take the memory itself. libFuzzer needs 20 MB in one piece.
const char *__asan_default_options(void)
{
    return "allocator_may_return_null=1:max_allocation_size_mb=64";
}

const char *__tsan_default_options(void)
{
    return __asan_default_options();
}
// NOLINTEND(bugprone-reserved-identifier)

#ifndef TKL_SANITIZED
__attribute__((constructor)) static void cap_memory(void)
{
    fuzz_require(setrlimit(RLIMIT_DATA, &(struct rlimit){16 << 20, 16 << 20}) == 0);
}
#endif

// The file stands for the stack too.
static void unwind_function(struct tkl_unwind_cache *cache, struct Dwarf_CFI_s *table,
                            const struct tkl_elf_function *function, struct tkl_str stack)
{
    for (uint64_t at = 0; at < TKL_MIN(function->size_bytes, MOST_FUNCTION_BYTES); at++) {
        struct tkl_unwind_frame frame = {.stack = stack, .stack_address = STACK_ADDRESS};
        for (size_t i = 0; i < TKL_UNWIND_REGISTERS; i++)
            frame.registers[i] = STACK_ADDRESS + 8 * i;
        tkl_unwind(cache, table, function->address + at, &frame);
    }
}

static void read_elf(struct tkl_elf *elf, struct tkl_str bytes)
{
    tkl_str_hash(elf->build_id);
    tkl_elf_address_of(elf, bytes.size / 2, 0);
    fuzz_require(tkl_elf_read_functions(elf));
    tkl_elf_read_starts(elf);
    struct Dwarf_CFI_s *table = tkl_unwind_table_open(elf);
    tkl_elf_leave_file(elf);
    struct tkl_unwind_cache cache = {0};
    for (size_t i = 0; i < TKL_MIN(elf->functions.count, MOST_FUNCTIONS); i++) {
        const struct tkl_elf_function *function = &elf->functions.items[i];
        const struct tkl_elf_function *found = tkl_elf_function_at(elf, function->address);
        fuzz_require(found && found->address == function->address);
        free(tkl_demangle(function->symbol));
        tkl_elf_start_before(elf, function->address, &(uint64_t){0});
        if (table)
            unwind_function(&cache, table, function, bytes);
    }
    tkl_unwind_cache_deinit(&cache);
    tkl_unwind_table_close(table);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *path = fuzz_file(data, size);
    struct tkl_pe pe = {0};
    if (tkl_pe_read(&pe, path))
        fuzz_require(!strchr(pe.pdb_name, '/'));
    tkl_pe_matches_pdb(&pe, path);

    struct tkl_error err;
    fuzz_require(tkl_elf_prepare(&err) && tkl_unwind_prepare(&err));
    struct tkl_elf elf;
    if (tkl_elf_open(&elf, path))
        read_elf(&elf, (struct tkl_str){(const char *)data, size});
    tkl_elf_close(&elf);
    return 0;
}
