// One zone or row: found by a click, by its id or by a search, and set among its like.
#include <math.h>

#include "analysis/histogram.h"
#include "view/details.h"

// What a run of a sketch says of its longest row.
struct target {
    int64_t from_ts, last_ts, lane;
    double length; // as it comes back from JavaScript
    int sign;      // for a counter: 1 takes the greatest value, and -1 the least
    double extreme;
    int64_t ordinal; // what has been found
};

static bool is_target(const struct target *target, int64_t ts, int64_t end_ts, int64_t lane,
                      bool is_unfinished)
{
    double length = (double)tkl_sub_clamped(end_ts, ts);
    // What has not ended may have grown since it was drawn.
    return lane == target->lane && ts <= target->last_ts && end_ts >= target->from_ts &&
           (fabs(length - target->length) <= length * 1e-15 ||
            (is_unfinished && length > target->length));
}

static void consider_value(struct target *target, const struct tkl_counter *row, int64_t ordinal)
{
    double value = target->sign * tkl_real_from_bits(row->value);
    if (is_target(target, row->ts, row->ts, 0, false) &&
        (target->ordinal == TKL_NONE || value > target->extreme)) {
        target->extreme = value;
        target->ordinal = ordinal;
    }
}

static void look_in_block(struct tkl_trace *trace, const struct tkl_stream *stream, size_t index,
                          struct target *target, struct tkl_sketch_work *work)
{
    const struct tkl_slices *slices = &work->slices;
    const struct tkl_rows *rows = &work->rows;
    if (stream->kind == TKL_KIND_ZONES)
        tkl_slices_load(&work->slices, trace, stream, index);
    else
        tkl_rows_load(&work->rows, trace, stream, index);
    for (size_t row = 1; row < slices->count && target->ordinal == TKL_NONE; row++)
        if (is_target(target, slices->ts[row], slices->end_ts[row], slices->depth[row],
                      slices->self_dur[row] < 0))
            target->ordinal = tkl_slices_ordinal(slices, row);
    for (size_t row = 0; row < rows->count; row++) {
        const int64_t *cells = tkl_rows_at(rows, row);
        int64_t end_ts = tkl_row_end(trace, stream, rows, row),
                ordinal = rows->first + (int64_t)row;
        if (stream->kind == TKL_KIND_COUNTER)
            consider_value(target, tkl_rows_at(rows, row), ordinal);
        else if (target->ordinal == TKL_NONE && is_target(target, cells[0], end_ts, 0, false))
            target->ordinal = ordinal;
    }
}

bool tkl_answer_pick(struct tkl_question *question)
{
    const struct tkl_stream *stream = tkl_question_stream(question);
    struct target target = {tkl_question_ts(question, "from"),
                            tkl_question_ts(question, "to"),
                            tkl_question_int(question, "lane", 0, TKL_SKETCH_LANES),
                            (double)tkl_question_int(question, "dur", 0, INT64_MAX),
                            tkl_question_has(question, "least") ? -1 : 1,
                            .ordinal = TKL_NONE};
    if (question->failed)
        return false;
    struct tkl_sketch_work work = {0};
    for (size_t i = 0;
         (target.ordinal == TKL_NONE || stream->kind == TKL_KIND_COUNTER) && !question->abandoned &&
         (i = tkl_stream_seek(question->trace, stream, i, target.from_ts, target.last_ts)) <
             stream->block_count;
         i++)
        look_in_block(question->trace, stream, i, &target, &work);
    tkl_sketch_work_deinit(&work);
    if (target.ordinal != TKL_NONE)
        tkl_reply_details(question, stream, target.ordinal);
    return true;
}

bool tkl_answer_row(struct tkl_question *question)
{
    const struct tkl_stream *stream = tkl_question_stream(question);
    int64_t ordinal = tkl_question_int(question, "ordinal", 0, INT64_MAX);
    if (!question->failed)
        tkl_reply_details(question, stream, ordinal);
    return !question->failed;
}

bool tkl_answer_slice(struct tkl_question *question)
{
    int64_t id = tkl_question_int(question, "id", 0, INT64_MAX);
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(question->trace, TKL_KIND_ZONES, &count);
    TKL_BISECT(index, count, streams[at].first_id + streams[at].row_count > id)
    if (!question->failed && index < count)
        tkl_reply_details(question, &streams[index], id - streams[index].first_id);
    return !question->failed;
}

static void put_ints(struct tkl_buffer *out, const char *key, const int64_t *values, size_t count)
{
    tkl_reply_open(out, key, '[');
    for (size_t i = 0; i < count; i++)
        tkl_reply_int(out, NULL, values[i]);
    tkl_reply_close(out, ']');
}

static void put_histogram(struct tkl_buffer *out, const struct tkl_histogram *histogram)
{
    tkl_reply_int(out, "count", histogram->count);
    tkl_reply_int(out, "shorter", histogram->shorter);
    tkl_reply_int(out, "total", histogram->total_ns);
    tkl_reply_int(out, "min", histogram->min_ns);
    tkl_reply_int(out, "p50", histogram->p50_ns);
    tkl_reply_int(out, "p90", histogram->p90_ns);
    tkl_reply_int(out, "p99", histogram->p99_ns);
    tkl_reply_int(out, "max", histogram->max_ns);
    tkl_reply_open(out, "longest", '{');
    tkl_reply_stream(out, "stream", TKL_KIND_ZONES, histogram->longest.track_id);
    tkl_reply_int(out, "ordinal", histogram->longest.ordinal);
    tkl_reply_close(out, '}');
    put_ints(out, "edges", histogram->edges_ns, histogram->bin_count + 1);
    put_ints(out, "counts", histogram->counts, histogram->bin_count);
}

bool tkl_answer_histogram(struct tkl_question *question)
{
    const struct tkl_stream *stream = tkl_question_stream(question);
    int64_t ordinal = tkl_question_int(question, "ordinal", 0, INT64_MAX);
    if (question->failed)
        return false;
    struct tkl_slices slices = {0};
    struct tkl_histogram histogram = {0};
    size_t row = tkl_slices_load_zone(&slices, question->trace, stream->owner, ordinal);
    question->filter.by_place = true;
    question->filter.place = tkl_track_place(question->trace, stream->owner);
    bool ok = !row ||
              tkl_histogram_of_zones(&histogram, question->trace, &question->filter,
                                     slices.name[row], tkl_slices_dur(&slices, row), question->err);
    put_histogram(question->out, &histogram);
    tkl_slices_deinit(&slices);
    return ok;
}

static bool match_names(struct tkl_question *question, struct tkl_name_set *names)
{
    struct tkl_str text = tkl_question_search_text(question);
    return !question->failed &&
           (tkl_names_holding(names, question->trace, text) || tkl_fail_memory(question->err));
}

// From a zone, or from a time. Past the end it starts again.
bool tkl_answer_find(struct tkl_question *question)
{
    struct tkl_zone_place place = {tkl_question_ts(question, "ts"), TKL_NONE};
    if (tkl_question_has(question, "stream")) {
        const struct tkl_stream *stream = tkl_question_stream(question);
        place.track_id = stream ? stream->owner : TKL_NONE;
        place.ordinal = tkl_question_int(question, "ordinal", 0, INT64_MAX);
    }
    bool backward = tkl_question_has(question, "backward");
    struct tkl_name_set names = {0};
    bool ok =
        match_names(question, &names) &&
        tkl_find_zone(&place, question->trace, &question->filter, &names, backward, question->err);
    if (ok && place.track_id == TKL_NONE) {
        place.ts = backward ? INT64_MAX : INT64_MIN;
        ok = tkl_find_zone(&place, question->trace, &question->filter, &names, backward,
                           question->err);
    }
    if (ok && place.track_id != TKL_NONE)
        tkl_reply_details(question,
                          tkl_trace_stream(question->trace, TKL_KIND_ZONES, place.track_id),
                          place.ordinal);
    free(names.has);
    return ok;
}

bool tkl_answer_matches(struct tkl_question *question)
{
    struct tkl_name_set names = {0};
    int64_t count = 0;
    bool ok = match_names(question, &names) &&
              tkl_count_zones(&count, question->trace, &question->filter, &names, question->err);
    tkl_reply_int(question->out, "count", count);
    free(names.has);
    return ok;
}
