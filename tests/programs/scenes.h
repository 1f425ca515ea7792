// `scenes NAME [ARGUMENT]` plays one scene: a few lines that use the probe as some program might.
#pragma once

#include <stdio.h>
#include <stdlib.h>

#include <tickline/probe.h>

struct scene {
    const char *name;
    void (*play)(const char *argument);
};

// Each ends with an empty row.
extern const struct scene thread_scenes[], process_scenes[];

#define CHECK(condition) \
    ((condition) ? (void)0 : (fputs("failed: " #condition "\n", stderr), abort()))

// Each is an `outer` zone with an `inner` one in it.
void make_pairs(long count);
// Prints "ready" and waits for a line, so that the test can act at a known point.
void meet_test(void);
