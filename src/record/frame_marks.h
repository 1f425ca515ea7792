// Makes a process's frames from the marks between them. Any of its threads may make a mark, and
// their rings are read one after another, so marks wait here until none can be missing before them.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "model/builder.h"

struct tkl_frame_mark {
    int64_t ts;
    int64_t utid;
    tkl_name_id series; // 0: from here, marks of this thread were lost
    uint32_t order;
};

// A zeroed one is empty.
struct tkl_frame_marks {
    TKL_ARRAY(struct tkl_frame_mark) waiting;
    TKL_ARRAY(struct tkl_frame_series) series;
    struct tkl_map series_by_name;
    struct tkl_map gap_by_thread; // the time of its latest, plus one
};

void tkl_frame_marks_deinit(struct tkl_frame_marks *marks);

void tkl_frame_marks_add(struct tkl_frame_marks *marks, struct tkl_builder *builder,
                         struct tkl_frame_mark mark);
// Adds the frames that end before `ts`.
void tkl_frame_marks_settle(struct tkl_frame_marks *marks, struct tkl_builder *builder,
                            int64_t upid, int64_t ts);
