// tickline/trace.h: merging and converting.
#include <tickline/trace.h>

#include <stdlib.h>

#include "export/convert.h"
#include "export/merge.h"

struct tkl_trace *tkl_trace_open_merged(const struct tkl_merge_source *sources, size_t count,
                                        struct tkl_error *err)
{
    if (!count) {
        tkl_error_set(err, TKL_ERROR_USAGE, TKL_NO_OFFSET, "there is nothing to merge");
        return NULL;
    }
    struct tkl_merge_input *inputs = calloc(count, sizeof *inputs);
    if (!inputs) {
        tkl_fail_memory(err);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        inputs[i] = (struct tkl_merge_input){
            sources[i].trace, sources[i].name ? sources[i].name : "a trace", sources[i].machine,
            sources[i].has_offset, sources[i].offset_ns};
    struct tkl_merge_options options = {tkl_trace_memory_budget(sources[0].trace)};
    struct tkl_trace *merged =
        tkl_merge_align(inputs, count, err) ? tkl_merge(inputs, count, &options, err) : NULL;
    free(inputs);
    return merged;
}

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
