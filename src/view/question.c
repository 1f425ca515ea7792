#include "view/question.h"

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
