#include "export/perfetto/annotations.h"

#define MAX_NESTING 16

enum {
    EVENT_ANNOTATION = 4,
    NAME = 10,
    DICT_ENTRY = 11,
};

static void put_value(struct tkl_pf_piece *piece, const struct tkl_arg *value)
{
    static const uint8_t fields[] = {
        [TKL_ARG_TYPE_BOOL] = 2,   [TKL_ARG_TYPE_UINT] = 3, [TKL_ARG_TYPE_INT] = 4,
        [TKL_ARG_TYPE_REAL] = 5,   [TKL_ARG_TYPE_TEXT] = 6, [TKL_ARG_TYPE_NAME] = 6,
        [TKL_ARG_TYPE_POINTER] = 7};
    uint32_t field = fields[value->type];
    if (value->type == TKL_ARG_TYPE_REAL)
        tkl_pb_fixed64(&piece->out, field, tkl_real_bits(value->real));
    else if (value->type == TKL_ARG_TYPE_TEXT)
        tkl_pf_text(piece, field, value->text);
    else if (value->type == TKL_ARG_TYPE_NAME)
        tkl_pf_name(piece, field, value->integer);
    else if (field)
        tkl_pb_int(&piece->out, field, value->integer);
}

// Perfetto makes "_" of a dot within a name, and joins nested names with dots.
void tkl_pf_annotate(struct tkl_pf_piece *piece, struct tkl_str key, const struct tkl_arg *value)
{
    size_t starts[MAX_NESTING], depth = 0;
    do {
        starts[depth] = tkl_pb_open(&piece->out, depth ? DICT_ENTRY : EVENT_ANNOTATION);
        tkl_pf_text(piece, NAME, ++depth < MAX_NESTING ? tkl_str_take(&key, '.') : key);
    } while (key.size && depth < MAX_NESTING);
    put_value(piece, value);
    while (depth)
        tkl_pb_close(&piece->out, starts[--depth]);
}

void tkl_pf_annotate_all(struct tkl_pf_piece *piece, struct tkl_str set)
{
    struct tkl_cursor in = tkl_cursor_of(set);
    for (struct tkl_arg arg; tkl_args_next(&in, &arg);) {
        struct tkl_str key = tkl_name_text(tkl_trace_name(piece->plan->trace, arg.key));
        // Every key will gain "debug.", which takes the place of another format's prefix.
        if (tkl_str_starts(key, TKL_STR("debug.")) || tkl_str_starts(key, TKL_STR("args.")))
            tkl_str_take(&key, '.');
        tkl_pf_annotate(piece, key, &arg);
    }
}
