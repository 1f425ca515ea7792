#include "jobs.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include <tickline/probe.h>

#define WORKERS 2
#define ITEMS_PER_JOB 256

static pthread_t workers[WORKERS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER, finished = PTHREAD_COND_INITIALIZER;
static struct {
    job_fn *job;
    int count, taken, done;
    int started;
    bool stopping;
} queue;

// Holds the lock, but for while a job runs.
static void run_queued_jobs(void)
{
    while (queue.taken < queue.count) {
        int first = queue.taken;
        int end = first + ITEMS_PER_JOB < queue.count ? first + ITEMS_PER_JOB : queue.count;
        queue.taken = end;
        pthread_mutex_unlock(&lock);
        queue.job(first, end);
        pthread_mutex_lock(&lock);
        queue.done += end - first;
        if (queue.done == queue.count)
            pthread_cond_signal(&finished);
    }
}

static void *work(void *unused)
{
    pthread_mutex_lock(&lock);
    char name[32];
    snprintf(name, sizeof name, "Worker %d", ++queue.started);
    TKL_THREAD_NAME(name);
    while (!queue.stopping) {
        run_queued_jobs();
        if (!queue.stopping)
            pthread_cond_wait(&posted, &lock);
    }
    pthread_mutex_unlock(&lock);
    return unused;
}

void jobs_start(void)
{
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&workers[i], NULL, work, NULL);
}

void jobs_stop(void)
{
    pthread_mutex_lock(&lock);
    queue.stopping = true;
    pthread_cond_broadcast(&posted);
    pthread_mutex_unlock(&lock);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

void jobs_run(job_fn *job, int count)
{
    pthread_mutex_lock(&lock);
    queue.job = job;
    queue.count = count;
    queue.taken = queue.done = 0;
    pthread_cond_broadcast(&posted);
    run_queued_jobs();
    TKL_BEGIN("Wait for jobs");
    while (queue.done < count)
        pthread_cond_wait(&finished, &lock);
    TKL_END();
    pthread_mutex_unlock(&lock);
}
