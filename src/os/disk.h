// What a recorder needs of the file system, beyond reading and writing. Every failure names the
// file.
#pragma once

#include "os/file.h"

// What this user may yet write to the disk that `path` is on, or would be; -1 if that is not known.
int64_t tkl_disk_free_bytes(const char *path);

// The same place from any folder, for the caller to free; or NULL.
char *tkl_path_absolute(const char *path, struct tkl_error *err);

// To another disk too, if it is a file. What is at `to` is replaced only by the whole of it.
bool tkl_file_move(const char *from, const char *to, bool replace, struct tkl_error *err);

// Until the file is closed or the process ends. False if another has it and we are not to wait.
bool tkl_file_lock(const struct tkl_file *file, bool wait);

// The copy appears whole, or not at all.
bool tkl_file_copy(const struct tkl_file *from, const char *to, bool replace,
                   struct tkl_error *err);
