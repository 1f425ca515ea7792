// Disk and file operations, with the names of their files.
#pragma once

#include "readers/etl/arguments.h"
#include "readers/etl/file.h"
#include "readers/etl/layouts.h"
#include "readers/kernel/windows.h"

// Set the first three members and leave the rest zero.
struct tkl_etl_io {
    struct tkl_windows *kernel;
    struct tkl_etl_arguments *args;
    const struct tkl_etl_clock *counter;
    struct tkl_map names, awaited_names; // by file key
    tkl_name_id name_key;
};

void tkl_etl_io_deinit(struct tkl_etl_io *io);

void tkl_etl_disk_add(struct tkl_etl_io *io, const struct tkl_etl_record *record,
                      const struct tkl_etl_fields *fields);
void tkl_etl_file_add(struct tkl_etl_io *io, const struct tkl_etl_record *record,
                      const struct tkl_etl_fields *fields);
void tkl_etl_file_name(struct tkl_etl_io *io, const struct tkl_etl_record *record,
                       const struct tkl_etl_fields *fields);
