// walk_trace TRACE visits every slice and reads every counter's values through the public
// interface.
#include <inttypes.h>
#include <stdio.h>
#include <tickline/trace.h>

static bool walk_track(struct tkl_trace *trace, int64_t id, int64_t *sum, struct tkl_error *err)
{
    struct tkl_slice_walk *walk = tkl_slice_walk_create(trace, id, INT64_MIN, INT64_MAX, err);
    for (struct tkl_slice_info slice; walk && tkl_slice_walk_next(walk, &slice, err);)
        *sum += slice.self_dur + slice.name[0];
    tkl_slice_walk_destroy(walk);
    return err->kind == TKL_ERROR_NONE;
}

static bool read_counters(struct tkl_trace *trace, int64_t *sum, struct tkl_error *err)
{
    struct tkl_query *query = tkl_query_create(trace, "select value from counter", err);
    while (query && tkl_query_next(query, err))
        *sum += tkl_query_datum(query, 0).real > 0;
    tkl_query_destroy(query);
    return err->kind == TKL_ERROR_NONE;
}

int main(int argc, char **argv)
{
    struct tkl_error err = {.message = "usage: walk_trace TRACE"};
    struct tkl_trace *trace = argc == 2 ? tkl_trace_open(argv[1], NULL, &err) : NULL;
    bool ok = trace != NULL;
    int64_t sum = 0;
    struct tkl_track_info track;
    for (int64_t id = 0; ok && tkl_trace_track_info(trace, id, &track); id++)
        ok = walk_track(trace, id, &sum, &err);
    ok = ok && read_counters(trace, &sum, &err);
    if (ok)
        printf("%" PRId64 "\n", sum);
    else
        fprintf(stderr, "%s\n", err.message);
    tkl_trace_destroy(trace);
    return !ok;
}
