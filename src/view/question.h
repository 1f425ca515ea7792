// What the page asks: numbers and ids in a query, as in "from=10&stream=z3", and perhaps some text.
// Like a cursor, it remembers a bad parameter, so an answer reads them all and then checks once.
#pragma once

#include "view/labels.h"
#include "view/outliner.h"
#include "view/reply.h"

struct tkl_question {
    struct tkl_str query;
    const char *text;
    struct tkl_scene *scene;
    struct tkl_trace *trace;       // the scene's
    struct tkl_filter filter;      // likewise, but it can be abandoned
    struct tkl_frame_times frames; // borrowed; by the parameters `series` and `budget`
    struct tkl_outliner *outliner;
    struct tkl_buffer *out; // inside an object
    struct tkl_buffer tail; // what is too much for JSON follows it, after a zero byte
    struct tkl_error *err;
    bool failed;

    // A later question of the same job abandons this one.
    int64_t job, serial;
    atomic_bool abandoned;
    struct tkl_mutex mutex; // for the next
    struct tkl_sql *sql;    // that is running
    struct tkl_question *next;
};

// With no data if it is absent.
struct tkl_str tkl_parameter(struct tkl_str query, const char *key);

static inline bool tkl_question_has(const struct tkl_question *question, const char *key)
{
    return tkl_parameter(question->query, key).data != NULL;
}

// Each gives `least`, or NULL, on failure.
int64_t tkl_question_int(struct tkl_question *question, const char *key, int64_t least,
                         int64_t most);
int64_t tkl_question_ts(struct tkl_question *question, const char *key);
// The parameter `stream`.
const struct tkl_stream *tkl_question_stream(struct tkl_question *question);

// Its text, which for a search must be short.
struct tkl_str tkl_question_search_text(struct tkl_question *question);

// Narrows the filter to `from` and `to`, if they are given.
void tkl_question_narrow(struct tkl_question *question);

// And to the streams that its text lists, if any. Samples go by those streams' threads and CPUs.
bool tkl_question_select(struct tkl_question *question, struct tkl_arena *arena);

// Takes the next from a list with commas between. NULL if the trace has no such stream.
const struct tkl_stream *tkl_take_stream(struct tkl_str *list, struct tkl_trace *trace);

// Each has a file in answers/, and web/answers.js has the shapes of what they write.
// clang-format off
#define TKL_ANSWERS(X) \
    X(catalog) X(losses) X(timeline) X(frames) X(hitches) X(why) X(pick) X(row) X(slice) \
    X(histogram) X(arrows) X(table) X(longest) X(flame) X(find) X(matches) X(logs) X(sql)
// clang-format on

#define TKL_DECLARE_ANSWER(name) bool tkl_answer_##name(struct tkl_question *question);
TKL_ANSWERS(TKL_DECLARE_ANSWER)
