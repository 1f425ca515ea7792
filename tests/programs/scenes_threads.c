// The scenes of several threads.
#include "scenes.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run, NULL) == 0);
    return thread;
}

static void run_alone(void *(*run)(void *))
{
    pthread_join(start(run), NULL);
}

static void *make_one_pair(void *unused)
{
    make_pairs(1);
    return unused;
}

// Prints how many regions the process ends up with.
static void churn(const char *count)
{
    for (long i = atol(count); i > 0; i--)
        run_alone(make_one_pair);
    printf("%d\n", visit_regions(NULL));
}

#define CROWD 100
static pthread_barrier_t barrier;

static void *join_crowd(void *unused)
{
    make_pairs(1);
    pthread_barrier_wait(&barrier);
    make_pairs(4999);
    return unused;
}

static void crowd(const char *unused)
{
    (void)unused;
    pthread_t threads[CROWD];
    pthread_barrier_init(&barrier, NULL, CROWD);
    for (int i = 0; i < CROWD; i++)
        threads[i] = start(join_crowd);
    for (int i = 0; i < CROWD; i++)
        pthread_join(threads[i], NULL);
}

static pthread_key_t key;

static void destroy_again_and_again(void *value)
{
    TKL_ZONE("destructor");
    pthread_setspecific(key, value);
}

static void *exit_with_zone_open(void *unused)
{
    TKL_BEGIN("open");
    pthread_setspecific(key, &key);
    return unused;
}

static void thread_exit(const char *unused)
{
    (void)unused;
    pthread_key_create(&key, destroy_again_and_again);
    run_alone(exit_with_zone_open);
    usleep(20000);
    run_alone(make_one_pair);
}

static sem_t named;

static void *name_late(void *unused)
{
    TKL_INSTANT("late");
    name_this_thread("named late");
    return unused;
}

static void *name_twice(void *unused)
{
    TKL_THREAD_NAME("our name, which is longer than the system's");
    TKL_INSTANT("twice");
    name_this_thread("system's name");
    return unused;
}

static void *name_and_stay(void *unused)
{
    TKL_INSTANT("stays");
    name_this_thread("still running");
    sem_post(&named);
    sleep(1000);
    return unused;
}

static void thread_names(const char *unused)
{
    (void)unused;
    TKL_INSTANT("main");
    run_alone(name_twice);
    run_alone(name_late);
    sem_init(&named, 0, 0);
    pthread_detach(start(name_and_stay));
    sem_wait(&named);
}

static void renamed(const char *unused)
{
    (void)unused;
    make_pairs(1);
    name_this_thread("renamed");
    puts("ready");
    fflush(stdout);
    for (;; usleep(1000))
        make_pairs(1);
}

static void *mark_frame(void *unused)
{
    TKL_FRAME("shared");
    return unused;
}

static void frames_in_turns(const char *unused)
{
    (void)unused;
    for (int i = 0; i < 100; i++) {
        mark_frame(NULL);
        run_alone(mark_frame);
    }
}

const struct scene thread_scenes[] = {
    {"churn", churn},
    {"crowd", crowd},
    {"thread-exit", thread_exit},
    {"thread-names", thread_names},
    {"renamed", renamed},
    {"frames-in-turns", frames_in_turns},
    {NULL, NULL},
};
