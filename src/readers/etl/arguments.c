#include "readers/etl/arguments.h"

#include "base/text.h"

static TKL_COLD tkl_name_id make_key(struct tkl_builder *builder, struct tkl_etl_scope parent,
                                     struct tkl_str name)
{
    if (!parent.key)
        return tkl_builder_intern(builder, name);
    struct tkl_str path = tkl_builder_text(builder, parent.key);
    if (parent.is_array)
        return tkl_builder_intern_printf(builder, "%.*s[%u]", TKL_STR_ARGS(path), parent.count);
    return tkl_builder_intern_printf(builder, "%.*s.%.*s", TKL_STR_ARGS(path), TKL_STR_ARGS(name));
}

static tkl_name_id next_key(struct tkl_etl_arguments *args, struct tkl_str name)
{
    struct tkl_etl_scope *parent = &args->scopes[args->depth];
    uint64_t own = parent->is_array ? parent->count : tkl_str_hash(name);
    tkl_name_id key = (tkl_name_id)tkl_map_get(&args->keys, parent->key, own);
    if (!key) {
        key = make_key(args->builder, *parent, name);
        tkl_builder_allocated(args->builder, tkl_map_set(&args->keys, parent->key, own, key));
    }
    parent->count++;
    return key;
}

static void put_hex(struct tkl_buffer *set, tkl_name_id key, struct tkl_str bytes)
{
    struct tkl_buffer hex = {0};
    tkl_text_put_hex(&hex, bytes);
    tkl_args_put(set, (struct tkl_arg){key, TKL_ARG_TYPE_TEXT, .text = tkl_buffer_str(&hex)});
    set->failed |= hex.failed;
    tkl_buffer_deinit(&hex);
}

static void on_field(struct tkl_record_sink *sink, const struct tkl_dump_field *field)
{
    static const enum tkl_arg_type arg_types[] = {
        [TKL_FIELD_NULL] = TKL_ARG_TYPE_NULL,  [TKL_FIELD_BOOL] = TKL_ARG_TYPE_BOOL,
        [TKL_FIELD_INT] = TKL_ARG_TYPE_INT,    [TKL_FIELD_UINT] = TKL_ARG_TYPE_UINT,
        [TKL_FIELD_FLOAT] = TKL_ARG_TYPE_REAL, [TKL_FIELD_REAL] = TKL_ARG_TYPE_REAL,
        [TKL_FIELD_TEXT] = TKL_ARG_TYPE_TEXT,
    };
    struct tkl_etl_arguments *args = (struct tkl_etl_arguments *)sink;
    if (field->type == TKL_FIELD_CLOSE) {
        args->depth--;
        return;
    }
    tkl_name_id key = next_key(args, field->key);
    if (field->type == TKL_FIELD_OBJECT || field->type == TKL_FIELD_ARRAY)
        args->scopes[++args->depth] = (struct tkl_etl_scope){key, field->type == TKL_FIELD_ARRAY};
    else if (field->type == TKL_FIELD_BYTES)
        put_hex(&args->set, key, field->text);
    else // text is the widest member of both unions
        tkl_args_put(&args->set,
                     (struct tkl_arg){key, arg_types[field->type], .text = field->text});
}

void tkl_etl_arguments_init(struct tkl_etl_arguments *args, struct tkl_builder *builder)
{
    *args = (struct tkl_etl_arguments){{.field = on_field}, {&args->sink}, builder};
}

void tkl_etl_arguments_deinit(struct tkl_etl_arguments *args)
{
    tkl_builder_allocated(args->builder, !args->set.failed && !args->out.text.failed);
    tkl_buffer_deinit(&args->set);
    tkl_buffer_deinit(&args->out.text);
    tkl_map_deinit(&args->keys);
}
