#include "model/step_log.h"

#include "model/builder_state.h"
#include "model/row_writer.h"

enum {
    FIRST_STEPS = 8,
    MOST_STEPS = 1024, // as rows, they still fit the core's own cache
    KEPT_STEPS = 2,
    BATCH_LOGS = 32, // handed over together, since waking a worker costs more than a block
};

struct full_log {
    enum tkl_kind kind;
    int64_t owner;
    struct tkl_step_log log;
    size_t row_steps; // those after them only tell where the last row ends
};

struct tkl_step_batch {
    struct tkl_task task;
    struct tkl_step_store *store;
    size_t count;
    struct full_log logs[BATCH_LOGS];
    int64_t cells[MOST_STEPS * sizeof(struct tkl_thread_state) / sizeof(int64_t)];
};

#define CELL(table, column) cells[offsetof(struct table, column) / sizeof(int64_t) * count + row]

static int64_t duration(const struct tkl_step_log *log, size_t i)
{
    return i + 1 < log->count ? log->steps[i + 1].ts - log->steps[i].ts : TKL_UNFINISHED;
}

static size_t fill_sched(int64_t *restrict cells, const struct full_log *full,
                         const tkl_name_id *state_names)
{
    size_t count = 0;
    for (size_t i = 0; i < full->row_steps; i++)
        count += full->log.steps[i].kind != TKL_STEP_UNKNOWN;
    for (size_t i = 0, row = 0; row < count; i++) {
        struct tkl_step step = full->log.steps[i];
        CELL(tkl_sched, ts) = step.ts;
        CELL(tkl_sched, dur) = step.kind & TKL_STEP_CUT ? TKL_UNFINISHED : duration(&full->log, i);
        CELL(tkl_sched, cpu) = full->owner;
        CELL(tkl_sched, utid) = step.other;
        CELL(tkl_sched, end_state) = state_names[step.state];
        CELL(tkl_sched, priority) = step.value;
        row += step.kind != TKL_STEP_UNKNOWN;
    }
    return count;
}

// All ones if the step is of this kind: kinds alternate too irregularly for a branch.
static int64_t mask_of(struct tkl_step step, enum tkl_step_kind kind)
{
    return -(int64_t)((step.kind & ~TKL_STEP_CUT) == kind);
}

static size_t fill_thread_state(int64_t *restrict cells, const struct full_log *full,
                                const tkl_name_id *state_names)
{
    size_t count = full->row_steps;
    for (size_t row = 0; row < count; row++) {
        struct tkl_step step = full->log.steps[row];
        CELL(tkl_thread_state, ts) = step.ts;
        CELL(tkl_thread_state, dur) = step.kind & TKL_STEP_CUT ? 0 : duration(&full->log, row);
        CELL(tkl_thread_state, utid) = full->owner;
        CELL(tkl_thread_state, state) = state_names[step.state];
        CELL(tkl_thread_state, cpu) = step.value | ~mask_of(step, TKL_STEP_RUNNING);
        CELL(tkl_thread_state, waker_utid) = step.other | ~mask_of(step, TKL_STEP_AWAKE);
        CELL(tkl_thread_state, io_wait) = step.value | ~mask_of(step, TKL_STEP_BLOCKED);
        CELL(tkl_thread_state, blocked_function) = step.other & mask_of(step, TKL_STEP_BLOCKED);
        CELL(tkl_thread_state, irq_context) = step.value | ~mask_of(step, TKL_STEP_AWAKE);
    }
    return count;
}

static void write_batch(struct tkl_task *task)
{
    struct tkl_step_batch *batch = (struct tkl_step_batch *)task;
    const struct tkl_step_store *store = batch->store;
    for (const struct full_log *full = batch->logs; full < batch->logs + batch->count; full++) {
        size_t count = (full->kind == TKL_KIND_SCHED ? fill_sched : fill_thread_state)(
            batch->cells, full, store->state_names);
        struct tkl_row_writer *writer =
            count ? tkl_builder_rows(store->builder, full->kind, full->owner) : NULL;
        if (writer)
            tkl_rows_append_columns(writer, batch->cells, count);
        free(full->log.steps);
    }
    free(batch);
}

static void hand_over(struct tkl_step_store *store)
{
    if (store->pool)
        tkl_pool_submit(store->pool, &store->strand, &store->batch->task);
    else
        write_batch(&store->batch->task);
    store->batch = NULL;
}

// Takes the log's memory.
static void store_log(struct tkl_step_store *store, struct full_log full)
{
    if (!store->batch) {
        store->batch = malloc(sizeof *store->batch);
        if (!store->batch) {
            tkl_builder_allocated(store->builder, false);
            free(full.log.steps);
            return;
        }
        store->batch->task.run = write_batch;
        store->batch->store = store;
        store->batch->count = 0;
    }
    store->batch->logs[store->batch->count++] = full;
    if (store->batch->count == BATCH_LOGS)
        hand_over(store);
}

// Moves the log to new memory, and unless that is larger stores most of it.
static bool renew(struct tkl_step_log *log, struct tkl_step_store *store, enum tkl_kind kind,
                  int64_t owner, uint32_t capacity)
{
    const size_t step_bytes = sizeof *log->steps;
    bool grows = capacity > log->capacity;
    struct tkl_step_log next = {NULL, grows ? log->count : KEPT_STEPS, capacity};
    next.steps = malloc(next.capacity * step_bytes);
    if (!next.steps)
        return tkl_builder_allocated(store->builder, false);
    if (next.count)
        memcpy(next.steps, log->steps + log->count - next.count, next.count * step_bytes);
    if (grows)
        free(log->steps);
    else
        store_log(store, (struct full_log){kind, owner, *log, log->count - KEPT_STEPS});
    *log = next;
    return true;
}

bool tkl_step_log_make_room(struct tkl_step_log *log, struct tkl_step_store *store,
                            enum tkl_kind kind, int64_t owner)
{
    const size_t step_bytes = sizeof *log->steps;
    uint32_t wanted = TKL_MAX(2 * log->capacity, FIRST_STEPS);
    bool grows = wanted <= MOST_STEPS &&
                 tkl_builder_grant(store->builder, log->capacity * step_bytes, wanted * step_bytes);
    return renew(log, store, kind, owner, grows ? wanted : log->capacity);
}

void tkl_step_log_store(struct tkl_step_log *log, struct tkl_step_store *store, enum tkl_kind kind,
                        int64_t owner)
{
    if (log->count > KEPT_STEPS)
        renew(log, store, kind, owner, log->capacity);
}

void tkl_step_log_close(struct tkl_step_log *log, struct tkl_step_store *store, enum tkl_kind kind,
                        int64_t owner)
{
    if (!log->steps)
        return;
    tkl_builder_release(store->builder, log->capacity * sizeof *log->steps);
    store_log(store, (struct full_log){kind, owner, *log, log->count});
    *log = (struct tkl_step_log){0};
}

void tkl_step_store_flush(struct tkl_step_store *store)
{
    if (store->batch)
        hand_over(store);
    if (store->pool)
        tkl_pool_wait(store->pool, NULL);
}
