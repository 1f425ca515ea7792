// The parts of a report on frames that `frames` and `summary` share.
#pragma once

#include "analysis/frame_times.h"
#include "cli/document.h"
#include "cli/report.h"

extern const struct tkl_option tkl_frame_choice_options[]; // --series, --budget

bool tkl_frame_options_read(const struct tkl_arguments *args, struct tkl_frame_options *options,
                            struct tkl_error *err);

// Each of these needs at least one frame.

// The series, its percentiles, a strip of its frame times, and a line on the hitches.
void tkl_frames_print_overview(const struct tkl_report *report,
                               const struct tkl_frame_times *times);
// The longest frames, each with the zone that took most of its thread's time.
bool tkl_frames_print_worst(const struct tkl_report *report, const struct tkl_frame_times *times,
                            size_t count, struct tkl_error *err);

void tkl_frames_put_overview(struct tkl_document *document, const struct tkl_report *report,
                             const struct tkl_frame_times *times);
void tkl_frames_put_worst(struct tkl_document *document, const char *key,
                          const struct tkl_frame_times *times, size_t count);
