#include "readers/json/arguments.h"

#include "base/decimal.h"

const struct tkl_stat tkl_json_stat_dropped_arguments = {
    "json_dropped_arguments", TKL_DATA_LOSS,
    "arguments with a key of over 1024 bytes, or past the first million of an event"};

void tkl_json_arguments_deinit(struct tkl_json_arguments *arguments)
{
    tkl_buffer_deinit(&arguments->packed);
    tkl_buffer_deinit(&arguments->path);
}

static void flatten(struct tkl_json_arguments *arguments, struct tkl_local_names *names,
                    struct tkl_json_scanner *in)
{
    struct tkl_buffer *path = &arguments->path;
    size_t parent_size = path->size;
    char first = tkl_json_peek(in);
    if (parent_size > TKL_JSON_MAX_KEY_BYTES || arguments->count == TKL_JSON_MAX_ARGUMENTS) {
        tkl_json_skip(in);
        arguments->dropped++;
    } else if (first == '{') {
        for (bool more = tkl_json_enter(in, '}'); more; more = tkl_json_next(in, '}')) {
            path->size = parent_size;
            tkl_buffer_put_u8(path, '.');
            tkl_buffer_put_str(path, tkl_json_key(in));
            flatten(arguments, names, in);
        }
    } else if (first == '[') {
        uint64_t index = 0;
        for (bool more = tkl_json_enter(in, ']'); more; more = tkl_json_next(in, ']')) {
            path->size = parent_size;
            tkl_buffer_put_u8(path, '[');
            tkl_decimal_put_uint(path, index++);
            tkl_buffer_put_u8(path, ']');
            flatten(arguments, names, in);
        }
    } else {
        struct tkl_arg arg = tkl_json_scalar(in);
        arg.key = tkl_local_names_add(names, tkl_buffer_str(path));
        tkl_args_put(&arguments->packed, arg);
        arguments->count++;
    }
}

void tkl_json_arguments_add(struct tkl_json_arguments *arguments, struct tkl_local_names *names,
                            struct tkl_str root, struct tkl_json_scanner *in)
{
    arguments->path.size = arguments->count = 0;
    tkl_buffer_put_str(&arguments->path, root);
    flatten(arguments, names, in);
    arguments->packed.failed |= arguments->path.failed;
}
