// The text that programs write to the kernel's trace_marker, as zones and counters.
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "model/spans.h"
#include "readers/kernel/late_zones.h"
#include "readers/kernel/probe_notes.h"

// Android's atrace letters.
enum tkl_marker_type {
    TKL_MARKER_BEGIN = 'B',
    TKL_MARKER_END = 'E',
    TKL_MARKER_INSTANT = 'I',
    TKL_MARKER_COUNTER = 'C',
    TKL_MARKER_ASYNC_BEGIN = 'S',
    TKL_MARKER_ASYNC_END = 'F',
    TKL_MARKER_TRACK_BEGIN = 'G',
    TKL_MARKER_TRACK_END = 'H',
    TKL_MARKER_TRACK_INSTANT = 'N',
};

struct tkl_marker {
    enum tkl_marker_type type;
    int64_t pid; // or TKL_NONE
    struct tkl_str name, track;
    int64_t cookie;
    double value;
};

// False if the text is in no dialect that is known. The marker borrows from it.
bool tkl_marker_parse(struct tkl_str text, struct tkl_marker *marker);

// Set `builder` and leave the rest zero.
struct tkl_markers {
    struct tkl_builder *builder;
    TKL_ARRAY(struct tkl_marking_thread) threads; // by utid
    TKL_ARRAY(int64_t) inside;                    // threads that may have a zone open
    struct tkl_map open_async;                    // the id of each, by scope and cookie
    struct tkl_mark_timeline notes;
    uint64_t async_count;
    int64_t unmatched;
};

void tkl_markers_finish(struct tkl_markers *markers);

// Markers come in order of time. `utid` wrote this one.
void tkl_markers_add(struct tkl_markers *markers, int64_t ts, int64_t utid,
                     const struct tkl_marker *marker);

// A zone of another dialect, on the same track as the thread's own.
void tkl_markers_span(struct tkl_markers *markers, int64_t utid, const struct tkl_span *span);

// Mends the times of a zone that the probe wrote at its end.
void tkl_markers_place(struct tkl_markers *markers, int64_t utid, struct tkl_siblings *zone);

// Events were lost. Any thread may have run on that CPU, so every open zone stays unfinished.
void tkl_markers_lose(struct tkl_markers *markers, int64_t ts);
