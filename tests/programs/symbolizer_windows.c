// Stands in for llvm-symbolizer.exe. It names each address after itself, if it can open the binary
// and has none of the user's environment.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "os/environment.h"
#include "os/file.h"

int main(int argc, char **argv)
{
    tkl_environment_init(&argc, &argv);
    struct tkl_file binary;
    struct tkl_error err;
    if (getenv("LLVM_SYMBOLIZER_OPTS") || !tkl_file_open(&binary, argv[argc - 1], &err))
        return 1;
    tkl_file_close(&binary);
    for (char line[32]; fgets(line, sizeof line, stdin);)
        printf("at_%.*s\r\n??:0:0\r\n\r\n", (int)strcspn(line, "\n"), line);
    return 0;
}
