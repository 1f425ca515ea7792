#include "analysis/scheduling.h"

#include "analysis/selection.h"
#include "model/rows.h"
#include "os/thread.h"

#define GONE TKL_ACTIVITIES

enum {
    REMEMBERED_STATES = 64
};

struct worker {
    struct tkl_rows rows;
    struct {
        int64_t state;
        unsigned activity_plus_one;
    } remembered[REMEMBERED_STATES];
};

struct job {
    struct tkl_scheduling *result;
    struct tkl_trace *trace;
    const struct tkl_filter *filter;
    const struct tkl_stream *cpus;
    bool is_windows;
    struct tkl_selection blocks;
    struct tkl_mutex mutex; // for the result
    struct worker workers[TKL_MAX_WORKERS];
};

bool tkl_scheduler_is_windows(struct tkl_trace *trace)
{
    return tkl_str_is(tkl_str_of(tkl_trace_metadata(trace, "scheduler")), "windows");
}

unsigned tkl_activity_of(struct tkl_str state, bool is_windows)
{
    static const struct {
        const char *state;
        unsigned activity;
    } known[] = {{"Running", TKL_RUNNING},
                 {"R", TKL_RUNNABLE},
                 {"R+", TKL_RUNNABLE},
                 {"Stand By", TKL_RUNNABLE},
                 {"Deferred Ready", TKL_RUNNABLE},
                 {"X", GONE},
                 {"Z", GONE},
                 {"x", GONE},
                 {"", GONE}};
    for (size_t i = 0; i < TKL_COUNT_OF(known); i++) {
        if (tkl_str_is(state, known[i].state))
            return known[i].activity;
    }
    return is_windows && tkl_str_is(state, "T") ? GONE : TKL_BLOCKED; // on Linux, T is stopped
}

// Turns the loaded `dur` column, which both tables have second, into time within the filter.
TKL_VECTORIZED static const int64_t *times_within(struct tkl_rows *rows,
                                                  const struct tkl_filter *filter)
{
    const int64_t *restrict ts = rows->cells.items;
    int64_t *restrict dur = rows->cells.items + rows->count;
    const int64_t from_ts = filter->from_ts, to_ts = filter->to_ts;
    const size_t count = rows->count;
    for (size_t i = 0; tkl_filter_limits_time(filter) && i < count; i++) {
        int64_t start = TKL_MAX(ts[i], from_ts), end = TKL_MIN(ts[i] + dur[i], to_ts);
        dur[i] = end > start ? end - start : 0;
    }
    for (size_t i = 0; i < count; i++)
        dur[i] = TKL_MAX(dur[i], 0);
    return dur;
}

static void add_states(struct job *job, struct worker *worker, int64_t utid)
{
    const int64_t *times = times_within(&worker->rows, job->filter);
    const int64_t *states = tkl_rows_column(&worker->rows, tkl_thread_state, state);
    int64_t ns[GONE + 1] = {0};
    for (size_t i = 0, count = worker->rows.count; i < count; i++) {
        size_t slot = (size_t)states[i] % REMEMBERED_STATES;
        if (TKL_UNLIKELY(worker->remembered[slot].state != states[i] ||
                         !worker->remembered[slot].activity_plus_one)) {
            worker->remembered[slot].state = states[i];
            worker->remembered[slot].activity_plus_one =
                1 + tkl_activity_of(tkl_name_text(tkl_trace_name(job->trace, states[i])),
                                    job->is_windows);
        }
        ns[worker->remembered[slot].activity_plus_one - 1] += times[i];
    }
    tkl_mutex_lock(&job->mutex);
    for (size_t i = 0; i < TKL_ACTIVITIES; i++)
        job->result->threads.items[utid].ns[i] += ns[i];
    tkl_mutex_unlock(&job->mutex);
}

static void add_load(struct job *job, struct tkl_rows *rows, struct tkl_cpu_load *cpu)
{
    const int64_t *times = times_within(rows, job->filter);
    const int64_t *utids = tkl_rows_column(rows, tkl_sched, utid);
    bool everyone = !job->filter->threads && !job->filter->by_thread;
    int64_t busy_ns = 0;
    for (size_t i = 0, count = rows->count; i < count; i++) {
        bool counts = (utids[i] != TKL_IDLE) &
                      (everyone || tkl_filter_has_owner(job->filter, utids[i], TKL_NONE));
        busy_ns += counts * times[i];
    }
    tkl_mutex_lock(&job->mutex);
    cpu->busy_ns += busy_ns;
    tkl_mutex_unlock(&job->mutex);
}

static bool visit_block(void *context, unsigned number, size_t index, struct tkl_error *err)
{
    struct job *job = context;
    struct worker *worker = &job->workers[number];
    const struct tkl_selected_block *block = &job->blocks.items[index];
    bool is_cpu = block->stream->kind == TKL_KIND_SCHED;
    worker->rows.only_columns =
        (tkl_filter_limits_time(job->filter) ? TKL_FIELD_BIT(tkl_sched, ts) : 0) |
        TKL_FIELD_BIT(tkl_sched, dur) |
        (is_cpu ? TKL_FIELD_BIT(tkl_sched, utid) : TKL_FIELD_BIT(tkl_thread_state, state));
    if (!tkl_rows_load(&worker->rows, job->trace, block->stream, block->index))
        return tkl_trace_check(job->trace, err);
    if (is_cpu)
        add_load(job, &worker->rows, &job->result->cpus.items[block->stream - job->cpus]);
    else
        add_states(job, worker, block->stream->owner);
    return true;
}

static bool select_states(struct job *job, struct tkl_error *err)
{
    size_t count, thread_count;
    const struct tkl_stream *streams = tkl_trace_streams(job->trace, TKL_KIND_THREAD_STATE, &count);
    tkl_trace_table(job->trace, TKL_KIND_THREAD, &thread_count);
    bool ok =
        !count || tkl_array_extend(&job->result->threads, thread_count) || tkl_fail_memory(err);
    for (size_t i = 0; ok && i < count; i++) {
        if ((uint64_t)streams[i].owner < thread_count &&
            tkl_filter_has_owner(job->filter, streams[i].owner, TKL_NONE))
            ok = tkl_selection_add(&job->blocks, job->trace, &streams[i], job->filter, err);
    }
    return ok;
}

static bool select_cpus(struct job *job, struct tkl_error *err)
{
    size_t count;
    job->cpus = tkl_trace_streams(job->trace, TKL_KIND_SCHED, &count);
    bool ok = tkl_array_extend(&job->result->cpus, count) || tkl_fail_memory(err);
    for (size_t i = 0; ok && i < count; i++) {
        job->result->cpus.items[i].cpu = job->cpus[i].owner;
        ok = tkl_selection_add(&job->blocks, job->trace, &job->cpus[i], job->filter, err);
    }
    return ok;
}

bool tkl_scheduling_init(struct tkl_scheduling *scheduling, struct tkl_trace *trace,
                         const struct tkl_filter *filter, bool cpus, struct tkl_error *err)
{
    *scheduling = (struct tkl_scheduling){0};
    struct job job = {scheduling, trace, filter};
    job.is_windows = tkl_scheduler_is_windows(trace);
    bool ok = select_states(&job, err) && (!cpus || select_cpus(&job, err)) &&
              tkl_selection_visit(&job.blocks, visit_block, &job, err);
    for (size_t i = 0; i < TKL_MAX_WORKERS; i++)
        tkl_rows_deinit(&job.workers[i].rows);
    free(job.blocks.items);
    return ok;
}

void tkl_scheduling_deinit(struct tkl_scheduling *scheduling)
{
    free(scheduling->threads.items);
    free(scheduling->cpus.items);
}
