// `sched` and `thread_state`, as the ftrace events from which a reader makes them again.
#include "export/perfetto/tables.h"
#include "export/perfetto/tracks.h"
#include "model/sorter.h"

#define BUNDLE_EVENTS 1024

enum {
    PACKET_BUNDLE = 1,
    BUNDLE_CPU = 1,
    BUNDLE_EVENT = 2,
    EVENT_TS = 1,
    EVENT_TID = 2,
    EVENT_FLAGS = 5,
    FLAG_HARD_IRQ = 8,
    INTERNED_KERNEL_SYMBOL = 26,
};

// Fields of FtraceEvent, then the fields of those.
enum kind {
    SWITCH = 4,
    BLOCKED_REASON = 18,
    WAKING = 20,
};

enum {
    SWITCH_PREV_TID = 2,
    SWITCH_PREV_STATE = 4,
    SWITCH_NEXT_TID = 6,
    SWITCH_NEXT_PRIORITY = 7,
    REASON_TID = 1,
    REASON_FUNCTION = 2,
    REASON_IO_WAIT = 3,
    WAKING_TID = 2,
    WAKING_TARGET_CPU = 5,
};

// As in Linux 4.4, which readers assume of a trace that names no kernel.
enum {
    STATE_RUNNABLE = 0,
    STATE_SLEEPING = 1,
};

static const char state_letters[] = "SDTtXZxKWPN";

struct event {
    uint64_t time;
    int32_t kind, cpu;
    int32_t tid;   // of the thread that leaves, wakes another, or is blocked
    int32_t other; // the tid that enters or is woken; or the name of the function
    int32_t state; // or the flags of a waking, or whether the wait is for I/O; -1 if not known
    int32_t priority;
};

struct scheduling {
    struct tkl_pf_piece *piece;
    struct tkl_trace *trace;
    struct tkl_sorter events; // by CPU and time
    bool of_windows;
};

static struct tkl_str text_of(const struct scheduling *all, int64_t name)
{
    return tkl_name_text(tkl_trace_name(all->trace, name));
}

static int32_t state_bits(const struct scheduling *all, int64_t name)
{
    static const struct {
        const char *name;
        int32_t bits;
    } words[] = {{"R", 0},           {"R+", 0x800},   {"I", 0x402},
                 {"Running", 0},     {"Stand By", 0}, {"Deferred Ready", 0},
                 {"Initialized", 0}, {"Waiting", 1},  {"Transition", 2}};
    struct tkl_str state = text_of(all, name);
    if (all->of_windows && tkl_str_is(state, "T")) // terminated, not stopped
        state = TKL_STR("X");
    int32_t bits = 0;
    for (size_t i = 0; i < TKL_COUNT_OF(words); i++)
        if (tkl_str_is(state, words[i].name))
            return words[i].bits;
    for (size_t i = 0; i < state.size; i++) {
        const char *letter = memchr(state_letters, state.data[i], sizeof state_letters - 1);
        bits |= letter ? 1 << (letter - state_letters) : 0;
    }
    return bits ? bits : STATE_SLEEPING;
}

// Of one time on one CPU, events that are `late` follow the rest, which keep their order.
static void add(struct scheduling *all, int64_t ts, bool late, struct event event)
{
    event.time = tkl_pf_time(all->piece->plan, ts);
    tkl_sorter_add(&all->events, (struct tkl_sort_key){event.cpu, event.time << 1 | late},
                   (struct tkl_str){(const char *)&event, sizeof event}, TKL_STR(""));
}

// Three states of a thread in a row, and the CPU that it last ran on. Only "Running" has a CPU.
struct window {
    struct tkl_thread_state before, row, next;
    int64_t last_cpu;
};

// A waking that shares its time with a switch goes to that CPU, on the right side of the switch.
static void add_waking(struct scheduling *all, const struct window *states)
{
    const struct tkl_pf_plan *plan = all->piece->plan;
    const struct tkl_thread_state *before = &states->before, *row = &states->row;
    if (before->state && before->cpu == TKL_NONE &&
        state_bits(all, before->state) == STATE_RUNNABLE) {
        all->piece->losses[TKL_PF_LOST_WAKINGS]++;
        return;
    }
    bool late = before->ts == row->ts && row->dur != 0;
    int64_t cpu = late ? states->last_cpu : states->next.cpu;
    int32_t flags = row->irq_context == TKL_NONE ? -1 : row->irq_context ? FLAG_HARD_IRQ : 0;
    add(all, row->ts, late,
        (struct event){0, WAKING, (int32_t)TKL_MAX(cpu, 0), tkl_pf_tid(plan, row->waker_utid),
                       tkl_pf_tid(plan, row->utid), flags});
}

// What the switches do not tell.
static void add_state(struct scheduling *all, struct window *states)
{
    const struct tkl_thread_state *before = &states->before, *row = &states->row;
    bool follows_switch = before->cpu != TKL_NONE && before->dur >= 0 &&
                          tkl_add_clamped(before->ts, before->dur) == row->ts;
    if (row->cpu != TKL_NONE)
        states->last_cpu = row->cpu;
    else if (!follows_switch && tkl_str_is(text_of(all, row->state), "R"))
        add_waking(all, states);
    else if (!follows_switch)
        all->piece->losses[TKL_PF_LOST_STATES]++;
    else if (row->blocked_function || row->io_wait != TKL_NONE)
        add(all, row->ts, true,
            (struct event){0, BLOCKED_REASON, (int32_t)before->cpu,
                           tkl_pf_tid(all->piece->plan, row->utid), (int32_t)row->blocked_function,
                           row->io_wait > 0});
}

static void add_thread(struct scheduling *all, const struct tkl_stream *stream)
{
    struct tkl_rows *rows = &all->piece->rows;
    struct window states = {.row.cpu = TKL_NONE};
    size_t count = 0;
    for (size_t index = 0; index < stream->block_count; index++) {
        tkl_rows_load(rows, all->trace, stream, index);
        for (size_t i = 0; i < rows->count; i++) {
            states.next = *(const struct tkl_thread_state *)tkl_rows_at(rows, i);
            if (count++)
                add_state(all, &states);
            states.before = states.row;
            states.row = states.next;
        }
    }
    if (count)
        add_state(all, &states);
}

// Either stay may be NULL, for the idle thread.
static void add_switch(struct scheduling *all, int64_t ts, int64_t cpu,
                       const struct tkl_sched *from, const struct tkl_sched *to)
{
    const struct tkl_pf_plan *plan = all->piece->plan;
    add(all, ts, false,
        (struct event){0, SWITCH, (int32_t)cpu, from ? tkl_pf_tid(plan, from->utid) : 0,
                       to ? tkl_pf_tid(plan, to->utid) : 0,
                       from ? state_bits(all, from->end_state) : STATE_RUNNABLE,
                       to ? (int32_t)to->priority : 0});
}

// The format has no CPU whose work is unknown, so between stays it is idle.
static void add_cpu(struct scheduling *all, const struct tkl_stream *stream)
{
    struct tkl_rows *rows = &all->piece->rows;
    struct tkl_sched last;
    const struct tkl_sched *from = NULL;
    for (size_t index = 0; index < stream->block_count; index++) {
        tkl_rows_load(rows, all->trace, stream, index);
        for (size_t i = 0; i < rows->count; i++) {
            const struct tkl_sched *stay = tkl_rows_at(rows, i);
            int64_t end_ts = from ? tkl_add_clamped(from->ts, TKL_MAX(from->dur, 0)) : stay->ts;
            all->piece->losses[TKL_PF_LOST_STAYS] += from && (from->dur < 0 || end_ts > stay->ts);
            if (end_ts < stay->ts) {
                add_switch(all, end_ts, stream->owner, from, NULL);
                from = NULL;
            }
            add_switch(all, stay->ts, stream->owner, from, stay);
            last = *stay;
            from = &last;
        }
    }
    if (from && from->dur >= 0)
        add_switch(all, tkl_add_clamped(from->ts, from->dur), stream->owner, from, NULL);
}

static void put_event(struct tkl_pf_piece *piece, const struct event *event)
{
    struct tkl_buffer *out = &piece->out;
    size_t outer = tkl_pb_open(out, BUNDLE_EVENT);
    tkl_pb_uint(out, EVENT_TS, event->time);
    tkl_pb_int(out, EVENT_TID, event->tid);
    if (event->kind == WAKING && event->state >= 0)
        tkl_pb_int(out, EVENT_FLAGS, event->state);
    size_t inner = tkl_pb_open(out, (uint32_t)event->kind);
    if (event->kind == SWITCH) {
        tkl_pb_int(out, SWITCH_PREV_TID, event->tid);
        tkl_pb_int(out, SWITCH_PREV_STATE, event->state);
        tkl_pb_int(out, SWITCH_NEXT_TID, event->other);
        tkl_pb_int(out, SWITCH_NEXT_PRIORITY, event->priority);
    } else if (event->kind == WAKING) {
        tkl_pb_int(out, WAKING_TID, event->other);
        tkl_pb_int(out, WAKING_TARGET_CPU, event->cpu);
    } else {
        tkl_pb_int(out, REASON_TID, event->tid);
        tkl_pb_int(out, REASON_FUNCTION, event->other);
        tkl_pb_int(out, REASON_IO_WAIT, event->state);
    }
    tkl_pb_close(out, inner);
    tkl_pb_close(out, outer);
}

static void put_bundle(struct tkl_pf_piece *piece, struct event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (events[i].kind == BLOCKED_REASON)
            events[i].other =
                (int32_t)tkl_pf_intern(piece, INTERNED_KERNEL_SYMBOL, events[i].other);
    struct tkl_pf_packet packet = tkl_pf_open(piece, PACKET_BUNDLE);
    tkl_pb_int(&piece->out, BUNDLE_CPU, events[0].cpu);
    for (size_t i = 0; i < count; i++)
        put_event(piece, &events[i]);
    tkl_pf_close(piece, packet);
}

static bool put_bundles(struct scheduling *all, struct tkl_export *export, struct tkl_error *err)
{
    struct event events[BUNDLE_EVENTS];
    size_t count = 0;
    struct tkl_sort_key key;
    tkl_pf_restart(all->piece, 0);
    for (struct tkl_str record; tkl_sorter_next(&all->events, &key, &record);) {
        if (count == BUNDLE_EVENTS || (count && key.key != events[0].cpu)) {
            put_bundle(all->piece, events, count);
            count = 0;
            if (!tkl_export_send_some(export, &all->piece->out, err))
                return false;
        }
        memcpy(&events[count++], record.data, sizeof *events);
    }
    if (count)
        put_bundle(all->piece, events, count);
    return true;
}

bool tkl_pf_write_scheduling(struct tkl_pf_piece *piece, struct tkl_export *export,
                             struct tkl_error *err)
{
    struct tkl_trace *trace = piece->plan->trace;
    size_t thread_count, cpu_count;
    const struct tkl_stream *threads =
        tkl_trace_streams(trace, TKL_KIND_THREAD_STATE, &thread_count);
    const struct tkl_stream *cpus = tkl_trace_streams(trace, TKL_KIND_SCHED, &cpu_count);
    if (!cpu_count) { // wakings alone would leave every thread runnable for good
        piece->losses[TKL_PF_LOST_STATES] += tkl_trace_row_count(trace, TKL_KIND_THREAD_STATE);
        return true;
    }
    struct tkl_builder_options options = {.memory_bytes = tkl_trace_memory_budget(trace)};
    struct tkl_builder *builder = tkl_builder_create(&options, err);
    if (!builder)
        return false;
    struct tkl_str system = tkl_str_of(tkl_trace_metadata(trace, "scheduler"));
    struct scheduling all = {piece, trace, {builder}, tkl_str_is(system, "windows")};
    for (size_t i = 0; i < thread_count; i++)
        add_thread(&all, &threads[i]);
    for (size_t i = 0; i < cpu_count; i++)
        add_cpu(&all, &cpus[i]);
    bool ok = put_bundles(&all, export, err) && tkl_builder_check(builder, err);
    tkl_sorter_deinit(&all.events);
    tkl_builder_destroy(builder);
    return ok;
}
