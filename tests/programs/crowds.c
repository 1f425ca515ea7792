// `crowds NAME COUNT` uses the probe from very many threads, processes, fibers or ids at once.
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <tickline/probe.h>

#include "base/random.h"

#define CHECK(condition) \
    ((condition) ? (void)0 : (fputs("failed: " #condition "\n", stderr), abort()))
#define MOST_THREADS 2000
#define FIBERS 16
#define FIBER_STACK_BYTES 65536

static long count;
static char *program;
static pthread_barrier_t barrier;

static void make_zones(long zones)
{
    for (long i = 0; i < zones; i++) {
        TKL_ZONE("zone");
    }
}

static void run_threads(unsigned threads, void *(*run)(void *))
{
    static pthread_t all[MOST_THREADS];
    pthread_attr_t small;
    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 262144);
    pthread_barrier_init(&barrier, NULL, threads);
    for (unsigned i = 0; i < threads; i++)
        CHECK(pthread_create(&all[i], &small, run, NULL) == 0);
    for (unsigned i = 0; i < threads; i++)
        pthread_join(all[i], NULL);
}

static void *stampede_thread(void *unused)
{
    pthread_barrier_wait(&barrier);
    make_zones(count);
    pthread_barrier_wait(&barrier);
    return unused;
}

static void stampede(void)
{
    run_threads(MOST_THREADS, stampede_thread);
}

static void zones(void)
{
    make_zones(count);
}

// Of 64 processes, a quarter each exit, fork, exec and crash.
static void processes(void)
{
    int gate[2];
    CHECK(pipe(gate) == 0);
    for (int i = 0; i < 64; i++) {
        if (fork())
            continue;
        char text[24];
        close(gate[1]);
        CHECK(read(gate[0], text, 1) == 0);
        make_zones(count);
        if (i % 4 == 1 && fork() == 0)
            make_zones(count);
        snprintf(text, sizeof text, "%ld", count);
        if (i % 4 == 2)
            execl(program, program, "zones", text, NULL);
        if (i % 4 == 3) {
            TKL_BEGIN("doomed");
            raise(SIGKILL);
        }
        wait(NULL);
        _exit(0);
    }
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
}

static struct fiber {
    ucontext_t context, *scheduler;
    atomic_bool taken;
    bool finished;
} fibers[FIBERS];

static void yield(struct fiber *fiber)
{
    swapcontext(&fiber->context, fiber->scheduler);
}

static void run_fiber(int number)
{
    for (long i = 0; i < count; i++) {
        TKL_ZONE("task");
        TKL_ARG_INT("fiber", number);
        yield(&fibers[number]);
        TKL_ZONE("step");
        yield(&fibers[number]);
    }
    fibers[number].finished = true;
    yield(&fibers[number]);
}

static void *schedule(void *unused)
{
    TKL_ZONE("scheduler");
    ucontext_t own;
    for (int i = 0, finished = 0; finished < FIBERS; i = (i + 1) % FIBERS) {
        if (atomic_exchange(&fibers[i].taken, true))
            continue;
        finished = fibers[i].finished ? finished + 1 : 0;
        if (!fibers[i].finished) {
            fibers[i].scheduler = &own;
            TKL_FIBER_ENTER(i);
            swapcontext(&own, &fibers[i].context);
            TKL_FIBER_LEAVE();
        }
        fibers[i].taken = false;
    }
    return unused;
}

static void make_fiber(volatile int number) // getcontext may return twice
{
    static char stacks[FIBERS][FIBER_STACK_BYTES];
    getcontext(&fibers[number].context);
    fibers[number].context.uc_stack =
        (stack_t){.ss_sp = stacks[number], .ss_size = FIBER_STACK_BYTES};
    makecontext(&fibers[number].context, (void (*)(void))run_fiber, 1, number);
}

static void migrating_fibers(void)
{
    for (int i = 0; i < FIBERS; i++)
        make_fiber(i);
    run_threads(3, schedule);
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long turns;

// Each turn at the lock ends the work that the one before it began.
static void *take_turns(void *unused)
{
    for (long i = 0; i < count; i++) {
        TKL_WAIT_BEGIN("lock", &lock);
        pthread_mutex_lock(&lock);
        TKL_WAIT_END();
        TKL_BEGIN("turn");
        TKL_ARG_INT("number", turns);
        if (turns) {
            TKL_FLOW_IN(turns);
            TKL_ASYNC_END("request", turns);
        }
        TKL_FLOW_OUT(++turns);
        TKL_ASYNC_BEGIN("request", turns);
        TKL_SIGNAL(&lock);
        pthread_mutex_unlock(&lock);
        TKL_END();
    }
    return unused;
}

static void relay(void)
{
    run_threads(4, take_turns);
}

// Each is named by its own times.
static void random_spans(void)
{
    uint64_t state = 1;
    for (long i = 0; i < count; i++) {
        int64_t ts = TKL_NOW_NS() - (int64_t)tkl_random_below(&state, 2000000000);
        int64_t dur = (int64_t)tkl_random_below(&state, UINT64_C(1) << i % 28);
        char name[48];
        TKL_SPAN("GPU", name, sprintf(name, "%lld %lld", (long long)ts, (long long)dur), ts, dur);
    }
    TKL_SPAN("GPU", "backwards", 9, TKL_NOW_NS(), -1);
}

// A fiber's zone begins before the test stops the recorder, and ends while it is stopped.
static void fiber_gap(void)
{
    TKL_FIBER_ENTER(1);
    TKL_BEGIN("ends in the gap");
    TKL_FIBER_LEAVE();
    CHECK(puts("ready") >= 0 && fflush(stdout) == 0 && getchar() == '\n');
    make_zones(count);
    TKL_FIBER_ENTER(1);
    TKL_END();
    TKL_FIBER_ENTER(2);
    TKL_BEGIN("begins in the gap");
    CHECK(puts("ready") >= 0 && fflush(stdout) == 0 && getchar() == '\n');
    TKL_END();
    TKL_FIBER_ENTER(1);
    TKL_INSTANT("afterwards");
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } crowds[] = {{"stampede", stampede},       {"zones", zones}, {"processes", processes},
                  {"fibers", migrating_fibers}, {"relay", relay}, {"spans", random_spans},
                  {"fiber-gap", fiber_gap}};
    CHECK(argc == 3);
    program = argv[0];
    count = atol(argv[2]);
    for (size_t i = 0; i < sizeof crowds / sizeof *crowds; i++)
        if (strcmp(argv[1], crowds[i].name) == 0)
            crowds[i].run();
    return 0;
}
