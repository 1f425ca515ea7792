#include "os/thread.h"

#include <sched.h>
#include <signal.h>
#include <sys/resource.h>

#include "os/clock.h"

void tkl_mutex_lock(struct tkl_mutex *mutex)
{
    pthread_mutex_lock(&mutex->native);
}

void tkl_mutex_unlock(struct tkl_mutex *mutex)
{
    pthread_mutex_unlock(&mutex->native);
}

void tkl_condition_wait(struct tkl_condition *condition, struct tkl_mutex *mutex)
{
    pthread_cond_wait(&condition->native, &mutex->native);
}

void tkl_condition_wait_for(struct tkl_condition *condition, struct tkl_mutex *mutex,
                            int64_t timeout_ns)
{
    int64_t end_ns = tkl_monotonic_ns() + timeout_ns;
    struct timespec end = {end_ns / 1000000000, end_ns % 1000000000};
    pthread_cond_clockwait(&condition->native, &mutex->native, CLOCK_MONOTONIC, &end);
}

void tkl_condition_wake_one(struct tkl_condition *condition)
{
    pthread_cond_signal(&condition->native);
}

void tkl_condition_wake_all(struct tkl_condition *condition)
{
    pthread_cond_broadcast(&condition->native);
}

static void *enter(void *argument)
{
    struct tkl_os_thread *thread = argument;
    thread->run(thread->context);
    return NULL;
}

bool tkl_os_thread_start(struct tkl_os_thread *thread, void (*run)(void *), void *context)
{
    thread->run = run;
    thread->context = context;
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    bool started = pthread_create(&thread->native, NULL, enter, thread) == 0;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return started;
}

void tkl_os_thread_join(struct tkl_os_thread *thread)
{
    pthread_join(thread->native, NULL);
}

void tkl_os_thread_lower_priority(void)
{
    setpriority(PRIO_PROCESS, 0, 10); // which on Linux is the thread's own
}

unsigned tkl_cpu_count(void)
{
    cpu_set_t allowed;
    return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? (unsigned)CPU_COUNT(&allowed) : 1;
}
