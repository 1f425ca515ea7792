// Files. They are read, never mapped: one that shrinks while open must not crash us, and mapped
// pages would count as our memory. Every failure names the file.
#pragma once

#include <stdio.h>

#include "base/error.h"

// A zeroed file is closed.
struct tkl_file {
    char *path; // for messages
    int descriptor;
    int64_t size_bytes; // when opened; -1 for a pipe or a terminal, which cannot be read at offsets
    char *temporary;    // where a file that is not yet published waits, if it needs a name
    bool replace;
    int64_t read_bytes; // by tkl_file_read, on Windows, where reading at an offset also seeks
};

// "-" is standard input.
bool tkl_file_open(struct tkl_file *file, const char *path, struct tkl_error *err);

// For reading and writing, by this user alone if it has to be made.
bool tkl_file_open_shared(struct tkl_file *file, const char *path, bool create,
                          struct tkl_error *err);

// Fails as creating it would, for something that is in the way.
bool tkl_file_may_create(const char *path, bool replace, struct tkl_error *err);
// Creates a file that others can read while it grows. An existing one is an error unless `replace`.
bool tkl_file_create(struct tkl_file *file, const char *path, bool replace, struct tkl_error *err);

// Creates a file that appears whole at `path` on tkl_file_publish, and otherwise leaves no trace.
bool tkl_file_create_unpublished(struct tkl_file *file, const char *path, bool replace,
                                 struct tkl_error *err);
bool tkl_file_publish(struct tkl_file *file, struct tkl_error *err);

// Creates a file that vanishes, on a real disk: in $TICKLINE_SCRATCH, or else in the first of
// $TMPDIR, /var/tmp and the current directory that is writable and not kept in memory. On Windows
// the user's temporary folder stands for the first two.
bool tkl_file_create_scratch(struct tkl_file *file, struct tkl_error *err);

void tkl_file_remove(const char *path);

void tkl_file_close(struct tkl_file *file);
// For a library that wants one. Closes `file` in any case.
FILE *tkl_file_into_stream(struct tkl_file *file, struct tkl_error *err);

// Reads what is available, at least a byte unless the file has ended.
bool tkl_file_read(struct tkl_file *file, void *data, size_t size, size_t *got,
                   struct tkl_error *err);
// Reads `size` bytes, fewer only where the file ends. Safe from several threads.
bool tkl_file_read_at(const struct tkl_file *file, int64_t offset, void *data, size_t size,
                      size_t *got, struct tkl_error *err);
// For a read that met the end there. Fails if the file was longer when it was opened: what has been
// read of it may be of two different files. tkl_file_read_at does this itself.
bool tkl_file_check_end(const struct tkl_file *file, int64_t offset, struct tkl_error *err);
bool tkl_file_write_at(const struct tkl_file *file, int64_t offset, const void *data, size_t size,
                       struct tkl_error *err);

// What tells a file from another that has had its path.
struct tkl_file_identity {
    uint32_t device_major, device_minor;
    uint64_t inode;
    uint64_t generation; // counts the uses of that inode; 0 if the file system does not say
    int64_t modified_ns;
};

// False, with nothing opened, unless `path` is a regular file that has something in it. It is
// for the paths in a Linux trace, so on Windows it finds nothing.
bool tkl_file_identify(const char *path, struct tkl_file_identity *identity);

bool tkl_file_exists(const char *path);
bool tkl_file_is_folder(const char *path);

// Whether both paths, either of which may be "-", lead to one existing file.
bool tkl_file_same(const char *a, const char *b);
