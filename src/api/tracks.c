// tickline/trace.h: tracks and their slices.
#include <tickline/trace.h>

#include <stdlib.h>

#include "model/filter.h"
#include "model/slices.h"

struct tkl_slice_walk {
    struct tkl_trace *trace;
    const struct tkl_stream *stream; // NULL if the track has no slices
    struct tkl_filter filter;
    struct tkl_slices slices;
    size_t next_block, row;
    bool has_loaded;
};

int64_t tkl_trace_start_ts(struct tkl_trace *trace)
{
    return tkl_trace_bounds(trace).start_ts;
}

int64_t tkl_trace_end_ts(struct tkl_trace *trace)
{
    return tkl_trace_bounds(trace).end_ts;
}

bool tkl_trace_track_info(struct tkl_trace *trace, int64_t id, struct tkl_track_info *track)
{
    const struct tkl_track *row = tkl_trace_row(trace, TKL_KIND_TRACK, id);
    if (!row)
        return false;
    int64_t upid = tkl_trace_track_process(trace, row);
    const struct tkl_thread *thread = tkl_trace_row(trace, TKL_KIND_THREAD, row->utid);
    const struct tkl_process *process = tkl_trace_row(trace, TKL_KIND_PROCESS, upid);
    const struct tkl_stream *stream = tkl_trace_stream(trace, TKL_KIND_ZONES, id);
    *track = (struct tkl_track_info){
        .id = id,
        .name = tkl_trace_name(trace, row->name)->text,
        .type = tkl_trace_name(trace, row->type)->text,
        .is_counter = row->is_counter,
        .slice_count = stream ? stream->row_count : 0,
        .utid = row->utid,
        .tid = thread ? thread->tid : TKL_NONE,
        .upid = upid,
        .pid = process ? process->pid : TKL_NONE,
        .thread_name = tkl_trace_name(trace, thread ? thread->name : 0)->text,
        .process_name = tkl_trace_name(trace, process ? process->name : 0)->text,
    };
    return true;
}

struct tkl_slice_walk *tkl_slice_walk_create(struct tkl_trace *trace, int64_t track_id,
                                             int64_t from_ts, int64_t to_ts, struct tkl_error *err)
{
    if (!tkl_trace_row(trace, TKL_KIND_TRACK, track_id)) {
        tkl_error_set(err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "there is no track %lld",
                      (long long)track_id);
        return NULL;
    }
    struct tkl_slice_walk *walk = malloc(sizeof *walk);
    if (walk)
        *walk = (struct tkl_slice_walk){
            trace, tkl_trace_stream(trace, TKL_KIND_ZONES, track_id), {from_ts, to_ts}};
    else
        tkl_fail_memory(err);
    return walk;
}

void tkl_slice_walk_destroy(struct tkl_slice_walk *walk)
{
    if (walk)
        tkl_slices_deinit(&walk->slices);
    free(walk);
}

static bool load_next_block(struct tkl_slice_walk *walk)
{
    const struct tkl_stream *stream = walk->stream;
    size_t block = stream ? tkl_stream_seek(walk->trace, stream, walk->next_block,
                                            walk->filter.from_ts, walk->filter.to_ts)
                          : 0;
    if (!stream || block == stream->block_count)
        return false;
    walk->next_block = block + 1;
    bool loaded = tkl_slices_load(&walk->slices, walk->trace, stream, block);
    walk->row = walk->has_loaded ? walk->slices.own : 1; // the first brings the open zones too
    walk->has_loaded |= loaded;
    return true;
}

static struct tkl_slice_info describe(const struct tkl_slice_walk *walk, size_t row)
{
    const struct tkl_slices *slices = &walk->slices;
    const struct tkl_name *name = tkl_trace_name(walk->trace, slices->name[row]);
    int64_t first_id = walk->stream->first_id;
    return (struct tkl_slice_info){
        .id = first_id + tkl_slices_ordinal(slices, row),
        .parent_id = slices->parent[row]
                         ? first_id + tkl_slices_ordinal(slices, slices->parent[row])
                         : TKL_NONE,
        .ts = slices->ts[row],
        .dur = tkl_slices_dur(slices, row),
        .self_dur = slices->self_dur[row],
        .depth = slices->depth[row],
        .name = name->text ? name->text : "",
        .name_size = name->size,
        .category = name->category ? tkl_trace_name(walk->trace, name->category)->text : NULL,
        .source_file = name->file ? tkl_trace_name(walk->trace, name->file)->text : NULL,
        .source_line = name->line,
    };
}

bool tkl_slice_walk_next(struct tkl_slice_walk *walk, struct tkl_slice_info *slice,
                         struct tkl_error *err)
{
    do {
        while (walk->row < walk->slices.count) {
            size_t row = walk->row++;
            if (tkl_filter_has_time(&walk->filter, walk->slices.ts[row],
                                    walk->slices.end_ts[row])) {
                *slice = describe(walk, row);
                return true;
            }
        }
    } while (load_next_block(walk));
    *err = (struct tkl_error){TKL_ERROR_NONE, TKL_NO_OFFSET};
    tkl_trace_check(walk->trace, err);
    return false;
}
