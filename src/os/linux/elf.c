#include "os/elf.h"

#include <gelf.h>

#include "base/cursor.h"
#include "os/library.h"

#define FUNCTIONS(X)        \
    X(elf_begin)            \
    X(elf_cntl)             \
    X(elf_end)              \
    X(elf_getdata)          \
    X(elf_getdata_rawchunk) \
    X(elf_nextscn)          \
    X(elf_strptr)           \
    X(elf_version)          \
    X(gelf_getehdr)         \
    X(gelf_getnote)         \
    X(gelf_getphdr)         \
    X(gelf_getshdr)         \
    X(gelf_getsym)
TKL_LIBRARY(libelf, "libelf.so.1", FUNCTIONS);

bool tkl_elf_prepare(struct tkl_error *err)
{
    if (!libelf_load(err))
        return false;
    libelf.elf_version(EV_CURRENT);
    return true;
}

static void read_build_id(struct tkl_elf *elf, Elf_Data *notes)
{
    GElf_Nhdr note;
    size_t name, value;
    for (size_t at = 0; notes && (at = libelf.gelf_getnote(notes, at, &note, &name, &value));) {
        const char *bytes = notes->d_buf;
        if (note.n_type == NT_GNU_BUILD_ID &&
            tkl_str_equal((struct tkl_str){bytes + name, note.n_namesz}, TKL_STR("GNU\0")))
            elf->build_id = (struct tkl_str){bytes + value, note.n_descsz};
    }
}

static void read_sections(struct tkl_elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = libelf.elf_nextscn(elf->handle, section)) &&
                                  libelf.gelf_getshdr(section, &header);) {
        if (header.sh_type == SHT_NOTE)
            read_build_id(elf, libelf.elf_getdata(section, NULL));
        if (header.sh_type == SHT_SYMTAB || (header.sh_type == SHT_DYNSYM && !elf->symbol_table))
            elf->symbol_table = section;
        elf->has_all_symbols |= header.sh_type == SHT_SYMTAB;
    }
}

bool tkl_elf_open(struct tkl_elf *elf, const char *path)
{
    *elf = (struct tkl_elf){0};
    struct tkl_error ignored;
    if (!tkl_file_open(&elf->file, path, &ignored))
        return false;
    elf->handle = libelf.elf_begin(elf->file.descriptor, ELF_C_READ, NULL);
    GElf_Phdr segment;
    for (int i = 0; libelf.gelf_getphdr(elf->handle, i, &segment); i++) {
        if (segment.p_type == PT_LOAD) {
            elf->image_address = segment.p_vaddr - segment.p_offset;
            GElf_Ehdr file;
            elf->entry_address = libelf.gelf_getehdr(elf->handle, &file) ? file.e_entry : 0;
            read_sections(elf);
            return true;
        }
    }
    return false;
}

void tkl_elf_close(struct tkl_elf *elf)
{
    free(elf->functions.items);
    libelf.elf_end(elf->handle);
    tkl_file_close(&elf->file);
}

void tkl_elf_leave_file(struct tkl_elf *elf)
{
    libelf.elf_cntl(elf->handle, ELF_C_FDDONE);
    tkl_file_close(&elf->file);
}

uint64_t tkl_elf_address_of(const struct tkl_elf *elf, uint64_t offset, uint64_t mapped_offset)
{
    GElf_Phdr segment;
    for (int i = 0; libelf.gelf_getphdr(elf->handle, i, &segment); i++) {
        // objcopy's debug files forget where a segment was. It began in the first mapped page.
        uint64_t bias = segment.p_filesz
                            ? segment.p_vaddr - segment.p_offset
                            : (segment.p_vaddr - mapped_offset) & -TKL_MAX(segment.p_align, 1);
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            offset + bias - segment.p_vaddr <= segment.p_memsz)
            return offset + bias;
    }
    return UINT64_MAX;
}

// The last of several names for one address is used: the plainest, as `malloc` is to
// `__libc_malloc`.
static int compare_functions(const void *first, const void *second)
{
    const struct tkl_elf_function *a = first, *b = second;
    if (a->address != b->address)
        return TKL_ORDER(a->address, b->address);
    size_t a_marks = strspn(a->symbol, "_"), b_marks = strspn(b->symbol, "_");
    return a_marks != b_marks ? TKL_ORDER(b_marks, a_marks) : strcmp(b->symbol, a->symbol);
}

bool tkl_elf_read_functions(struct tkl_elf *elf)
{
    GElf_Ehdr file;
    GElf_Shdr table;
    if (!libelf.gelf_getehdr(elf->handle, &file) || !libelf.gelf_getshdr(elf->symbol_table, &table))
        return true;
    uint64_t thumb_bit = file.e_machine == EM_ARM;
    Elf_Data *symbols = libelf.elf_getdata(elf->symbol_table, NULL);
    GElf_Sym symbol;
    for (int i = 0; libelf.gelf_getsym(symbols, i, &symbol); i++) {
        unsigned type = GELF_ST_TYPE(symbol.st_info);
        if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol.st_shndx == SHN_UNDEF)
            continue;
        struct tkl_elf_function function = {
            symbol.st_value & ~thumb_bit, symbol.st_size,
            libelf.elf_strptr(elf->handle, table.sh_link, symbol.st_name)};
        if (function.size_bytes && function.symbol && *function.symbol &&
            !tkl_array_push(&elf->functions, function))
            return false;
    }
    tkl_array_sort(&elf->functions, compare_functions);
    return true;
}

const struct tkl_elf_function *tkl_elf_function_at(const struct tkl_elf *elf, uint64_t address)
{
    TKL_BISECT(after, elf->functions.count, elf->functions.items[at].address > address)
    const struct tkl_elf_function *before = after ? &elf->functions.items[after - 1] : NULL;
    return before && address - before->address < before->size_bytes ? before : NULL;
}

// .eh_frame_hdr, in the one encoding that linkers use: pairs of signed 32-bit offsets from itself.
#define INDEX_ENCODING 0x3b031b01
#define INDEX_ENTRY_BYTES 8

void tkl_elf_read_starts(struct tkl_elf *elf)
{
    GElf_Phdr segment;
    for (int i = 0; libelf.gelf_getphdr(elf->handle, i, &segment); i++) {
        const Elf_Data *index =
            segment.p_type == PT_GNU_EH_FRAME
                ? libelf.elf_getdata_rawchunk(elf->handle, (int64_t)segment.p_offset,
                                              segment.p_filesz, ELF_T_BYTE)
                : NULL;
        if (!index)
            continue;
        struct tkl_cursor in = tkl_cursor_of((struct tkl_str){index->d_buf, index->d_size});
        uint32_t encoding = tkl_cursor_u32le(&in);
        tkl_cursor_u32le(&in); // where the table is
        struct tkl_str starts =
            tkl_cursor_str(&in, (size_t)tkl_cursor_u32le(&in) * INDEX_ENTRY_BYTES);
        if (encoding == INDEX_ENCODING && !in.failed)
            elf->starts = starts;
        elf->starts_origin = segment.p_vaddr;
    }
}

static uint64_t start_at(const struct tkl_elf *elf, size_t index)
{
    int32_t offset = (int32_t)tkl_load(elf->starts.data + index * INDEX_ENTRY_BYTES, 4);
    return elf->starts_origin + (uint64_t)(int64_t)offset;
}

bool tkl_elf_start_before(const struct tkl_elf *elf, uint64_t address, uint64_t *start)
{
    TKL_BISECT(after, elf->starts.size / INDEX_ENTRY_BYTES, start_at(elf, at) > address)
    *start = after ? start_at(elf, after - 1) : 0;
    return after > 0;
}
