// Where the time went in a range: as a table of names, and as a flame graph. The text of the
// question lists the streams, or is empty for all.
#include "analysis/profile.h"
#include "analysis/samples.h"
#include "view/question.h"

enum {
    MOST_TABLE_ROWS = 500,
    MOST_TREE_NODES = 1 << 20,
    THINNEST_SHARE = 20000, // of the whole: a thinner node is left out of a flame graph
    MOST_FLAME_NODES = 50000,
};

// Zones are selected by their tracks, and samples by those tracks' threads.
static bool select_range(struct tkl_question *question, struct tkl_arena *arena)
{
    struct tkl_filter *filter = &question->filter;
    struct tkl_str list = tkl_str_of(question->text);
    tkl_question_narrow(question);
    if (question->failed || !list.size)
        return !question->failed;
    size_t track_count;
    const struct tkl_track *all = tkl_trace_table(question->trace, TKL_KIND_TRACK, &track_count);
    tkl_trace_table(question->trace, TKL_KIND_THREAD, &filter->thread_count);
    bool *tracks = tkl_arena_new(arena, bool, track_count);
    bool *threads = tkl_arena_new(arena, bool, filter->thread_count);
    if (!tracks || !threads)
        return tkl_fail_memory(question->err);
    filter->tracks = tracks;
    filter->threads = threads;
    while (list.size) {
        const struct tkl_stream *stream = tkl_take_stream(&list, question->trace);
        int64_t utid = stream && stream->kind == TKL_KIND_THREAD_STATE ? stream->owner : TKL_NONE;
        if (stream && stream->kind == TKL_KIND_ZONES && (uint64_t)stream->owner < track_count) {
            tracks[stream->owner] = true;
            utid = all[stream->owner].utid;
        }
        if ((uint64_t)utid < filter->thread_count)
            threads[utid] = true;
        if (stream && (stream->kind == TKL_KIND_SAMPLE || stream->kind == TKL_KIND_SCHED))
            filter->threads = NULL;
    }
    return true;
}

static void put_table_row(struct tkl_buffer *out, struct tkl_trace *trace,
                          const struct tkl_profile_row *row)
{
    tkl_reply_open(out, NULL, '{');
    tkl_reply_name(out, "name", trace, row->name);
    tkl_reply_name(out, "place", trace, row->place);
    tkl_reply_int(out, "self", row->self_ns);
    tkl_reply_int(out, "total", row->total_ns);
    tkl_reply_int(out, "count", row->count);
    tkl_reply_int(out, "mean", row->mean_ns);
    tkl_reply_int(out, "p50", row->p50_ns);
    tkl_reply_int(out, "p99", row->p99_ns);
    tkl_reply_int(out, "max", row->max_ns);
    tkl_reply_close(out, '}');
}

bool tkl_answer_table(struct tkl_question *question)
{
    struct tkl_profile_options options = {
        (enum tkl_profile_order)tkl_question_int(question, "order", TKL_BY_SELF, TKL_BY_MAX),
        MOST_TABLE_ROWS, .percentiles = true};
    struct tkl_arena arena = {0};
    struct tkl_profile profile = {0};
    bool ok =
        select_range(question, &arena) &&
        tkl_profile_zones(&profile, question->trace, &question->filter, &options, question->err);
    tkl_reply_int(question->out, "names", (int64_t)profile.name_count);
    tkl_reply_int(question->out, "zones", profile.zone_count);
    tkl_reply_int(question->out, "unfinished", profile.unfinished);
    tkl_reply_open(question->out, "rows", '[');
    for (size_t i = 0; ok && i < profile.rows.count; i++)
        put_table_row(question->out, question->trace, &profile.rows.items[i]);
    tkl_reply_close(question->out, ']');
    tkl_profile_deinit(&profile);
    tkl_arena_deinit(&arena);
    return ok;
}

static bool grow_tree(struct tkl_question *question, struct tkl_call_tree *tree, bool of_samples)
{
    if (!of_samples)
        return tkl_call_tree_of_zones_within(tree, question->trace, &question->filter,
                                             MOST_TREE_NODES, question->err);
    struct tkl_sample_counts counts;
    bool ok = tkl_count_samples(&counts, question->trace, &question->filter, question->err) &&
              (tkl_call_tree_of_samples(tree, &counts) || tkl_fail_memory(question->err));
    tkl_sample_counts_deinit(&counts);
    return ok;
}

// The least total that leaves few enough nodes.
static int64_t least_total(const struct tkl_call_tree *tree)
{
    for (int64_t least = tree->nodes.items[0].total / THINNEST_SHARE + 1;; least *= 2) {
        size_t count = 0;
        for (size_t i = 1; i < tree->nodes.count; i++)
            count += tree->nodes.items[i].total >= least;
        if (count <= MOST_FLAME_NODES || least > INT64_MAX / 2)
            return least;
    }
}

// Depth first, and the largest child first.
static void put_tree(struct tkl_buffer *out, struct tkl_trace *trace,
                     const struct tkl_call_tree *tree, bool of_samples)
{
    const struct tkl_call_node *nodes = tree->nodes.items;
    int64_t least = least_total(tree);
    tkl_reply_int(out, "total", nodes[0].total);
    tkl_reply_open(out, "nodes", '[');
    for (size_t i = 0; (i = tkl_call_tree_next(tree, i, i && nodes[i].total < least));) {
        if (nodes[i].total < least)
            continue;
        struct tkl_buffer name = {0};
        if (of_samples)
            tkl_put_function_name(&name, trace, nodes[i].name);
        else
            tkl_buffer_put_str(&name, tkl_name_text(tkl_trace_name(trace, nodes[i].name)));
        tkl_reply_open(out, NULL, '{');
        tkl_reply_take(out, "name", &name);
        tkl_reply_int(out, "depth", nodes[i].depth);
        tkl_reply_int(out, "total", nodes[i].total);
        tkl_reply_int(out, "self", nodes[i].self);
        tkl_reply_int(out, "count", nodes[i].count);
        tkl_reply_close(out, '}');
    }
    tkl_reply_close(out, ']');
}

bool tkl_answer_flame(struct tkl_question *question)
{
    bool of_samples = tkl_question_has(question, "samples");
    struct tkl_arena arena = {0};
    struct tkl_call_tree tree = {0};
    bool ok = select_range(question, &arena) && grow_tree(question, &tree, of_samples);
    if (ok)
        put_tree(question->out, question->trace, &tree, of_samples);
    tkl_call_tree_deinit(&tree);
    tkl_arena_deinit(&arena);
    return ok;
}
