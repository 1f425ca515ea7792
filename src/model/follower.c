#include "model/follower.h"

#include "model/file_scan.h"

struct tkl_follower {
    struct tkl_file_scan scan; // of a trace that has only lists, which the others copy
};

static struct tkl_trace *open_empty(const char *path, struct tkl_error *err)
{
    struct tkl_trace *trace = tkl_trace_create(0, err);
    if (!trace || !tkl_file_open(&trace->file, path, err)) {
        tkl_trace_destroy(trace);
        return NULL;
    }
    trace->stored.tkl = &trace->file;
    return trace;
}

struct tkl_follower *tkl_follower_create(const char *path, struct tkl_error *err)
{
    struct tkl_follower *follower = malloc(sizeof *follower);
    struct tkl_trace *lists = follower || tkl_fail_memory(err) ? open_empty(path, err) : NULL;
    if (!lists) {
        free(follower);
        return NULL;
    }
    follower->scan = tkl_file_scan_of(lists, true);
    return follower;
}

void tkl_follower_destroy(struct tkl_follower *follower)
{
    if (!follower)
        return;
    tkl_trace_destroy(follower->scan.trace);
    tkl_file_scan_deinit(&follower->scan);
    free(follower);
}

static bool copy_list(struct tkl_trace *trace, const struct tkl_block_list *from)
{
    struct tkl_block_list *to = tkl_trace_add_list(trace, &trace->stored, from->kind, from->owner);
    if (!to || !tkl_array_reserve(&to->blocks, from->blocks.count) ||
        !tkl_array_reserve(&to->outcomes, from->outcomes.count))
        return false;
    to->row_count = from->row_count;
    for (; to->blocks.count < from->blocks.count; to->blocks.count++)
        to->blocks.items[to->blocks.count] = from->blocks.items[to->blocks.count];
    for (; to->outcomes.count < from->outcomes.count; to->outcomes.count++)
        to->outcomes.items[to->outcomes.count] = from->outcomes.items[to->outcomes.count];
    return true;
}

static bool copy_index(struct tkl_trace *trace, const struct tkl_file_scan *scan)
{
    for (size_t i = 0; i < scan->trace->lists.count; i++)
        if (!copy_list(trace, scan->trace->lists.items[i]))
            return false;
    if (!tkl_trace_list_streams(trace))
        return false;
    tkl_trace_count_names(trace);
    tkl_trace_widen_bounds(trace, scan->bounds);
    return true;
}

bool tkl_follower_look(struct tkl_follower *follower, struct tkl_trace **trace,
                       struct tkl_error *err)
{
    struct tkl_file_scan *scan = &follower->scan;
    int64_t end = scan->end;
    if (!(*trace = open_empty(scan->trace->file.path, err)))
        return false;
    scan->trace->file.size_bytes = (*trace)->file.size_bytes;
    bool ok = tkl_file_scan_advance(scan, err) &&
              (scan->end == end || copy_index(*trace, scan) || tkl_fail_memory(err));
    if (!ok || scan->end == end) {
        tkl_trace_destroy(*trace);
        *trace = NULL;
    }
    return ok;
}
