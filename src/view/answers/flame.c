// Where the time went in a range, as a tree. The parameter `path` lists the names that lead to the
// node which is to fill the width; only that, what is above it and what is below it are sent.
#include "analysis/samples.h"
#include "view/question.h"

enum {
    MOST_TREE_NODES = 1 << 20,
    THINNEST_SHARE = 5000, // of that node: a thinner one is left out
    MOST_NODES = 50000,
};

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

static void put_node(struct tkl_buffer *out, struct tkl_trace *trace,
                     const struct tkl_call_node *node, bool of_samples)
{
    struct tkl_buffer name = {0};
    if (of_samples)
        tkl_put_function_name(&name, trace, node->name);
    else
        tkl_buffer_put_str(&name, tkl_name_text(tkl_trace_name(trace, node->name)));
    tkl_reply_open(out, NULL, '{');
    tkl_reply_take(out, "name", &name);
    tkl_reply_int(out, "nameId", node->name);
    tkl_reply_int(out, "depth", node->depth);
    tkl_reply_int(out, "total", node->total);
    tkl_reply_int(out, "self", node->self);
    tkl_reply_int(out, "count", node->count);
    tkl_reply_close(out, '}');
}

// Depth first, the largest child first. Start `at` as `top`. 0 after the last.
static size_t next_below(const struct tkl_call_tree *tree, size_t top, size_t at, int64_t least)
{
    const struct tkl_call_node *nodes = tree->nodes.items;
    do {
        at = tkl_call_tree_next(tree, at, at != top && nodes[at].total < least);
        if (top && nodes[at].depth <= nodes[top].depth)
            return 0;
    } while (at && nodes[at].total < least);
    return at;
}

// The least total that leaves few enough nodes.
static int64_t least_total(const struct tkl_call_tree *tree, size_t top)
{
    for (int64_t least = tree->nodes.items[top].total / THINNEST_SHARE + 1;; least *= 2) {
        size_t count = 0;
        for (size_t at = top; (at = next_below(tree, top, at, least));)
            count++;
        if (count <= MOST_NODES || least > INT64_MAX / 2)
            return least;
    }
}

static size_t child_named(const struct tkl_call_tree *tree, size_t parent, int64_t name)
{
    size_t child = tree->nodes.items[parent].first_child;
    while (child && tree->nodes.items[child].name != name)
        child = tree->nodes.items[child].next_sibling;
    return child;
}

static void put_tree(struct tkl_question *question, const struct tkl_call_tree *tree,
                     bool of_samples)
{
    struct tkl_buffer *out = question->out;
    struct tkl_str path = tkl_parameter(question->query, "path");
    size_t top = 0, child;
    tkl_reply_int(out, "total", tree->nodes.items[0].total);
    tkl_reply_open(out, "nodes", '[');
    for (int64_t name; tkl_parse_number(tkl_str_take(&path, ','), &name) &&
                       (child = child_named(tree, top, name));
         top = child)
        put_node(out, question->trace, &tree->nodes.items[child], of_samples);
    int64_t least = least_total(tree, top);
    for (size_t at = top; (at = next_below(tree, top, at, least));)
        put_node(out, question->trace, &tree->nodes.items[at], of_samples);
    tkl_reply_close(out, ']');
}

bool tkl_answer_flame(struct tkl_question *question)
{
    bool of_samples = tkl_question_has(question, "samples");
    struct tkl_arena arena = {0};
    struct tkl_call_tree tree = {0};
    bool ok = tkl_question_select(question, &arena) && grow_tree(question, &tree, of_samples) &&
              (tkl_call_tree_order(&tree, question->trace, 0) || tkl_fail_memory(question->err));
    if (ok)
        put_tree(question, &tree, of_samples);
    tkl_call_tree_deinit(&tree);
    tkl_arena_deinit(&arena);
    return ok;
}
