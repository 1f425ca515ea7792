#include "analysis/samples.h"

#include "base/map.h"
#include "model/rows.h"
#include "os/demangle.h"
#include "os/pool.h"

#define SAMPLES_WORTH_A_THREAD 50000

// Callsite N is entry N + 1, and entry 0 is the root: as a link, 0 means none.
struct tkl_counted_callsite {
    size_t parent, first_child, next_sibling; // children with no samples are not linked
    size_t function;
    int64_t self, total;
};

struct worker {
    struct tkl_rows rows;
    TKL_ARRAY(int64_t) counts; // by entry
};

struct scan {
    struct tkl_trace *trace;
    const struct tkl_filter *filter;
    const struct tkl_stream *stream;
    size_t callsite_count;
    TKL_ARRAY(size_t) blocks;
    struct worker workers[TKL_MAX_WORKERS];
};

static bool count_block(void *context, unsigned worker_index, size_t number, struct tkl_error *err)
{
    struct scan *scan = context;
    struct worker *worker = &scan->workers[worker_index];
    if (!tkl_array_extend(&worker->counts, scan->callsite_count + 1))
        return tkl_fail_memory(err);
    if (!tkl_filter_is_wanted(scan->filter, err))
        return false;
    if (!tkl_rows_load(&worker->rows, scan->trace, scan->stream, scan->blocks.items[number]))
        return tkl_trace_check(scan->trace, err);
    const struct tkl_filter filter = *scan->filter;
    bool any_thread = !filter.threads && !filter.by_thread;
    for (size_t i = 0; i < worker->rows.count; i++) {
        const struct tkl_sample *sample = tkl_rows_at(&worker->rows, i);
        uint64_t id = (uint64_t)sample->callsite_id;
        worker->counts.items[id < scan->callsite_count ? id + 1 : 0] +=
            tkl_filter_has_time(&filter, sample->ts, sample->ts) &&
            (any_thread || tkl_filter_has_owner(&filter, sample->utid, TKL_NONE) ||
             ((uint64_t)sample->cpu < filter.cpu_count && filter.cpus[sample->cpu]));
    }
    return true;
}

static bool scan_stream(struct scan *scan, struct tkl_error *err)
{
    const struct tkl_filter *filter = scan->filter;
    scan->blocks.count = 0;
    for (size_t i = 0; (i = tkl_stream_seek(scan->trace, scan->stream, i, filter->from_ts,
                                            filter->to_ts)) < scan->stream->block_count;
         i++) {
        if (!tkl_array_push(&scan->blocks, i))
            return tkl_fail_memory(err);
    }
    if (scan->stream->row_count >= SAMPLES_WORTH_A_THREAD)
        return tkl_parallel_for(scan->blocks.count, count_block, scan, err);
    bool ok = true;
    for (size_t i = 0; ok && i < scan->blocks.count; i++)
        ok = count_block(scan, 0, i, err);
    return ok;
}

static bool count_by_callsite(struct tkl_sample_counts *counts, const struct tkl_filter *filter,
                              struct tkl_error *err)
{
    struct scan scan = {counts->trace, filter, tkl_trace_stream(counts->trace, TKL_KIND_SAMPLE, 0),
                        counts->callsite_count};
    bool ok = !scan.stream || scan_stream(&scan, err);
    for (struct worker *worker = scan.workers; worker < scan.workers + TKL_MAX_WORKERS; worker++) {
        for (size_t i = 0; i < worker->counts.count; i++)
            counts->callsites[i].self += worker->counts.items[i];
        free(worker->counts.items);
        tkl_rows_deinit(&worker->rows);
    }
    free(scan.blocks.items);
    return ok;
}

// False when memory runs out.
static bool find_function(struct tkl_sample_counts *counts, struct tkl_map *functions,
                          int64_t frame_id, size_t *index)
{
    struct tkl_trace *trace = counts->trace;
    const struct tkl_stack_frame *frame = tkl_trace_row(trace, TKL_KIND_STACK_FRAME, frame_id);
    struct tkl_sampled_function function = {frame ? tkl_trace_name(trace, frame->name)->plain : 0,
                                            frame ? frame->mapping : TKL_NONE};
    const struct tkl_mapping *mapping = tkl_trace_row(trace, TKL_KIND_MAPPING, function.mapping_id);
    uint64_t module = mapping ? (uint64_t)mapping->name : 0;
    uint64_t place = tkl_map_get(functions, function.name, module);
    *index = place ? place - 1 : counts->functions.count;
    return place || (tkl_array_push(&counts->functions, function) &&
                     tkl_map_set(functions, function.name, module, *index + 1));
}

// A parent precedes its children. In a damaged file, one that does not is taken for the root.
static bool link_callsites(struct tkl_sample_counts *counts, const struct tkl_callsite *rows)
{
    struct tkl_map functions = {0}; // by name and module
    bool ok = true;
    for (size_t i = counts->callsite_count; ok && i; i--) {
        struct tkl_counted_callsite *callsite = &counts->callsites[i];
        callsite->total += callsite->self;
        if (!callsite->total)
            continue;
        uint64_t parent_id = (uint64_t)rows[i - 1].parent_id;
        callsite->parent = parent_id < i - 1 ? parent_id + 1 : 0;
        struct tkl_counted_callsite *parent = &counts->callsites[callsite->parent];
        parent->total += callsite->total;
        callsite->next_sibling = parent->first_child;
        parent->first_child = i;
        ok = find_function(counts, &functions, rows[i - 1].frame_id, &callsite->function);
    }
    tkl_map_deinit(&functions);
    return ok;
}

// Depth first. Only a function's outermost callsite on a stack adds to its total.
static bool sum_functions(struct tkl_sample_counts *counts)
{
    const struct tkl_counted_callsite *callsites = counts->callsites;
    size_t *open = calloc(counts->functions.count + 1, sizeof *open);
    if (!open)
        return false;
    for (size_t i = callsites[0].first_child; i;) {
        struct tkl_sampled_function *function = &counts->functions.items[callsites[i].function];
        function->self += callsites[i].self;
        if (!open[callsites[i].function]++)
            function->total += callsites[i].total;
        size_t next = callsites[i].first_child;
        for (; !next && i; i = callsites[i].parent) {
            open[callsites[i].function]--;
            next = callsites[i].next_sibling;
        }
        i = next;
    }
    free(open);
    return true;
}

bool tkl_count_samples(struct tkl_sample_counts *counts, struct tkl_trace *trace,
                       const struct tkl_filter *filter, struct tkl_error *err)
{
    *counts = (struct tkl_sample_counts){trace};
    const struct tkl_callsite *rows =
        tkl_trace_table(trace, TKL_KIND_CALLSITE, &counts->callsite_count);
    counts->callsites = calloc(counts->callsite_count + 1, sizeof *counts->callsites);
    if (!counts->callsites)
        return tkl_fail_memory(err);
    if (!count_by_callsite(counts, filter, err))
        return false;
    if (!link_callsites(counts, rows) || !sum_functions(counts))
        return tkl_fail_memory(err);
    counts->without_stack = counts->callsites[0].self;
    counts->with_stack = counts->callsites[0].total;
    return tkl_trace_check(trace, err);
}

void tkl_sample_counts_deinit(struct tkl_sample_counts *counts)
{
    free(counts->callsites);
    free(counts->functions.items);
}

bool tkl_call_tree_of_samples(struct tkl_call_tree *tree, const struct tkl_sample_counts *counts)
{
    *tree = (struct tkl_call_tree){0};
    size_t *node_of = calloc(counts->callsite_count + 1, sizeof *node_of);
    bool ok = node_of != NULL;
    for (size_t i = 1; ok && i <= counts->callsite_count; i++) {
        const struct tkl_counted_callsite *callsite = &counts->callsites[i];
        if (!callsite->total)
            continue;
        node_of[i] = tkl_call_tree_child(tree, node_of[callsite->parent],
                                         counts->functions.items[callsite->function].name);
        ok = node_of[i] != 0;
        if (ok)
            tree->nodes.items[node_of[i]].self += callsite->self;
    }
    free(node_of);
    return ok && tkl_call_tree_finish(tree);
}

bool tkl_rank_functions(struct tkl_ranking *ranking, const struct tkl_sample_counts *counts,
                        bool by_total)
{
    bool ok = true;
    for (size_t i = 0; ok && i < counts->functions.count; i++) {
        const struct tkl_sampled_function *function = &counts->functions.items[i];
        ok = tkl_ranking_add(ranking, by_total ? function->total : function->self,
                             tkl_name_text(tkl_trace_name(counts->trace, function->name)), i);
    }
    tkl_ranking_finish(ranking);
    return ok;
}

void tkl_put_function_name(struct tkl_buffer *out, struct tkl_trace *trace, int64_t name)
{
    const struct tkl_name *symbol = tkl_trace_name(trace, name);
    if (!symbol->text)
        return;
    char *demangled = tkl_demangle(symbol->text);
    tkl_buffer_put_str(out, demangled ? tkl_str_of(demangled) : tkl_name_text(symbol));
    free(demangled);
}
