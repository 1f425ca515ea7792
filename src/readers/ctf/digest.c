#include "readers/ctf/digest.h"

#include "base/decimal.h"
#include "model/args.h"
#include "model/stacks.h"
#include "readers/ctf/value.h"

#define CACHED_NAMES 512

// A structure or an array that is open.
struct container {
    size_t path_size;
    bool is_array;
    uint64_t count;
};

struct digester {
    struct tkl_builder *builder;
    struct tkl_ctf_batch *batch;
    struct tkl_buffer path, text, hex;
    struct container open[TKL_CTF_MAX_DEPTH + 1]; // by level
    struct {
        struct tkl_str text;
        tkl_name_id id;
    } names[CACHED_NAMES]; // spares the builder's lock
};

static tkl_name_id intern(struct digester *digester, struct tkl_str text)
{
    size_t slot = tkl_str_hash(text) % CACHED_NAMES;
    if (TKL_UNLIKELY(!tkl_str_equal(digester->names[slot].text, text) ||
                     !digester->names[slot].id)) {
        digester->names[slot].id = tkl_builder_intern(digester->builder, text);
        digester->names[slot].text = tkl_builder_text(digester->builder, digester->names[slot].id);
    }
    return digester->names[slot].id;
}

static struct tkl_str bytes_of(struct digester *digester, const struct tkl_ctf_value *value)
{
    return tkl_ctf_bytes(value, digester->batch->bytes.data, &digester->text);
}

// Arguments.

// Leaves the key's text in `path`, as `name.member[2]`.
static TKL_COLD tkl_name_id nested_key(struct digester *digester, const struct tkl_ctf_field *field)
{
    struct tkl_buffer *path = &digester->path;
    path->size = field->level > 1 ? digester->open[field->level - 1].path_size : 0;
    if (field->level == 1) {
        tkl_buffer_put_str(path, tkl_builder_text(digester->builder, field->key));
    } else if (digester->open[field->level - 1].is_array) {
        tkl_buffer_put_u8(path, '[');
        tkl_decimal_put_uint(path, digester->open[field->level - 1].count++);
        tkl_buffer_put_u8(path, ']');
    } else {
        tkl_buffer_put_u8(path, '.');
        tkl_buffer_put_str(path, field->name);
    }
    digester->open[field->level] =
        (struct container){path->size, field->type->kind == TKL_CTF_ARRAY};
    return field->type->kind >= TKL_CTF_STRUCT ? 0 : intern(digester, tkl_buffer_str(path));
}

static struct tkl_str hex_of(struct digester *digester, struct tkl_str bytes)
{
    digester->hex.size = 0;
    for (size_t i = 0; i < 2 * bytes.size; i++)
        tkl_buffer_put_u8(&digester->hex,
                          (uint8_t) "0123456789abcdef"[bytes.data[i / 2] >> (i % 2 ? 0 : 4) & 15]);
    return tkl_buffer_str(&digester->hex);
}

// An enumeration is its number, and `KEY.label` too.
static void put_labelled(struct digester *digester, const struct tkl_ctf_value *value,
                         struct tkl_arg arg)
{
    bool is_bool = tkl_ctf_is_bool(value->field->type);
    if (is_bool)
        arg = (struct tkl_arg){arg.key, TKL_ARG_TYPE_BOOL, .integer = arg.integer != 0};
    tkl_args_put(&digester->batch->args, arg);
    struct tkl_str label = tkl_ctf_label(value);
    if (is_bool || !label.data)
        return;
    tkl_buffer_put_str(&digester->path, TKL_STR(".label"));
    arg = (struct tkl_arg){intern(digester, tkl_buffer_str(&digester->path)), TKL_ARG_TYPE_TEXT,
                           .text = label};
    tkl_args_put(&digester->batch->args, arg);
}

static TKL_INLINE void put_argument(struct digester *digester, const struct tkl_ctf_value *value)
{
    const struct tkl_ctf_field *field = value->field;
    const struct tkl_ctf_type *type = field->type;
    bool is_simple = field->level == 1 && type->kind < TKL_CTF_STRUCT && !type->labels;
    struct tkl_arg arg = {TKL_LIKELY(is_simple) ? field->key : nested_key(digester, field)};
    if (type->kind == TKL_CTF_INTEGER || type->kind == TKL_CTF_VARINT) {
        arg.type = type->is_signed                    ? TKL_ARG_TYPE_INT
                   : type->is_hex && type->bits >= 32 ? TKL_ARG_TYPE_POINTER
                                                      : TKL_ARG_TYPE_UINT;
        arg.integer = (int64_t)value->bits;
        if (TKL_UNLIKELY(type->labels || type->is_bool)) {
            put_labelled(digester, value, arg);
            return;
        }
    } else if (type->kind == TKL_CTF_REAL) {
        arg.type = TKL_ARG_TYPE_REAL;
        arg.real = tkl_ctf_real(value);
    } else if (type->kind <= TKL_CTF_BLOB) {
        arg.type = TKL_ARG_TYPE_TEXT;
        arg.text = bytes_of(digester, value);
        if (type->kind == TKL_CTF_BLOB)
            arg.text = hex_of(digester, arg.text);
    } else {
        return;
    }
    tkl_args_put(&digester->batch->args, arg);
}

// Operands.

// CTF 1.8 has no blobs, only arrays of bytes.
static struct tkl_str blob_of(struct digester *digester, const struct tkl_ctf_value *value,
                              const struct tkl_ctf_value *end)
{
    if (value->field->type->kind != TKL_CTF_ARRAY)
        return bytes_of(digester, value);
    digester->text.size = 0;
    while (++value < end && value->field->level > 1 && value->field->type->kind == TKL_CTF_INTEGER)
        tkl_buffer_put_u8(&digester->text, (uint8_t)value->bits);
    return tkl_buffer_str(&digester->text);
}

static uint64_t blob_operand(struct digester *digester, char type,
                             const struct tkl_ctf_value *value, const struct tkl_ctf_value *end)
{
    struct tkl_str bytes = blob_of(digester, value, end);
    if (type == '@')
        return tkl_builder_build_id(digester->builder, bytes);
    tkl_buffer_put_str(&digester->batch->args, bytes);
    return 0;
}

static TKL_INLINE uint64_t operand_of(struct digester *digester, char type,
                                      const struct tkl_ctf_value *value,
                                      const struct tkl_ctf_value *end)
{
    return type == '#'   ? value->bits
           : type == '$' ? intern(digester, bytes_of(digester, value))
           : type == '%' ? (uint64_t)tkl_real_bits(tkl_ctf_real(value))
                         : blob_operand(digester, type, value, end);
}

static bool digest_event(struct digester *digester, struct tkl_ctf_event *event)
{
    struct tkl_ctf_batch *batch = digester->batch;
    const struct tkl_ctf_sense *sense = event->class->sense;
    if (!tkl_array_reserve(&batch->values, event->first_value + TKL_CTF_MAX_OPERANDS))
        return false;
    uint64_t operands[TKL_CTF_MAX_OPERANDS];
    for (size_t i = 0; i < TKL_CTF_MAX_OPERANDS; i++)
        operands[i] = sense->operand_types[i] == '$' ? 0 : (uint64_t)TKL_NONE;
    struct tkl_ctf_value *values = batch->values.items + event->first_value;
    event->args_start = (uint32_t)batch->args.size;
    for (const struct tkl_ctf_value *value = values, *end = value + event->value_count; value < end;
         value++) {
        size_t operand = value->field->operand;
        if (operand--)
            operands[operand] = operand_of(digester, sense->operand_types[operand], value, end);
        if (value->field->key)
            put_argument(digester, value);
    }
    event->args_size = (uint32_t)batch->args.size - event->args_start;
    for (size_t i = 0; i < TKL_CTF_MAX_OPERANDS; i++) // more than are kept, to spare a branch
        values[i].bits = operands[i];
    batch->values.count = event->first_value + sense->operand_count;
    return true;
}

void tkl_ctf_digest(struct tkl_builder *builder, struct tkl_ctf_stream *stream,
                    struct tkl_ctf_batch *batch)
{
    struct digester digester = {builder, batch};
    bool ok = true;
    // Arguments can be far longer than the bits that they came from.
    for (struct tkl_ctf_event *event; ok && batch->args.size < 16 * stream->batch_bytes &&
                                      (event = tkl_ctf_stream_next(stream, batch));)
        ok = digest_event(&digester, event);
    tkl_builder_allocated(builder, ok && !batch->args.failed && !digester.path.failed &&
                                       !digester.text.failed && !digester.hex.failed);
    tkl_buffer_deinit(&digester.path);
    tkl_buffer_deinit(&digester.text);
    tkl_buffer_deinit(&digester.hex);
}
