// longest_zones TRACE: each track's longest slice, by walking, and the worst frames, by a query.
#include <inttypes.h>
#include <stdio.h>

#include <tickline/trace.h>

static bool show_longest(struct tkl_trace *trace, const struct tkl_track_info *track,
                         struct tkl_error *err)
{
    struct tkl_slice_walk *walk =
        tkl_slice_walk_create(trace, track->id, INT64_MIN, INT64_MAX, err);
    if (!walk)
        return false;
    struct tkl_slice_info slice, longest = {0};
    while (tkl_slice_walk_next(walk, &slice, err))
        longest = slice.dur > longest.dur ? slice : longest;
    tkl_slice_walk_destroy(walk);
    if (longest.name)
        printf("track %" PRId64 ": slice %" PRId64 " took %" PRId64 " ns\n", track->id, longest.id,
               longest.dur);
    return err->kind == TKL_ERROR_NONE;
}

static bool show_worst_frames(struct tkl_trace *trace, struct tkl_error *err)
{
    struct tkl_query *query =
        tkl_query_create(trace, "select number, dur from frame order by dur desc limit 3", err);
    if (!query)
        return false;
    while (tkl_query_next(query, err))
        printf("frame %" PRId64 " took %" PRId64 " ns\n", tkl_query_datum(query, 0).integer,
               tkl_query_datum(query, 1).integer);
    tkl_query_destroy(query);
    return err->kind == TKL_ERROR_NONE;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: longest_zones TRACE\n", stderr);
        return 2;
    }
    struct tkl_error err;
    struct tkl_trace *trace = tkl_trace_open(argv[1], NULL, &err);
    bool ok = trace != NULL;
    struct tkl_track_info track;
    for (int64_t id = 0; ok && tkl_trace_track_info(trace, id, &track); id++)
        ok = show_longest(trace, &track, &err);
    ok = ok && show_worst_frames(trace, &err);
    tkl_trace_destroy(trace);
    if (!ok) {
        char message[sizeof err];
        fprintf(stderr, "%s\n", tkl_error_format(&err, message, sizeof message));
    }
    return !ok;
}
