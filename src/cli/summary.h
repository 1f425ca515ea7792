// What `summary` finds out. summary.c gathers it and writes it for programs, summary_screen.c for
// people.
#pragma once

#include "analysis/gpu_rings.h"
#include "analysis/longest.h"
#include "analysis/samples.h"
#include "analysis/threads.h"
#include "analysis/why/why.h"
#include "cli/frame_report.h"

struct tkl_summary {
    struct tkl_report report;
    struct tkl_bounds bounds; // of the selected part
    struct tkl_frame_times frames;
    struct tkl_hitch_groups hitches; // of the worst
    struct tkl_profile zones;
    struct tkl_longest_zones longest; // only where there are no frames
    struct tkl_sample_counts samples;
    struct tkl_ranking functions;
    struct tkl_scheduling scheduling;
    struct tkl_ring_loads rings;
    struct tkl_thread_times threads;
};

bool tkl_summary_print(const struct tkl_summary *summary, struct tkl_error *err);
