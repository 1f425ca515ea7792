// Runs for as long as its input lasts. For each number there it makes that many zones, and answers.
#include <stdio.h>
#include <stdlib.h>

#include <tickline/probe.h>

int main(int argc, char **argv)
{
    TKL_THREAD_NAME("Servant");
    TKL_ZONE("life");
    if (argc > 1)
        TKL_FIBER_ENTER(strtol(argv[1], NULL, 10));
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        for (long count = strtol(line, NULL, 10); count > 0; count--) {
            TKL_ZONE("task");
            TKL_COUNTER("left", count);
        }
        puts("done");
        fflush(stdout);
    }
    return 0;
}
