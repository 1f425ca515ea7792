#include "os/environment.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// A closed stream still fails when used, and is still closed for programs started later.
void tkl_environment_init(int *argc, char ***argv)
{
    (void)argc;
    (void)argv;
    for (int descriptor = STDIN_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fcntl(descriptor, F_GETFD) < 0)
            open("/dev/null", O_CLOEXEC | (descriptor == STDIN_FILENO ? O_WRONLY : O_RDONLY));
    }
}

char *tkl_environment_get(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? strdup(value) : NULL;
}
