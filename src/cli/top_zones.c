// tickline top, for zones.
#include "cli/top.h"

static struct tkl_value measured(const struct tkl_profile_row *row, int64_t ns)
{
    return row->count ? TKL_DURATION(ns) : TKL_NULL;
}

static void print_profile_for_people(const struct tkl_report *report,
                                     const struct tkl_profile *profile)
{
    static const char *const headers[] = {"self", "share", "total", "count", "mean",
                                          "p50",  "p99",   "max",   "track", "zone"};
    struct tkl_table table;
    tkl_table_begin(&table, report->format, headers, TKL_COUNT_OF(headers));
    table.hides_empty_columns = true;
    for (size_t i = 0; i < profile->rows.count; i++) {
        const struct tkl_profile_row *row = &profile->rows.items[i];
        tkl_table_row(&table,
                      (struct tkl_value[]){measured(row, row->self_ns),
                                           tkl_percent_value(row->self_ns, row->place_self_ns),
                                           measured(row, row->total_ns), TKL_COUNT(row->count),
                                           measured(row, row->mean_ns), measured(row, row->p50_ns),
                                           measured(row, row->p99_ns), measured(row, row->max_ns),
                                           tkl_name_value(report->trace, row->place),
                                           tkl_name_value(report->trace, row->name)});
    }
    tkl_table_end(&table);
    tkl_top_print_remainder(report, profile->rows.count, profile->name_count, "names");
    if (profile->unfinished)
        printf("Zones that never ended, and are not measured: %s.\n",
               tkl_label_count(profile->unfinished).text);
}

static void print_profile_for_programs(const struct tkl_report *report,
                                       const struct tkl_profile *profile)
{
    static const char *const headers[] = {"name",    "count",  "self_ns",    "total_ns",
                                          "mean_ns", "min_ns", "p50_ns",     "p90_ns",
                                          "p99_ns",  "max_ns", "unfinished", "track_type"};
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
                                           measured(row, row->max_ns), TKL_COUNT(row->unfinished),
                                           tkl_name_value(report->trace, row->place)});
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

static bool show_tree(struct tkl_report *report, size_t limit, struct tkl_error *err)
{
    struct tkl_call_tree tree;
    bool ok = tkl_call_tree_of_zones(&tree, report->trace, &report->filter, err) &&
              (tkl_top_print_tree(report, &tree, false, limit) || tkl_fail_memory(err));
    tkl_call_tree_deinit(&tree);
    return ok;
}

bool tkl_top_zones(struct tkl_report *report, const struct tkl_profile_options *options,
                   bool as_tree, struct tkl_error *err)
{
    return as_tree ? show_tree(report, options->limit, err) : show_profile(report, options, err);
}
