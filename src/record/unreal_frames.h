// Counts the game frames in a .utrace while it grows.
#pragma once

#include "os/file.h"

// A zeroed one is at the start of the file.
struct tkl_unreal_frames {
    struct tkl_utrace *reader;
    int64_t read_bytes;
    int64_t count; // of those that have begun and ended
    bool in_frame;
};

// Reads one more piece, if fewer than `size_bytes` have been read. After failing, call no more.
bool tkl_unreal_frames_read(struct tkl_unreal_frames *frames, const struct tkl_file *file,
                            int64_t size_bytes, struct tkl_error *err);
// Counts those that were waiting for more of the file, and releases the reader.
void tkl_unreal_frames_finish(struct tkl_unreal_frames *frames);
