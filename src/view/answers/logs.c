// The first log messages between two times that hold some text.
#include "analysis/search.h"
#include "view/question.h"

enum {
    MOST_LINES = 500
};

struct line {
    int64_t ts, ordinal;
};

struct listing {
    struct tkl_question *question;
    const struct tkl_stream *stream;
    struct tkl_rows rows;
    TKL_ARRAY(struct line) lines; // one more than is shown, to know that there are more
};

static int compare_lines(const void *first, const void *second)
{
    const struct line *a = first, *b = second;
    return a->ts != b->ts ? TKL_ORDER(a->ts, b->ts) : TKL_ORDER(a->ordinal, b->ordinal);
}

static bool is_wanted(const struct listing *listing, size_t row, struct tkl_str text)
{
    const struct tkl_question *question = listing->question;
    const struct tkl_log *log = tkl_rows_at(&listing->rows, row);
    return tkl_filter_has_time(&question->filter, log->ts, log->ts) &&
           tkl_filter_has_owner(&question->filter, log->utid, TKL_NONE) &&
           (tkl_text_holds(tkl_rows_bytes(&listing->rows, row), text) ||
            tkl_text_holds(tkl_name_text(tkl_trace_name(question->trace, log->level)), text) ||
            tkl_text_holds(tkl_name_text(tkl_trace_name(question->trace, log->category)), text));
}

// Blocks are in no order of time, but once the list is full most of them come too late to matter.
static bool list(struct listing *listing, struct tkl_str text)
{
    struct tkl_question *question = listing->question;
    int64_t last_ts = question->filter.to_ts;
    for (size_t i = 0;
         (i = tkl_stream_seek(question->trace, listing->stream, i, question->filter.from_ts,
                              last_ts)) < listing->stream->block_count;
         i++) {
        if (!tkl_filter_is_wanted(&question->filter, question->err))
            return false;
        tkl_rows_load(&listing->rows, question->trace, listing->stream, i);
        for (size_t row = 0; row < listing->rows.count; row++) {
            const struct tkl_log *log = tkl_rows_at(&listing->rows, row);
            if (log->ts <= last_ts && is_wanted(listing, row, text) &&
                !tkl_array_push(&listing->lines,
                                (struct line){log->ts, listing->rows.first + (int64_t)row}))
                return tkl_fail_memory(question->err);
        }
        tkl_array_sort(&listing->lines, compare_lines);
        if (listing->lines.count > MOST_LINES) {
            listing->lines.count = MOST_LINES + 1;
            last_ts = listing->lines.items[MOST_LINES].ts;
        }
    }
    return true;
}

static void put_line(struct listing *listing, int64_t ordinal)
{
    struct tkl_buffer *out = listing->question->out, label = {0};
    struct tkl_trace *trace = listing->question->trace;
    if ((uint64_t)(ordinal - listing->rows.first) >= listing->rows.count &&
        !tkl_rows_load_row(&listing->rows, trace, listing->stream, ordinal))
        return;
    size_t row = (size_t)(ordinal - listing->rows.first);
    const struct tkl_log *log = tkl_rows_at(&listing->rows, row);
    tkl_reply_open(out, NULL, '{');
    tkl_reply_int(out, "ordinal", ordinal);
    tkl_reply_ts(out, "ts", log->ts);
    if (log->utid != TKL_NONE)
        tkl_put_thread_label(&label, trace, log->utid);
    tkl_reply_take(out, "thread", &label);
    tkl_reply_name(out, "level", trace, log->level);
    tkl_reply_name(out, "category", trace, log->category);
    tkl_reply_text(out, "message", tkl_rows_bytes(&listing->rows, row));
    tkl_reply_close(out, '}');
}

bool tkl_answer_logs(struct tkl_question *question)
{
    struct listing listing = {question, tkl_trace_stream(question->trace, TKL_KIND_LOG, 0)};
    struct tkl_str text = tkl_question_search_text(question);
    tkl_question_narrow(question);
    bool ok = !question->failed && (!listing.stream || list(&listing, text));
    tkl_reply_bool(question->out, "more", listing.lines.count > MOST_LINES);
    tkl_reply_open(question->out, "lines", '[');
    for (size_t i = 0; ok && i < TKL_MIN(listing.lines.count, MOST_LINES); i++)
        put_line(&listing, listing.lines.items[i].ordinal);
    tkl_reply_close(question->out, ']');
    tkl_rows_deinit(&listing.rows);
    free(listing.lines.items);
    return ok;
}
