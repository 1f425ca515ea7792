// Lets SQLite write a database into a file of ours, which may have no name yet.
#pragma once

#include <sqlite3.h>

#include "os/file.h"

// It must not move. A database opened through it, under any name and with no journal, is the file.
struct tkl_file_system {
    sqlite3_vfs vfs;
    char name[40];
    struct tkl_file *file;
    int64_t size_bytes;
    bool failed;
    struct tkl_error error;
};

void tkl_file_system_init(struct tkl_file_system *system, struct tkl_file *file);
void tkl_file_system_deinit(struct tkl_file_system *system);
