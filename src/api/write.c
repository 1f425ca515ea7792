// tickline/trace.h: converting.
#include <tickline/trace.h>

#include "export/convert.h"

bool tkl_trace_write(struct tkl_trace *trace, const char *path,
                     const struct tkl_write_options *options, struct tkl_error *err)
{
    static const struct tkl_write_options defaults;
    options = options ? options : &defaults;
    const struct tkl_exporter *exporter = tkl_exporter_find(options->format, path, err);
    struct tkl_file file = {0};
    struct tkl_export export = {trace, TKL_FILTER_ALL,   options->of_samples,     &file,
                                NULL,  options->omitted, options->omitted_context};
    if (options->from_ts || options->to_ts)
        export.filter = (struct tkl_filter){options->from_ts, options->to_ts};
    struct tkl_arena arena = {0};
    bool ok =
        exporter &&
        tkl_filter_select(&export.filter, trace, options->thread, options->process, &arena, err) &&
        tkl_file_create_unpublished(&file, path, options->replace, err) &&
        tkl_convert(exporter, export, err) && tkl_file_publish(&file, err);
    tkl_file_close(&file);
    tkl_arena_deinit(&arena);
    return ok;
}
