#include "analysis/why/suspect.h"

#include "base/bytes.h"
#include "model/cpu_use.h"
#include "model/rows.h"

#define NOTABLE_CPUS .25
#define LONGEST_VALUE_NS 1000000000 // while a process is busy, its values come more often

static double cpu_ns_between(struct tkl_trace *trace, const struct tkl_stream *stream,
                             int64_t from_ts, int64_t to_ts)
{
    struct tkl_rows rows = {0};
    double cpu_ns = 0, cpus = 0;
    int64_t ts = from_ts, earliest_ts = tkl_sub_clamped(from_ts, LONGEST_VALUE_NS);
    for (size_t block = 0;
         (block = tkl_stream_seek(trace, stream, block, earliest_ts, to_ts)) < stream->block_count;
         block++) {
        tkl_rows_load(&rows, trace, stream, block);
        for (size_t i = 0; i < rows.count; i++) {
            const struct tkl_counter *row = tkl_rows_at(&rows, i);
            if (row->ts > to_ts)
                break;
            cpu_ns += row->ts > ts ? cpus * (double)(row->ts - ts) : 0;
            ts = TKL_MAX(ts, row->ts);
            cpus = tkl_real_from_bits((uint64_t)row->value);
        }
    }
    tkl_rows_deinit(&rows);
    return cpu_ns + cpus * (double)(to_ts - ts);
}

static bool has_threads(struct tkl_trace *trace, int64_t upid)
{
    size_t count;
    const struct tkl_thread *threads = tkl_trace_table(trace, TKL_KIND_THREAD, &count);
    while (count && threads[count - 1].upid != upid)
        count--;
    return count > 0;
}

const struct tkl_process *tkl_busiest_neighbour(struct tkl_trace *trace, int64_t from_ts,
                                                int64_t to_ts)
{
    size_t count;
    const struct tkl_stream *streams = tkl_trace_streams(trace, TKL_KIND_COUNTER, &count);
    int64_t busiest = TKL_NONE;
    double most_ns = NOTABLE_CPUS * (double)(to_ts - from_ts);
    for (size_t i = 0; i < count; i++) {
        const struct tkl_track *track = tkl_trace_row(trace, TKL_KIND_TRACK, streams[i].owner);
        if (!track || !tkl_str_is(tkl_name_text(tkl_trace_name(trace, track->name)), TKL_CPU_USE))
            continue;
        double cpu_ns = cpu_ns_between(trace, &streams[i], from_ts, to_ts);
        if (cpu_ns > most_ns && !has_threads(trace, track->upid)) {
            most_ns = cpu_ns;
            busiest = track->upid;
        }
    }
    return tkl_trace_row(trace, TKL_KIND_PROCESS, busiest);
}
