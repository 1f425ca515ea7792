// The parts of a report on frames that `frames`, `summary` and `why` share.
#pragma once

#include "analysis/frame_times.h"
#include "analysis/scheduling.h"
#include "cli/document.h"
#include "cli/report.h"

extern const struct tkl_option tkl_frame_choice_options[]; // --series, --budget

bool tkl_frame_options_read(const struct tkl_arguments *args, struct tkl_frame_options *options,
                            struct tkl_error *err);

// Fails, saying why, if there is no frame.
bool tkl_frames_require(const struct tkl_report *report, const struct tkl_frame_times *times,
                        struct tkl_error *err);

// Each of these needs at least one frame.

// The series, its percentiles, a strip of its frame times, and a line on the hitches.
void tkl_frames_print_overview(const struct tkl_report *report,
                               const struct tkl_frame_times *times);
// The longest frames, each with how its thread spent it and the zone that took most of it.
bool tkl_frames_print_worst(const struct tkl_report *report, const struct tkl_frame_times *times,
                            size_t count, struct tkl_error *err);

void tkl_frames_put_overview(struct tkl_document *document, const struct tkl_report *report,
                             const struct tkl_frame_times *times);
bool tkl_frames_put_worst(struct tkl_document *document, const char *key,
                          const struct tkl_report *report, const struct tkl_frame_times *times,
                          size_t count, struct tkl_error *err);

// The frame in which the trace stops, if it was already a hitch or the longest. The line comes
// after `prefix`.
void tkl_frames_print_overdue(const struct tkl_frame_times *times, const char *prefix);
void tkl_frames_put_overdue(struct tkl_document *document, const struct tkl_frame_times *times);

// NULL for each if the trace tells nothing of the thread. A source that only says when a thread ran
// leaves the other two NULL.
void tkl_activity_values(struct tkl_value values[TKL_ACTIVITIES], struct tkl_activity_times times);
