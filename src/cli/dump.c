// tickline dump
#include <math.h>

#include "base/map.h"
#include "cli/dump_lines.h"
#include "cli/message.h"
#include "cli/report.h"
#include "os/glob.h"
#include "os/terminal.h"
#include "readers/open.h"

#define BYTES_TO_SEND ((size_t)64 << 10)
// Unless sizes are wanted, the types are only a cache, which a trace with ever new names overflows.
#define TYPES_CACHE_BYTES ((size_t)4 << 20)

// The records of one name.
struct type {
    struct tkl_str name, escaped;
    bool wanted;
    int64_t count, size_bytes;
};

struct dump {
    struct tkl_record_sink sink;
    const char *pattern; // or NULL
    int64_t limit;       // 0 for none
    int64_t shown;
    int64_t total_bytes; // of all records, wanted or not
    bool matched, out_of_memory;
    struct tkl_dump_lines lines;
    TKL_ARRAY(struct type) types;
    struct tkl_map type_of; // the name's hash, a count of collisions -> index + 1
    struct tkl_arena names;
};

static void forget_types(struct dump *dump)
{
    dump->types.count = 0;
    tkl_map_deinit(&dump->type_of);
    tkl_arena_deinit(&dump->names);
}

static TKL_COLD bool add_type(struct dump *dump, struct tkl_str name)
{
    struct tkl_buffer escaped = {0};
    struct type type = {{tkl_arena_copy(&dump->names, name), name.size}};
    tkl_value_write(&escaped, tkl_text_value(type.name), dump->lines.format, SIZE_MAX);
    type.escaped =
        (struct tkl_str){tkl_arena_copy(&dump->names, tkl_buffer_str(&escaped)), escaped.size};
    bool ok = type.name.data && type.escaped.data && !escaped.failed;
    tkl_buffer_deinit(&escaped);
    type.wanted = ok && (!dump->pattern || tkl_glob_matches(dump->pattern, type.name.data));
    dump->matched |= type.wanted;
    return ok && tkl_array_push(&dump->types, type);
}

// NULL unless records of this name are wanted.
static struct type *find_wanted(struct dump *dump, struct tkl_str name)
{
    if (!dump->sink.add_size && dump->names.size_bytes > TYPES_CACHE_BYTES)
        forget_types(dump);
    uint64_t hash = tkl_str_hash(name), collisions = 0, found;
    while ((found = tkl_map_get(&dump->type_of, hash, collisions)) &&
           !tkl_str_equal(dump->types.items[found - 1].name, name))
        collisions++;
    if (!found && !(add_type(dump, name) &&
                    tkl_map_set(&dump->type_of, hash, collisions, dump->types.count))) {
        dump->out_of_memory = dump->sink.stopped = true;
        return NULL;
    }
    struct type *type = &dump->types.items[(found ? found : dump->types.count) - 1];
    return type->wanted ? type : NULL;
}

static bool wants(struct tkl_record_sink *sink, struct tkl_str name)
{
    return find_wanted((struct dump *)sink, name) != NULL;
}

// Records.

static void send_lines(struct dump *dump)
{
    dump->sink.stopped |= !tkl_output_send(&dump->lines.out, dump->lines.format);
}

// A few matches in a long trace are shown as they are found.
static void on_input(void *context, int64_t done_bytes, int64_t total_bytes)
{
    (void)done_bytes, (void)total_bytes;
    struct dump *dump = context;
    send_lines(dump);
    dump->sink.stopped |= !tkl_output_finish();
}

static bool begin_line(struct tkl_record_sink *sink, const struct tkl_record *record)
{
    struct dump *dump = (struct dump *)sink;
    const struct type *type = find_wanted(dump, record->name);
    if (!type)
        return false;
    if (!dump->shown)
        tkl_dump_lines_header(&dump->lines);
    tkl_dump_lines_begin(&dump->lines, record, type->escaped);
    return true;
}

static void put_field(struct tkl_record_sink *sink, const struct tkl_dump_field *field)
{
    tkl_dump_lines_field(&((struct dump *)sink)->lines, field);
}

static void end_line(struct tkl_record_sink *sink)
{
    struct dump *dump = (struct dump *)sink;
    tkl_dump_lines_end(&dump->lines);
    sink->stopped |= ++dump->shown == dump->limit;
    if (dump->lines.out.size >= BYTES_TO_SEND || dump->lines.out.failed)
        send_lines(dump);
}

// Sizes.

static void add_size(struct tkl_record_sink *sink, struct tkl_str name, int64_t count,
                     int64_t size_bytes)
{
    struct dump *dump = (struct dump *)sink;
    struct type *type = find_wanted(dump, name);
    dump->total_bytes += size_bytes;
    if (type) {
        type->count += count;
        type->size_bytes += size_bytes;
    }
}

static bool measure_record(struct tkl_record_sink *sink, const struct tkl_record *record)
{
    add_size(sink, record->name, record->scope != TKL_RECORD_LEAVE, TKL_MAX(record->size_bytes, 0));
    return false;
}

static int compare_sizes(const void *first, const void *second)
{
    const struct type *a = first, *b = second;
    return a->size_bytes != b->size_bytes ? TKL_ORDER(b->size_bytes, a->size_bytes)
                                          : tkl_str_compare(a->name, b->name);
}

static void print_sizes(struct dump *dump)
{
    static const char *const headers[] = {"name", "count", "bytes", "percent", "bytes_each"};
    tkl_array_sort(&dump->types, compare_sizes);
    struct tkl_table table;
    tkl_table_begin(&table, dump->lines.format, headers, TKL_COUNT_OF(headers));
    for (size_t i = 0; i < dump->types.count; i++) {
        const struct type *type = &dump->types.items[i];
        if (!type->count && !type->size_bytes)
            continue;
        double each = (double)type->size_bytes / (double)TKL_MAX(type->count, 1);
        struct tkl_value row[] = {tkl_text_value(type->name), TKL_COUNT(type->count),
                                  TKL_BYTES(type->size_bytes),
                                  tkl_percent_value(type->size_bytes, dump->total_bytes),
                                  TKL_REAL(round(each * 10) / 10)};
        if (!tkl_table_row(&table, row) || ++dump->shown == dump->limit)
            break;
    }
    tkl_table_end(&table);
}

static bool dump_trace(struct dump *dump, struct tkl_report *report, struct tkl_error *err)
{
    bool sizes = dump->sink.add_size != NULL;
    tkl_survive_file_limit();
    struct tkl_input *input =
        tkl_input_open(report->args->operands[0], sizes ? tkl_progress_show : on_input, dump, err);
    report->trace = input ? tkl_trace_dump(input, &dump->sink, err) : NULL;
    tkl_input_close(input);
    tkl_progress_clear();
    bool ok = report->trace && (!dump->out_of_memory || tkl_fail_memory(err));
    if (ok && sizes)
        print_sizes(dump);
    else if (ok && !dump->shown)
        tkl_dump_lines_header(&dump->lines);
    send_lines(dump);
    if (ok && dump->pattern && !dump->matched && !dump->sink.stopped)
        tkl_message(
            "tickline: warning: %s: no record's name matches \"%s\"; --sizes lists the names",
            report->file, dump->pattern);
    return ok;
}

static int run(const struct tkl_arguments *args)
{
    static const struct tkl_record_sink lister = {false, wants, begin_line, put_field, end_line};
    static const struct tkl_record_sink measurer = {false, wants, measure_record,
                                                    .add_size = add_size};
    const char *path = args->operands[0];
    struct tkl_report report = {args, strcmp(path, "-") == 0 ? "standard input" : path};
    struct dump dump = {tkl_option(args, "sizes") ? measurer : lister, tkl_option(args, "name")};
    struct tkl_error err;
    bool ok = tkl_option_format(args, &dump.lines.format, &err) &&
              tkl_option_count(args, "limit", &dump.limit, &err) &&
              dump_trace(&dump, &report, &err);
    forget_types(&dump);
    free(dump.types.items);
    tkl_dump_lines_deinit(&dump.lines);
    return tkl_report_close(&report, ok, &err);
}

static const struct tkl_option options[] = {
    {"name", "PATTERN", "only records of this name, or of a pattern like 'Misc.*'"},
    {"limit", "N", "at most N lines; 0 for all (the default)", 'n'},
    {"sizes", NULL, "instead, show which types of record take up the bytes"},
    {0},
};

const struct tkl_command tkl_dump_command = {
    .name = "dump",
    .operands = "TRACE",
    .purpose = "list a trace's own records with all their fields",
    .details = "Lists the records of a trace as its source wrote them, one on each line, with all\n"
               "their fields. It streams, so memory does not grow with the trace. The json format\n"
               "is an object on each line.\n",
    .examples = "  tickline dump game.utrace --name 'Logging.*' --limit 20\n"
                "  tickline dump game.utrace --format json | jq .fields\n"
                "  tickline dump game.utrace --sizes\n",
    .options = {options, tkl_format_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
