// The trace at a glance: its extent, its frames, its rows, and what it lost.
#include "readers/reader.h"
#include "view/layout.h"
#include "view/question.h"

static void put_frames(struct tkl_buffer *out, struct tkl_trace *trace,
                       const struct tkl_frame_times *times)
{
    tkl_reply_open(out, "frames", '{');
    tkl_reply_name(out, "series", trace, times->series);
    tkl_reply_open(out, "choices", '[');
    for (size_t i = 0; i < TKL_MIN(times->all_series.count, TKL_MOST_SERIES); i++)
        tkl_reply_name(out, NULL, trace, times->all_series.items[i].name);
    tkl_reply_close(out, ']');
    const struct tkl_frame *last = &times->frames.items[times->frames.count - 1];
    tkl_reply_ts(out, "start", times->frames.items[0].ts);
    tkl_reply_ts(out, "end", tkl_add_clamped(last->ts, last->dur));
    tkl_reply_int(out, "count", (int64_t)times->frames.count);
    tkl_reply_int(out, "hitches", (int64_t)times->hitch_count);
    tkl_reply_int(out, "budget", times->budget_ns);
    tkl_reply_int(out, "p50", tkl_frame_times_percentile(times, 50));
    tkl_reply_int(out, "p99", tkl_frame_times_percentile(times, 99));
    tkl_reply_int(out, "worst", tkl_frame_times_percentile(times, 100));
    tkl_reply_close(out, '}');
}

bool tkl_answer_catalog(struct tkl_question *question)
{
    struct tkl_buffer *out = question->out;
    struct tkl_trace *trace = question->trace;
    const struct tkl_scene *scene = question->scene;
    struct tkl_bounds bounds = tkl_trace_bounds(trace);
    tkl_reply_int(out, "generation", scene->generation);
    tkl_reply_bool(out, "live", scene->is_live);
    tkl_reply_bool(out, "narrowed",
                   scene->filter.threads || tkl_filter_narrows_time(&scene->filter, trace));
    tkl_reply_ts(out, "origin", bounds.start_ts);
    tkl_reply_ts(out, "start", TKL_MAX(bounds.start_ts, scene->filter.from_ts));
    tkl_reply_ts(out, "end", TKL_MIN(bounds.end_ts, scene->filter.to_ts));
    tkl_reply_int(out, "zones", tkl_trace_row_count(trace, TKL_KIND_ZONES));
    tkl_reply_int(out, "samples", tkl_trace_row_count(trace, TKL_KIND_SAMPLE));
    tkl_reply_int(out, "logs", tkl_trace_row_count(trace, TKL_KIND_LOG));
    if (question->frames.frames.count)
        put_frames(out, trace, &question->frames);
    return tkl_reply_layout(out, scene) || tkl_fail_memory(question->err);
}

bool tkl_answer_losses(struct tkl_question *question)
{
    struct tkl_buffer *out = question->out;
    struct tkl_trace *trace = question->trace;
    size_t count;
    tkl_mutex_lock(&question->scene->stats_mutex);
    const struct tkl_stats *stats = tkl_trace_table(trace, TKL_KIND_STATS, &count);
    tkl_reply_open(out, "losses", '[');
    for (size_t i = 0; i < count; i++) {
        // A file that is still being written has no proper end, and has lost nothing by that.
        bool is_cut = tkl_str_is(tkl_name_text(tkl_trace_name(trace, stats[i].name)),
                                 tkl_stat_truncated.name);
        if (!tkl_is_loss(trace, &stats[i]) || (is_cut && question->scene->is_live))
            continue;
        tkl_reply_open(out, NULL, '{');
        tkl_reply_name(out, "name", trace, stats[i].name);
        tkl_reply_int(out, "count", stats[i].value);
        tkl_reply_name(out, "description", trace, stats[i].description);
        tkl_reply_name(out, "detail", trace, stats[i].detail);
        tkl_reply_close(out, '}');
    }
    tkl_reply_close(out, ']');
    tkl_mutex_unlock(&question->scene->stats_mutex);
    return true;
}
