// Threads and what they wait on.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef _WIN32
#define TKL_NATIVE(type) void *
#else
#include <pthread.h>
#define TKL_NATIVE(type) type
#endif

// A zeroed mutex or condition is ready for use, and neither needs releasing.
struct tkl_mutex {
    TKL_NATIVE(pthread_mutex_t) native;
};

struct tkl_condition {
    TKL_NATIVE(pthread_cond_t) native;
};

struct tkl_os_thread {
    TKL_NATIVE(pthread_t) native;
    void (*run)(void *);
    void *context;
};

void tkl_mutex_lock(struct tkl_mutex *mutex);
void tkl_mutex_unlock(struct tkl_mutex *mutex);
void tkl_condition_wait(struct tkl_condition *condition, struct tkl_mutex *mutex);
void tkl_condition_wait_for(struct tkl_condition *condition, struct tkl_mutex *mutex,
                            int64_t timeout_ns);
void tkl_condition_wake_one(struct tkl_condition *condition);
void tkl_condition_wake_all(struct tkl_condition *condition);

// `thread` must stay where it is until joined. The new thread receives no signals.
bool tkl_os_thread_start(struct tkl_os_thread *thread, void (*run)(void *), void *context);
void tkl_os_thread_join(struct tkl_os_thread *thread);

// From now on the calling thread gives way to the others.
void tkl_os_thread_lower_priority(void);

// How many CPUs this process may run on.
unsigned tkl_cpu_count(void);
