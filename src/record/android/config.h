// What Perfetto is told to record. It is text, since adb on Windows alters other input, and so may
// hold no field that the device's version lacks.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

// API levels.
enum {
    TKL_ANDROID_10 = 29, // takes a config as text, and runs in the background
    TKL_ANDROID_12 = 31,
    TKL_ANDROID_13 = 33, // tells when recording has begun
};

// Whether it is a list of names with commas between, which is safe in a config.
bool tkl_android_apps_are_valid(const char *apps);

// `most_bytes` is where the trace is to stop growing.
void tkl_android_config_make(struct tkl_buffer *config, const char *apps, int64_t api_level,
                             int64_t most_bytes);
bool tkl_android_config_read(struct tkl_buffer *config, const char *path, struct tkl_error *err);
bool tkl_android_config_add_duration(struct tkl_buffer *config, int64_t ns, struct tkl_error *err);
