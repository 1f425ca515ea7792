// Any bytes as a trace to dump. Every reader must keep to the order of the sink's calls, pass only
// text that can be read, and stop when it is told to.
#include <stdlib.h>

#include "readers/open.h"

#define MAX_RECORDS 100000

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct checker {
    struct tkl_record_sink sink;
    size_t records;
    size_t depth; // 1 inside a record
    uint64_t digest;
};

static bool wants(struct tkl_record_sink *sink, struct tkl_str name)
{
    ((struct checker *)sink)->digest += tkl_str_hash(name);
    return true;
}

static bool begin(struct tkl_record_sink *sink, const struct tkl_record *record)
{
    if (((struct checker *)sink)->depth++ || sink->stopped)
        abort();
    return wants(sink, record->name);
}

static void take_field(struct tkl_record_sink *sink, const struct tkl_dump_field *field)
{
    struct checker *checker = (struct checker *)sink;
    checker->depth -= field->type == TKL_FIELD_CLOSE && checker->depth;
    if (!checker->depth)
        abort();
    checker->depth += field->type == TKL_FIELD_OBJECT || field->type == TKL_FIELD_ARRAY;
    checker->digest += tkl_str_hash(field->key);
    if (field->type == TKL_FIELD_TEXT || field->type == TKL_FIELD_BYTES)
        checker->digest += tkl_str_hash(field->text);
}

static void end(struct tkl_record_sink *sink)
{
    struct checker *checker = (struct checker *)sink;
    if (!checker->depth)
        abort();
    checker->depth = 0;
    sink->stopped = ++checker->records == MAX_RECORDS;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct checker checker = {{false, wants, begin, take_field, end}};
    struct tkl_error err;
    struct tkl_input *input =
        tkl_input_open_memory((struct tkl_str){(const char *)data, size}, 0, &err);
    if (input)
        tkl_trace_destroy(tkl_trace_dump(input, &checker.sink, &err));
    tkl_input_close(input);
    if (checker.depth)
        abort();
    return 0;
}
