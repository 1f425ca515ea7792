// Makes frames from the marks between them, which any of a process's threads may make.
#include "readers/marks/process.h"

struct series {
    int64_t marks, count;
    int64_t ts, utid; // of the last mark
};

void tkl_marked_frames_add(struct tkl_marked_process *process, const struct tkl_held_mark *held)
{
    int64_t ts = tkl_marked_ts(process, held->mark.time);
    if (held->mark.kind == TKL_WIRE_GAP) {
        tkl_builder_allocated(process->builder,
                              tkl_map_set(&process->gap_by_thread, held->utid, 0, ts + 1));
        return;
    }
    tkl_name_id name = held->mark.name;
    struct series *series = tkl_marked_get(process, &process->series, name, 0, sizeof *series);
    if (!series)
        return;
    ts = series->marks ? TKL_MAX(ts, series->ts) : ts;
    // Marks may be missing from a frame that spans a gap, which would then pass for a hitch.
    int64_t after_gap = (int64_t)tkl_map_get(&process->gap_by_thread, series->utid, 0);
    if (series->marks++ && (!after_gap || after_gap <= series->ts)) {
        struct tkl_frame frame = {series->ts,      ts - series->ts, name,
                                  series->count++, held->utid,      process->upid};
        tkl_builder_append(process->builder, TKL_KIND_FRAME, 0, &frame, TKL_STR(""));
    }
    series->ts = ts;
    series->utid = held->utid;
}

void tkl_marked_frames_finish(struct tkl_marked_process *process)
{
    tkl_slots_deinit(&process->series);
    tkl_map_deinit(&process->gap_by_thread);
}
