#include "model/translation.h"

#include "model/args.h"

#define UNDER_WAY UINT32_MAX // in `ids`; a row that is its own ancestor then has no parent

// As in Perfetto, a column's name says what it refers to.
static enum tkl_kind target_of(enum tkl_kind kind, const struct tkl_column *column)
{
    static const struct {
        const char *column;
        enum tkl_kind kind;
    } references[] = {
        {"utid", TKL_KIND_THREAD},          {"waker_utid", TKL_KIND_THREAD},
        {"upid", TKL_KIND_PROCESS},         {"parent_upid", TKL_KIND_PROCESS},
        {"track_id", TKL_KIND_TRACK},       {"out_track", TKL_KIND_TRACK},
        {"in_track", TKL_KIND_TRACK},       {"callsite_id", TKL_KIND_CALLSITE},
        {"frame_id", TKL_KIND_STACK_FRAME}, {"mapping", TKL_KIND_MAPPING},
    };
    if (column->type == TKL_COLUMN_NAME)
        return TKL_KIND_NAME_ROW;
    for (size_t i = 0; i < TKL_COUNT_OF(references); i++)
        if (strcmp(column->name, references[i].column) == 0)
            return references[i].kind;
    return strcmp(column->name, "parent_id") == 0 ? kind : 0;
}

bool tkl_translation_init(struct tkl_translation *translation, struct tkl_builder *builder,
                          struct tkl_trace *trace)
{
    *translation = (struct tkl_translation){builder, trace};
    bool ok = true;
    for (enum tkl_kind kind = TKL_KIND_NAME_ROW; ok && kind < TKL_KIND_COUNT; kind++) {
        const struct tkl_schema *schema = tkl_schema_of(kind);
        for (size_t i = 0; i < schema->column_count; i++) {
            struct tkl_str name = tkl_str_of(schema->columns[i].name);
            translation->targets[kind][i] = (uint8_t)target_of(kind, &schema->columns[i]);
            translation->times[kind] |=
                (uint32_t)(tkl_str_is(name, "ts") || tkl_str_ends(name, TKL_STR("_ts"))) << i;
            translation->cpus[kind] |= (uint32_t)tkl_str_is(name, "cpu") << i;
        }
        size_t count = 0;
        if (schema->shape == TKL_SHAPE_CATALOG)
            tkl_trace_table(trace, kind, &count);
        ok = tkl_array_extend(&translation->ids[kind], count);
        if (ok && count && (kind == TKL_KIND_PROCESS || kind == TKL_KIND_THREAD))
            translation->ids[kind].items[TKL_IDLE] = TKL_IDLE + 1; // every builder has these
    }
    return tkl_builder_allocated(builder, ok);
}

void tkl_translation_deinit(struct tkl_translation *translation)
{
    for (size_t kind = 0; kind < TKL_KIND_COUNT; kind++)
        free(translation->ids[kind].items);
    free(translation->waiting.items);
    tkl_buffer_deinit(&translation->args);
}

static tkl_name_id copy_text(struct tkl_translation *translation, int64_t id)
{
    const struct tkl_name *name = tkl_trace_name(translation->trace, id);
    return name->text ? tkl_builder_intern(translation->builder, tkl_name_text(name)) : 0;
}

tkl_name_id tkl_translation_add_name(struct tkl_translation *translation, int64_t id)
{
    struct tkl_builder *builder = translation->builder;
    if ((uint64_t)id >= tkl_trace_name_count(translation->trace) ||
        !tkl_builder_allocated(
            builder, tkl_array_extend(&translation->ids[TKL_KIND_NAME_ROW], (size_t)id + 1)))
        return 0;
    const struct tkl_name *name = tkl_trace_name(translation->trace, id);
    struct tkl_site site = {.line = name->line};
    site.name = copy_text(translation, id);
    site.category = copy_text(translation, name->category);
    site.file = copy_text(translation, name->file);
    tkl_name_id copy = tkl_builder_site(builder, site);
    if (copy && copy == site.name && name->plain != id) // symbols may yet rename it
        copy = tkl_builder_reserve_site(builder, site);
    translation->ids[TKL_KIND_NAME_ROW].items[id] = copy + 1;
    return copy;
}

int64_t tkl_translation_reference(const struct tkl_translation *translation, enum tkl_kind kind,
                                  const int64_t *row, enum tkl_kind target)
{
    const uint8_t *targets = translation->targets[kind];
    const uint8_t *column = memchr(targets, (int)target, TKL_MAX_COLUMNS);
    return column ? row[column - targets] : TKL_NONE;
}

// Readers count on a parent having the lower id. A stack may be too deep to recurse over.
static void add_with_ancestors(struct tkl_translation *translation, enum tkl_kind kind, int64_t id)
{
    struct tkl_builder *builder = translation->builder;
    uint32_t *ids = translation->ids[kind].items;
    size_t base = translation->waiting.count;
    for (; (uint64_t)id < translation->ids[kind].count && !ids[id];
         id = tkl_translation_reference(translation, kind,
                                        tkl_trace_row(translation->trace, kind, id), kind)) {
        ids[id] = UNDER_WAY;
        tkl_builder_allocated(builder, tkl_array_push(&translation->waiting, id));
    }
    size_t row_bytes = tkl_schema_of(kind)->column_count * sizeof(int64_t);
    while (translation->waiting.count > base) {
        id = translation->waiting.items[--translation->waiting.count];
        int64_t row[TKL_MAX_COLUMNS];
        memcpy(row, tkl_trace_row(translation->trace, kind, id), row_bytes);
        tkl_translate_row(translation, kind, row);
        int64_t copy = tkl_builder_add(builder, kind);
        memcpy(tkl_builder_row(builder, kind, copy), row, row_bytes);
        ids[id] = copy == TKL_NONE ? UNDER_WAY : (uint32_t)copy + 1;
    }
}

int64_t tkl_translate_id(struct tkl_translation *translation, enum tkl_kind kind, int64_t id)
{
    if ((uint64_t)id >= translation->ids[kind].count)
        return TKL_NONE;
    if (!translation->ids[kind].items[id])
        add_with_ancestors(translation, kind, id);
    uint32_t known = translation->ids[kind].items[id];
    return known == UNDER_WAY ? TKL_NONE : (int64_t)known - 1;
}

static void add_to_columns(const struct tkl_schema *schema, int64_t *cells, uint32_t columns,
                           int64_t amount)
{
    for (; amount && columns; columns &= columns - 1) {
        unsigned i = tkl_lowest_bit(columns);
        if (cells[i] != TKL_NONE || schema->columns[i].type != TKL_COLUMN_OPTIONAL)
            cells[i] = tkl_add_clamped(cells[i], amount);
    }
}

void tkl_translate_row(struct tkl_translation *translation, enum tkl_kind kind, void *row)
{
    int64_t *cells = row;
    const struct tkl_schema *schema = tkl_schema_of(kind);
    add_to_columns(schema, cells, translation->times[kind], translation->shift_ns);
    add_to_columns(schema, cells, translation->cpus[kind], translation->first_cpu);
    for (size_t i = 0, width = schema->column_count; i < width; i++) {
        enum tkl_kind target = translation->targets[kind][i];
        if (target == TKL_KIND_NAME_ROW)
            cells[i] = tkl_translate_name(translation, cells[i]);
        else if (target)
            cells[i] = tkl_translate_id(translation, target, cells[i]);
    }
}

struct tkl_str tkl_translate_args(struct tkl_translation *translation, struct tkl_str set)
{
    translation->args.size = 0;
    struct tkl_cursor in = tkl_cursor_of(set);
    for (struct tkl_arg arg; tkl_args_next(&in, &arg);) {
        arg.key = tkl_translate_name(translation, arg.key);
        if (arg.type == TKL_ARG_TYPE_NAME)
            arg.integer = tkl_translate_name(translation, arg.integer);
        tkl_args_put(&translation->args, arg);
    }
    tkl_builder_allocated(translation->builder, !translation->args.failed);
    return tkl_buffer_str(&translation->args);
}
