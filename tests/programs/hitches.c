// Does as each line of its input says, a letter and a number, and then answers.
#include <stdio.h>
#include <stdlib.h>

#include <tickline/probe.h>

#include "os/clock.h"
#include "os/thread.h"

static long frame;

static void run_frame(long ms)
{
    TKL_BEGIN("submit");
    TKL_ARG_INT("frame", frame);
    TKL_FLOW_OUT(frame);
    TKL_END();
    TKL_BEGIN("work");
    TKL_ARG_INT("frame", frame);
    TKL_FLOW_IN(frame++);
    tkl_sleep(ms * 1000000);
    TKL_END();
    TKL_FRAME("game");
}

static void visit(void *unused)
{
    (void)unused;
    TKL_ZONE("visit");
}

static void obey(char order, long number)
{
    static long names;
    char name[256];
    struct tkl_os_thread thread;
    if (order == 's') // one slow frame
        run_frame(number);
    if (order == 'k') // as good as a crash, and leaves no core
        _Exit((int)number);
    for (long i = 0; i < number; i++) {
        if (order == 'f') { // quick frames
            run_frame(5);
        } else if (order == 'z') { // zones
            TKL_ZONE("task");
        } else if (order == 'n') { // new names
            TKL_BEGIN_TEXT(name, (size_t)snprintf(name, sizeof name, "%0100ld", names++));
            TKL_END();
        } else if (order == 't' && tkl_os_thread_start(&thread, visit, NULL)) {
            tkl_os_thread_join(&thread);
        }
    }
}

int main(void)
{
    TKL_ZONE("life");
    TKL_ARG_INT("seed", 42);
    TKL_COUNTER("level", 7);
    TKL_FRAME("game");
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        obey(line[0], strtol(line + 1, NULL, 10));
        puts("done");
        fflush(stdout);
    }
    return 0;
}
