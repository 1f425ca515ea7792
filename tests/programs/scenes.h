// `scenes NAME [ARGUMENT]` plays one scene: a few lines that use the probe as some program might.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <tickline/probe.h>

struct scene {
    const char *name;
    void (*play)(const char *argument);
};

// Each ends with an empty row.
extern const struct scene thread_scenes[], process_scenes[], system_scenes[];

#define CHECK(condition) \
    ((condition) ? (void)0 : (fputs("failed: " #condition "\n", stderr), abort()))

// Each is an `outer` zone with an `inner` one in it.
void make_pairs(long count);
// Prints "ready" and waits for a line, so that the test can act at a known point.
void meet_test(void);

// What scenes_linux.c and scenes_windows.c each provide.
void prepare_streams(void);
// For a line from the test that is not empty.
void obey_test(int command);
long long monotonic_ns(void);
void name_this_thread(const char *name);
// With a signal's number, or on Windows an exit code.
void kill_self(int number);
// Calls `visit`, if it is not NULL, for each region that the probe shares. Returns their count.
int visit_regions(void (*visit)(char *start, size_t size));
// In another process, which is waited for with `reap`.
intptr_t spawn_scene(const char *name, const char *argument);
// Its exit status, which is 0 only if it succeeded.
int reap(intptr_t process);
void *open_library(const char *path);
void (*library_function(void *library, const char *name))(void);
void close_library(void *library);
