// The identity of a Windows program or library, and whether the PDB beside it is its own.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct tkl_pe {
    uint8_t pdb_id[20]; // a GUID and an age
    uint8_t code_id[8]; // the time of linking and the size in memory
    char pdb_name[256]; // with no folder
};

// False unless it is a PE file that names a PDB.
bool tkl_pe_read(struct tkl_pe *pe, const char *path);

// Whether the file at `path` is the PDB that was made with it.
bool tkl_pe_matches_pdb(const struct tkl_pe *pe, const char *path);
