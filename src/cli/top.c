// tickline top
#include "analysis/call_tree.h"
#include "analysis/profile.h"
#include "analysis/ranking.h"
#include "base/units.h"
#include "cli/report.h"
#include "cli/table.h"

enum {
    ROWS_FOR_PEOPLE = 25,
    TREE_ROWS_FOR_PEOPLE = 40,
    DEEPEST_INDENT = 40,
};

static void print_remainder(const struct tkl_report *report, size_t shown, size_t all,
                            const char *what)
{
    if (report->format == TKL_FORMAT_TABLE && shown < all)
        printf("%s%s more %s; --limit 0 lists them all.%s\n", tkl_style(TKL_STYLE_DIM),
               tkl_label_count((int64_t)(all - shown)).text, what, tkl_style(TKL_STYLE_PLAIN));
}

static struct tkl_value measured(const struct tkl_profile_row *row, int64_t ns)
{
    return row->count ? TKL_DURATION(ns) : TKL_NULL;
}

static void print_profile_for_people(const struct tkl_report *report,
                                     const struct tkl_profile *profile)
{
    static const char *const headers[] = {"self", "share", "total", "count", "mean",
                                          "p50",  "p99",   "max",   "zone"};
    struct tkl_table table;
    tkl_table_begin(&table, report->format, headers, TKL_COUNT_OF(headers));
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct tkl_profile_row *row = &profile->rows.items[i];
        tkl_table_row(&table,
                      (struct tkl_value[]){measured(row, row->self_ns),
                                           tkl_percent_value(row->self_ns, profile->self_ns),
                                           measured(row, row->total_ns), TKL_COUNT(row->count),
                                           measured(row, row->mean_ns), measured(row, row->p50_ns),
                                           measured(row, row->p99_ns), measured(row, row->max_ns),
                                           tkl_name_value(report->trace, row->name)});
    }
    tkl_table_end(&table);
    print_remainder(report, profile->rows.count, profile->name_count, "names");
    if (profile->unfinished)
        printf("Zones that never ended, and are not measured: %s.\n",
               tkl_label_count(profile->unfinished).text);
}

static void print_profile_for_programs(const struct tkl_report *report,
                                       const struct tkl_profile *profile)
{
    static const char *const headers[] = {"name",    "count",  "self_ns",   "total_ns",
                                          "mean_ns", "min_ns", "p50_ns",    "p90_ns",
                                          "p99_ns",  "max_ns", "unfinished"};
    struct tkl_table table;
    tkl_table_begin(&table, report->format, headers, TKL_COUNT_OF(headers));
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct tkl_profile_row *row = &profile->rows.items[i];
        tkl_table_row(&table,
                      (struct tkl_value[]){tkl_name_value(report->trace, row->name),
                                           TKL_COUNT(row->count), TKL_DURATION(row->self_ns),
                                           TKL_DURATION(row->total_ns), measured(row, row->mean_ns),
                                           measured(row, row->min_ns), measured(row, row->p50_ns),
                                           measured(row, row->p90_ns), measured(row, row->p99_ns),
                                           measured(row, row->max_ns), TKL_COUNT(row->unfinished)});
    }
    tkl_table_end(&table);
}

static bool show_profile(struct tkl_report *report, const struct tkl_profile_options *options,
                         struct tkl_error *err)
{
    struct tkl_profile profile;
    bool ok = tkl_profile_zones(&profile, report->trace, &report->filter, options, err);
    if (ok)
        (report->format == TKL_FORMAT_TABLE ? print_profile_for_people
                                            : print_profile_for_programs)(report, &profile);
    tkl_profile_deinit(&profile);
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

static void put_node_for_people(struct tkl_table *table, const struct tkl_report *report,
                                const struct tkl_call_node *node, int64_t all_ns)
{
    struct tkl_buffer label = {0};
    tkl_buffer_printf(&label, "%*s", 2 * (int)TKL_MIN(node->depth, DEEPEST_INDENT), "");
    tkl_buffer_put_str(&label, tkl_name_text(tkl_trace_name(report->trace, node->name)));
    tkl_table_row(table, (struct tkl_value[]){TKL_DURATION(node->total),
                                              tkl_percent_value(node->total, all_ns),
                                              TKL_DURATION(node->self), TKL_COUNT(node->count),
                                              tkl_text_value(tkl_buffer_str(&label))});
    tkl_buffer_deinit(&label);
}

static bool print_tree(struct tkl_report *report, const struct tkl_call_tree *tree, size_t limit)
{
    static const char *const for_people[] = {"total", "share", "self", "count", "zone"};
    static const char *const for_programs[] = {"id",    "parent_id", "depth",   "name",
                                               "count", "self_ns",   "total_ns"};
    bool *chosen = tkl_arena_new(&report->arena, bool, tree->nodes.count); // in walking order
    int64_t *id_of = tkl_arena_new(&report->arena, int64_t, tree->nodes.count);
    if (!chosen || !id_of || !choose_nodes(tree, limit, chosen))
        return false;
    bool people = report->format == TKL_FORMAT_TABLE;
    struct tkl_table table;
    tkl_table_begin(&table, report->format, people ? for_people : for_programs,
                    people ? TKL_COUNT_OF(for_people) : TKL_COUNT_OF(for_programs));
    id_of[0] = TKL_NONE;
    for (size_t i = 0, order = 1; (i = tkl_call_tree_next(tree, i, false)); order++) {
        const struct tkl_call_node *node = &tree->nodes.items[i];
        id_of[i] = (int64_t)table.row_count;
        if (chosen[order] && people)
            put_node_for_people(&table, report, node, tree->nodes.items[0].total);
        else if (chosen[order])
            tkl_table_row(&table,
                          (struct tkl_value[]){
                              TKL_INT(id_of[i]), tkl_optional_value(id_of[node->parent]),
                              TKL_INT(node->depth), tkl_name_value(report->trace, node->name),
                              TKL_COUNT(node->count), TKL_INT(node->self), TKL_INT(node->total)});
    }
    tkl_table_end(&table);
    print_remainder(report, table.row_count, tree->nodes.count - 1, "paths");
    return true;
}

static bool show_tree(struct tkl_report *report, size_t limit, struct tkl_error *err)
{
    struct tkl_call_tree tree;
    bool ok = tkl_call_tree_of_zones(&tree, report->trace, &report->filter, err) &&
              (print_tree(report, &tree, limit) || tkl_fail_memory(err));
    tkl_call_tree_deinit(&tree);
    return ok;
}

static bool read_options(const struct tkl_arguments *args, struct tkl_profile_options *options,
                         struct tkl_error *err)
{
    static const char *const orders[] = {"self", "total", "count", "mean", "max"};
    enum tkl_format format;
    if (!tkl_option_format(args, &format, err))
        return false;
    bool tree = tkl_option(args, "tree");
    int64_t limit = format != TKL_FORMAT_TABLE ? 0 : tree ? TREE_ROWS_FOR_PEOPLE : ROWS_FOR_PEOPLE;
    if (!tkl_option_count(args, "limit", &limit, err))
        return false;
    const char *order = tkl_option(args, "sort");
    if (order && tree)
        return tkl_fail_usage(err, "--tree is always in order of total, so it takes no --sort");
    for (size_t i = 0; i < TKL_COUNT_OF(orders); i++) {
        *options = (struct tkl_profile_options){(enum tkl_profile_order)i, (size_t)limit, true};
        if (!order || strcmp(order, orders[i]) == 0)
            return true;
    }
    return tkl_fail_usage(err, "--sort takes self, total, count, mean or max, not \"%s\"", order);
}

static int run(const struct tkl_arguments *args)
{
    struct tkl_error err;
    struct tkl_profile_options options;
    if (!read_options(args, &options, &err))
        return tkl_command_fail(args, &err);
    struct tkl_report report;
    bool ok = tkl_report_open(&report, args, &err) &&
              (tkl_option(args, "tree") ? show_tree(&report, options.limit, &err)
                                        : show_profile(&report, &options, &err));
    return tkl_report_close(&report, ok, &err);
}

static const struct tkl_option options[] = {
    {"tree", NULL, "show each zone under its callers"},
    {"sort", "KEY", "self (the default), total, count, mean or max"},
    {"limit", "N", "at most N rows; 0 for all (the default, except in a table)", 'n'},
    {0},
};

const struct tkl_command tkl_top_command = {
    .name = "top",
    .operands = "TRACE",
    .purpose = "zones by self time, with totals, counts and percentiles",
    .details = "Lists zones by name. Self time leaves out a zone's children; total includes them,\n"
               "and counts a recursive zone once. Percentiles are within 1%.\n",
    .examples = "  tickline top run.tkl\n"
                "  tickline top game.utrace --thread GameThread --tree\n"
                "  tickline top run.tkl --from 2.1s --to 2.2s --sort max --format csv\n",
    .options = {options, tkl_format_options, tkl_filter_options, tkl_reading_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
