// Any bytes as what adb and llvm-symbolizer print. This file takes the place of os/tool.c, so no
// program runs. An answer is a digit for the status, the output, a NUL, the messages and a NUL.
#include "os/symbolizer.h"
#include "record/android/adb.h"
#include "support/exercise.h"

static struct tkl_str answers;

static void take_stream(struct tkl_buffer *stream)
{
    tkl_buffer_put_str(stream, tkl_str_take(&answers, '\0'));
    tkl_buffer_put_u8(stream, 0);
    stream->size--;
}

bool tkl_tool_run(const struct tkl_tool *tool, struct tkl_tool_result *result,
                  struct tkl_error *err)
{
    *result = (struct tkl_tool_result){TKL_TOOL_TIMED_OUT};
    if (!answers.size)
        return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "%s said no more", tool->arguments[0]);
    *result = (struct tkl_tool_result){TKL_TOOL_EXITED, answers.data[0] & 1};
    answers = tkl_str_skip(answers, 1);
    take_stream(&result->output);
    take_stream(&result->messages);
    return true;
}

void tkl_tool_result_deinit(struct tkl_tool_result *result)
{
    tkl_buffer_deinit(&result->output);
    tkl_buffer_deinit(&result->messages);
}

static void ask_adb(const char *serial)
{
    struct tkl_adb adb = {0};
    struct tkl_error err = {0};
    bool ok = tkl_adb_choose(&adb, serial, &err) &&
              tkl_adb_shell(&adb, "ask", TKL_STR(""), &err, "id -u");
    tkl_adb_number(&adb);
    ok = ok && tkl_adb_run(&adb, (const char *[]){"pull", "a", "b", NULL}, 0, &err);
    tkl_str_hash(tkl_adb_output(&adb));
    fuzz_require(ok || err.message[0]);
    tkl_adb_deinit(&adb);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tkl_str bytes = {(const char *)data, size};
    answers = bytes;
    ask_adb(NULL);
    answers = bytes;
    ask_adb("phone");
    while (bytes.size)
        tkl_str_hash(tkl_symbolizer_take(&bytes));
    return 0;
}
