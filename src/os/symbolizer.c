#include "os/symbolizer.h"

#include <inttypes.h>

#include "os/native.h"

#define PROGRAM "llvm-symbolizer"

// Files rather than pipes, so that neither side waits for the other.
static bool run(const char *path, const struct tkl_file *in, const struct tkl_file *out,
                struct tkl_error *err)
{
    const char *arguments[] = {PROGRAM, "--relative-address", "--no-inlines", "--obj", path, NULL};
    int status = tkl_native_run(arguments, in->descriptor, out->descriptor);
    if (status < 0)
        return tkl_fail_native(err, NULL, "cannot run " PROGRAM);
    return !status || tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, PROGRAM " failed on %s", path);
}

static bool read_all(const struct tkl_file *file, struct tkl_buffer *out, struct tkl_error *err)
{
    for (size_t got = 1; got; out->size += got) {
        uint8_t *room = tkl_buffer_reserve(out, BUFSIZ);
        if (!room)
            return tkl_fail_memory(err);
        if (!tkl_file_read_at(file, (int64_t)out->size, room, BUFSIZ, &got, err))
            return false;
    }
    return true;
}

bool tkl_symbolizer_run(const char *path, const uint64_t *addresses, size_t count,
                        struct tkl_buffer *answers, struct tkl_error *err)
{
    struct tkl_buffer questions = {0};
    for (size_t i = 0; i < count; i++)
        tkl_buffer_printf(&questions, "0x%" PRIx64 "\n", addresses[i]);
    struct tkl_file in = {0}, out = {0};
    bool ok = (!questions.failed || tkl_fail_memory(err)) && tkl_file_create_scratch(&in, err) &&
              tkl_file_create_scratch(&out, err) &&
              tkl_file_write_at(&in, 0, questions.data, questions.size, err) &&
              run(path, &in, &out, err) && read_all(&out, answers, err);
    tkl_file_close(&in);
    tkl_file_close(&out);
    tkl_buffer_deinit(&questions);
    return ok;
}

// On Windows it may end in CR LF.
static struct tkl_str take_line(struct tkl_str *text)
{
    struct tkl_str line = tkl_str_until(*text, '\n');
    *text = tkl_str_skip(*text, line.size + 1);
    return tkl_str_until(line, '\r');
}

// An answer is the function, the source line, and an empty line.
struct tkl_str tkl_symbolizer_take(struct tkl_str *answers)
{
    struct tkl_str function = take_line(answers);
    for (size_t size = function.size; size;)
        size = take_line(answers).size;
    return tkl_str_is(function, "??") ? TKL_STR("") : function;
}
