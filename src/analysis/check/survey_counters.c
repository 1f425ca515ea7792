// The survey's pass over counters. It is on one thread, so that sums round alike in every run.
#include <math.h>

#include "analysis/check/survey.h"
#include "model/rows.h"

static bool gather_rows(struct tkl_survey *survey, struct tkl_gauge *gauge,
                        const struct tkl_rows *rows, struct tkl_error *err)
{
    size_t index = (size_t)(gauge - survey->gauges.items);
    for (size_t row = 0; row < rows->count; row++) {
        const struct tkl_counter *counter = tkl_rows_at(rows, row);
        if (!tkl_filter_has_time(survey->filter, counter->ts, counter->ts))
            continue;
        double value = tkl_real_from_bits((uint64_t)counter->value);
        if (isnan(value)) {
            gauge->not_numbers++;
            continue;
        }
        gauge->counter_sum += value;
        if (!tkl_survey_note(survey, 0, index, &gauge->gathered, TKL_ENDED,
                             tkl_flip_real(counter->value), err))
            return false;
    }
    return true;
}

bool tkl_survey_counters(struct tkl_survey *survey, struct tkl_error *err)
{
    const struct tkl_selection *blocks = &survey->blocks[TKL_SUBJECT_COUNTER];
    struct tkl_rows rows = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < blocks->count; i++) {
        const struct tkl_stream *stream = blocks->items[i].stream;
        const struct tkl_track *track = tkl_trace_row(survey->trace, TKL_KIND_TRACK, stream->owner);
        struct tkl_gauge *gauge =
            track ? tkl_survey_meet(survey, TKL_SUBJECT_COUNTER, track->name) : NULL;
        if (!gauge)
            continue;
        gauge->damaged |= !tkl_rows_load(&rows, survey->trace, stream, blocks->items[i].index);
        ok = gather_rows(survey, gauge, &rows, err);
    }
    tkl_rows_deinit(&rows);
    return ok;
}
