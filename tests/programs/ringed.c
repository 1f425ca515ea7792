// Scenes for cli/test_ring_file.py: ringed SCENE [COUNT]. Most end as if killed.
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <tickline/probe.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>
#endif

typedef void work_fn(void);

#ifdef _WIN32
typedef HANDLE thread_id;

static DWORD WINAPI run(void *work)
{
    (*(work_fn **)work)();
    return 0;
}

static thread_id start(work_fn **work)
{
    return CreateThread(NULL, 0, run, (void *)work, 0, NULL);
}

static void finish(thread_id thread)
{
    WaitForSingleObject(thread, INFINITE);
    CloseHandle(thread);
}

static void sleep_ms(int ms)
{
    Sleep((DWORD)ms);
}

static void die(void)
{
    TerminateProcess(GetCurrentProcess(), 9);
}
#else
typedef pthread_t thread_id;

static void *run(void *work)
{
    (*(work_fn **)work)();
    return NULL;
}

static thread_id start(work_fn **work)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, (void *)work) != 0)
        abort();
    return thread;
}

static void finish(thread_id thread)
{
    pthread_join(thread, NULL);
}

static void sleep_ms(int ms)
{
    nanosleep(&(struct timespec){ms / 1000, ms % 1000 * 1000000L}, NULL);
}

static void die(void)
{
    raise(SIGKILL);
}
#endif

static long count;
static atomic_long ready;
static int fence;

static void tick(long number)
{
    TKL_FRAME("game");
    TKL_ZONE("tick");
    TKL_COUNTER("number", number);
    TKL_BEGIN_TEXT("step", 4);
    TKL_END();
}

static void ticks(void)
{
    for (long number = 0; number < count; number++)
        tick(number);
}

static void wait_for_ever(void)
{
    TKL_THREAD_NAME("Waiter");
    TKL_INSTANT("long ago");
    TKL_WAIT_BEGIN("stuck", &fence);
    ready++;
    for (;;)
        sleep_ms(1000);
}

static void start_waiters(long waiters)
{
    static work_fn *work = wait_for_ever;
    for (long i = 0; i < waiters; i++)
        start(&work);
    while (ready < waiters)
        sleep_ms(1);
}

static void crash(void)
{
    TKL_THREAD_NAME("Main");
    start_waiters(1);
    int64_t before_ns = TKL_NOW_NS();
    TKL_BEGIN("main");
    printf("%lld %lld\n", (long long)before_ns, (long long)TKL_NOW_NS());
    fflush(stdout);
    TKL_BEGIN_TEXT("level 1", 7);
    TKL_BEGIN("loading");
    ticks();
    TKL_END();
    TKL_BEGIN("fatal");
    TKL_LOG(TKL_LEVEL_FATAL, "last words", 10);
}

static void timed(void)
{
    for (int i = 0; i < 2; i++) {
        TKL_COUNTER("before", TKL_NOW_NS());
        TKL_COUNTER("after", TKL_NOW_NS());
        sleep_ms(i ? 0 : (int)count);
    }
}

static void deep(void)
{
    for (int i = 0; i < 300; i++)
        TKL_BEGIN("deep");
    ticks();
    for (int i = 0; i < 299; i++)
        TKL_END();
}

static void job(void)
{
    TKL_ZONE("job");
    TKL_COUNTER("job", ready++);
}

static void churn(void)
{
    static work_fn *work = job;
    TKL_BEGIN("main");
    for (long i = 0; i < count; i++)
        finish(start(&work));
}

static void busy(void)
{
    static work_fn *work = ticks;
    thread_id threads[4];
    for (int i = 0; i < 4; i++)
        threads[i] = start(&work);
    for (int i = 0; i < 4; i++)
        finish(threads[i]);
}

static void crowd(void)
{
    TKL_BEGIN("main");
    start_waiters(8);
    ticks();
}

static void end_work(void)
{
    TKL_ASYNC_END("download", 1);
    TKL_FIBER_ENTER(1);
    TKL_END();
    for (long i = 0; i < count; i++)
        TKL_INSTANT("in a fiber");
    TKL_FIBER_LEAVE();
}

// The quiet thread's halves outlast the busy one's.
static void halves(void)
{
    static work_fn *work = end_work;
    TKL_ASYNC_BEGIN("download", 1);
    TKL_FIBER_ENTER(1);
    TKL_BEGIN("script");
    TKL_FIBER_LEAVE();
    finish(start(&work));
}

static void long_texts(void)
{
    static char text[40000];
    memset(text, 'x', sizeof text);
    for (long i = 0; i < count; i++)
        TKL_LOG(TKL_LEVEL_INFO, text, sizeof text);
}

static void endless(void)
{
    TKL_BEGIN("main");
    for (long number = 0;; number++) {
        tick(number);
        if (number == count) {
            puts("running");
            fflush(stdout);
        }
    }
}

#ifndef _WIN32
static void family(void)
{
    tick(1);
    if (chdir("/") != 0)
        abort();
    if (fork() == 0) {
        tick(2);
        _exit(0);
    }
    wait(NULL);
    tick(3);
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        work_fn *play;
    } scenes[] = {
        {"crash", crash},     {"timed", timed}, {"deep", deep},     {"churn", churn},
        {"busy", busy},       {"crowd", crowd}, {"halves", halves}, {"long_texts", long_texts},
        {"endless", endless},
#ifndef _WIN32
        {"family", family},
#endif
    };
    count = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            die();
        }
    }
    return 2;
}
