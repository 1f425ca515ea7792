#include "os/pe.h"

#include "base/bytes.h"
#include "os/file.h"

enum {
    OPTIONAL_HEADER_AT = 24,
    PE32_PLUS = 0x20b,
    DEBUG_DIRECTORY = 6,
    SECTION_BYTES = 40,
    DEBUG_ENTRY_BYTES = 28,
    MAX_DEBUG_ENTRIES = 64,
    MAX_PDB_PATH = 1024,
    PDB_INFO_STREAM = 1,
    PDB_DBI_STREAM = 3,
};

// What cannot be read is zero, which then matches nothing.
static void read_bytes(const struct tkl_file *file, uint64_t offset, void *bytes, size_t size)
{
    struct tkl_error ignored;
    memset(bytes, 0, size);
    tkl_file_read_at(file, (int64_t)offset, bytes, size, &size, &ignored);
}

static uint64_t number_at(const struct tkl_file *file, uint64_t offset, size_t size)
{
    uint8_t bytes[8];
    read_bytes(file, offset, bytes, size);
    return tkl_load(bytes, size);
}

static bool has_mark(const struct tkl_file *file, uint64_t offset, const char *mark, size_t size)
{
    return number_at(file, offset, size) == tkl_load(mark, size);
}

// Where an address of the image is in the file, or 0.
static uint64_t offset_of(const struct tkl_file *file, uint64_t header, uint64_t address)
{
    uint64_t section = header + OPTIONAL_HEADER_AT + number_at(file, header + 20, 2);
    for (uint64_t left = number_at(file, header + 6, 2); left--; section += SECTION_BYTES) {
        uint64_t inside = address - number_at(file, section + 12, 4);
        if (inside < number_at(file, section + 16, 4))
            return number_at(file, section + 20, 4) + inside;
    }
    return 0;
}

static bool read_codeview(struct tkl_pe *pe, const struct tkl_file *file, uint64_t offset)
{
    if (!has_mark(file, offset, "RSDS", 4))
        return false;
    char path[MAX_PDB_PATH + 1] = "";
    read_bytes(file, offset + 4, pe->pdb_id, sizeof pe->pdb_id);
    read_bytes(file, offset + 4 + sizeof pe->pdb_id, path, MAX_PDB_PATH);
    // Split as LLVM does, so that both mean the same file.
    const char *name = path + strlen(path), *slashes = path[0] == '/' ? "/" : "/\\";
    while (name > path && !strchr(slashes, name[-1]))
        name--;
    snprintf(pe->pdb_name, sizeof pe->pdb_name, "%.255s", name);
    return true;
}

static bool read_identity(struct tkl_pe *pe, const struct tkl_file *file)
{
    uint64_t header = number_at(file, 0x3c, 4), optional = header + OPTIONAL_HEADER_AT;
    if (!has_mark(file, 0, "MZ", 2) || !has_mark(file, header, "PE\0", 4))
        return false;
    read_bytes(file, header + 8, pe->code_id, 4);
    read_bytes(file, optional + 56, pe->code_id + 4, 4);
    uint64_t directory =
        optional + (number_at(file, optional, 2) == PE32_PLUS ? 112 : 96) + 8 * DEBUG_DIRECTORY;
    uint64_t entries = offset_of(file, header, number_at(file, directory, 4));
    uint64_t count = number_at(file, directory + 4, 4) / DEBUG_ENTRY_BYTES;
    for (uint64_t i = 0; entries && i < TKL_MIN(count, MAX_DEBUG_ENTRIES); i++) {
        if (read_codeview(pe, file, number_at(file, entries + i * DEBUG_ENTRY_BYTES + 24, 4)))
            return true;
    }
    return false;
}

bool tkl_pe_read(struct tkl_pe *pe, const char *path)
{
    struct tkl_file file = {0};
    struct tkl_error ignored;
    bool ok = tkl_file_open(&file, path, &ignored) && read_identity(pe, &file);
    tkl_file_close(&file);
    return ok;
}

// A PDB is a small file system. Its directory, itself in blocks, has the number of streams, their
// sizes, and then the blocks of each.
static uint64_t directory_word(const struct tkl_file *pdb, uint64_t block_bytes, uint64_t index)
{
    uint64_t list = number_at(pdb, 52, 4) * block_bytes;
    uint64_t block = number_at(pdb, list + 4 * (4 * index / block_bytes), 4);
    return number_at(pdb, block * block_bytes + 4 * index % block_bytes, 4);
}

static uint64_t stream_start(const struct tkl_file *pdb, uint64_t block_bytes, uint64_t stream)
{
    uint64_t index = 1 + directory_word(pdb, block_bytes, 0);
    for (uint64_t i = 0; i < stream; i++) {
        uint64_t size = directory_word(pdb, block_bytes, 1 + i);
        index += size == UINT32_MAX ? 0 : (size + block_bytes - 1) / block_bytes;
    }
    return directory_word(pdb, block_bytes, index) * block_bytes;
}

// The age is the DBI stream's: tools that edit a PDB raise the other one.
bool tkl_pe_matches_pdb(const struct tkl_pe *pe, const char *path)
{
    struct tkl_file pdb = {0};
    struct tkl_error ignored;
    uint8_t id[sizeof pe->pdb_id];
    bool is_pdb = tkl_file_open(&pdb, path, &ignored) && has_mark(&pdb, 16, "MSF 7.00", 8);
    uint64_t block_bytes = is_pdb ? number_at(&pdb, 32, 2) : 0;
    if (block_bytes) {
        read_bytes(&pdb, stream_start(&pdb, block_bytes, PDB_INFO_STREAM) + 12, id, 16);
        read_bytes(&pdb, stream_start(&pdb, block_bytes, PDB_DBI_STREAM) + 8, id + 16, 4);
    }
    tkl_file_close(&pdb);
    return block_bytes && memcmp(id, pe->pdb_id, sizeof id) == 0;
}
