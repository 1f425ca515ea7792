// The small files of tracefs and /proc, named from an open folder. A failure leaves its cause in
// errno.
#pragma once

#include "base/array.h"
#include "base/buffer.h"

// -1 on failure. `folder` may be AT_FDCWD.
TKL_PRINTF(3, 4) int tkl_tracefs_open(int folder, int flags, const char *format, ...);

// The start of a file, without a last newline. Empty if it cannot be read.
struct tkl_tracefs_text {
    char text[512];
};

TKL_PRINTF(2, 3) struct tkl_tracefs_text tkl_tracefs_get(int folder, const char *format, ...);
// Replaces `out` with all of a file.
bool tkl_tracefs_load(int folder, const char *path, struct tkl_buffer *out);
bool tkl_tracefs_set(int folder, const char *path, const char *value);

// The number after `key` in such text; else 0.
int64_t tkl_tracefs_number(const char *text, const char *key);

typedef TKL_ARRAY(int64_t) tkl_tracefs_numbers;

// Those that have a buffer, in order. Free `items`.
tkl_tracefs_numbers tkl_tracefs_cpus(int folder);

// A line of per_cpu/cpuN/stats, summed over the CPUs.
int64_t tkl_tracefs_total(int folder, const char *key);
