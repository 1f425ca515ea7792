// The jobs that Linux's drivers run on GPUs, and the refreshes of displays. Pass events in order of
// time. A job is a zone on a track of its ring's queue, then one on the ring's own track; a flow
// leads to each from an instant on the thread that submitted it.
#pragma once

#include "model/builder.h"

#define TKL_MAX_GPU_JOBS 65536 // a job is given up as unfinished once so many later ones have come

// Drivers have several names for a job, and each event gives some of them.
enum tkl_gpu_key {
    TKL_GPU_BY_FENCE,   // the context and sequence number of the fence that tells of its end
    TKL_GPU_BY_ADDRESS, // of that fence, which a later job may have too
};

struct tkl_gpu_job {
    enum tkl_gpu_key by;
    uint64_t fence;              // from tkl_gpu_fence, or an address
    int64_t id;                  // its number on the ring, or TKL_NONE
    struct tkl_str ring, device; // either may be empty
};

// Some events have only the low 32 bits of each.
static inline uint64_t tkl_gpu_fence(uint64_t context, uint64_t seqno)
{
    return context << 32 | (uint32_t)seqno;
}

// NULL when memory runs out.
struct tkl_gpu *tkl_gpu_create(struct tkl_builder *builder);
// Writes the jobs that have not finished, and frees `gpu`.
void tkl_gpu_finish(struct tkl_gpu *gpu);

// A driver and the DRM scheduler may both tell of each step of one job. `utid` may be TKL_NONE.
void tkl_gpu_submit(struct tkl_gpu *gpu, int64_t ts, int64_t utid, const struct tkl_gpu_job *event);
// The ring has the job, and starts it when the one before it is done.
void tkl_gpu_hand_over(struct tkl_gpu *gpu, int64_t ts, const struct tkl_gpu_job *event);
// False if the fence belongs to no job; it is then forgotten.
bool tkl_gpu_signal(struct tkl_gpu *gpu, int64_t ts, enum tkl_gpu_key by, uint64_t fence);

// Events were lost, so every job under way stays unfinished.
void tkl_gpu_lose(struct tkl_gpu *gpu);

void tkl_gpu_vblank(struct tkl_gpu *gpu, int64_t ts, uint32_t crtc, uint32_t sequence);
