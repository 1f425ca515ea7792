#include "record/linux/perf/attach.h"

#include <errno.h>
#include <inttypes.h>

#include "os/clock.h"
#include "record/linux/proc.h"

#define STARTING_NS 5000000 // a thread is in /proc a little before its record is written
#define FIRST_WORK_NS 20000000

static const struct tkl_stat not_attached = {
    "perf_threads_not_attached", TKL_DATA_LOSS,
    "running threads that have no context switches or samples, as the kernel refused them"};

struct tkl_perf_request {
    int64_t pid, due_ts;
    struct tkl_proc_ids waiting;
    bool has_attached; // some, which may have started others just before
};

void tkl_perf_attacher_deinit(struct tkl_perf_attacher *attacher)
{
    for (size_t i = 0; i < attacher->requests.count; i++)
        free(attacher->requests.items[i].waiting.list.items);
    free(attacher->requests.items);
}

static void list_threads(struct tkl_perf_attacher *attacher, struct tkl_perf_request *request)
{
    tkl_builder_allocated(attacher->live->builder,
                          tkl_proc_list_threads(request->pid, &request->waiting));
    bool may_inherit = attacher->session->watchers.count > 0;
    request->due_ts = may_inherit ? tkl_monotonic_ns() + STARTING_NS : 0;
    request->has_attached = false;
}

static void complain(struct tkl_perf_attacher *attacher, int64_t pid, int error)
{
    tkl_builder_report(attacher->live->builder, &not_attached, 1, TKL_NO_OFFSET,
                       "process %" PRId64 ": %s", pid, strerror(error));
    if (!attacher->has_complained)
        tkl_record_notify(
            attacher->options,
            "recording without context switches and stack samples of process %" PRId64
            "; to allow it, %s",
            pid, error == EACCES || error == EPERM ? "run as root" : tkl_perf_remedy(error));
    attacher->has_complained = true;
}

static void attach(struct tkl_perf_attacher *attacher, struct tkl_perf_request *request,
                   int64_t tid)
{
    if (tkl_map_get(&attacher->live->comm_of, (uint64_t)tid, 0))
        return;
    int error = tkl_perf_session_watch(attacher->session, tid);
    if (error == ESRCH)
        return;
    if (error)
        complain(attacher, request->pid, error);
    request->has_attached |= !error;
    tkl_perf_live_meet(attacher->live, request->pid, tid);
}

void tkl_perf_attacher_work(struct tkl_perf_attacher *attacher, int64_t settled_ts,
                            int64_t deadline_ns)
{
    for (size_t i = attacher->requests.count; i--;) {
        struct tkl_perf_request *request = &attacher->requests.items[i];
        if (request->due_ts > settled_ts)
            continue;
        while (request->waiting.list.count) {
            attach(attacher, request, request->waiting.list.items[--request->waiting.list.count]);
            if (tkl_monotonic_ns() > deadline_ns)
                return;
        }
        if (request->has_attached) {
            list_threads(attacher, request);
        } else {
            free(request->waiting.list.items);
            *request = attacher->requests.items[--attacher->requests.count];
        }
    }
}

void tkl_perf_attacher_request(struct tkl_perf_attacher *attacher, int64_t pid)
{
    if (!tkl_array_push(&attacher->requests, (struct tkl_perf_request){pid})) {
        tkl_builder_allocated(attacher->live->builder, false);
        return;
    }
    list_threads(attacher, &attacher->requests.items[attacher->requests.count - 1]);
    tkl_perf_attacher_work(attacher, 0, tkl_monotonic_ns() + FIRST_WORK_NS);
}
