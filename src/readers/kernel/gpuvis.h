// Markers in gpuvis's dialect: free text, with tokens such as `lduration=-500` that make it a zone.
#pragma once

#include "base/buffer.h"
#include "readers/kernel/markers.h"

// Set `markers`, whose tracks the zones share, and leave the rest zero.
struct tkl_gpuvis {
    struct tkl_markers *markers;
    struct tkl_buffer name;
    TKL_ARRAY(struct tkl_gpuvis_pair) pairs;
    size_t first_free;         // index + 1, as are the maps' values
    struct tkl_map open;       // begins, by ctx and utid
    struct tkl_map newest;     // by ctx: the latest begin that no end has claimed
    struct tkl_map early_ends; // by ctx: an end that found no begin
    bool has_lost;
    bool needs_token;
};

// Call it before the markers finish.
void tkl_gpuvis_finish(struct tkl_gpuvis *gpuvis);

// Markers come in order of time. `utid` wrote this one. With no token, `NAME: NUMBER` is a counter
// and other text an instant, unless `needs_token`. False for text that is not taken.
bool tkl_gpuvis_add(struct tkl_gpuvis *gpuvis, int64_t ts, int64_t utid, struct tkl_str text);

// Events were lost, so every begin that waits for its end stays unfinished.
void tkl_gpuvis_lose(struct tkl_gpuvis *gpuvis, int64_t ts);
