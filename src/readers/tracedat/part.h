// Checked reading of a stretch of the file, or of a section that has been unpacked. As with a
// cursor, a read past the end yields nothing and later ones fail too.
#pragma once

#include "readers/tracedat/file.h"

struct tkl_tracedat_part {
    struct tkl_tracedat *dat;
    int64_t at, end;
    bool is_loaded, failed;
    struct tkl_buffer bytes; // all of it if it is loaded, else the latest read; the owner frees it
};

// From `offset` to the end of the file.
struct tkl_tracedat_part tkl_tracedat_part_at(struct tkl_tracedat *dat, uint64_t offset);

// Bytes and text are valid until the next read.
struct tkl_str tkl_tracedat_part_bytes(struct tkl_tracedat_part *part, uint64_t size);
uint64_t tkl_tracedat_part_number(struct tkl_tracedat_part *part, size_t size);
// Bytes that follow their count.
struct tkl_str tkl_tracedat_part_counted(struct tkl_tracedat_part *part, size_t count_bytes);
// Up to a terminator.
struct tkl_str tkl_tracedat_part_text(struct tkl_tracedat_part *part);

// The header of a section of version 7.
struct tkl_tracedat_section {
    uint16_t id;
    bool is_packed;
    int64_t offset, end; // of its contents
};

bool tkl_tracedat_section_at(struct tkl_tracedat *dat, uint64_t offset,
                             struct tkl_tracedat_section *section);
// The contents of the section that is at `offset`; a failed part unless it has this id.
struct tkl_tracedat_part tkl_tracedat_part_of(struct tkl_tracedat *dat, uint64_t offset,
                                              uint16_t id);
