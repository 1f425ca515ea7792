// Describes processes, threads and tracks, under ids that Perfetto can tell apart.
#pragma once

#include "export/perfetto/piece.h"

// A uuid is one of these and a number.
enum tkl_pf_uuid_kind {
    TKL_PF_OF_PROCESS = 1,
    TKL_PF_OF_THREAD,
    TKL_PF_OF_TRACK,
    TKL_PF_OF_CPU,
    TKL_PF_OF_LONE_ZONE,
    TKL_PF_OF_DEEP_ZONES,
    TKL_PF_OF_FRAMES,
    TKL_PF_OF_LOG,
};

static inline uint64_t tkl_pf_uuid(enum tkl_pf_uuid_kind kind, int64_t number)
{
    return (uint64_t)number << 4 | kind;
}

// Fills in the plan's `pids`, `tids` and `uuids`, and writes the descriptors.
void tkl_pf_write_catalog(struct tkl_pf_plan *plan, struct tkl_pf_piece *piece);

// Both are 0, as for the idle thread, if there is no such thread.
int32_t tkl_pf_tid(const struct tkl_pf_plan *plan, int64_t utid);
int32_t tkl_pf_pid_of_thread(const struct tkl_pf_plan *plan, int64_t utid);

// The uuid of the thread, else of the process, else 0.
uint64_t tkl_pf_owner(const struct tkl_pf_plan *plan, int64_t utid, int64_t upid);

// These two describe a track that the model does not have, once in a piece. `description` tells our
// reader what the events on it stand for.
void tkl_pf_add_track(struct tkl_pf_piece *piece, uint64_t uuid, uint64_t parent_uuid,
                      struct tkl_str name, const char *description);
void tkl_pf_add_track_beside(struct tkl_pf_piece *piece, uint64_t uuid, int64_t track_id,
                             const char *name);
