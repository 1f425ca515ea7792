// A track's spans while they wait to be sorted. spans.c stores them and span_nesting.c turns them
// into zones.
#pragma once

#include "model/builder_state.h"
#include "model/spans.h"

// How far down the stack an end looks for its name, so that stray ends stay cheap.
#define TKL_DEEPEST_SEARCH 1024
#define TKL_FOLLOWED_DEPTH 63

struct tkl_span_writer {
    struct tkl_writer base;
    struct tkl_sorter edges; // all but wholes
    struct tkl_sorter wholes;
    struct tkl_sorter overlaps;
    struct tkl_sort_key latest_whole; // or a shorter one of its time that came just before it
    // While edges come in order, and each named end is the innermost zone's, names can be ignored.
    bool has_named_end, is_out_of_order, ends_outer_zone;
    int64_t latest_edge_ts;
    size_t depth;
    tkl_name_id open[TKL_FOLLOWED_DEPTH + 1]; // the last is written and never read
};

// A span as a record holds it. Its marks are unaligned, so they are bytes here.
struct tkl_stored_span {
    enum tkl_span_type type;
    int64_t ts, dur;
    tkl_name_id name;
    struct tkl_str args, marks;
};

// Longer wholes of one time come first, and of those the one with the lower `rank`.
void tkl_span_store(struct tkl_sorter *sorter, const struct tkl_stored_span *span, size_t rank);
bool tkl_span_next(struct tkl_sorter *sorter, struct tkl_stored_span *span);
// Takes begins and ends with no arguments or marks, as tkl_zones_append wants them, for as long as
// that is quick. Returns how many, which may always be 0.
size_t tkl_span_next_bare(struct tkl_sorter *sorter, int64_t *times, tkl_name_id *names,
                          size_t most);

// As tkl_sorter_forget and tkl_sorter_share, for a whole track.
void tkl_spans_forget(struct tkl_span_writer *spans, int64_t ts);
bool tkl_spans_share(struct tkl_builder *builder, struct tkl_span_writer *spans);

// Turns begins and ends into wholes.
void tkl_spans_pair(struct tkl_span_writer *spans);
