// The columns of `args`, which EXTRACT_ARG reads too.
#pragma once

// clang-format off
#define TKL_ARGS_COLUMNS(X) \
    X(id, INT) X(arg_set_id, INT) X(key, NAME) X(flat_key, BOXED_TEXT) X(int_value, BOXED_INT) \
    X(real_value, REAL) X(string_value, BOXED_TEXT) X(value_type, BOXED_TEXT) \
    X(display_value, BOXED_TEXT)
// clang-format on

#define TKL_ARGS_NUMBER(name, type) TKL_ARGS_##name,
enum {
    TKL_ARGS_COLUMNS(TKL_ARGS_NUMBER) TKL_ARGS_COLUMN_COUNT
};
