// The survey's pass over frames.
#include "analysis/check/survey.h"
#include "model/rows.h"

struct pass {
    struct tkl_survey *survey;
    TKL_ARRAY(struct tkl_frame) open;
    struct tkl_map latest; // by series and process: the last finished frame's ts, as a key
};

// Never 0, and in the order of the times.
static uint64_t time_key(int64_t ts)
{
    return ((uint64_t)ts ^ (UINT64_C(1) << 63)) | 1;
}

static bool note(struct tkl_survey *survey, struct tkl_gauge *gauge, enum tkl_ending ending,
                 int64_t ts, int64_t dur, struct tkl_error *err)
{
    struct tkl_gathered *gathered = &gauge->gathered;
    gathered->total_ns = tkl_add_clamped(
        gathered->total_ns, tkl_time_selected(survey->filter, ts, tkl_add_clamped(ts, dur)));
    gathered->total_may_grow |=
        ending == TKL_OPEN && tkl_add_clamped(ts, dur) < survey->filter->to_ts;
    return tkl_survey_note(survey, 0, (size_t)(gauge - survey->gauges.items), gathered, ending, dur,
                           err);
}

static bool gather_frame(struct pass *pass, const struct tkl_frame *frame, struct tkl_error *err)
{
    struct tkl_survey *survey = pass->survey;
    if (!tkl_filter_has_owner(survey->filter, frame->utid, frame->upid))
        return true;
    struct tkl_gauge *gauge = tkl_survey_meet(survey, TKL_SUBJECT_FRAME, frame->series);
    if (!gauge)
        return true;
    if (frame->dur < 0)
        return tkl_array_push(&pass->open, *frame) || tkl_fail_memory(err);
    uint64_t series = (uint64_t)frame->series, process = (uint64_t)frame->upid;
    if (time_key(frame->ts) > tkl_map_get(&pass->latest, series, process) &&
        !tkl_map_set(&pass->latest, series, process, time_key(frame->ts)))
        return tkl_fail_memory(err);
    return !tkl_filter_has_time(survey->filter, frame->ts,
                                tkl_add_clamped(frame->ts, frame->dur)) ||
           note(survey, gauge, TKL_ENDED, frame->ts, frame->dur, err);
}

static bool find_hitch_time(struct tkl_survey *survey, size_t index, struct tkl_error *err)
{
    struct tkl_gauge *gauge = &survey->gauges.items[index];
    int64_t count = gauge->gathered.extents[TKL_ENDED].count, median = 0;
    if (count && !survey->hitch_ns &&
        !tkl_values_select(tkl_survey_values(survey, index, TKL_ENDED, TKL_ENDED),
                           (uint64_t)(count - 1) / 2, &median, err))
        return false;
    gauge->hitch_ns = survey->hitch_ns ? survey->hitch_ns : tkl_mul_clamped(median, 2);
    return true;
}

// Nearly every capture stops inside a frame, so that one counts only if it already stands out. A
// frame that later ones overtook has lost its end, and may have had any length.
static bool gather_open(struct pass *pass, const struct tkl_frame *frame, struct tkl_error *err)
{
    struct tkl_survey *survey = pass->survey;
    struct tkl_gauge *gauge = tkl_survey_meet(survey, TKL_SUBJECT_FRAME, frame->series);
    bool overtaken = time_key(frame->ts) <
                     tkl_map_get(&pass->latest, (uint64_t)frame->series, (uint64_t)frame->upid);
    int64_t end_ts =
        overtaken ? frame->ts : TKL_MAX(tkl_trace_bounds(survey->trace).end_ts, frame->ts);
    int64_t so_far = tkl_sub_clamped(end_ts, frame->ts);
    int64_t usual = TKL_MIN(gauge->hitch_ns, gauge->gathered.extents[TKL_ENDED].max);
    return !tkl_filter_has_time(survey->filter, frame->ts, end_ts) ||
           (!overtaken && so_far <= usual) || note(survey, gauge, TKL_OPEN, frame->ts, so_far, err);
}

bool tkl_survey_frames(struct tkl_survey *survey, struct tkl_error *err)
{
    const struct tkl_selection *blocks = &survey->blocks[TKL_SUBJECT_FRAME];
    struct pass pass = {survey};
    struct tkl_rows rows = {0};
    bool ok = true, damaged = false;
    for (size_t i = 0; ok && i < blocks->count; i++) {
        damaged |=
            !tkl_rows_load(&rows, survey->trace, blocks->items[i].stream, blocks->items[i].index);
        for (size_t row = 0; ok && row < rows.count; row++)
            ok = gather_frame(&pass, tkl_rows_at(&rows, row), err);
    }
    for (size_t i = 0; ok && i < survey->gauges.count; i++) {
        if (survey->gauges.items[i].subject.kind == TKL_SUBJECT_FRAME) {
            survey->gauges.items[i].damaged = damaged;
            ok = find_hitch_time(survey, i, err);
        }
    }
    for (size_t i = 0; ok && i < pass.open.count; i++)
        ok = gather_open(&pass, &pass.open.items[i], err);
    tkl_rows_deinit(&rows);
    tkl_map_deinit(&pass.latest);
    free(pass.open.items);
    return ok;
}
