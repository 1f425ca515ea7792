#include "export/convert.h"

#include "model/excerpt.h"

struct tkl_trace *tkl_trace_cut(struct tkl_trace *trace, const struct tkl_filter *filter,
                                struct tkl_error *err)
{
    struct tkl_builder_options options = {.memory_bytes = tkl_trace_memory_budget(trace)};
    struct tkl_builder *builder = tkl_builder_create(&options, err);
    bool ok = builder && tkl_builder_copy(builder, trace, filter, err);
    struct tkl_filter whole = tkl_filter_of_trace(trace);
    if (ok && (tkl_filter_limits_time(filter) || tkl_filter_limits_time(&whole)))
        tkl_builder_confine(builder, TKL_MAX(filter->from_ts, whole.from_ts),
                            TKL_MIN(filter->to_ts, whole.to_ts));
    return tkl_builder_into_trace(builder, ok, err);
}

bool tkl_convert(const struct tkl_exporter *exporter, struct tkl_export export,
                 struct tkl_error *err)
{
    const struct tkl_filter *filter = &export.filter;
    bool selects = tkl_filter_narrows_time(filter, export.trace) || filter->threads ||
                   filter->processes || filter->by_thread;
    struct tkl_trace *piece = NULL;
    if (!exporter->takes_filter) {
        if (selects && !(export.trace = piece = tkl_trace_cut(export.trace, filter, err)))
            return false;
        export.filter = TKL_FILTER_ALL;
    }
    bool ok = exporter->write(&export, err) && tkl_trace_check(export.trace, err);
    if (export.file && !exporter->needs_file)
        export.file->size_bytes = export.sent_bytes;
    tkl_trace_destroy(piece);
    return ok;
}
