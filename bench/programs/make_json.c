// make_json FILE SLICES STYLE writes the slices of nested_slices.h as Chrome JSON. The styles:
//   complete  one `X` a line, each written when it ends, as in-house profilers do
//   pairs     `B` and `E` on one line, with sorted keys and a thread's clock, as Chrome does
//   pretty    `X` with arguments, indented, as PyTorch does
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "nested_slices.h"

#define US "%" PRId64 ".%03" PRId64
#define US_ARGS(ns) (ns) / 1000, (ns) % 1000

static void write_complete(FILE *out, struct slice_event begin, int64_t dur)
{
    char name[32];
    fprintf(out,
            ",\n{\"name\":\"%s\",\"cat\":\"game\",\"ph\":\"X\",\"ts\":" US ",\"dur\":" US
            ",\"pid\":%d,\"tid\":%d}",
            slice_name(begin.name, name), US_ARGS(begin.ts), US_ARGS(dur), SLICE_PID,
            SLICE_PID + begin.thread);
}

static void write_pretty(FILE *out, struct slice_event begin, int64_t dur)
{
    char name[32];
    fprintf(out,
            ",\n  {\n    \"ph\": \"X\", \"cat\": \"cpu_op\", \"name\": \"%s\", \"pid\": %d, "
            "\"tid\": %d,\n    \"ts\": " US ", \"dur\": " US ",\n    \"args\": {\n"
            "      \"External id\": %" PRId64 ", \"Input type\": [\"float\", \"int\"]\n    }\n  }",
            slice_name(begin.name, name), SLICE_PID, SLICE_PID + begin.thread, US_ARGS(begin.ts),
            US_ARGS(dur), begin.ts % 100000);
}

static void write_edge(FILE *out, struct slice_event event, int name_number)
{
    char name[32];
    fprintf(out,
            ",{\"args\":{},\"cat\":\"game\",\"name\":\"%s\",\"ph\":\"%c\",\"pid\":%d,\"tid\":%d,"
            "\"ts\":%" PRId64 ",\"tts\":%" PRId64 "}",
            slice_name(name_number, name), event.name == SLICE_END ? 'E' : 'B', SLICE_PID,
            SLICE_PID + event.thread, event.ts / 1000, (event.ts - SLICE_START_NS) / 2000);
}

int main(int argc, char **argv)
{
    FILE *out = argc == 4 ? fopen(argv[1], "w") : NULL;
    if (!out)
        return 2;
    bool pairs = strcmp(argv[3], "pairs") == 0, pretty = strcmp(argv[3], "pretty") == 0;
    fputs("{\"traceEvents\":[", out);
    for (int thread = 0; thread < SLICE_THREADS; thread++) {
        char name[32];
        fprintf(out,
                "%s{\"name\":\"thread_name\",\"ph\":\"M\",\"pid\":%d,\"tid\":%d,"
                "\"args\":{\"name\":\"%s\"}}",
                thread ? "," : "", SLICE_PID, SLICE_PID + thread, slice_thread_name(thread, name));
    }
    struct slice_source source = {.begins_left = strtoll(argv[2], NULL, 10)};
    struct slice_event open[SLICE_THREADS][SLICE_MAX_DEPTH] = {0};
    for (struct slice_event event; next_slice_event(&source, &event);) {
        bool ends = event.name == SLICE_END;
        struct slice_event *begin = &open[event.thread][source.depths[event.thread] - !ends];
        if (!ends)
            *begin = event;
        if (pairs)
            write_edge(out, event, begin->name);
        else if (ends)
            (pretty ? write_pretty : write_complete)(out, *begin, event.ts - begin->ts);
    }
    fputs("\n]}\n", out);
    return fclose(out) != 0;
}
