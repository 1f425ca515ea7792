// Frames, and why they were slow.
#include "analysis/why/why.h"
#include "view/question.h"

enum {
    MOST_COLUMNS = 8192,
    WORST_FRAMES = 12,
    MOST_GROUPS = 50,
    MOST_HITCHES_IN_FULL = 300,
};

static void put_frame(struct tkl_buffer *out, const char *key, const struct tkl_frame *frame)
{
    tkl_reply_open(out, key, '{');
    tkl_reply_int(out, "number", frame->number);
    tkl_reply_ts(out, "ts", frame->ts);
    tkl_reply_int(out, "dur", frame->dur);
    tkl_reply_close(out, '}');
}

// The first that begins at this time or later.
static size_t frame_from(const struct tkl_frame_times *times, int64_t ts)
{
    TKL_BISECT(index, times->frames.count, times->frames.items[at].ts >= ts)
    return index;
}

// The longest that begins in each column, so that no hitch is hidden; and one on either side.
bool tkl_answer_frames(struct tkl_question *question)
{
    const struct tkl_frame_times *times = &question->frames;
    int64_t from_ts = tkl_question_ts(question, "from"), to_ts = tkl_question_ts(question, "to");
    int64_t columns = tkl_question_int(question, "columns", 1, MOST_COLUMNS);
    if (question->failed)
        return false;
    const struct tkl_frame *frames = times->frames.items;
    size_t first = frame_from(times, from_ts);
    tkl_reply_open(question->out, "frames", '[');
    if (first)
        put_frame(question->out, NULL, &frames[first - 1]);
    for (int64_t column = 1; column <= columns; column++) {
        size_t end = frame_from(
            times, from_ts + tkl_scale(to_ts - from_ts, (uint64_t)column, (uint64_t)columns));
        if (first >= end)
            continue;
        const struct tkl_frame *longest = &frames[first];
        for (; first < end; first++)
            longest = frames[first].dur > longest->dur ? &frames[first] : longest;
        put_frame(question->out, NULL, longest);
    }
    if (first < times->frames.count)
        put_frame(question->out, NULL, &frames[first]);
    tkl_reply_close(question->out, ']');
    if (!question->scene->is_live && tkl_frame_times_overdue(times))
        put_frame(question->out, "unfinished", &times->unfinished);
    return true;
}

static void put_advice(struct tkl_buffer *out, struct tkl_trace *trace, unsigned lacks)
{
    tkl_reply_open(out, "advice", '[');
    for (unsigned lack = 1; lack <= lacks; lack *= 2)
        if (lacks & lack)
            tkl_reply_text(out, NULL, tkl_str_of(tkl_advice_for(trace, lack)));
    tkl_reply_close(out, ']');
}

bool tkl_answer_hitches(struct tkl_question *question)
{
    struct tkl_buffer *out = question->out;
    const struct tkl_frame_times *times = &question->frames;
    struct tkl_hitch_groups hitches = {0};
    bool briefly = times->hitch_count > MOST_HITCHES_IN_FULL || question->scene->is_live;
    bool ok = !times->hitch_count || tkl_why_hitches(&hitches, question->trace, &question->filter,
                                                     times, briefly, question->err);
    tkl_reply_int(out, "explained", (int64_t)hitches.hitch_count);
    tkl_reply_open(out, "groups", '[');
    for (size_t i = 0; ok && i < TKL_MIN(hitches.groups.count, MOST_GROUPS); i++) {
        const struct tkl_hitch_group *group = &hitches.groups.items[i];
        tkl_reply_open(out, NULL, '{');
        tkl_reply_int(out, "lost", group->lost_ns);
        tkl_reply_int(out, "count", (int64_t)group->count);
        tkl_reply_text(out, "text", group->text);
        put_frame(out, "worst", group->worst);
        tkl_reply_close(out, '}');
    }
    tkl_reply_close(out, ']');
    tkl_reply_open(out, "worst", '[');
    for (size_t rank = 0; rank < TKL_MIN(times->frames.count, WORST_FRAMES); rank++)
        put_frame(out, NULL, tkl_frame_times_worst(times, rank));
    tkl_reply_close(out, ']');
    put_advice(out, question->trace, hitches.lacks);
    tkl_hitch_groups_deinit(&hitches);
    return ok;
}

static void put_cause(struct tkl_buffer *out, const struct tkl_verdict *verdict,
                      const struct tkl_cause *cause)
{
    tkl_reply_open(out, NULL, '{');
    tkl_reply_int(out, "excess", cause->ns);
    tkl_reply_text(out, "text", cause->text);
    tkl_reply_open(out, "chain", '[');
    for (size_t i = 0; i < cause->turn_count; i++) {
        const struct tkl_turn *turn = &verdict->turns.items[cause->first_turn + i];
        tkl_reply_open(out, NULL, '{');
        tkl_reply_int(out, "utid", turn->utid);
        tkl_reply_ts(out, "ts", turn->ts);
        tkl_reply_int(out, "dur", turn->dur);
        tkl_reply_close(out, '}');
    }
    tkl_reply_close(out, ']');
    tkl_reply_close(out, '}');
}

static void put_verdict(struct tkl_buffer *out, struct tkl_trace *trace,
                        const struct tkl_verdict *verdict)
{
    const struct tkl_subject *subject = &verdict->subject;
    tkl_reply_int(out, "number", subject->number);
    if (subject->name)
        tkl_reply_name(out, "name", trace, subject->name);
    tkl_reply_ts(out, "ts", subject->ts);
    tkl_reply_int(out, "dur", subject->dur);
    tkl_reply_int(out, "utid", subject->utid);
    tkl_reply_bool(out, "unfinished", subject->is_unfinished);
    tkl_reply_int(out, "compared", verdict->compared_with);
    tkl_reply_int(out, "excess", verdict->excess_ns);
    tkl_reply_int(out, "rest", verdict->rest_ns);
    tkl_reply_open(out, "activities", '[');
    for (size_t i = 0; i < TKL_COUNT_OF(verdict->activity_ns); i++)
        tkl_reply_int(out, NULL, verdict->activity_ns[i]);
    tkl_reply_close(out, ']');
    tkl_reply_open(out, "causes", '[');
    for (size_t i = 0; i < verdict->cause_count; i++)
        put_cause(out, verdict, &verdict->causes[i]);
    tkl_reply_close(out, ']');
    tkl_reply_open(out, "evidence", '[');
    for (size_t i = 0; i < verdict->evidence_count; i++) {
        const struct tkl_evidence *line = &verdict->evidence[i];
        tkl_reply_open(out, NULL, '{');
        tkl_reply_int(out, "depth", line->depth);
        tkl_reply_text(out, "text", line->text);
        tkl_reply_int(out, "dur", line->ns);
        tkl_reply_int(out, "usual", line->usual_ns);
        tkl_reply_int(out, "calls", line->calls);
        tkl_reply_real(out, "usualCalls", line->usual_calls);
        tkl_reply_close(out, '}');
    }
    tkl_reply_close(out, ']');
    put_advice(out, trace, verdict->lacks);
}

// Processes number their frames apart, so a frame is known by its time as well.
static const struct tkl_frame *find_frame(struct tkl_question *question)
{
    const struct tkl_frame_times *times = &question->frames;
    int64_t number = tkl_question_int(question, "frame", INT64_MIN, INT64_MAX);
    int64_t ts = tkl_question_ts(question, "ts");
    if (question->failed)
        return NULL;
    for (size_t i = frame_from(times, ts);
         i < times->frames.count && times->frames.items[i].ts == ts; i++)
        if (times->frames.items[i].number == number)
            return &times->frames.items[i];
    if (times->has_unfinished && times->unfinished.ts == ts)
        return &times->unfinished;
    tkl_error_set(question->err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "there is no such frame");
    return NULL;
}

static bool judge(struct tkl_question *question, struct tkl_verdict *verdict)
{
    // A zone's id shifts as a recording grows, so it is known by its place.
    if (tkl_question_has(question, "stream")) {
        const struct tkl_stream *stream = tkl_question_stream(question);
        int64_t ordinal = tkl_question_int(question, "ordinal", 0, INT64_MAX);
        return !question->failed &&
               tkl_why_zone(verdict, question->trace, &question->filter,
                            tkl_trace_slice_id(question->trace, stream->owner, ordinal),
                            question->err);
    }
    const struct tkl_frame *frame = find_frame(question);
    return frame &&
           tkl_why_frame(verdict, question->trace, &question->frames, frame, question->err);
}

bool tkl_answer_why(struct tkl_question *question)
{
    struct tkl_verdict verdict = {0};
    bool ok = judge(question, &verdict);
    if (ok)
        put_verdict(question->out, question->trace, &verdict);
    tkl_verdict_deinit(&verdict);
    return ok;
}
