#include "support/test.h"

#include "base/random.h"
#include "model/rows.h"
#include "model/scheduler.h"
#include "model/support/sample.h"

enum {
    CPUS = 4,
    THREADS = 12, // 0 is idle
};

// A machine that knows the truth, and how much of it the scheduler was told.
struct machine {
    struct tkl_scheduler *scheduler;
    uint64_t random;
    tkl_state_id sleeping, preempted;
    int64_t ts, running[CPUS], since[CPUS];
    bool seen[CPUS]; // the switch that began the stay
    bool on_cpu[THREADS], awake[THREADS];
    int64_t run_ns[THREADS], stays, wakings; // of what was seen whole
};

static int64_t pick(struct machine *machine, uint64_t limit)
{
    return (int64_t)tkl_random_below(&machine->random, limit);
}

static void step(struct machine *machine, uint64_t lost_percent)
{
    uint32_t cpu = (uint32_t)pick(machine, CPUS);
    int64_t to = pick(machine, THREADS), from = machine->running[cpu];
    machine->ts += 1 + pick(machine, 5000);
    if (machine->on_cpu[to] || from == to)
        return;
    if (to && !machine->awake[to]) {
        tkl_scheduler_wake(machine->scheduler, machine->ts, to, from, TKL_CONTEXT_THREAD);
        machine->awake[to] = true;
        machine->wakings++;
        return;
    }
    bool sleeps = pick(machine, 3) > 0, lost = pick(machine, 100) < (int64_t)lost_percent;
    if (lost) {
        tkl_scheduler_lose(machine->scheduler, cpu);
    } else {
        tkl_scheduler_switch(machine->scheduler,
                             &(struct tkl_switch){machine->ts, cpu,
                                                  pick(machine, 2) ? from : TKL_NONE, to, 120,
                                                  sleeps ? machine->sleeping : machine->preempted});
        machine->stays++;
        machine->run_ns[from] += machine->seen[cpu] ? machine->ts - machine->since[cpu] : 0;
    }
    machine->seen[cpu] = !lost;
    machine->since[cpu] = machine->ts;
    machine->running[cpu] = to;
    machine->on_cpu[from] = false;
    machine->on_cpu[to] = to != TKL_IDLE;
    machine->awake[from] = !sleeps;
}

static struct tkl_trace *finish(struct tkl_builder *builder, struct tkl_scheduler *scheduler)
{
    struct tkl_error err;
    tkl_scheduler_finish(scheduler);
    struct tkl_trace *trace = tkl_builder_into_trace(builder, true, &err);
    assert_ok(trace);
    return trace;
}

static void check_sched(struct tkl_trace *trace, const struct machine *machine)
{
    int64_t run_ns[THREADS] = {0}, free_from[CPUS] = {0};
    struct tkl_row_scan scan = {trace, TKL_KIND_SCHED, INT64_MIN, INT64_MAX};
    for (const struct tkl_sched *row; (row = tkl_row_scan_next(&scan));) {
        assert_true(row->ts >= free_from[row->cpu]);
        assert_int_equal(row->dur < 0, !row->end_state);
        free_from[row->cpu] = row->ts + TKL_MAX(row->dur, 0);
        run_ns[row->utid] += TKL_MAX(row->dur, 0);
    }
    assert_int_equal(tkl_trace_row_count(trace, TKL_KIND_SCHED), machine->stays);
    assert_memory_equal(run_ns, machine->run_ns, sizeof run_ns);
}

static void check_states(struct tkl_trace *trace, const struct machine *machine, bool whole)
{
    int64_t run_ns[THREADS] = {machine->run_ns[TKL_IDLE]}, end_ts[THREADS] = {0}, wakings = 0;
    struct tkl_row_scan scan = {trace, TKL_KIND_THREAD_STATE, INT64_MIN, INT64_MAX};
    for (const struct tkl_thread_state *row; (row = tkl_row_scan_next(&scan));) {
        int64_t *end = &end_ts[row->utid];
        assert_true(!*end || (whole ? row->ts == *end : row->ts >= *end));
        *end = row->dur < 0 ? INT64_MAX : row->ts + row->dur;
        run_ns[row->utid] += row->cpu != TKL_NONE ? TKL_MAX(row->dur, 0) : 0;
        wakings += row->waker_utid != TKL_NONE;
    }
    assert_memory_equal(run_ns, machine->run_ns, sizeof run_ns);
    assert_true(whole ? wakings == machine->wakings : wakings <= machine->wakings);
}

TEST(time_on_cpu_is_exactly_what_was_seen)
{
    for (uint64_t seed = 0; seed < 12; seed++) {
        struct tkl_error err;
        struct tkl_builder *builder = tkl_builder_create(
            &(struct tkl_builder_options){.memory_bytes = seed % 3 ? 0 : 16 << 10}, &err);
        assert_ok(builder);
        struct machine machine = {tkl_scheduler_create(builder, "linux"), seed};
        machine.sleeping = tkl_scheduler_state(machine.scheduler, TKL_STR("S"), false);
        machine.preempted = tkl_scheduler_state(machine.scheduler, TKL_STR("R+"), false);
        for (uint64_t i = 0; i < 100 + seed * seed * 1000; i++)
            step(&machine, seed % 2 * 5);
        struct tkl_trace *trace = finish(builder, machine.scheduler);
        check_sched(trace, &machine);
        check_states(trace, &machine, seed % 2 == 0);
        tkl_trace_destroy(trace);
    }
}

TEST(a_reason_finds_its_wait_across_the_end_of_any_block)
{
    struct tkl_builder *builder = new_builder();
    struct tkl_scheduler *scheduler = tkl_scheduler_create(builder, "linux");
    tkl_state_id blocked = tkl_scheduler_state(scheduler, TKL_STR("D"), false);
    tkl_name_id function = tkl_builder_intern_text(builder, "io_schedule");
    for (int64_t ts = 0; ts < 20000; ts += 10) {
        tkl_scheduler_switch(scheduler, &(struct tkl_switch){ts, 0, TKL_IDLE, 1});
        tkl_scheduler_switch(scheduler, &(struct tkl_switch){ts + 1, 0, 1, TKL_IDLE, 0, blocked});
        tkl_scheduler_wake(scheduler, ts + 5, 1, TKL_IDLE, TKL_CONTEXT_INTERRUPT);
        tkl_scheduler_explain(scheduler, 1, true, function);
    }
    struct tkl_trace *trace = finish(builder, scheduler);
    int64_t explained = 0;
    struct tkl_row_scan scan = {trace, TKL_KIND_THREAD_STATE, INT64_MIN, INT64_MAX};
    for (const struct tkl_thread_state *row; (row = tkl_row_scan_next(&scan));) {
        assert_int_equal(row->io_wait, row->ts % 10 == 1 ? 1 : TKL_NONE);
        explained += row->blocked_function == function;
    }
    assert_int_equal(explained, 2000);
    tkl_trace_destroy(trace);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(time_on_cpu_is_exactly_what_was_seen),
        cmocka_unit_test(a_reason_finds_its_wait_across_the_end_of_any_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
