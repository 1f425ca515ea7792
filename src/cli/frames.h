// What `frames` says of the frame in which a trace stops, for other commands to say too.
#pragma once

#include "cli/frame_report.h"

// Both add nothing unless that frame was already a hitch or the longest. The line comes after
// `prefix`.
void tkl_frames_print_overdue(const struct tkl_frame_times *times, const char *prefix);
void tkl_frames_put_overdue(struct tkl_document *document, const struct tkl_frame_times *times);
