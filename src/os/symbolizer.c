#include "os/symbolizer.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/file.h"

#define PROGRAM "llvm-symbolizer"

// Files rather than pipes, so that neither side waits for the other.
static bool run(const char *path, const struct tkl_file *in, const struct tkl_file *out,
                struct tkl_error *err)
{
    const char *arguments[] = {PROGRAM, "--relative-address", "--no-inlines", "--obj", path, NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, in->descriptor, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, out->descriptor, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int error = posix_spawnp(&pid, PROGRAM, &actions, NULL, (char **)arguments, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    if (error)
        return tkl_fail(err, TKL_ERROR_IO, TKL_NO_OFFSET, "cannot run " PROGRAM ": %s",
                        strerror(error));
    int status = 0;
    while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
        ;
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

// An answer is the function, the source line, and an empty line.
struct tkl_str tkl_symbolizer_take(struct tkl_str *answers)
{
    struct tkl_str function = tkl_str_until(*answers, '\n');
    for (size_t size = 1; size;) {
        size = tkl_str_until(*answers, '\n').size;
        *answers = tkl_str_skip(*answers, size + 1);
    }
    return tkl_str_is(function, "??") ? TKL_STR("") : function;
}
