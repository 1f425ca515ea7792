// The files of a trace that has many: those under a folder, or copies of those in an archive.
// None is kept open, so there may be more of them than the system has descriptors.
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "os/file.h"

struct tkl_member {
    const char *path;
    const char *name; // the last part of `path`
    bool is_copy;
    int64_t start, size_bytes; // of a copy, among the others
};

// A zeroed one is empty.
struct tkl_members {
    TKL_ARRAY(struct tkl_member) files;
    struct tkl_arena paths;
    struct tkl_file copies;
    struct tkl_error damage; // what first cut a copy short, if anything did
};

void tkl_members_deinit(struct tkl_members *members);

// Adds the files at any depth, following no link to another folder.
bool tkl_members_add_folder(struct tkl_members *members, const char *path, struct tkl_error *err);

// Adds an empty copy, whose name is the last `name_size` bytes of its path.
bool tkl_members_add_copy(struct tkl_members *members, const char *path, size_t name_size,
                          struct tkl_error *err);
// Lengthens the latest copy.
bool tkl_members_append(struct tkl_members *members, struct tkl_str bytes, struct tkl_error *err);

// With its last separator.
static inline struct tkl_str tkl_member_folder(const struct tkl_member *member)
{
    return (struct tkl_str){member->path, (size_t)(member->name - member->path)};
}

// Reads `size` bytes, fewer only where the member ends, and tells its whole size. Any thread.
struct tkl_member_read {
    int64_t offset;
    void *data;
    size_t size, got;
    int64_t total_bytes;
};

bool tkl_member_read(const struct tkl_members *members, const struct tkl_member *member,
                     struct tkl_member_read *read, struct tkl_error *err);
