#include "analysis/selection.h"

#include "base/array.h"

#define ROWS_WORTH_A_THREAD 50000

bool tkl_selection_add(struct tkl_selection *selection, struct tkl_trace *trace,
                       const struct tkl_stream *stream, const struct tkl_filter *filter,
                       struct tkl_error *err)
{
    size_t before = selection->count;
    for (size_t i = 0; (i = tkl_stream_seek(trace, stream, i, filter->from_ts, filter->to_ts)) <
                       stream->block_count;
         i++) {
        struct tkl_selected_block block = {stream, i, selection->count == before};
        if (!tkl_array_push(selection, block))
            return tkl_fail_memory(err);
        selection->row_count += tkl_stream_block(trace, stream, i)->count;
    }
    return true;
}

bool tkl_selection_visit(const struct tkl_selection *selection, tkl_parallel_fn *visit,
                         void *context, struct tkl_error *err)
{
    if (selection->row_count >= ROWS_WORTH_A_THREAD)
        return tkl_parallel_for(selection->count, visit, context, err);
    bool ok = true;
    for (size_t i = 0; ok && i < selection->count; i++)
        ok = visit(context, 0, i, err);
    return ok;
}
