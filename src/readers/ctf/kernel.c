#include "readers/ctf/kernel.h"

#include "model/identity.h"

#define OPERAND(index) tkl_ctf_operand(batch, event, index)
#define ID(index) TKL_MAX((int32_t)OPERAND(index), -1)
#define NAME(index) tkl_ctf_name(batch, event, index)

enum {
    LTTNG_PRIORITY_BIAS = 100,
};

// Linux 4.14 renumbered the states that it reports, but lttng-modules went on writing the task's
// own bits for some releases more. These are no valid numbers of the new kind.
static tkl_state_id state_of(struct tkl_linux *kernel, uint64_t bits, bool is_lttng)
{
    const char *letters = !is_lttng        ? NULL
                          : bits == 0x1000 ? "R+"
                          : bits == 0x402  ? "I"
                          : bits == 0x102  ? "D"
                                           : NULL;
    return letters ? tkl_linux_state_named(kernel, tkl_str_of(letters))
                   : tkl_linux_state(kernel, bits);
}

static void add_switch(struct tkl_linux *kernel, const struct tkl_ctf_batch *batch,
                       const struct tkl_ctf_event *event)
{
    bool is_lttng = batch->trace->is_lttng;
    struct tkl_linux_origin origin = {event->ts, (uint32_t)event->cpu, ID(0)};
    struct tkl_linux_switch change = {state_of(kernel, (uint64_t)OPERAND(2), is_lttng), ID(3),
                                      (int32_t)OPERAND(5) + (is_lttng ? LTTNG_PRIORITY_BIAS : 0),
                                      NAME(1), NAME(4)};
    tkl_linux_switch(kernel, &origin, &change);
}

static void add_fork(struct tkl_linux *kernel, struct tkl_builder *builder,
                     const struct tkl_ctf_batch *batch, const struct tkl_ctf_event *event)
{
    struct tkl_linux_origin origin = {event->ts, (uint32_t)event->cpu, ID(0)};
    int64_t tid = ID(1), parent_pid = ID(3), pid = ID(4);
    if (pid == TKL_NONE) { // nothing tells a thread from a process
        tkl_thread_started(builder, event->ts, TKL_NONE, tid);
        tkl_linux_thread(kernel, tid, NAME(2));
        return;
    }
    if (parent_pid > 0)
        tkl_identify_thread(builder, parent_pid, origin.tid);
    tkl_linux_task_new(kernel, &origin, tid, NAME(2), pid == tid ? 0 : TKL_CLONE_THREAD);
}

// One of those that were alive when recording began.
static void add_task(struct tkl_linux *kernel, struct tkl_builder *builder,
                     const struct tkl_ctf_batch *batch, const struct tkl_ctf_event *event)
{
    int64_t tid = ID(0), pid = ID(2), parent_pid = ID(3);
    if (tid <= 0 || pid <= 0)
        return;
    tkl_identify_thread(builder, pid, tid);
    tkl_linux_thread(kernel, tid, NAME(1));
    if (parent_pid > 0 && pid == tid) {
        int64_t parent = tkl_identify_process(builder, parent_pid);
        tkl_builder_process(builder, tkl_identify_process(builder, pid))->parent_upid = parent;
    }
}

void tkl_ctf_kernel_event(struct tkl_linux *kernel, struct tkl_builder *builder,
                          const struct tkl_ctf_batch *batch, const struct tkl_ctf_event *event)
{
    struct tkl_linux_origin origin = {event->ts, (uint32_t)event->cpu, event->tid};
    switch (event->class->sense->meaning) {
    case TKL_CTF_SWITCH:
        add_switch(kernel, batch, event);
        break;
    case TKL_CTF_WAKING:
        tkl_linux_waking(kernel, &origin, ID(0), NAME(1));
        break;
    case TKL_CTF_WAKEUP:
        tkl_linux_wakeup(kernel, event->ts, ID(0), NAME(1));
        break;
    case TKL_CTF_WAKEUP_NEW:
        tkl_linux_wakeup_new(kernel, &origin, ID(0), NAME(1));
        break;
    case TKL_CTF_FORK:
        add_fork(kernel, builder, batch, event);
        break;
    case TKL_CTF_FREE:
        tkl_linux_task_free(kernel, event->ts, ID(0));
        break;
    case TKL_CTF_TASK:
        add_task(kernel, builder, batch, event);
        break;
    case TKL_CTF_FREQUENCY:
        tkl_linux_cpu_frequency(kernel, event->ts, (uint32_t)OPERAND(0), (uint64_t)OPERAND(1));
        break;
    case TKL_CTF_IDLE:
        tkl_linux_cpu_idle(kernel, event->ts, (uint32_t)OPERAND(0), (uint32_t)OPERAND(1));
        break;
    default:
        break;
    }
}
