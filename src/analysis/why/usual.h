// What is usual: the average account of the frames or zones whose lengths are nearest the median.
#pragma once

#include "analysis/frame_times.h"
#include "analysis/why/excess.h"
#include "analysis/why/subject.h"

// Each is false when memory runs out. Release `usual->account` whatever they return.

// Sorts the peers.
bool tkl_usual_of_peers(struct tkl_usual *usual, struct tkl_window *window, tkl_subjects *peers);
// Of the frames of the same process as this one.
bool tkl_usual_of_frames(struct tkl_usual *usual, struct tkl_window *window,
                         const struct tkl_frame_times *times, const struct tkl_frame *frame);
