// A set of arguments, packed as bytes so that it can travel with its zone or event.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "model/name.h"

// Stored in files: only ever add at the end.
enum tkl_arg_type {
    TKL_ARG_TYPE_NULL,
    TKL_ARG_TYPE_INT,
    TKL_ARG_TYPE_UINT,
    TKL_ARG_TYPE_BOOL,
    TKL_ARG_TYPE_POINTER,
    TKL_ARG_TYPE_REAL,
    TKL_ARG_TYPE_TEXT,
    TKL_ARG_TYPE_NAME, // text, as the id of a name
};

struct tkl_arg {
    tkl_name_id key; // a plain name, such as `args.size` or `Values[2]`
    enum tkl_arg_type type;
    union {
        int64_t integer; // every type but these two
        double real;
        struct tkl_str text;
    };
};

// Sets join by concatenation.
static inline void tkl_args_put(struct tkl_buffer *set, struct tkl_arg arg)
{
    tkl_buffer_put_varint(set, (uint64_t)arg.key << 4 | arg.type);
    if (arg.type == TKL_ARG_TYPE_REAL) {
        tkl_buffer_put(set, &arg.real, sizeof arg.real);
    } else if (arg.type == TKL_ARG_TYPE_TEXT) {
        tkl_buffer_put_varint(set, arg.text.size);
        tkl_buffer_put_str(set, arg.text);
    } else {
        tkl_buffer_put_varint(set, tkl_zigzag(arg.integer));
    }
}

// False at the end of the set. Where a key repeats, the last value counts.
static inline bool tkl_args_next(struct tkl_cursor *set, struct tkl_arg *arg)
{
    uint64_t head = tkl_cursor_varint(set);
    *arg = (struct tkl_arg){(tkl_name_id)(head >> 4), (enum tkl_arg_type)(head & 15), .text = {0}};
    if (arg->type == TKL_ARG_TYPE_REAL)
        arg->real = tkl_cursor_f64le(set);
    else if (arg->type == TKL_ARG_TYPE_TEXT)
        arg->text = tkl_cursor_str(set, tkl_cursor_varint(set));
    else
        arg->integer = tkl_unzigzag(tkl_cursor_varint(set));
    return !set->failed && arg->type <= TKL_ARG_TYPE_NAME;
}
