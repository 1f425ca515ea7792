#include "model/scheduler.h"

#include "model/builder_state.h"
#include "model/losses.h"
#include "model/step_log.h"

const struct tkl_stat tkl_stat_invalid_state = {
    "task_state_invalid", TKL_ERROR, "context switches that leave a thread in an unknown state"};
const struct tkl_stat tkl_stat_invalid_cpu = {"cpu_invalid", TKL_DATA_LOSS,
                                              "kernel events with no CPU, or one past 8,191"};
static const struct tkl_stat mismatches = {"mismatched_sched_switch_tids", TKL_DATA_LOSS,
                                           "switches away from a thread that was not running"};
static const struct tkl_stat times_adjusted = {
    "sched_times_adjusted", TKL_ERROR,
    "switches and wakings that were moved, being before the previous one"};

enum {
    STATE_RUNNING = 1,
    STATE_RUNNABLE,
};

#define STEPS_AHEAD 8 // logs are too many for the processor to see each as a stream

struct cpu {
    struct tkl_step_log log;
    int64_t utid; // of the last step, if that is an open stay; else TKL_NONE
};

struct waking {
    int64_t ts, utid, waker_utid;
    enum tkl_cpu_context context;
};

struct tkl_scheduler {
    struct tkl_step_store store;
    TKL_ARRAY(struct cpu) cpus;
    TKL_ARRAY(struct tkl_step_log) threads; // by utid
    int64_t now;
    int64_t lost_somewhere; // the last time before a loss on TKL_SOME_CPU
    struct waking early;    // the latest waking that found its thread awake
    int64_t mismatched, adjusted;
    const char *system;
    size_t state_count;
    uint8_t kind_of_state[UINT8_MAX + 1];
};

struct tkl_scheduler *tkl_scheduler_create(struct tkl_builder *builder, const char *system)
{
    struct tkl_scheduler *scheduler = calloc(1, sizeof *scheduler);
    if (!scheduler) {
        tkl_builder_allocated(builder, false);
        return NULL;
    }
    scheduler->store.builder = builder;
    scheduler->store.pool = tkl_builder_allows_workers(builder) ? tkl_pool_create() : NULL;
    scheduler->now = scheduler->lost_somewhere = INT64_MIN;
    scheduler->system = system;
    scheduler->kind_of_state[scheduler->state_count++] = TKL_STEP_BLOCKED;
    tkl_scheduler_state(scheduler, TKL_STR("Running"), true);
    tkl_scheduler_state(scheduler, TKL_STR("R"), true);
    return scheduler;
}

void tkl_scheduler_flush(struct tkl_scheduler *scheduler)
{
    struct tkl_step_store *store = &scheduler->store;
    for (size_t cpu = 0; cpu < scheduler->cpus.count; cpu++)
        tkl_step_log_store(&scheduler->cpus.items[cpu].log, store, TKL_KIND_SCHED, (int64_t)cpu);
    for (size_t utid = 0; utid < scheduler->threads.count; utid++)
        tkl_step_log_store(&scheduler->threads.items[utid], store, TKL_KIND_THREAD_STATE,
                           (int64_t)utid);
    tkl_step_store_flush(store);
    if (scheduler->cpus.count || scheduler->threads.count) // for what is read before the end
        tkl_builder_set_metadata(store->builder, "scheduler", tkl_str_of(scheduler->system));
}

void tkl_scheduler_finish(struct tkl_scheduler *scheduler)
{
    if (!scheduler)
        return;
    struct tkl_step_store *store = &scheduler->store;
    for (size_t cpu = 0; cpu < scheduler->cpus.count; cpu++)
        tkl_step_log_close(&scheduler->cpus.items[cpu].log, store, TKL_KIND_SCHED, (int64_t)cpu);
    for (size_t utid = 0; utid < scheduler->threads.count; utid++)
        tkl_step_log_close(&scheduler->threads.items[utid], store, TKL_KIND_THREAD_STATE,
                           (int64_t)utid);
    tkl_step_store_flush(store);
    tkl_pool_destroy(store->pool);
    if (scheduler->cpus.count || scheduler->threads.count) {
        tkl_builder_set_metadata(store->builder, "scheduler", tkl_str_of(scheduler->system));
        tkl_builder_count(store->builder, &mismatches, scheduler->mismatched);
    }
    if (scheduler->adjusted)
        tkl_builder_count(store->builder, &times_adjusted, scheduler->adjusted);
    free(scheduler->cpus.items);
    free(scheduler->threads.items);
    free(scheduler);
}

tkl_state_id tkl_scheduler_state(struct tkl_scheduler *scheduler, struct tkl_str name,
                                 bool is_awake)
{
    tkl_name_id id = tkl_builder_intern(scheduler->store.builder, name);
    uint8_t kind = is_awake ? TKL_STEP_AWAKE : TKL_STEP_BLOCKED;
    for (size_t state = 1; state < scheduler->state_count; state++) {
        if (scheduler->store.state_names[state] == id && scheduler->kind_of_state[state] == kind)
            return (tkl_state_id)state;
    }
    if (scheduler->state_count > UINT8_MAX)
        return 0;
    scheduler->store.state_names[scheduler->state_count] = id;
    scheduler->kind_of_state[scheduler->state_count] = kind;
    return (tkl_state_id)scheduler->state_count++;
}

static TKL_INLINE int64_t advance(struct tkl_scheduler *scheduler, int64_t ts)
{
    scheduler->adjusted += ts < scheduler->now;
    return scheduler->now = TKL_MAX(ts, scheduler->now);
}

static TKL_INLINE bool push(struct tkl_scheduler *scheduler, struct tkl_step_log *log,
                            enum tkl_kind kind, int64_t owner, struct tkl_step step)
{
    if (TKL_UNLIKELY(log->count == log->capacity) &&
        !tkl_step_log_make_room(log, &scheduler->store, kind, owner))
        return false;
    log->steps[log->count++] = step; // NOLINT(clang-analyzer-core.NullDereference): it has room
    TKL_PREFETCH(&log->steps[TKL_MIN(log->count + STEPS_AHEAD, log->capacity)]);
    return true;
}

// The thread's latest step, or NULL.
static TKL_INLINE struct tkl_step *state_of(struct tkl_scheduler *scheduler, int64_t utid)
{
    if ((uint64_t)utid >= scheduler->threads.count)
        return NULL;
    struct tkl_step_log *log = &scheduler->threads.items[utid];
    return log->count ? &log->steps[log->count - 1] : NULL;
}

// The idle thread is on many CPUs at once, and has no state.
static TKL_INLINE void set_state(struct tkl_scheduler *scheduler, int64_t utid,
                                 struct tkl_step step)
{
    if (utid <= TKL_IDLE)
        return;
    if (TKL_LIKELY(tkl_array_extend(&scheduler->threads, (size_t)utid + 1)))
        push(scheduler, &scheduler->threads.items[utid], TKL_KIND_THREAD_STATE, utid, step);
    else
        tkl_builder_allocated(scheduler->store.builder, false);
}

static TKL_COLD bool add_cpus(struct tkl_scheduler *scheduler, uint32_t cpu, int64_t ts)
{
    if (cpu >= TKL_MAX_CPUS) {
        tkl_builder_lose(scheduler->store.builder, &tkl_stat_invalid_cpu, 1, tkl_gap_at(ts));
        return false;
    }
    while (scheduler->cpus.count <= cpu) {
        if (!tkl_array_push(&scheduler->cpus, (struct cpu){.utid = TKL_NONE}))
            return tkl_builder_allocated(scheduler->store.builder, false);
    }
    return true;
}

int64_t tkl_scheduler_running(const struct tkl_scheduler *scheduler, uint32_t cpu)
{
    return cpu < scheduler->cpus.count ? scheduler->cpus.items[cpu].utid : TKL_NONE;
}

void tkl_scheduler_lose(struct tkl_scheduler *scheduler, uint32_t cpu)
{
    if (cpu == TKL_SOME_CPU)
        scheduler->lost_somewhere = scheduler->now;
    int64_t utid = tkl_scheduler_running(scheduler, cpu);
    if (utid == TKL_NONE)
        return;
    struct cpu *lost = &scheduler->cpus.items[cpu];
    lost->utid = TKL_NONE;
    struct tkl_step *stay = &lost->log.steps[lost->log.count - 1];
    stay->kind |= TKL_STEP_CUT;
    if (!state_of(scheduler, utid))
        return;
    // The thread may have been seen on other CPUs since.
    struct tkl_step_log *log = &scheduler->threads.items[utid];
    for (uint32_t i = log->count; i-- && log->steps[i].ts >= stay->ts;) {
        if (log->steps[i].kind == TKL_STEP_RUNNING && log->steps[i].value == (int16_t)cpu) {
            log->steps[i].kind |= TKL_STEP_CUT;
            return;
        }
    }
}

// A thread leaves a CPU that it was not seen to enter, so its last state ended at an unknown time.
static TKL_COLD void note_unseen_entry(struct tkl_scheduler *scheduler, uint32_t cpu, int64_t utid)
{
    if (tkl_scheduler_running(scheduler, cpu) != TKL_NONE) {
        const struct tkl_step_log *log = &scheduler->cpus.items[cpu].log;
        scheduler->mismatched++;
        tkl_builder_mark_loss(scheduler->store.builder, &mismatches, 1,
                              tkl_gap_of_cpu(cpu, log->steps[log->count - 1].ts, scheduler->now));
    }
    tkl_scheduler_lose(scheduler, cpu);
    struct tkl_step *state = state_of(scheduler, utid);
    if (state)
        state->kind |= TKL_STEP_CUT;
}

static TKL_INLINE struct tkl_step step_off_cpu(const struct tkl_scheduler *scheduler, int64_t ts,
                                               tkl_state_id state)
{
    uint8_t kind = scheduler->kind_of_state[state];
    return (struct tkl_step){ts, -(kind == TKL_STEP_AWAKE), -1, state, kind};
}

// With no CPU, only a thread's own state can show that one of its switches was missed.
static void switch_somewhere(struct tkl_scheduler *scheduler, const struct tkl_switch *event)
{
    int64_t ts = advance(scheduler, event->ts);
    struct tkl_step *from = state_of(scheduler, event->from_utid);
    struct tkl_step *to = state_of(scheduler, event->to_utid);
    if (from && (from->kind != TKL_STEP_RUNNING || from->ts <= scheduler->lost_somewhere))
        from->kind |= TKL_STEP_CUT;
    if (to && to->kind == TKL_STEP_RUNNING)
        to->kind |= TKL_STEP_CUT;
    set_state(scheduler, event->from_utid, step_off_cpu(scheduler, ts, event->state));
    set_state(scheduler, event->to_utid,
              (struct tkl_step){ts, 0, -1, STATE_RUNNING, TKL_STEP_RUNNING});
}

void tkl_scheduler_switch(struct tkl_scheduler *scheduler, const struct tkl_switch *event)
{
    if (TKL_UNLIKELY(event->cpu == TKL_SOME_CPU)) {
        switch_somewhere(scheduler, event);
        return;
    }
    if (TKL_UNLIKELY(event->cpu >= scheduler->cpus.count) &&
        !add_cpus(scheduler, event->cpu, event->ts))
        return;
    struct cpu *cpu = &scheduler->cpus.items[event->cpu];
    int16_t number = (int16_t)event->cpu;
    int64_t ts = advance(scheduler, event->ts);
    int64_t from = event->from_utid == TKL_NONE ? cpu->utid : event->from_utid, to = event->to_utid;
    if (TKL_UNLIKELY(from != cpu->utid))
        note_unseen_entry(scheduler, event->cpu, from);
    else if (from != TKL_NONE)
        cpu->log.steps[cpu->log.count - 1].state = event->state;

    // Where clocks are coarse, a thread may enter its next CPU before it is seen to leave this one.
    const struct tkl_step *state = state_of(scheduler, from);
    if (!state || state->kind != TKL_STEP_RUNNING || state->value == number) {
        struct tkl_step step = step_off_cpu(scheduler, ts, event->state);
        set_state(scheduler, from, step);
        // Nor need a waking come after the switch that it follows, if both have the same time.
        if (TKL_UNLIKELY(scheduler->early.ts == ts) && scheduler->early.utid == from &&
            step.kind == TKL_STEP_BLOCKED)
            tkl_scheduler_wake(scheduler, ts, from, scheduler->early.waker_utid,
                               scheduler->early.context);
    }
    set_state(scheduler, to, (struct tkl_step){ts, 0, number, STATE_RUNNING, TKL_STEP_RUNNING});
    struct tkl_step stay = {ts, (int32_t)to, (int16_t)event->priority, 0,
                            to == TKL_NONE ? TKL_STEP_UNKNOWN : TKL_STEP_STAY};
    cpu->utid = push(scheduler, &cpu->log, TKL_KIND_SCHED, number, stay) ? to : TKL_NONE;
}

void tkl_scheduler_wake(struct tkl_scheduler *scheduler, int64_t ts, int64_t utid,
                        int64_t waker_utid, enum tkl_cpu_context context)
{
    ts = advance(scheduler, ts);
    const struct tkl_step *state = state_of(scheduler, utid);
    if (!state || state->kind >= TKL_STEP_BLOCKED) // or cut, and so not known
        set_state(scheduler, utid,
                  (struct tkl_step){ts, (int32_t)waker_utid,
                                    (int16_t)(context - TKL_CONTEXT_THREAD), STATE_RUNNABLE,
                                    TKL_STEP_AWAKE});
    else
        scheduler->early = (struct waking){ts, utid, waker_utid, context};
}

void tkl_scheduler_explain(struct tkl_scheduler *scheduler, int64_t utid, bool io_wait,
                           tkl_name_id function)
{
    struct tkl_step *state = state_of(scheduler, utid);
    if (state && state->kind == TKL_STEP_AWAKE && scheduler->threads.items[utid].count > 1)
        state--;
    if (state && state->kind == TKL_STEP_BLOCKED) {
        state->value = io_wait;
        state->other = (int32_t)function;
    }
}
