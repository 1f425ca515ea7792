// The inside of a tkl_linux, for the files that implement it.
#pragma once

#include "base/buffer.h"
#include "model/identity.h"
#include "readers/kernel/gpuvis.h"
#include "readers/kernel/linux.h"

#define TKL_STATE_BITS 13 // of prev_state, that any kernel gives a meaning

struct tkl_fence_timeline {
    int64_t track;
    uint32_t pending, first_seqno;
};

struct tkl_linux {
    struct tkl_builder *builder;
    struct tkl_scheduler *scheduler;
    struct tkl_tid_cache *tids;
    struct tkl_markers markers;
    struct tkl_gpuvis gpuvis;
    struct tkl_row_writer *events;
    struct tkl_buffer args;

    TKL_ARRAY(tkl_name_id) comms; // by utid: the kernel's latest name for it
    TKL_ARRAY(struct tkl_birth) births;
    bool has_wakings;

    unsigned version; // 414 for 4.14, or 0
    tkl_state_id state_of_bits[1 << TKL_STATE_BITS];
    struct tkl_map state_of_letters;

    struct tkl_map device_tracks; // by kind and number
    struct tkl_map timeline_of;   // by context
    TKL_ARRAY(struct tkl_fence_timeline) timelines;
};
