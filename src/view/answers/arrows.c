// Arrows from zone to zone, and from a thread to the one that it woke: those of one zone or state,
// or all that arrive in some streams between two times. Where there are too many, none.
#include "base/map.h"
#include "view/question.h"

enum {
    MOST_ARROWS = 400,
    MOST_BLOCKS = 128, // for all in a picture
};

struct arrows {
    struct tkl_question *question;
    struct tkl_map shown; // the streams, by kind and owner
    TKL_ARRAY(struct tkl_flow) flows;
    size_t count, block_count;
    struct tkl_sketch_work work;
    int64_t loaded_track;
};

static bool is_crowded(const struct arrows *arrows)
{
    return arrows->count + arrows->flows.count > MOST_ARROWS || arrows->block_count > MOST_BLOCKS ||
           arrows->question->abandoned;
}

static void put_thread_end(struct tkl_buffer *out, int64_t utid, int64_t ts)
{
    tkl_reply_open(out, NULL, '{');
    tkl_reply_int(out, "utid", utid);
    tkl_reply_ts(out, "ts", ts);
    tkl_reply_close(out, '}');
}

static void put_waking(struct arrows *arrows, int64_t waker_utid, int64_t signal_ts, int64_t utid,
                       int64_t ts)
{
    struct tkl_buffer *out = arrows->question->out;
    if (waker_utid == TKL_NONE || waker_utid == TKL_IDLE || is_crowded(arrows))
        return;
    arrows->count++;
    tkl_reply_open(out, NULL, '[');
    put_thread_end(out, waker_utid, signal_ts);
    put_thread_end(out, utid, ts);
    tkl_reply_close(out, ']');
}

// A state with a waker is the wait for a CPU, so its arrow ends where the thread runs.
static void put_state(struct arrows *arrows, const struct tkl_thread_state *state)
{
    put_waking(arrows, state->waker_utid, state->ts, state->utid,
               tkl_add_clamped(state->ts, TKL_MAX(state->dur, 0)));
}

// At the moment of the zone that is nearest to `ts`.
static void put_zone_end(struct arrows *arrows, int64_t track_id, int64_t ordinal, int64_t ts)
{
    struct tkl_buffer *out = arrows->question->out;
    struct tkl_slices *slices = &arrows->work.slices;
    size_t row = track_id == arrows->loaded_track ? tkl_slices_row(slices, ordinal) : 0;
    if (!row)
        row = tkl_slices_load_zone(slices, arrows->question->trace, track_id, ordinal);
    arrows->loaded_track = row ? track_id : TKL_NONE;
    if (!row)
        return;
    tkl_reply_open(out, NULL, '{');
    tkl_reply_stream(out, "stream", TKL_KIND_ZONES, track_id);
    tkl_reply_int(out, "ordinal", ordinal);
    tkl_reply_int(out, "lane", slices->depth[row]);
    tkl_reply_ts(out, "ts", TKL_MAX(slices->ts[row], TKL_MIN(ts, slices->end_ts[row])));
    tkl_reply_name(out, "name", arrows->question->trace, slices->name[row]);
    tkl_reply_close(out, '}');
}

static void put_flows(struct arrows *arrows)
{
    struct tkl_buffer *out = arrows->question->out;
    for (size_t i = 0; i < TKL_MIN(arrows->flows.count, MOST_ARROWS); i++) {
        const struct tkl_flow *flow = &arrows->flows.items[i];
        tkl_reply_open(out, NULL, '[');
        put_zone_end(arrows, flow->out_track, flow->out_ordinal, flow->ts);
        put_zone_end(arrows, flow->in_track, flow->in_ordinal, flow->ts);
        tkl_reply_close(out, ']');
    }
}

// A flow's time is that of its arrival, which is not before the zone that it leaves.
static void find_own_flows(struct arrows *arrows, int64_t track_id, int64_t ordinal, int64_t ts)
{
    struct tkl_row_scan scan = {arrows->question->trace, TKL_KIND_FLOW, ts, INT64_MAX};
    for (const struct tkl_flow *flow; !is_crowded(arrows) && (flow = tkl_row_scan_next(&scan));)
        if ((flow->out_track == track_id && flow->out_ordinal == ordinal) ||
            (flow->in_track == track_id && flow->in_ordinal == ordinal))
            arrows->question->out->failed |= !tkl_array_push(&arrows->flows, *flow);
    tkl_rows_deinit(&scan.rows);
}

static void find_wakings(struct arrows *arrows, const struct tkl_stream *stream, int64_t ts,
                         int64_t end_ts)
{
    struct tkl_trace *trace = arrows->question->trace;
    struct tkl_rows *rows = &arrows->work.rows;
    for (size_t i = 0; (i = tkl_stream_seek(trace, stream, i, ts, end_ts)) < stream->block_count &&
                       (arrows->block_count++, !is_crowded(arrows));
         i++) {
        tkl_rows_load(rows, trace, stream, i);
        for (size_t row = 0; row < rows->count; row++) {
            const struct tkl_thread_state *state = tkl_rows_at(rows, row);
            if (state->ts <= end_ts && tkl_add_clamped(state->ts, TKL_MAX(state->dur, 0)) >= ts)
                put_state(arrows, state);
        }
    }
}

// Waits that the probe marked, which a thread has even where the scheduler was not recorded.
static void find_signals(struct arrows *arrows, int64_t from_ts, int64_t to_ts)
{
    struct tkl_row_scan scan = {arrows->question->trace, TKL_KIND_WAIT, from_ts, to_ts};
    for (const struct tkl_wait *wait; !is_crowded(arrows) && (wait = tkl_row_scan_next(&scan));) {
        int64_t end_ts = tkl_add_clamped(wait->ts, wait->dur);
        arrows->block_count += scan.row == 1;
        if (wait->dur >= 0 && end_ts >= from_ts && end_ts <= to_ts &&
            tkl_map_get(&arrows->shown, TKL_KIND_THREAD, (uint64_t)wait->utid))
            put_waking(arrows, wait->waker_utid, wait->signal_ts, wait->utid, end_ts);
    }
    tkl_rows_deinit(&scan.rows);
}

static void show(struct arrows *arrows, const struct tkl_stream *stream)
{
    const struct tkl_track *track =
        tkl_trace_row(arrows->question->trace, TKL_KIND_TRACK, stream->owner);
    if (stream->kind == TKL_KIND_ZONES && track)
        arrows->question->out->failed |=
            !tkl_map_set(&arrows->shown, TKL_KIND_ZONES, (uint64_t)stream->owner, 1) ||
            !tkl_map_set(&arrows->shown, TKL_KIND_THREAD, (uint64_t)track->utid, 1);
}

static void find_own(struct arrows *arrows, const struct tkl_stream *stream, int64_t ordinal,
                     int64_t ts, int64_t end_ts)
{
    if (stream->kind == TKL_KIND_THREAD_STATE) {
        find_wakings(arrows, stream, ts, end_ts);
    } else if (stream->kind == TKL_KIND_ZONES) {
        find_own_flows(arrows, stream->owner, ordinal, ts);
        show(arrows, stream);
        find_signals(arrows, ts, end_ts);
    }
}

static void find_all(struct arrows *arrows, struct tkl_str list, int64_t from_ts, int64_t to_ts)
{
    struct tkl_trace *trace = arrows->question->trace;
    while (list.size) {
        const struct tkl_stream *stream = tkl_take_stream(&list, trace);
        if (stream && stream->kind == TKL_KIND_THREAD_STATE)
            find_wakings(arrows, stream, from_ts, to_ts);
        else if (stream)
            show(arrows, stream);
    }
    find_signals(arrows, from_ts, to_ts);
    struct tkl_row_scan scan = {trace, TKL_KIND_FLOW, from_ts, to_ts};
    for (const struct tkl_flow *flow; !is_crowded(arrows) && (flow = tkl_row_scan_next(&scan));) {
        arrows->block_count += scan.row == 1;
        if (flow->ts >= from_ts && flow->ts <= to_ts &&
            tkl_map_get(&arrows->shown, TKL_KIND_ZONES, (uint64_t)flow->in_track))
            arrows->question->out->failed |= !tkl_array_push(&arrows->flows, *flow);
    }
    tkl_rows_deinit(&scan.rows);
}

bool tkl_answer_arrows(struct tkl_question *question)
{
    int64_t from_ts = tkl_question_ts(question, "from"), to_ts = tkl_question_ts(question, "to");
    bool of_one = tkl_question_has(question, "stream");
    const struct tkl_stream *stream = of_one ? tkl_question_stream(question) : NULL;
    int64_t ordinal = of_one ? tkl_question_int(question, "ordinal", 0, INT64_MAX) : 0;
    if (question->failed)
        return false;
    struct arrows arrows = {question, .loaded_track = TKL_NONE};
    tkl_reply_open(question->out, "arrows", '[');
    size_t empty_size = question->out->size;
    if (stream)
        find_own(&arrows, stream, ordinal, from_ts, to_ts);
    else
        find_all(&arrows, tkl_parameter(question->query, "streams"), from_ts, to_ts);
    if (is_crowded(&arrows))
        question->out->size = empty_size;
    if (stream || !is_crowded(&arrows))
        put_flows(&arrows);
    tkl_reply_close(question->out, ']');
    tkl_reply_bool(question->out, "crowded", is_crowded(&arrows));
    tkl_sketch_work_deinit(&arrows.work);
    tkl_map_deinit(&arrows.shown);
    free(arrows.flows.items);
    return true;
}
