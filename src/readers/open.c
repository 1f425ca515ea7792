#include "readers/open.h"

#include "base/buffer.h"
#include "model/symbols.h"
#include "model/tkl_file.h"
#include "readers/ctf/reader.h"
#include "readers/etl/reader.h"
#include "readers/ftrace/reader.h"
#include "readers/json/reader.h"
#include "readers/perf/reader.h"
#include "readers/perfetto/reader.h"
#include "readers/ring/reader.h"
#include "readers/tkl/dump.h"
#include "readers/tracedat/reader.h"
#include "readers/utrace/reader.h"
#include "readers/wrappers/wrappers.h"

// clang-format off
static const struct tkl_reader *const readers[] = {
    &tkl_ring_file_reader,
    &tkl_ctf_reader,
    &tkl_utrace_reader,
    &tkl_etl_reader,
    &tkl_tracedat_reader,
    &tkl_perf_reader,
    &tkl_perfetto_reader,
    &tkl_ftrace_reader, // before JSON, which it may hold
    &tkl_json_reader,
    NULL,
};
// clang-format on

const struct tkl_reader *const tkl_embedded_json = &tkl_json_reader;
const struct tkl_reader *const tkl_embedded_ftrace = &tkl_ftrace_string_reader;

const struct tkl_stat tkl_stat_truncated = {
    "truncated_bytes", TKL_DATA_LOSS,
    "bytes of an incomplete record where the input was cut short"};

static const struct tkl_stat wrapper_damaged = {
    "wrapper_damaged", TKL_DATA_LOSS,
    "compressed or encoded streams that could not be read to their end"};

static bool is_tkl(struct tkl_str head)
{
    struct tkl_str magic = TKL_STR(TKL_FILE_MAGIC);
    return tkl_str_starts(head, magic) || (head.size >= 4 && tkl_str_starts(magic, head));
}

static const struct tkl_reader *reader_of(struct tkl_str head)
{
    size_t i = 0;
    while (readers[i] && !readers[i]->recognize(head))
        i++;
    return readers[i];
}

static bool is_trace(struct tkl_str head)
{
    return head.size && (is_tkl(head) || reader_of(head));
}

static const struct tkl_reader *find_reader(struct tkl_input *input, struct tkl_error *err)
{
    if (tkl_input_members(input))
        return &tkl_ctf_reader; // the one format that is a folder
    struct tkl_str head = tkl_input_head(input);
    if (!head.size) {
        tkl_error_set(err, TKL_ERROR_TRUNCATED, TKL_NO_OFFSET, "is empty");
        return NULL;
    }
    const struct tkl_reader *reader = reader_of(head);
    if (reader)
        return reader;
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
    if (!builder)
        return NULL;
    tkl_builder_set_metadata(builder, "format", tkl_str_of(reader->format));
    bool ok = sink ? reader->dump(input, sink, builder, err)
                   : reader->import(input, options, builder, err);
    struct tkl_error cause; // a reader may have taken a failed read or allocation for damage
    if (!ok && !tkl_builder_check(builder, &cause) && !tkl_error_is_damage(&cause))
        *err = cause;
    return tkl_builder_into_trace(builder, ok, err);
}

static struct tkl_trace *load_tkl(struct tkl_input *input, size_t memory_bytes,
                                  struct tkl_error *err)
{
    struct tkl_file file;
    return tkl_input_take_file(input, &file, err) ? tkl_trace_load(&file, memory_bytes, err) : NULL;
}

static struct tkl_trace *read_input(struct tkl_input *input, const struct tkl_read_options *options,
                                    struct tkl_record_sink *sink, struct tkl_error *err)
{
    if (!tkl_input_unwrap(input, is_trace, err))
        return NULL;
    struct tkl_trace *trace = !is_tkl(tkl_input_head(input)) ? run_reader(input, options, sink, err)
                              : sink                         ? tkl_dump_file(input, sink, err)
                                     : load_tkl(input, options->memory_bytes, err);
    const struct tkl_error *damage = tkl_input_damage(input);
    if (damage && trace)
        tkl_trace_tally(trace, &wrapper_damaged, 1, damage->offset, damage->message);
    else if (damage)
        *err = *damage; // the root of whatever the reader made of it
    if (!trace)
        tkl_error_name_file(err, tkl_input_name(input));
    return trace;
}

static const struct tkl_read_options defaults;

struct tkl_trace *tkl_trace_read(struct tkl_input *input, const struct tkl_read_options *options,
                                 struct tkl_error *err)
{
    if (!options || !options->symbols_directory)
        return read_input(input, options ? options : &defaults, NULL, err);
    struct tkl_symbol_files files; // first, so that a wrong folder is refused before a long read
    struct tkl_trace *trace = tkl_symbol_files_init(&files, options->symbols_directory, err)
                                  ? read_input(input, options, NULL, err)
                                  : NULL;
    if (trace && !tkl_trace_symbolize(trace, &files, err)) {
        tkl_trace_destroy(trace);
        trace = NULL;
    }
    tkl_symbol_files_deinit(&files);
    return trace;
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
    return read_input(input, &defaults, sink, err);
}
