// Where the time went in a range, by name.
#include "analysis/histogram.h"
#include "analysis/profile.h"
#include "view/details.h"

enum {
    MOST_ROWS = 500,
    MOST_SORTED = 100000, // in an order that a profile does not have: those with most self time
};

enum { // after those of enum tkl_profile_order
    BY_P50 = TKL_BY_MAX + 1,
    BY_P99,
    BY_NAME,
};

struct entry {
    int64_t measure;
    struct tkl_str name;
    const struct tkl_profile_row *row;
};

static int compare_entries(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    return a->measure != b->measure ? TKL_ORDER(b->measure, a->measure)
                                    : tkl_str_compare(a->name, b->name);
}

static void put_row(struct tkl_buffer *out, struct tkl_trace *trace,
                    const struct tkl_profile_row *row)
{
    tkl_reply_open(out, NULL, '{');
    tkl_reply_name(out, "name", trace, row->name);
    tkl_reply_name(out, "place", trace, row->place);
    tkl_reply_int(out, "nameId", row->name);
    tkl_reply_int(out, "placeId", row->place);
    tkl_reply_int(out, "self", row->self_ns);
    tkl_reply_int(out, "total", row->total_ns);
    tkl_reply_int(out, "count", row->count);
    tkl_reply_int(out, "mean", row->mean_ns);
    tkl_reply_int(out, "p50", row->p50_ns);
    tkl_reply_int(out, "p99", row->p99_ns);
    tkl_reply_int(out, "max", row->max_ns);
    tkl_reply_close(out, '}');
}

static bool put_rows(struct tkl_question *question, const struct tkl_profile *profile,
                     int64_t order, bool is_reversed)
{
    TKL_ARRAY(struct entry) entries = {0};
    if (!tkl_array_reserve(&entries, profile->rows.count))
        return tkl_fail_memory(question->err);
    for (; entries.count < profile->rows.count; entries.count++) {
        const struct tkl_profile_row *row = &profile->rows.items[entries.count];
        const int64_t measures[BY_NAME + 1] = {row->self_ns, row->total_ns, row->count,
                                               row->mean_ns, row->max_ns,   row->p50_ns,
                                               row->p99_ns};
        entries.items[entries.count] = (struct entry){
            measures[order], tkl_name_text(tkl_trace_name(question->trace, row->name)), row};
    }
    tkl_array_sort(&entries, compare_entries);
    tkl_reply_open(question->out, "rows", '[');
    for (size_t i = 0; i < TKL_MIN(entries.count, MOST_ROWS); i++)
        put_row(question->out, question->trace,
                entries.items[is_reversed ? entries.count - 1 - i : i].row);
    tkl_reply_close(question->out, ']');
    free(entries.items);
    return true;
}

bool tkl_answer_table(struct tkl_question *question)
{
    int64_t order = tkl_question_int(question, "order", TKL_BY_SELF, BY_NAME);
    bool is_reversed = tkl_question_has(question, "reversed"),
         is_own = order <= TKL_BY_MAX && !is_reversed;
    struct tkl_profile_options options = {is_own ? (enum tkl_profile_order)order : TKL_BY_SELF,
                                          is_own ? MOST_ROWS : MOST_SORTED, .percentiles = true};
    struct tkl_arena arena = {0};
    struct tkl_profile profile = {0};
    bool ok =
        tkl_question_select(question, &arena) &&
        tkl_profile_zones(&profile, question->trace, &question->filter, &options, question->err) &&
        put_rows(question, &profile, order, is_reversed);
    tkl_reply_int(question->out, "names", (int64_t)profile.name_count);
    tkl_reply_int(question->out, "sorted",
                  (int64_t)(is_own ? profile.name_count : profile.rows.count));
    tkl_reply_int(question->out, "zones", profile.zone_count);
    tkl_reply_int(question->out, "unfinished", profile.unfinished);
    tkl_profile_deinit(&profile);
    tkl_arena_deinit(&arena);
    return ok;
}

// The zone that gave one of those rows its `max`.
bool tkl_answer_longest(struct tkl_question *question)
{
    tkl_name_id name = (tkl_name_id)tkl_question_int(question, "name", 0, TKL_MAX_NAMES);
    question->filter.place = (tkl_name_id)tkl_question_int(question, "place", 0, TKL_MAX_NAMES);
    question->filter.by_place = true;
    struct tkl_arena arena = {0};
    struct tkl_histogram calls;
    bool ok =
        tkl_question_select(question, &arena) &&
        tkl_histogram_of_zones(&calls, question->trace, &question->filter, name, 0, question->err);
    if (ok && calls.count)
        tkl_reply_details(question,
                          tkl_trace_stream(question->trace, TKL_KIND_ZONES, calls.longest.track_id),
                          calls.longest.ordinal);
    tkl_arena_deinit(&arena);
    return ok;
}
