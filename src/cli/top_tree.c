// Prints a call tree for tickline top.
#include "analysis/ranking.h"
#include "cli/top.h"

#define DEEPEST_INDENT 40

// Leaves out what is too small to be chosen.
static bool order_tree(struct tkl_call_tree *tree, struct tkl_trace *trace, size_t limit)
{
    struct tkl_ranking ranking = {.limit = limit};
    bool ok = true;
    for (size_t node = 1; ok && limit && node < tree->nodes.count; node++)
        ok = tkl_ranking_add(&ranking, tree->nodes.items[node].total, TKL_STR(""), node);
    ok = ok && tkl_call_tree_order(tree, trace, tkl_ranking_restart(&ranking));
    free(ranking.items);
    return ok;
}

// Marks the `limit` nodes with the largest totals. A parent's is at least its child's, and it wins
// a tie by coming first, so they form a tree.
static bool choose_nodes(const struct tkl_call_tree *tree, size_t limit, bool *chosen)
{
    struct tkl_ranking ranking = {.limit = limit};
    bool ok = true;
    size_t order = 0;
    for (size_t node = 0; ok && (node = tkl_call_tree_next(tree, node, false));)
        ok = tkl_ranking_add(&ranking, tree->nodes.items[node].total, TKL_STR(""), ++order);
    tkl_ranking_finish(&ranking);
    for (size_t i = 0; i < ranking.count; i++)
        chosen[ranking.items[i].id] = true;
    free(ranking.items);
    return ok;
}

static void begin_table(struct tkl_table *table, enum tkl_format format, bool of_samples)
{
    static const char *const headers[2][2][8] = {
        {{"total", "share", "self", "count", "zone"},
         {"id", "parent_id", "depth", "name", "count", "self_ns", "total_ns"}},
        {{"total", "share", "self", "function"},
         {"id", "parent_id", "depth", "name", "self_samples", "total_samples"}},
    };
    const char *const *chosen = headers[of_samples][format != TKL_FORMAT_TABLE];
    size_t count = 0;
    while (chosen[count])
        count++;
    tkl_table_begin(table, format, chosen, count);
}

static void put_node_for_people(struct tkl_table *table, const struct tkl_report *report,
                                const struct tkl_call_node *node, bool of_samples, int64_t all)
{
    struct tkl_buffer label = {0};
    tkl_buffer_printf(&label, "%*s", 2 * (int)TKL_MIN(node->depth, DEEPEST_INDENT), "");
    if (of_samples)
        tkl_function_label(&label, report->trace, node->name);
    else
        tkl_buffer_put_str(&label, tkl_name_text(tkl_trace_name(report->trace, node->name)));
    struct tkl_value name = tkl_text_value(tkl_output_text(&label));
    struct tkl_value share = tkl_percent_value(node->total, all);
    if (of_samples)
        tkl_table_row(table, (struct tkl_value[]){TKL_COUNT(node->total), share,
                                                  TKL_COUNT(node->self), name});
    else
        tkl_table_row(table,
                      (struct tkl_value[]){TKL_DURATION(node->total), share,
                                           TKL_DURATION(node->self), TKL_COUNT(node->count), name});
    tkl_buffer_deinit(&label);
}

static void put_node_for_programs(struct tkl_table *table, const struct tkl_report *report,
                                  const struct tkl_call_node *node, bool of_samples,
                                  int64_t parent_id)
{
    struct tkl_value values[7] = {TKL_INT(table->row_count), tkl_optional_value(parent_id),
                                  TKL_INT(node->depth), tkl_name_value(report->trace, node->name)};
    struct tkl_value *next = values + 4;
    if (!of_samples)
        *next++ = TKL_COUNT(node->count);
    *next++ = TKL_INT(node->self);
    *next = TKL_INT(node->total);
    tkl_table_row(table, values);
}

bool tkl_top_print_tree(struct tkl_report *report, struct tkl_call_tree *tree, bool of_samples,
                        size_t limit)
{
    bool *chosen = tkl_arena_new(&report->arena, bool, tree->nodes.count); // in walking order
    uint32_t deepest = 0;
    for (size_t i = 1; i < tree->nodes.count; i++)
        deepest = TKL_MAX(deepest, tree->nodes.items[i].depth);
    int64_t *parent_ids = tkl_arena_new(&report->arena, int64_t, (size_t)deepest + 2); // by depth
    if (!chosen || !parent_ids || !order_tree(tree, report->trace, limit) ||
        !choose_nodes(tree, limit, chosen))
        return false;
    struct tkl_table table;
    begin_table(&table, report->format, of_samples);
    parent_ids[0] = TKL_NONE;
    for (size_t i = 0, order = 1; (i = tkl_call_tree_next(tree, i, false)); order++) {
        const struct tkl_call_node *node = &tree->nodes.items[i];
        parent_ids[node->depth + 1] = (int64_t)table.row_count;
        if (chosen[order] && report->format == TKL_FORMAT_TABLE)
            put_node_for_people(&table, report, node, of_samples, tree->nodes.items[0].total);
        else if (chosen[order])
            put_node_for_programs(&table, report, node, of_samples, parent_ids[node->depth]);
    }
    tkl_table_end(&table);
    tkl_top_print_remainder(report, table.row_count, tree->nodes.count - 1, "paths");
    return true;
}
