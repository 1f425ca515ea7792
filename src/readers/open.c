#include "readers/open.h"

#include "base/buffer.h"
#include "model/tkl_file.h"
#include "readers/tkl/dump.h"
#include "readers/utrace/reader.h"

static const struct tkl_reader *const readers[] = {
    &tkl_utrace_reader,
    NULL,
};

const struct tkl_stat tkl_stat_truncated = {
    "truncated_bytes", TKL_DATA_LOSS,
    "bytes of an incomplete record where the input was cut short"};

static bool is_tkl(const struct tkl_input *input)
{
    struct tkl_str head = tkl_input_head(input), magic = TKL_STR(TKL_FILE_MAGIC);
    return tkl_str_starts(head, magic) || (head.size >= 4 && tkl_str_starts(magic, head));
}

static const struct tkl_reader *find_reader(const struct tkl_input *input, struct tkl_error *err)
{
    struct tkl_str head = tkl_input_head(input);
    if (!head.size) {
        tkl_error_set(err, TKL_ERROR_TRUNCATED, TKL_NO_OFFSET, "is empty");
        return NULL;
    }
    for (size_t i = 0; readers[i]; i++) {
        if (readers[i]->recognize(head))
            return readers[i];
    }
    struct tkl_buffer known = {0};
    for (size_t i = 0; readers[i]; i++)
        tkl_buffer_printf(&known, ", %s", readers[i]->format);
    tkl_error_set(err, TKL_ERROR_UNSUPPORTED, 0,
                  "not a trace in a format that tickline reads (tkl%.*s)",
                  TKL_STR_ARGS(tkl_buffer_str(&known)));
    tkl_buffer_deinit(&known);
    return NULL;
}

// Dumps if there is a sink, else imports.
static struct tkl_trace *run_reader(struct tkl_input *input, const struct tkl_read_options *options,
                                    struct tkl_record_sink *sink, struct tkl_error *err)
{
    const struct tkl_reader *reader = find_reader(input, err);
    struct tkl_builder_options settings = {.memory_bytes = options->memory_bytes};
    struct tkl_builder *builder = reader ? tkl_builder_create(&settings, err) : NULL;
    struct tkl_trace *trace = NULL;
    if (builder) {
        tkl_builder_set_metadata(builder, "format", tkl_str_of(reader->format));
        bool ok = sink ? reader->dump(input, sink, builder, err)
                       : reader->import(input, options, builder, err);
        if (ok && tkl_builder_finish(builder, err))
            trace = tkl_builder_take(builder);
    }
    tkl_builder_destroy(builder);
    if (!trace)
        tkl_error_name_file(err, tkl_input_name(input));
    return trace;
}

static const struct tkl_read_options defaults;

struct tkl_trace *tkl_trace_read(struct tkl_input *input, const struct tkl_read_options *options,
                                 struct tkl_error *err)
{
    if (!options)
        options = &defaults;
    if (!is_tkl(input))
        return run_reader(input, options, NULL, err);
    struct tkl_file file;
    return tkl_input_take_file(input, &file, err)
               ? tkl_trace_load(&file, options->memory_bytes, err)
               : NULL;
}

struct tkl_trace *tkl_trace_open(const char *path, const struct tkl_read_options *options,
                                 struct tkl_error *err)
{
    if (!options)
        options = &defaults;
    struct tkl_input *input =
        tkl_input_open(path, options->progress, options->progress_context, err);
    struct tkl_trace *trace = input ? tkl_trace_read(input, options, err) : NULL;
    tkl_input_close(input);
    return trace;
}

struct tkl_trace *tkl_trace_dump(struct tkl_input *input, struct tkl_record_sink *sink,
                                 struct tkl_error *err)
{
    return is_tkl(input) ? tkl_dump_file(input, sink, err)
                         : run_reader(input, &defaults, sink, err);
}
