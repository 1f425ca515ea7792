// Windows' scheduler.
#include "readers/kernel/windows_state.h"

// KTHREAD_STATE. The last two are waits at a gate and for the process to be swapped in.
static const char *const state_names[TKL_WINDOWS_STATES] = {
    "Initialized", "R",          "Running",        "Stand By", "T",
    "Waiting",     "Transition", "Deferred Ready", "Waiting",  "Waiting"};

enum {
    STATE_RUNNING = 2,
    STATE_WAITING = 5,
};

// KWAIT_REASON.
// clang-format off
static const char *const reason_names[TKL_WAIT_REASONS] = {
    "Executive", "FreePage", "PageIn", "PoolAllocation", "DelayExecution", "Suspended",
    "UserRequest", "WrExecutive", "WrFreePage", "WrPageIn", "WrPoolAllocation", "WrDelayExecution",
    "WrSuspended", "WrUserRequest", "WrEventPair", "WrQueue", "WrLpcReceive", "WrLpcReply",
    "WrVirtualMemory", "WrPageOut", "WrRendezvous", "WrKeyedEvent", "WrTerminated",
    "WrProcessInSwap", "WrCpuRateControl", "WrCalloutStack", "WrKernel", "WrResource", "WrPushLock",
    "WrMutex", "WrQuantumEnd", "WrDispatchInt", "WrPreempted", "WrYieldExecution", "WrFastMutex",
    "WrGuardedMutex", "WrRundown", "WrAlertByThreadId", "WrDeferredPreempt", "WrPhysicalFault",
    "WrIoRing", "WrMdlCache", "WrRcu"};
// clang-format on

// Paging is the only I/O that a reason reveals.
static bool is_io_wait(uint64_t reason)
{
    enum {
        PAGE_IN = 2,
        WR_PAGE_IN = 9,
        WR_PAGE_OUT = 19
    };
    return reason == PAGE_IN || reason == WR_PAGE_IN || reason == WR_PAGE_OUT;
}

struct tkl_windows *tkl_windows_create(struct tkl_builder *builder)
{
    struct tkl_windows *kernel = calloc(1, sizeof *kernel);
    if (!kernel) {
        tkl_builder_allocated(builder, false);
        return NULL;
    }
    *kernel = (struct tkl_windows){builder, tkl_scheduler_create(builder, "windows"),
                                   tkl_builder_tid_cache(builder), TKL_NONE};
    if (!kernel->scheduler || !kernel->tids) {
        tkl_windows_finish(kernel);
        return NULL;
    }
    // ReadyThread names the waker even of a thread that left its CPU ready.
    for (size_t i = 0; i < TKL_WINDOWS_STATES; i++)
        kernel->states[i] =
            tkl_scheduler_state(kernel->scheduler, tkl_str_of(state_names[i]), i == STATE_RUNNING);
    for (size_t i = 0; i < TKL_WAIT_REASONS; i++)
        kernel->reasons[i] = tkl_builder_intern_text(builder, reason_names[i]);
    return kernel;
}

void tkl_windows_finish(struct tkl_windows *kernel)
{
    if (!kernel)
        return;
    tkl_scheduler_finish(kernel->scheduler);
    tkl_windows_finish_io(kernel);
    tkl_map_deinit(&kernel->page_tracks);
    free(kernel);
}

int64_t tkl_windows_thread(struct tkl_windows *kernel, int64_t tid)
{
    if (TKL_LIKELY(tid != TKL_ERASED_TID))
        return tkl_identify_tid(kernel->tids, tid);
    if (kernel->anonymous_utid == TKL_NONE) {
        kernel->anonymous_utid = tkl_identify_thread(kernel->builder, TKL_NONE, tid);
        tkl_builder_thread(kernel->builder, kernel->anonymous_utid)->name =
            tkl_builder_intern_text(kernel->builder, "Anonymous");
    }
    return kernel->anonymous_utid;
}

void tkl_windows_switch(struct tkl_windows *kernel, const struct tkl_windows_switch *event)
{
    struct tkl_switch change = {event->ts, event->cpu, .priority = event->new_priority};
    change.from_utid = event->old_tid == TKL_NONE
                           ? tkl_scheduler_running(kernel->scheduler, event->cpu)
                           : tkl_windows_thread(kernel, event->old_tid);
    change.to_utid = tkl_windows_thread(kernel, event->new_tid);
    if (event->old_state < TKL_WINDOWS_STATES)
        change.state = kernel->states[event->old_state];
    else
        tkl_builder_count(kernel->builder, &tkl_stat_invalid_state, 1);
    tkl_scheduler_switch(kernel->scheduler, &change);
    uint64_t reason = event->wait_reason;
    if (change.state == kernel->states[STATE_WAITING])
        tkl_scheduler_explain(kernel->scheduler, change.from_utid, is_io_wait(reason),
                              reason < TKL_WAIT_REASONS ? kernel->reasons[reason] : 0);
}

void tkl_windows_ready(struct tkl_windows *kernel, int64_t ts, uint32_t cpu, int64_t tid,
                       int64_t waker_tid, enum tkl_cpu_context context)
{
    int64_t waker = waker_tid == TKL_NONE ? tkl_scheduler_running(kernel->scheduler, cpu)
                                          : tkl_windows_thread(kernel, waker_tid);
    tkl_scheduler_wake(kernel->scheduler, ts, tkl_windows_thread(kernel, tid), waker, context);
}

void tkl_windows_lost(struct tkl_windows *kernel, uint32_t cpu)
{
    tkl_scheduler_lose(kernel->scheduler, cpu);
}
