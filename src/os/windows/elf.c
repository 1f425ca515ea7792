#include "os/elf.h"

#define MAGIC "\177ELF"

bool tkl_elf_prepare(struct tkl_error *err)
{
    (void)err;
    return true;
}

bool tkl_elf_open(struct tkl_elf *elf, const char *path)
{
    *elf = (struct tkl_elf){0};
    struct tkl_error ignored;
    char start[sizeof MAGIC] = "";
    size_t got;
    elf->is_unsupported = tkl_file_open(&elf->file, path, &ignored) &&
                          tkl_file_read_at(&elf->file, 0, start, strlen(MAGIC), &got, &ignored) &&
                          strcmp(start, MAGIC) == 0;
    return false;
}

void tkl_elf_close(struct tkl_elf *elf)
{
    tkl_file_close(&elf->file);
}

// The rest are for an open file, of which there are none.

uint64_t tkl_elf_address_of(const struct tkl_elf *elf, uint64_t offset, uint64_t mapped_offset)
{
    (void)elf;
    (void)offset;
    (void)mapped_offset;
    return UINT64_MAX;
}

bool tkl_elf_read_functions(struct tkl_elf *elf)
{
    (void)elf;
    return true;
}

const struct tkl_elf_function *tkl_elf_function_at(const struct tkl_elf *elf, uint64_t address)
{
    (void)elf;
    (void)address;
    return NULL;
}
