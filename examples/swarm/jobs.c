#include "jobs.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

#include <tickline/probe.h>

#define WORKERS 2
#define ITEMS_PER_JOB 256

struct batch {
    job_fn *job;
    int count, taken, done;
};

static pthread_t workers[WORKERS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t posted = PTHREAD_COND_INITIALIZER, finished = PTHREAD_COND_INITIALIZER;
static struct batch *on_offer; // the one that has items left to take, if any
static int started;
static bool stopping;

// Holds the lock, but for while a job runs.
static void run_jobs(struct batch *batch)
{
    while (batch->taken < batch->count) {
        int first = batch->taken;
        int end = first + ITEMS_PER_JOB < batch->count ? first + ITEMS_PER_JOB : batch->count;
        batch->taken = end;
        if (end == batch->count)
            on_offer = NULL;
        pthread_mutex_unlock(&lock);
        batch->job(first, end);
        pthread_mutex_lock(&lock);
        batch->done += end - first;
    }
    if (batch->done == batch->count) {
        TKL_SIGNAL(batch);
        pthread_cond_broadcast(&finished);
    }
}

static void *work(void *unused)
{
    pthread_mutex_lock(&lock);
    char name[32];
    snprintf(name, sizeof name, "Worker %d", ++started);
    TKL_THREAD_NAME(name);
    while (!stopping) {
        if (on_offer) {
            TKL_ZONE("Jobs");
            TKL_FLOW_IN(on_offer);
            run_jobs(on_offer);
        } else {
            TKL_WAIT_BEGIN("Idle", &posted);
            pthread_cond_wait(&posted, &lock);
            TKL_WAIT_END();
        }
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
    stopping = true;
    pthread_cond_broadcast(&posted);
    pthread_mutex_unlock(&lock);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(workers[i], NULL);
}

static void see_through(struct batch *batch, bool helps)
{
    pthread_mutex_lock(&lock);
    on_offer = batch;
    TKL_FLOW_OUT(batch);
    TKL_SIGNAL(&posted);
    pthread_cond_broadcast(&posted);
    if (helps)
        run_jobs(batch);
    TKL_WAIT_BEGIN("Wait for jobs", batch);
    while (batch->done < batch->count)
        pthread_cond_wait(&finished, &lock);
    TKL_WAIT_END();
    pthread_mutex_unlock(&lock);
}

void jobs_run(job_fn *job, int count)
{
    see_through(&(struct batch){job, count}, true);
}

void jobs_delegate(job_fn *job, int count)
{
    see_through(&(struct batch){job, count}, false);
}
