#include "exercise.h"

#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analysis/call_tree.h"
#include "analysis/frame_times.h"
#include "analysis/longest.h"
#include "analysis/threads.h"
#include "analysis/why/why.h"
#include "model/envelope.h"
#include "model/rows.h"
#include "readers/open.h"

#define EXPLAINED_TRACKS 4

static void explain_frames(struct tkl_trace *trace, const struct tkl_frame_times *times)
{
    struct tkl_error err;
    struct tkl_verdict verdict;
    tkl_why_frame(&verdict, trace, times, tkl_frame_times_worst(times, 0), &err);
    tkl_verdict_deinit(&verdict);
    struct tkl_hitch_groups hitches;
    tkl_why_hitches(&hitches, trace, &TKL_FILTER_ALL, times, true, &err);
    tkl_hitch_groups_deinit(&hitches);
}

// Most formats have no frames, and a track's first zone is an outermost one.
static void explain_zones(struct tkl_trace *trace, const struct tkl_filter *filter)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_ZONES, &count);
    for (size_t i = 0; i < count && i < EXPLAINED_TRACKS; i++) {
        struct tkl_error err;
        struct tkl_verdict verdict;
        tkl_why_zone(&verdict, trace, filter, streams[i].first_id, &err);
        tkl_verdict_deinit(&verdict);
    }
}

static void analyze(struct tkl_trace *trace, const struct tkl_filter *filter)
{
    struct tkl_error err;
    struct tkl_longest_zones longest;
    tkl_find_longest_zones(&longest, trace, filter, &err);
    struct tkl_scheduling scheduling;
    tkl_scheduling_init(&scheduling, trace, filter, true, &err);
    struct tkl_profile profile;
    struct tkl_thread_times threads = {0};
    if (tkl_profile_zones(&profile, trace, filter,
                          &(struct tkl_profile_options){.percentiles = true}, &err))
        tkl_thread_times_init(&threads, trace, filter, &profile, &scheduling, &err);
    tkl_scheduling_deinit(&scheduling);
    free(threads.items);
    tkl_profile_deinit(&profile);

    struct tkl_call_tree tree;
    tkl_call_tree_of_zones(&tree, trace, filter, &err);
    tkl_call_tree_deinit(&tree);

    struct tkl_frame_times times;
    struct tkl_frame_bin bins[TKL_MAX_FRAME_BINS];
    if (tkl_frame_times_init(&times, trace, filter, &(struct tkl_frame_options){0}, &err) &&
        times.frames.count) {
        tkl_frame_times_histogram(&times, bins);
        explain_frames(trace, &times);
    }
    tkl_frame_times_deinit(&times);
    explain_zones(trace, filter);
}

void fuzz_trace(struct tkl_str bytes)
{
    struct tkl_error err;
    fuzz_input(tkl_input_open_memory(bytes, 0, &err));
}

void fuzz_input(struct tkl_input *input)
{
    struct tkl_error err;
    bool is_cramped = input && tkl_input_source_bytes(input) % 4 == 3; // so that it spills
    struct tkl_read_options options = {.memory_bytes = is_cramped ? 1024 : 0};
    struct tkl_trace *trace = input ? tkl_trace_read(input, &options, &err) : NULL;
    tkl_input_close(input);
    if (!trace)
        return;
    for (enum tkl_kind kind = TKL_KIND_PROCESS; kind <= TKL_KIND_ZONE_ARGS; kind++) {
        struct tkl_row_scan scan = {trace, kind, INT64_MIN, INT64_MAX};
        while (tkl_row_scan_next(&scan))
            tkl_str_hash(tkl_rows_bytes(&scan.rows, scan.row - 1));
    }
    struct tkl_bounds bounds = tkl_trace_bounds(trace);
    struct tkl_filter half =
        tkl_filter_of_thread(TKL_NONE, bounds.start_ts / 2 + bounds.end_ts / 2, INT64_MAX);
    analyze(trace, &TKL_FILTER_ALL);
    analyze(trace, &half);
    tkl_trace_verify(trace);
    tkl_trace_row(trace, TKL_KIND_STATS, 0);
    tkl_trace_destroy(trace);
}

struct tkl_buffer fuzz_mend_checksums(const uint8_t *data, size_t size)
{
    struct tkl_buffer copy = {0};
    tkl_buffer_put(&copy, data, size);
    for (size_t at = 0; at + TKL_ENVELOPE_BYTES <= copy.size; at++) {
        uint8_t *header = copy.data + at;
        if (memcmp(header, TKL_ENVELOPE_MARKER, 4) != 0)
            continue;
        size_t stored = TKL_MIN(tkl_load(header + 24, 4), size - at - TKL_ENVELOPE_BYTES);
        tkl_store(header + 8, tkl_checksum(header + TKL_ENVELOPE_BYTES, stored), 8);
        tkl_store(header + 4, tkl_checksum(header + 8, TKL_ENVELOPE_BYTES - 8), 4);
    }
    return copy;
}

const char *fuzz_file(const uint8_t *data, size_t size)
{
    static char path[32];
    static int file;
    if (!*path)
        snprintf(path, sizeof path, "/proc/self/fd/%d", file = memfd_create("fuzz", 0));
    fuzz_require(ftruncate(file, 0) == 0 && pwrite(file, data, size, 0) == (ssize_t)size);
    return path;
}
