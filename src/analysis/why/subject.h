// What is to be explained: a frame or a zone.
#pragma once

#include "analysis/why/account.h"

struct tkl_subject {
    int64_t ts, dur;
    int64_t utid, track_id; // the track is TKL_NONE for the thread's usual one
    int64_t number;         // a frame's, or a zone's id
    int64_t upid;           // of a frame that has no thread of its own; else TKL_NONE
    tkl_name_id name;       // a zone's; 0 for a frame
    bool is_unfinished;     // `dur` is then as much of it as the trace has
};

struct tkl_subject tkl_subject_of_frame(struct tkl_trace *trace, const struct tkl_frame *frame);
// Fails if there is no such zone.
bool tkl_subject_of_zone(struct tkl_subject *subject, struct tkl_window *window, int64_t slice_id,
                         struct tkl_error *err);

typedef TKL_ARRAY(struct tkl_subject) tkl_subjects;

// Other finished zones of that name and place, on threads like its own: all, or an even sample of a
// few thousand.
bool tkl_subject_find_peers(const struct tkl_subject *subject, struct tkl_trace *trace,
                            const struct tkl_filter *filter, tkl_subjects *peers,
                            struct tkl_error *err);

// Adds all of its time.
void tkl_subject_account(const struct tkl_subject *subject, struct tkl_window *window,
                         struct tkl_account *account);
// Makes a finished account of it alone. False when memory runs out; release it in any case.
bool tkl_account_of(struct tkl_account *account, const struct tkl_subject *subject,
                    struct tkl_window *window);
