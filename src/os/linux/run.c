#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/native.h"

int tkl_native_run(const char *const *arguments, int input, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int error =
        posix_spawnp(&pid, arguments[0], &actions, NULL, (char **)arguments, (char *[]){NULL});
    posix_spawn_file_actions_destroy(&actions);
    errno = error;
    if (error)
        return -1;
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
    return status != 0;
}
