#include "export/perfetto/tracks.h"

#include <stdio.h>

#define FIRST_SPARE_ID 1000000000 // far past the ids that systems hand out
#define MAX_ANCESTORS 8           // Perfetto refuses a deep tree

enum {
    PACKET_TRACK = 60,
    CATALOG_SEQUENCE = 2, // a thread's descriptor makes it the writer of its sequence
    TRACK_UUID = 1,
    TRACK_NAME = 2,
    TRACK_PROCESS = 3,
    TRACK_THREAD = 4,
    TRACK_PARENT = 5,
    TRACK_COUNTER = 8,
    TRACK_DESCRIPTION = 14,
    OWNER_PID = 1,
    PROCESS_CMDLINE = 2,
    PROCESS_NAME = 6,
    THREAD_TID = 2,
    THREAD_NAME = 5,
    COUNTER_UNIT_NAME = 6,
};

// Kernel events name a thread by its tid alone, and Perfetto takes a pid to be its first thread's
// tid too. So both are numbered from one space.
struct numbering {
    struct tkl_pf_piece *piece;
    struct tkl_map holders; // index + 1, by id and by the kind of row
    int32_t spare;
};

static int64_t holder(const struct numbering *ids, enum tkl_kind kind, int64_t id)
{
    return (int64_t)tkl_map_get(&ids->holders, (uint64_t)id, kind) - 1;
}

static int32_t claim(struct numbering *ids, enum tkl_kind kind, size_t row, int64_t id, bool usable)
{
    if (!usable || id <= 0 || id > INT32_MAX || holder(ids, kind, id) != TKL_NONE) {
        ids->piece->losses[TKL_PF_LOST_IDS] += id != TKL_NONE;
        do
            id = ids->spare++;
        while (holder(ids, TKL_KIND_PROCESS, id) != TKL_NONE ||
               holder(ids, TKL_KIND_THREAD, id) != TKL_NONE);
    }
    tkl_pf_allocated(ids->piece, tkl_map_set(&ids->holders, (uint64_t)id, kind, row + 1));
    return (int32_t)id;
}

static void number_owners(struct tkl_pf_plan *plan, struct tkl_pf_piece *piece)
{
    struct numbering ids = {piece, .spare = FIRST_SPARE_ID};
    for (size_t upid = TKL_IDLE + 1; upid < plan->pids.count; upid++) {
        const struct tkl_process *row = tkl_trace_row(plan->trace, TKL_KIND_PROCESS, (int64_t)upid);
        plan->pids.items[upid] = claim(&ids, TKL_KIND_PROCESS, upid, row->pid, true);
    }
    for (size_t utid = TKL_IDLE + 1; utid < plan->tids.count; utid++) {
        const struct tkl_thread *row = tkl_trace_row(plan->trace, TKL_KIND_THREAD, (int64_t)utid);
        int64_t namesake = holder(&ids, TKL_KIND_PROCESS, row->tid);
        bool usable = namesake == TKL_NONE || row->upid == TKL_NONE || row->upid == namesake;
        plan->tids.items[utid] = claim(&ids, TKL_KIND_THREAD, utid, row->tid, usable);
    }
    tkl_map_deinit(&ids.holders);
}

int32_t tkl_pf_tid(const struct tkl_pf_plan *plan, int64_t utid)
{
    return (uint64_t)utid < plan->tids.count ? plan->tids.items[utid] : 0;
}

// A thread must have a process, so one with none is its own.
int32_t tkl_pf_pid_of_thread(const struct tkl_pf_plan *plan, int64_t utid)
{
    const struct tkl_thread *thread = tkl_trace_row(plan->trace, TKL_KIND_THREAD, utid);
    return thread && (uint64_t)thread->upid < plan->pids.count ? plan->pids.items[thread->upid]
                                                               : tkl_pf_tid(plan, utid);
}

// The idle thread and its process have rows even in a trace that never mentions them.
static bool has_thread(const struct tkl_pf_plan *plan, int64_t utid)
{
    const struct tkl_thread *thread = tkl_trace_row(plan->trace, TKL_KIND_THREAD, utid);
    return thread && (utid != TKL_IDLE || thread->tid != TKL_NONE);
}

static bool has_process(const struct tkl_pf_plan *plan, int64_t upid)
{
    const struct tkl_process *process = tkl_trace_row(plan->trace, TKL_KIND_PROCESS, upid);
    return process && (upid != TKL_IDLE || process->pid != TKL_NONE);
}

uint64_t tkl_pf_owner(const struct tkl_pf_plan *plan, int64_t utid, int64_t upid)
{
    if (has_thread(plan, utid))
        return tkl_pf_uuid(TKL_PF_OF_THREAD, utid);
    return has_process(plan, upid) ? tkl_pf_uuid(TKL_PF_OF_PROCESS, upid) : 0;
}

static struct tkl_pf_packet open_track(struct tkl_buffer *out, uint64_t uuid, uint64_t parent_uuid)
{
    struct tkl_pf_packet packet = {tkl_pb_open(out, TKL_PF_PACKET)};
    tkl_pb_uint(out, TKL_PF_PACKET_SEQUENCE, CATALOG_SEQUENCE);
    packet.inner = tkl_pb_open(out, PACKET_TRACK);
    tkl_pb_uint(out, TRACK_UUID, uuid);
    if (parent_uuid)
        tkl_pb_uint(out, TRACK_PARENT, parent_uuid);
    return packet;
}

static void describe_process(struct tkl_pf_piece *piece, int64_t upid)
{
    const struct tkl_process *process = tkl_trace_row(piece->plan->trace, TKL_KIND_PROCESS, upid);
    struct tkl_pf_packet packet = open_track(&piece->out, tkl_pf_uuid(TKL_PF_OF_PROCESS, upid), 0);
    size_t start = tkl_pb_open(&piece->out, TRACK_PROCESS);
    tkl_pb_int(&piece->out, OWNER_PID, piece->plan->pids.items[upid]);
    tkl_pf_name(piece, PROCESS_CMDLINE, process->cmdline);
    tkl_pf_name(piece, PROCESS_NAME, process->name);
    tkl_pb_close(&piece->out, start);
    tkl_pf_close(piece, packet);
}

static void describe_thread(struct tkl_pf_piece *piece, int64_t utid)
{
    const struct tkl_thread *thread = tkl_trace_row(piece->plan->trace, TKL_KIND_THREAD, utid);
    struct tkl_pf_packet packet = open_track(&piece->out, tkl_pf_uuid(TKL_PF_OF_THREAD, utid), 0);
    size_t start = tkl_pb_open(&piece->out, TRACK_THREAD);
    tkl_pb_int(&piece->out, OWNER_PID, tkl_pf_pid_of_thread(piece->plan, utid));
    tkl_pb_int(&piece->out, THREAD_TID, tkl_pf_tid(piece->plan, utid));
    tkl_pf_name(piece, THREAD_NAME, thread->name);
    tkl_pb_close(&piece->out, start);
    tkl_pf_close(piece, packet);
}

void tkl_pf_add_track(struct tkl_pf_piece *piece, uint64_t uuid, uint64_t parent_uuid,
                      struct tkl_str name, const char *description)
{
    uint64_t iid;
    if (!tkl_pf_is_new(piece, 0, uuid, &iid))
        return;
    struct tkl_pf_packet packet = open_track(&piece->out, uuid, parent_uuid);
    tkl_pf_text(piece, TRACK_NAME, name);
    if (description)
        tkl_pf_text(piece, TRACK_DESCRIPTION, tkl_str_of(description));
    tkl_pf_close(piece, packet);
}

static uint64_t owner_of(struct tkl_pf_piece *piece, const struct tkl_track *track)
{
    uint64_t uuid = tkl_pf_owner(piece->plan, track->utid, track->upid);
    if (uuid || track->cpu == TKL_NONE)
        return uuid;
    char name[32];
    snprintf(name, sizeof name, "CPU %lld", (long long)track->cpu);
    uuid = tkl_pf_uuid(TKL_PF_OF_CPU, track->cpu);
    tkl_pf_add_track(piece, uuid, 0, tkl_str_of(name), NULL);
    return uuid;
}

void tkl_pf_add_track_beside(struct tkl_pf_piece *piece, uint64_t uuid, int64_t track_id,
                             const char *name)
{
    const struct tkl_track *track = tkl_trace_row(piece->plan->trace, TKL_KIND_TRACK, track_id);
    tkl_pf_add_track(piece, uuid, owner_of(piece, track), tkl_str_of(name), NULL);
}

// Whether the track's ancestors are few, and leave it with the same owner.
static bool keeps_parent(struct tkl_trace *trace, const struct tkl_track *track)
{
    const struct tkl_track *above = track;
    for (int count = 0; count <= MAX_ANCESTORS; count++) {
        if (!(above = tkl_trace_row(trace, TKL_KIND_TRACK, above->parent_id)))
            return count > 0;
        if (above->is_counter || above->utid != track->utid || above->upid != track->upid)
            break;
    }
    return false;
}

static void describe_track(struct tkl_pf_piece *piece, const struct tkl_track *track, uint64_t uuid)
{
    const struct tkl_pf_plan *plan = piece->plan;
    uint64_t parent = keeps_parent(plan->trace, track) ? plan->uuids.items[track->parent_id]
                                                       : owner_of(piece, track);
    struct tkl_pf_packet packet = open_track(&piece->out, uuid, parent);
    tkl_pf_name(piece, TRACK_NAME, track->name);
    if (track->is_counter) {
        size_t start = tkl_pb_open(&piece->out, TRACK_COUNTER);
        tkl_pf_name(piece, COUNTER_UNIT_NAME, track->unit);
        tkl_pb_close(&piece->out, start);
    }
    tkl_pf_close(piece, packet);
}

void tkl_pf_write_catalog(struct tkl_pf_plan *plan, struct tkl_pf_piece *piece)
{
    size_t processes, threads, count;
    tkl_trace_table(plan->trace, TKL_KIND_PROCESS, &processes);
    tkl_trace_table(plan->trace, TKL_KIND_THREAD, &threads);
    const struct tkl_track *tracks = tkl_trace_table(plan->trace, TKL_KIND_TRACK, &count);
    if (!tkl_pf_allocated(piece, tkl_array_extend(&plan->pids, processes) &&
                                     tkl_array_extend(&plan->tids, threads) &&
                                     tkl_array_extend(&plan->uuids, count)))
        return;
    number_owners(plan, piece);
    for (int64_t upid = 0; upid < (int64_t)processes; upid++)
        if (has_process(plan, upid))
            describe_process(piece, upid);
    for (int64_t utid = 0; utid < (int64_t)threads; utid++)
        if (has_thread(plan, utid))
            describe_thread(piece, utid);
    // A thread's first track with no name is the one that its descriptor stands for.
    for (size_t i = 0; i < count; i++) {
        uint64_t iid, own = tkl_pf_owner(plan, tracks[i].utid, TKL_NONE);
        bool is_own =
            own && !tracks[i].name && !tracks[i].is_counter && tkl_pf_is_new(piece, 0, own, &iid);
        plan->uuids.items[i] = is_own ? own : tkl_pf_uuid(TKL_PF_OF_TRACK, (int64_t)i);
    }
    for (size_t i = 0; i < count; i++)
        if (plan->uuids.items[i] == tkl_pf_uuid(TKL_PF_OF_TRACK, (int64_t)i))
            describe_track(piece, &tracks[i], plan->uuids.items[i]);
}
