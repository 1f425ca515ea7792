// What linux/ and windows/ each provide for the files beside this one. A call that fails returns
// false or a negative number, and leaves its cause for tkl_fail_native.
//
// On Windows a descriptor is a HANDLE or a SOCKET, of which only 32 bits are significant.
#pragma once

#include "os/file.h"
#include "os/tool.h"

// As tkl_fail_errno, with the cause that the system's last failure on this thread had.
bool tkl_fail_native(struct tkl_error *err, const char *file, const char *action);

enum tkl_native_kind {
    TKL_NATIVE_UNKNOWN, // a failure
    TKL_NATIVE_ABSENT,  // a failure too
    TKL_NATIVE_FILE,    // or a link to one, or to nothing
    TKL_NATIVE_FOLDER,
    TKL_NATIVE_DEVICE,
};

enum tkl_native_kind tkl_native_kind_of(const char *path);
// The same for all names of one file. NULL is standard input.
bool tkl_native_id(const char *path, uint64_t id[2]);

// For reading. NULL is standard input.
int tkl_native_open(const char *path);
int tkl_native_open_shared(const char *path, bool create);
void tkl_native_close(int descriptor);
// -1 unless it is a regular file, of which nothing has been read.
int64_t tkl_native_size(int descriptor);
// Takes over the descriptor, even if it fails.
FILE *tkl_native_stream(int descriptor);

// Each gives a count of bytes, which may be short.
int64_t tkl_native_read(struct tkl_file *file, void *data, size_t size);
int64_t tkl_native_read_at(int descriptor, int64_t offset, void *data, size_t size);
int64_t tkl_native_write_at(int descriptor, int64_t offset, const void *data, size_t size);

// Sets `temporary` if closing will not be enough to remove the file.
int tkl_native_create_unpublished(const char *path, char **temporary);
bool tkl_native_publish(struct tkl_file *file);

// Replaces `to`, on the same disk.
bool tkl_native_rename(const char *from, const char *to);
int64_t tkl_native_free_bytes(const char *folder);

int tkl_native_create_scratch(const char *folder);
// The folders to try, best first; NULL after the last. The caller frees each.
char *tkl_native_scratch_folder(unsigned index);

// A file that vanishes, to be one of a tool's standard streams.
bool tkl_native_create_stream(struct tkl_file *file, struct tkl_error *err);
enum tkl_tool_ending tkl_native_run(const struct tkl_tool *tool, const struct tkl_file streams[3],
                                    int *status);
