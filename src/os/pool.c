#include "os/pool.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "os/thread.h"

enum {
    BACKLOG_PER_WORKER = 12
};

unsigned tkl_worker_count(void)
{
    static atomic_uint count; // fixed at first use, since callers size arrays by it
    if (!count)
        count = TKL_MIN(tkl_cpu_count(), TKL_MAX_WORKERS);
    return count;
}

struct loop {
    tkl_parallel_fn *run;
    void *context;
    size_t count;
    atomic_size_t next;
    atomic_uint workers;
    atomic_bool failed;
    struct tkl_error *err;
};

static void run_loop(void *context)
{
    struct loop *loop = context;
    unsigned worker = loop->workers++;
    struct tkl_error err;
    for (size_t index; !loop->failed && (index = loop->next++) < loop->count;) {
        if (!loop->run(loop->context, worker, index, &err) && !atomic_exchange(&loop->failed, true))
            *loop->err = err;
    }
}

bool tkl_parallel_for(size_t count, tkl_parallel_fn *run, void *context, struct tkl_error *err)
{
    struct loop loop = {.run = run, .context = context, .count = count, .err = err};
    struct tkl_os_thread helpers[TKL_MAX_WORKERS];
    size_t started = 0;
    while (started + 1 < TKL_MIN(count, tkl_worker_count()) &&
           tkl_os_thread_start(&helpers[started], run_loop, &loop))
        started++;
    run_loop(&loop);
    while (started)
        tkl_os_thread_join(&helpers[--started]);
    return !loop.failed;
}

struct tkl_pool {
    struct tkl_mutex mutex;
    struct tkl_condition has_work; // for the helpers
    struct tkl_condition progress; // for the producer
    struct tkl_strand *first_ready, *last_ready;
    size_t unfinished;
    bool closing;
    unsigned helper_count, idle_helpers;
    struct tkl_os_thread helpers[TKL_MAX_WORKERS];
};

static void make_ready(struct tkl_pool *pool, struct tkl_strand *strand)
{
    strand->next_ready = NULL;
    *(pool->first_ready ? &pool->last_ready->next_ready : &pool->first_ready) = strand;
    pool->last_ready = strand;
}

// Called and returns with the mutex held. A helper stays on a strand while it has tasks: a long
// strand is the critical path, and its state is in this core's cache.
static void run_strand(struct tkl_pool *pool, bool whole)
{
    struct tkl_strand *strand = pool->first_ready;
    pool->first_ready = strand->next_ready;
    do {
        struct tkl_task *task = strand->first;
        strand->first = task->next;
        tkl_mutex_unlock(&pool->mutex);
        task->run(task);
        tkl_mutex_lock(&pool->mutex);
        pool->unfinished--;
        tkl_condition_wake_one(&pool->progress);
    } while (whole && strand->first);
    strand->scheduled = strand->first != NULL;
    if (strand->scheduled) {
        make_ready(pool, strand);
        tkl_condition_wake_one(&pool->has_work);
    }
}

static void help(void *context)
{
    struct tkl_pool *pool = context;
    tkl_mutex_lock(&pool->mutex);
    while (!pool->closing) {
        if (pool->first_ready) {
            run_strand(pool, true);
        } else {
            pool->idle_helpers++;
            tkl_condition_wait(&pool->has_work, &pool->mutex);
            pool->idle_helpers--;
        }
    }
    tkl_mutex_unlock(&pool->mutex);
}

static void work_or_wait(struct tkl_pool *pool)
{
    if (pool->first_ready)
        run_strand(pool, false);
    else
        tkl_condition_wait(&pool->progress, &pool->mutex);
}

struct tkl_pool *tkl_pool_create(void)
{
    return calloc(1, sizeof(struct tkl_pool));
}

void tkl_pool_destroy(struct tkl_pool *pool)
{
    if (!pool)
        return;
    tkl_pool_wait(pool, NULL);
    tkl_mutex_lock(&pool->mutex);
    pool->closing = true;
    tkl_condition_wake_all(&pool->has_work);
    tkl_mutex_unlock(&pool->mutex);
    for (unsigned i = 0; i < pool->helper_count; i++)
        tkl_os_thread_join(&pool->helpers[i]);
    free(pool);
}

void tkl_pool_submit(struct tkl_pool *pool, struct tkl_strand *strand, struct tkl_task *task)
{
    tkl_mutex_lock(&pool->mutex);
    task->next = NULL;
    *(strand->first ? &strand->last->next : &strand->first) = task;
    strand->last = task;
    pool->unfinished++;
    if (!strand->scheduled) {
        strand->scheduled = true;
        make_ready(pool, strand);
        tkl_condition_wake_one(&pool->has_work);
    }
    // Helpers start when there is a second task to share: a small trace never pays for one.
    if (!pool->idle_helpers && pool->unfinished > pool->helper_count + 1 &&
        pool->helper_count + 1 < tkl_worker_count())
        pool->helper_count += tkl_os_thread_start(&pool->helpers[pool->helper_count], help, pool);
    while (pool->unfinished > BACKLOG_PER_WORKER * tkl_worker_count())
        work_or_wait(pool);
    tkl_mutex_unlock(&pool->mutex);
}

void tkl_pool_wait(struct tkl_pool *pool, const struct tkl_strand *strand)
{
    tkl_mutex_lock(&pool->mutex);
    while (strand ? strand->scheduled : pool->unfinished > 0)
        work_or_wait(pool);
    tkl_mutex_unlock(&pool->mutex);
}
