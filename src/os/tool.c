#include "os/tool.h"

#include "base/units.h"
#include "os/native.h"

enum {
    INPUT,
    OUTPUT,
    MESSAGES,
    STREAM_COUNT
};

// Only as far as it has got by now, since a daemon may go on writing.
static bool read_stream(const struct tkl_file *file, struct tkl_buffer *out, struct tkl_error *err)
{
    for (size_t got = BUFSIZ; got == BUFSIZ; out->size += got) {
        uint8_t *room = tkl_buffer_reserve(out, BUFSIZ + 1);
        if (!room)
            return tkl_fail_memory(err);
        if (!tkl_file_read_at(file, (int64_t)out->size, room, BUFSIZ, &got, err))
            return false;
        room[got] = 0;
    }
    return true;
}

static bool run(const struct tkl_tool *tool, const struct tkl_file streams[STREAM_COUNT],
                struct tkl_tool_result *result, struct tkl_error *err)
{
    result->ending = tkl_native_run(tool, streams, &result->status);
    if (result->ending == TKL_TOOL_NOT_RUN || result->ending == TKL_TOOL_NOT_INSTALLED) {
        char action[sizeof err->message];
        snprintf(action, sizeof action, "cannot run %s", tool->arguments[0]);
        return tkl_fail_native(err, NULL, action);
    }
    return read_stream(&streams[OUTPUT], &result->output, err) &&
           read_stream(&streams[MESSAGES], &result->messages, err) &&
           (result->ending == TKL_TOOL_EXITED ||
            tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "%s did not finish in %s",
                     tool->arguments[0], tkl_label_duration(tool->limit_ns).text));
}

bool tkl_tool_run(const struct tkl_tool *tool, struct tkl_tool_result *result,
                  struct tkl_error *err)
{
    *result = (struct tkl_tool_result){.status = -1};
    struct tkl_file streams[STREAM_COUNT] = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < STREAM_COUNT; i++)
        ok = tkl_native_create_stream(&streams[i], err);
    ok = ok && tkl_file_write_at(&streams[INPUT], 0, tool->input.data, tool->input.size, err) &&
         run(tool, streams, result, err);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        tkl_file_close(&streams[i]);
    return ok;
}

void tkl_tool_result_deinit(struct tkl_tool_result *result)
{
    tkl_buffer_deinit(&result->output);
    tkl_buffer_deinit(&result->messages);
}
