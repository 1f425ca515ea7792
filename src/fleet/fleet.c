#include "fleet/fleet.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "fleet/paths.h"
#include "model/symbol_files.h"
#include "os/memory.h"
#include "os/pool.h"
#include "readers/open.h"
#include "sql/tokens.h"

#define JOBS_PER_WORKER 8 // how far the others may run ahead of a slow trace

struct job {
    struct tkl_task task;
    struct tkl_strand strand; // its own, so that it can be waited for
    struct tkl_fleet *fleet;
    struct tkl_buffer path;
    struct tkl_answer answer;
};

struct tkl_fleet {
    struct tkl_fleet_options options;
    struct tkl_arena arena;
    const char **columns;
    size_t column_count;
    struct tkl_pool *pool;
    struct job *jobs; // a ring
    size_t job_count, added, delivered;
    atomic_bool has_stopped;
};

// The query.

// Runs all statements but the last, and prepares that. The caller destroys it, even on failure.
static bool prepare_last(struct tkl_sql *sql, const char *query, struct tkl_statement **statement,
                         struct tkl_error *err)
{
    for (size_t offset = 0;; tkl_statement_destroy(*statement)) {
        if (!tkl_sql_prepare(sql, query, &offset, statement, err))
            return false;
        bool is_last = !query[tkl_sql_skip_blanks(query, offset)], has_row;
        bool gives_rows = *statement && tkl_statement_column_count(*statement);
        if (gives_rows != is_last)
            return tkl_fail(err, TKL_ERROR_MALFORMED, TKL_NO_OFFSET,
                            "the last statement, and no other, must be one that gives rows");
        if (is_last)
            return true;
        if (*statement && !tkl_statement_step(*statement, &has_row, err))
            return false;
    }
}

static bool copy_columns(struct tkl_fleet *fleet, const struct tkl_statement *statement,
                         struct tkl_error *err)
{
    fleet->column_count = tkl_statement_column_count(statement);
    bool ok = (fleet->columns = tkl_arena_new(&fleet->arena, const char *, fleet->column_count));
    for (size_t i = 0; ok && i < fleet->column_count; i++) {
        struct tkl_str name = tkl_str_of(tkl_statement_column_name(statement, i));
        ok = (fleet->columns[i] = tkl_arena_copy(&fleet->arena, name));
    }
    return ok || tkl_fail_memory(err);
}

// Every trace has the same tables, so an empty one shows a query's mistakes and its columns.
static bool try_query(struct tkl_fleet *fleet, struct tkl_trace *empty, struct tkl_error *err)
{
    struct tkl_sql *sql = tkl_sql_create(empty, NULL, err);
    struct tkl_statement *statement = NULL;
    bool ok = sql && prepare_last(sql, fleet->options.query, &statement, err) &&
              copy_columns(fleet, statement, err);
    tkl_statement_destroy(statement);
    tkl_sql_destroy(sql);
    if (!ok)
        tkl_error_name_file(err, "query");
    return ok;
}

// Any thread.

static bool ask(struct tkl_fleet *fleet, struct tkl_trace *trace, const struct tkl_filter *filter,
                struct tkl_spool *rows, struct tkl_error *err)
{
    struct tkl_sql *sql = tkl_sql_create(trace, filter, err);
    struct tkl_statement *statement = NULL;
    bool ok = sql && prepare_last(sql, fleet->options.query, &statement, err);
    for (bool has_row = true; ok && has_row && !fleet->has_stopped;)
        ok = tkl_statement_step(statement, &has_row, err) &&
             (!has_row || tkl_spool_add(rows, statement, err));
    tkl_statement_destroy(statement);
    tkl_sql_destroy(sql);
    return ok;
}

static void run_job(struct tkl_task *task)
{
    struct job *job = (struct job *)task;
    const struct tkl_fleet_options *options = &job->fleet->options;
    struct tkl_answer *answer = &job->answer;
    if (job->fleet->has_stopped)
        return;
    struct tkl_error err;
    struct tkl_arena arena = {0};
    struct tkl_filter filter = TKL_FILTER_ALL;
    struct tkl_trace *trace = tkl_trace_open(answer->path, &options->reading, &err);
    bool ok = trace &&
              (!options->before ||
               options->before(options->context, answer, trace, &filter, &arena, &err)) &&
              ask(job->fleet, trace, &filter, &answer->rows, &err);
    if (trace && options->after)
        options->after(options->context, answer, trace);
    if (!ok || !tkl_trace_check(trace, &err)) {
        answer->error = err;
        tkl_spool_deinit(&answer->rows);
    }
    tkl_trace_destroy(trace);
    tkl_arena_deinit(&arena);
}

// The caller's thread.

static void clear_job(struct job *job)
{
    tkl_spool_deinit(&job->answer.rows);
    tkl_buffer_deinit(&job->answer.notes);
    tkl_buffer_deinit(&job->path);
    *job = (struct job){0};
}

static bool deliver_oldest(struct tkl_fleet *fleet, struct tkl_error *err)
{
    struct job *job = &fleet->jobs[fleet->delivered++ % fleet->job_count];
    tkl_pool_wait(fleet->pool, &job->strand);
    if (!fleet->options.receive(fleet->options.context, &job->answer, err))
        fleet->has_stopped = true;
    clear_job(job);
    return !fleet->has_stopped;
}

static struct job *add_job(struct tkl_fleet *fleet, const char *path, struct tkl_error *err)
{
    if (fleet->added - fleet->delivered == fleet->job_count && !deliver_oldest(fleet, err))
        return NULL;
    struct job *job = &fleet->jobs[fleet->added++ % fleet->job_count];
    tkl_buffer_put(&job->path, path, strlen(path) + 1);
    if (job->path.failed) {
        tkl_fail_memory(err);
        fleet->has_stopped = true;
        return NULL;
    }
    job->task.run = run_job;
    job->fleet = fleet;
    job->answer.path = (const char *)job->path.data;
    return job;
}

static bool add_trace(void *context, const char *path, struct tkl_error *err)
{
    struct tkl_fleet *fleet = context;
    struct job *job = add_job(fleet, path, err);
    if (job)
        tkl_pool_submit(fleet->pool, &job->strand, &job->task);
    return job != NULL;
}

bool tkl_fleet_add(struct tkl_fleet *fleet, const char *path, struct tkl_error *err)
{
    if (strcmp(path, "-") == 0 || !tkl_file_is_folder(path))
        return add_trace(fleet, path, err);
    size_t earlier = fleet->added;
    if (tkl_paths_in_folder(path, add_trace, fleet, err) &&
        (fleet->added > earlier ||
         tkl_fail(err, TKL_ERROR_UNSUPPORTED, TKL_NO_OFFSET, "the folder holds no traces")))
        return true;
    // The folder's own failure takes its turn, like a trace's.
    struct tkl_error cause = *err;
    struct job *job = fleet->has_stopped ? NULL : add_job(fleet, path, err);
    if (job)
        job->answer.error = cause;
    return job != NULL;
}

bool tkl_fleet_finish(struct tkl_fleet *fleet, struct tkl_error *err)
{
    while (!fleet->has_stopped && fleet->delivered < fleet->added)
        deliver_oldest(fleet, err);
    return !fleet->has_stopped;
}

const char *const *tkl_fleet_columns(const struct tkl_fleet *fleet, size_t *count)
{
    *count = fleet->column_count;
    return fleet->columns;
}

static struct tkl_trace *create_empty_trace(struct tkl_error *err)
{
    struct tkl_builder *builder = tkl_builder_create(&(struct tkl_builder_options){0}, err);
    return tkl_builder_into_trace(builder, builder != NULL, err);
}

// So that a wrong folder is refused once.
static bool try_symbols(const char *directory, struct tkl_error *err)
{
    if (!directory)
        return true;
    struct tkl_symbol_files files;
    bool ok = tkl_symbol_files_init(&files, directory, err);
    tkl_symbol_files_deinit(&files);
    return ok;
}

static bool start(struct tkl_fleet *fleet, struct tkl_trace *empty, struct tkl_error *err)
{
    // What one trace gets by default, which is twice its query's part, unless the workers would
    // then take more than half of the machine.
    if (!fleet->options.reading.memory_bytes)
        fleet->options.reading.memory_bytes = TKL_MIN(
            2 * tkl_trace_memory_budget(empty), tkl_memory_allowed() / 2 / tkl_worker_count());
    fleet->job_count = (size_t)JOBS_PER_WORKER * tkl_worker_count();
    fleet->jobs = calloc(fleet->job_count, sizeof *fleet->jobs);
    fleet->pool = tkl_pool_create();
    return (fleet->jobs && fleet->pool) || tkl_fail_memory(err);
}

struct tkl_fleet *tkl_fleet_create(const struct tkl_fleet_options *options, struct tkl_error *err)
{
    struct tkl_fleet *fleet = calloc(1, sizeof *fleet);
    if (!fleet) {
        tkl_fail_memory(err);
        return NULL;
    }
    fleet->options = *options;
    struct tkl_trace *empty = create_empty_trace(err);
    bool ok = empty && try_query(fleet, empty, err) &&
              try_symbols(options->reading.symbols_directory, err) && start(fleet, empty, err);
    tkl_trace_destroy(empty);
    if (ok)
        return fleet;
    tkl_fleet_destroy(fleet);
    return NULL;
}

void tkl_fleet_destroy(struct tkl_fleet *fleet)
{
    if (!fleet)
        return;
    fleet->has_stopped = true;
    tkl_pool_destroy(fleet->pool);
    while (fleet->delivered < fleet->added)
        clear_job(&fleet->jobs[fleet->delivered++ % fleet->job_count]);
    free(fleet->jobs);
    tkl_arena_deinit(&fleet->arena);
    free(fleet);
}
