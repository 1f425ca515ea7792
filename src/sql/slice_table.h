// The columns of `slice`.
#pragma once

// Those that begin with `_` are hidden. `_rows` is 1 and those after it repeat `dur` and
// `self_dur`, except in a row that stands for many: see totals.h.
// clang-format off
#define TKL_SLICE_COLUMNS(X) \
    X(id, INT) X(ts, INT) X(dur, INT) X(track_id, INT) X(name, NAME) X(category, NAME) \
    X(depth, INT) X(parent_id, OPTIONAL) X(arg_set_id, OPTIONAL) X(self_dur, OPTIONAL) \
    X(end_ts, INT) X(source_file, NAME) X(source_line, OPTIONAL) \
    X(_end, INT) X(_rows, INT) X(_sum_dur, INT) X(_min_dur, INT) X(_max_dur, INT) \
    X(_sum_self_dur, OPTIONAL) X(_min_self_dur, OPTIONAL) X(_max_self_dur, OPTIONAL)
// clang-format on

#define TKL_SLICE_NUMBER(name, type) TKL_SLICE_##name,
enum {
    TKL_SLICE_COLUMNS(TKL_SLICE_NUMBER) TKL_SLICE_COLUMN_COUNT
};
