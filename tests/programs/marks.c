// Uses every macro in a known way, for any back end. cli/marks_expected.py has the outcome.
#include <stdlib.h>

#include <tickline/probe.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#endif

static int fence;

static void work(void)
{
    TKL_THREAD_NAME("Worker");
    {
        TKL_ZONE_IN("jobs", "job");
        TKL_FLOW_IN(7);
        TKL_ASYNC_END("download", 1);
        TKL_SIGNAL(&fence);
    }
    TKL_FIBER_ENTER(1);
    TKL_BEGIN("resumed");
    TKL_END();
    TKL_END();
    TKL_FIBER_LEAVE();
}

#ifdef _WIN32
static DWORD WINAPI start(void *unused)
{
    (void)unused;
    work();
    return 0;
}

static void work_on_another_thread(void)
{
    WaitForSingleObject(CreateThread(NULL, 0, start, NULL, 0, NULL), INFINITE);
}
#else
static void *start(void *unused)
{
    work();
    return unused;
}

static void work_on_another_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, start, NULL) != 0)
        abort();
    pthread_join(thread, NULL);
}
#endif

static void tick(int number)
{
    TKL_ZONE("tick");
    TKL_ARG_INT("number", number - 1);
    TKL_COUNTER("load", number + 0.5);
    TKL_BEGIN_TEXT("level 1, and more", 7);
    TKL_ARG_REAL("ratio", 0.25);
    TKL_ARG_TEXT("map", "docks", 5);
    TKL_INSTANT("moment");
    TKL_END();
}

static void hand_over(void)
{
    TKL_FIBER_ENTER(1);
    TKL_BEGIN("script");
    TKL_FIBER_LEAVE();
    TKL_ASYNC_BEGIN("download", 1);
    TKL_ASYNC_BEGIN("download", 2);
    {
        TKL_ZONE("submit");
        TKL_FLOW_OUT(7);
    }
    TKL_WAIT_BEGIN("finish", &fence);
    work_on_another_thread();
    TKL_WAIT_END();
    TKL_ASYNC_END("download", 2);
}

// As a GPU's are: afterwards, children first, and with one that does not nest.
static void report_spans(int64_t start_ns)
{
    while (TKL_NOW_NS() < start_ns + 1000000)
        continue;
    TKL_SPAN("GPU", "shadows", 7, start_ns + 100000, 200000);
    TKL_SPAN("GPU", "copy", 4, start_ns + 400000, 300000);
    TKL_SPAN("GPU", "scene", 5, start_ns, 500000);
    TKL_SPAN(NULL, "earlier", 7, start_ns, 50000);
}

int main(void)
{
    TKL_THREAD_NAME("Main");
    TKL_FRAME("game");
    for (int number = 0; number < 3; number++) {
        tick(number);
        TKL_FRAME("game");
    }
    hand_over();
    report_spans(TKL_NOW_NS());
    TKL_LOG(TKL_LEVEL_WARNING, "low on memory", 13);
    TKL_LOG(40, "a level of its own", 18);
    return 0;
}
