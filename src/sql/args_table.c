// The table `args`. A page holds the sets of one block of zones or of events, so it has each of
// them whole, however late a zone was given its last argument.
#include "sql/args_table.h"

#include <math.h>
#include <sqlite3.h>

#include "model/args.h"
#include "model/zone_args.h"
#include "sql/table.h"

#define POSITION_BITS 28 // an argument's id is its set, then its position; keys are names

struct tkl_set_member {
    int64_t set;
    size_t arrival;
    tkl_name_id key;
    enum tkl_arg_type type; // never NAME
    int64_t value;          // an integer, the bits of a real, or boxed text
};

void tkl_args_find_sets(struct tkl_trace *trace, const struct tkl_segment *track, int64_t first,
                        size_t count, struct tkl_rows *scratch, int64_t *sets)
{
    for (size_t i = 0; i < count; i++)
        sets[i] = TKL_NONE;
    struct tkl_zone_arg_walk walk =
        tkl_zone_arg_walk(trace, track->stream->owner, first, count, scratch);
    struct tkl_str bytes;
    for (int64_t ordinal; tkl_zone_arg_walk_next(&walk, &ordinal, &bytes);)
        sets[ordinal - first] = track->first + ordinal;
}

static bool unpack(struct tkl_trace *trace, int64_t set, struct tkl_str bytes,
                   struct tkl_decoder *decoder, struct tkl_page *page)
{
    struct tkl_cursor in = tkl_cursor_of(bytes);
    for (struct tkl_arg arg; tkl_args_next(&in, &arg);) {
        if (arg.type == TKL_ARG_TYPE_NAME) {
            arg.text = tkl_name_text(tkl_trace_name(trace, arg.integer));
            arg.type = arg.text.data ? TKL_ARG_TYPE_TEXT : TKL_ARG_TYPE_NULL;
        }
        struct tkl_set_member member = {set, decoder->args.count,
                                        tkl_trace_name(trace, arg.key)->plain, arg.type};
        member.value = arg.type == TKL_ARG_TYPE_TEXT   ? tkl_page_box(page, arg.text)
                       : arg.type == TKL_ARG_TYPE_REAL ? tkl_real_bits(arg.real)
                                                       : arg.integer;
        if (!tkl_array_push(&decoder->args, member))
            return false;
    }
    return true;
}

static bool unpack_block(struct tkl_trace *trace, struct tkl_place place,
                         struct tkl_decoder *decoder, struct tkl_page *page)
{
    const struct tkl_segment *segment = place.segment;
    struct tkl_rows *rows = &decoder->rows;
    bool ok = true;
    if (segment->stream->kind == TKL_KIND_EVENT) {
        tkl_rows_load(rows, trace, segment->stream, place.block);
        for (size_t row = 0; ok && row < rows->count; row++)
            ok = unpack(trace, segment->first + rows->first + (int64_t)row,
                        tkl_rows_bytes(rows, row), decoder, page);
        return ok;
    }
    const struct tkl_block *zones = tkl_stream_block(trace, segment->stream, place.block);
    struct tkl_zone_arg_walk walk =
        tkl_zone_arg_walk(trace, segment->stream->owner, zones->first, zones->count, rows);
    struct tkl_str bytes;
    for (int64_t ordinal; ok && tkl_zone_arg_walk_next(&walk, &ordinal, &bytes);)
        ok = unpack(trace, segment->first + ordinal, bytes, decoder, page);
    return ok;
}

static int compare_members(const void *left, const void *right)
{
    const struct tkl_set_member *a = left, *b = right;
    return a->set != b->set ? TKL_ORDER(a->set, b->set) : TKL_ORDER(a->arrival, b->arrival);
}

// Puts the members in order of set, keeping only the last value of each key.
static bool settle(struct tkl_decoder *decoder)
{
    struct tkl_set_member *members = decoder->args.items;
    for (size_t i = 1; i < decoder->args.count; i++)
        if (members[i].set < members[i - 1].set)
            tkl_array_sort(&decoder->args, compare_members);

    size_t kept = 0;
    for (size_t i = 0; i < decoder->args.count; i++) {
        // The map is never cleared, so what it says must be checked.
        size_t at = tkl_map_get(&decoder->latest_args, members[i].key, 0) - 1;
        if (at >= kept || members[at].set != members[i].set || members[at].key != members[i].key)
            at = kept++;
        members[at] = members[i];
        if (!tkl_map_set(&decoder->latest_args, members[at].key, 0, at + 1))
            return false;
    }
    decoder->args.count = kept;
    return true;
}

// `a[0].b` becomes `a.b`.
static int64_t box_flat_key(struct tkl_page *page, const struct tkl_name *key)
{
    int64_t cell = key->text ? tkl_page_box(page, tkl_name_text(key)) : 0;
    if (!cell || page->boxes.failed)
        return 0;
    uint8_t *flat = page->boxes.data + cell;
    size_t size = 0;
    for (size_t i = 0; i < key->size; i++) {
        size_t digits = key->text[i] == '[' ? strspn(key->text + i + 1, "0123456789") : 0;
        if (digits && key->text[i + 1 + digits] == ']')
            i += 1 + digits;
        else
            flat[size++] = (uint8_t)key->text[i];
    }
    tkl_store(flat - TKL_BOX_HEADER_BYTES, size, TKL_BOX_HEADER_BYTES);
    return cell;
}

static int64_t box_display_value(struct tkl_page *page, const struct tkl_set_member *arg)
{
    char text[32];
    const sqlite3_int64 value = arg->value;
    const double real = tkl_real_from_bits(arg->value);
    if (arg->type == TKL_ARG_TYPE_TEXT)
        return arg->value;
    if (arg->type == TKL_ARG_TYPE_NULL)
        return 0;
    if (arg->type == TKL_ARG_TYPE_BOOL)
        return tkl_page_box(page, tkl_str_of(value ? "true" : "false"));
    if (arg->type == TKL_ARG_TYPE_REAL)
        sqlite3_snprintf(sizeof text, text, "%!.15g", real);
    else if (arg->type == TKL_ARG_TYPE_POINTER)
        sqlite3_snprintf(sizeof text, text, "0x%llx", value);
    else
        sqlite3_snprintf(sizeof text, text, arg->type == TKL_ARG_TYPE_UINT ? "%llu" : "%lld",
                         value);
    return tkl_page_box(page, tkl_str_of(text));
}

static int64_t cell(struct tkl_trace *trace, struct tkl_page *page,
                    const struct tkl_set_member *arg, int64_t position, int column)
{
    static const char *const types[] = {
        [TKL_ARG_TYPE_NULL] = "null",       [TKL_ARG_TYPE_INT] = "int",
        [TKL_ARG_TYPE_UINT] = "uint",       [TKL_ARG_TYPE_BOOL] = "bool",
        [TKL_ARG_TYPE_POINTER] = "pointer", [TKL_ARG_TYPE_REAL] = "real",
        [TKL_ARG_TYPE_TEXT] = "string",
    };
    switch (column) {
    case TKL_ARGS_id:
        return (int64_t)((uint64_t)arg->set << POSITION_BITS) | position;
    case TKL_ARGS_arg_set_id:
        return arg->set;
    case TKL_ARGS_key:
        return arg->key;
    case TKL_ARGS_flat_key:
        return box_flat_key(page, tkl_trace_name(trace, arg->key));
    case TKL_ARGS_int_value:
        if (arg->type < TKL_ARG_TYPE_INT || arg->type > TKL_ARG_TYPE_POINTER)
            return 0;
        return tkl_page_box(page, (struct tkl_str){(const char *)&arg->value, sizeof arg->value});
    case TKL_ARGS_real_value:
        return arg->type == TKL_ARG_TYPE_REAL ? arg->value : tkl_real_bits(NAN);
    case TKL_ARGS_string_value:
        return arg->type == TKL_ARG_TYPE_TEXT ? arg->value : 0;
    case TKL_ARGS_value_type:
        return tkl_page_box(page, tkl_str_of(types[arg->type]));
    default:
        return box_display_value(page, arg);
    }
}

static bool load(const struct tkl_sql_table *table, struct tkl_place place,
                 struct tkl_decoder *decoder, struct tkl_page *page)
{
    struct tkl_trace *trace = table->source->trace;
    decoder->args.count = 0;
    if (!unpack_block(trace, place, decoder, page) || !settle(decoder) ||
        !tkl_page_resize(page, decoder->args.count))
        return false;

    int64_t position = 0;
    for (size_t row = 0; row < page->count; row++) {
        const struct tkl_set_member *arg = &decoder->args.items[row];
        position = row && arg->set == arg[-1].set ? position + 1 : 0;
        for (uint32_t left = page->columns; left; left &= left - 1) {
            int column = (int)tkl_lowest_bit(left);
            page->cells[column][row] = cell(trace, page, arg, position, column);
        }
    }
    return true;
}

void tkl_args_table_describe(struct tkl_sql_table *table)
{
#define ADD(name, type) \
    tkl_sql_table_add_column(table, (struct tkl_sql_column){#name, TKL_CELL_##type});
    TKL_ARGS_COLUMNS(ADD)
    table->name = "args";
    table->locator = TKL_ARGS_arg_set_id;
    table->load = load;
}
