#include "os/symbolizer.h"

#include <inttypes.h>

#include "os/tool.h"

#define PROGRAM "llvm-symbolizer"

bool tkl_symbolizer_run(const char *path, const uint64_t *addresses, size_t count,
                        struct tkl_buffer *answers, struct tkl_error *err)
{
    struct tkl_buffer questions = {0};
    for (size_t i = 0; i < count; i++)
        tkl_buffer_printf(&questions, "0x%" PRIx64 "\n", addresses[i]);
    const char *arguments[] = {PROGRAM, "--relative-address", "--no-inlines", "--obj", path, NULL};
    struct tkl_tool tool = {arguments, tkl_buffer_str(&questions), .no_environment = true,
                            .interruptible = true};
    struct tkl_tool_result result = {0};
    bool ok = (!questions.failed || tkl_fail_memory(err)) && tkl_tool_run(&tool, &result, err) &&
              (!result.status ||
               tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, PROGRAM " failed on %s", path));
    tkl_buffer_put_str(answers, tkl_buffer_str(&result.output));
    tkl_tool_result_deinit(&result);
    tkl_buffer_deinit(&questions);
    return ok && (!answers->failed || tkl_fail_memory(err));
}

// On Windows it may end in CR LF.
static struct tkl_str take_line(struct tkl_str *text)
{
    return tkl_str_until(tkl_str_take(text, '\n'), '\r');
}

// An answer is the function, the source line, and an empty line.
struct tkl_str tkl_symbolizer_take(struct tkl_str *answers)
{
    struct tkl_str function = take_line(answers);
    for (size_t size = function.size; size;)
        size = take_line(answers).size;
    return tkl_str_is(function, "??") ? TKL_STR("") : function;
}
