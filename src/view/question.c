#include "view/question.h"

#include "model/scheduler.h"
#include "model/zone_block.h"

#define MOST_SEARCH_BYTES 1024

struct tkl_str tkl_parameter(struct tkl_str query, const char *key)
{
    while (query.size) {
        struct tkl_str value = tkl_str_take(&query, '&');
        if (tkl_str_is(tkl_str_take(&value, '='), key))
            return value;
    }
    return (struct tkl_str){0};
}

static void refuse(struct tkl_question *question, const char *key)
{
    if (!question->failed)
        tkl_error_set(question->err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                      "\"%s\" is missing or out of range", key);
    question->failed = true;
}

int64_t tkl_question_int(struct tkl_question *question, const char *key, int64_t least,
                         int64_t most)
{
    int64_t value;
    if (tkl_parse_number(tkl_parameter(question->query, key), &value) && value >= least &&
        value <= most)
        return value;
    refuse(question, key);
    return least;
}

int64_t tkl_question_ts(struct tkl_question *question, const char *key)
{
    int64_t ts = tkl_question_int(question, key, INT64_MIN, INT64_MAX);
    return TKL_MAX(1 - TKL_MAX_TS, TKL_MIN(ts, TKL_MAX_TS - 1));
}

const struct tkl_stream *tkl_take_stream(struct tkl_str *list, struct tkl_trace *trace)
{
    enum tkl_kind kind;
    int64_t owner;
    return tkl_parse_stream(tkl_str_take(list, ','), &kind, &owner)
               ? tkl_trace_stream(trace, kind, owner)
               : NULL;
}

const struct tkl_stream *tkl_question_stream(struct tkl_question *question)
{
    struct tkl_str id = tkl_parameter(question->query, "stream");
    const struct tkl_stream *stream = tkl_take_stream(&id, question->trace);
    if (!stream)
        refuse(question, "stream");
    return stream;
}

struct tkl_str tkl_question_search_text(struct tkl_question *question)
{
    struct tkl_str text = tkl_str_of(question->text);
    if (text.size > MOST_SEARCH_BYTES)
        question->failed = !tkl_fail(question->err, TKL_ERROR_USAGE, TKL_NO_OFFSET,
                                     "a search has at most %d bytes", MOST_SEARCH_BYTES);
    return text;
}

void tkl_question_narrow(struct tkl_question *question)
{
    if (!tkl_question_has(question, "from"))
        return;
    int64_t from_ts = tkl_question_ts(question, "from"), to_ts = tkl_question_ts(question, "to");
    struct tkl_filter *filter = &question->filter;
    filter->from_ts = TKL_MAX(filter->from_ts, from_ts);
    filter->to_ts = TKL_MAX(filter->from_ts, TKL_MIN(filter->to_ts, to_ts));
}

bool tkl_question_select(struct tkl_question *question, struct tkl_arena *arena)
{
    struct tkl_filter *filter = &question->filter;
    struct tkl_trace *trace = question->trace;
    struct tkl_str list = tkl_str_of(question->text);
    tkl_question_narrow(question);
    if (question->failed || !list.size)
        return !question->failed;
    size_t track_count;
    const struct tkl_track *all = tkl_trace_table(trace, TKL_KIND_TRACK, &track_count);
    tkl_trace_table(trace, TKL_KIND_THREAD, &filter->thread_count);
    bool *tracks = tkl_arena_new(arena, bool, track_count);
    bool *threads = tkl_arena_new(arena, bool, filter->thread_count);
    bool *cpus = tkl_arena_new(arena, bool, TKL_MAX_CPUS);
    if (!tracks || !threads || !cpus)
        return tkl_fail_memory(question->err);
    bool has_all_samples = false;
    while (list.size) {
        const struct tkl_stream *stream = tkl_take_stream(&list, trace);
        if (!stream)
            continue;
        bool is_of_thread =
            stream->kind == TKL_KIND_THREAD_STATE || stream->kind == TKL_KIND_THREAD_SAMPLE;
        int64_t utid = is_of_thread ? stream->owner : TKL_NONE;
        if (stream->kind == TKL_KIND_ZONES && (uint64_t)stream->owner < track_count) {
            tracks[stream->owner] = true;
            utid = all[stream->owner].utid;
        }
        if ((uint64_t)utid < filter->thread_count)
            threads[utid] = true;
        if (stream->kind == TKL_KIND_SCHED && stream->owner < TKL_MAX_CPUS)
            cpus[stream->owner] = true;
        has_all_samples |= stream->kind == TKL_KIND_SAMPLE;
    }
    filter->tracks = tracks;
    filter->threads = has_all_samples ? filter->threads : threads;
    filter->cpus = cpus;
    filter->cpu_count = TKL_MAX_CPUS;
    return true;
}
