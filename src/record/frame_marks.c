#include "record/frame_marks.h"

struct tkl_frame_series {
    struct tkl_frame_mark last;
    int64_t count;
};

void tkl_frame_marks_deinit(struct tkl_frame_marks *marks)
{
    free(marks->waiting.items);
    free(marks->series.items);
    tkl_map_deinit(&marks->series_by_name);
    tkl_map_deinit(&marks->gap_by_thread);
}

void tkl_frame_marks_add(struct tkl_frame_marks *marks, struct tkl_builder *builder,
                         struct tkl_frame_mark mark)
{
    mark.order = (uint32_t)marks->waiting.count;
    tkl_builder_allocated(builder, tkl_array_push(&marks->waiting, mark));
}

static int compare_marks(const void *left, const void *right)
{
    const struct tkl_frame_mark *a = left, *b = right;
    return a->ts != b->ts ? TKL_ORDER(a->ts, b->ts) : TKL_ORDER(a->order, b->order);
}

static bool settle(struct tkl_frame_marks *marks, struct tkl_builder *builder, int64_t upid,
                   struct tkl_frame_mark mark)
{
    if (!mark.series)
        return tkl_map_set(&marks->gap_by_thread, mark.utid, 0, mark.ts + 1);
    size_t known = tkl_map_get(&marks->series_by_name, mark.series, 0);
    if (!known)
        return tkl_array_push(&marks->series, (struct tkl_frame_series){mark}) &&
               tkl_map_set(&marks->series_by_name, mark.series, 0, marks->series.count);
    struct tkl_frame_series *series = &marks->series.items[known - 1];
    int64_t ts = series->last.ts;
    mark.ts = TKL_MAX(mark.ts, ts);
    // Marks may be missing from a frame that spans a gap, which would then pass for a hitch.
    if ((int64_t)tkl_map_get(&marks->gap_by_thread, series->last.utid, 0) <= ts) {
        struct tkl_frame frame = {ts, mark.ts - ts, mark.series, series->count++, mark.utid, upid};
        tkl_builder_append(builder, TKL_KIND_FRAME, 0, &frame, TKL_STR(""));
    }
    series->last = mark;
    return true;
}

void tkl_frame_marks_settle(struct tkl_frame_marks *marks, struct tkl_builder *builder,
                            int64_t upid, int64_t ts)
{
    tkl_array_sort(&marks->waiting, compare_marks);
    size_t count = marks->waiting.count;
    marks->waiting.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct tkl_frame_mark mark = marks->waiting.items[i];
        if (mark.ts < ts)
            tkl_builder_allocated(builder, settle(marks, builder, upid, mark));
        else
            tkl_frame_marks_add(marks, builder, mark);
    }
}
