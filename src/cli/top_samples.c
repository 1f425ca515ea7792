// tickline top, for stack samples.
#include "analysis/ranking.h"
#include "analysis/samples.h"
#include "cli/message.h"
#include "cli/top.h"
#include "model/stacks.h"
#include "os/escape.h"

static void print_functions(const struct tkl_report *report, const struct tkl_sample_counts *counts,
                            const struct tkl_ranking *ranking)
{
    static const char *const for_people[] = {"self",  "share",  "total",
                                             "share", "module", "function"};
    static const char *const for_programs[] = {"name", "module", "self_samples", "total_samples"};
    bool people = report->format == TKL_FORMAT_TABLE;
    struct tkl_table table;
    tkl_table_begin(&table, report->format, people ? for_people : for_programs,
                    people ? TKL_COUNT_OF(for_people) : TKL_COUNT_OF(for_programs));
    int64_t all = counts->with_stack;
    for (size_t i = 0; i < ranking->count; i++) {
        const struct tkl_sampled_function *function =
            &counts->functions.items[ranking->items[i].id];
        struct tkl_buffer label = {0};
        struct tkl_value name = people ? tkl_function_label(&label, report->trace, function->name)
                                       : tkl_name_value(report->trace, function->name);
        struct tkl_value module =
            tkl_text_value(tkl_trace_module_name(report->trace, function->mapping_id));
        struct tkl_value self = TKL_COUNT(function->self), total = TKL_COUNT(function->total);
        if (people)
            tkl_table_row(&table, (struct tkl_value[]){
                                      self, tkl_percent_value(function->self, all), total,
                                      tkl_percent_value(function->total, all), module, name});
        else
            tkl_table_row(&table, (struct tkl_value[]){name, module, self, total});
        tkl_buffer_deinit(&label);
    }
    tkl_table_end(&table);
    tkl_top_print_remainder(report, ranking->count, counts->functions.count, "functions");
}

static bool show_functions(const struct tkl_report *report, const struct tkl_sample_counts *counts,
                           const struct tkl_profile_options *options)
{
    struct tkl_ranking ranking = {.limit = options->limit};
    bool ok = tkl_rank_functions(&ranking, counts, options->order == TKL_BY_TOTAL);
    if (ok)
        print_functions(report, counts, &ranking);
    free(ranking.items);
    return ok;
}

static bool show_tree(struct tkl_report *report, const struct tkl_sample_counts *counts,
                      size_t limit)
{
    struct tkl_call_tree tree;
    bool ok =
        tkl_call_tree_of_samples(&tree, counts) && tkl_top_print_tree(report, &tree, true, limit);
    tkl_call_tree_deinit(&tree);
    return ok;
}

// A source that samples several events keeps one of them for this.
static void print_sampled_event(struct tkl_trace *trace)
{
    const char *event = tkl_trace_metadata(trace, "sampled_event");
    if (!event)
        return;
    struct tkl_buffer name = {0};
    tkl_escape_terminal(&name, tkl_str_of(event), SIZE_MAX);
    printf("These are the samples of %.*s.\n", TKL_STR_ARGS(tkl_output_text(&name)));
    tkl_buffer_deinit(&name);
}

bool tkl_top_samples(struct tkl_report *report, const struct tkl_profile_options *options,
                     bool as_tree, struct tkl_error *err)
{
    if (!tkl_trace_row_count(report->trace, TKL_KIND_SAMPLE))
        tkl_message("tickline: warning: %s: has no stack samples", report->file);
    struct tkl_sample_counts counts;
    bool ok = tkl_count_samples(&counts, report->trace, &report->filter, err) &&
              ((as_tree ? show_tree(report, &counts, options->limit)
                        : show_functions(report, &counts, options)) ||
               tkl_fail_memory(err));
    if (ok && report->format == TKL_FORMAT_TABLE)
        print_sampled_event(report->trace);
    if (ok && counts.without_stack && report->format == TKL_FORMAT_TABLE)
        printf("Samples that have no stack, and are not counted: %s.\n",
               tkl_label_count(counts.without_stack).text);
    tkl_sample_counts_deinit(&counts);
    return ok;
}
