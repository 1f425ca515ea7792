#include "cli/dump_lines.h"

#include "base/decimal.h"
#include "base/text.h"
#include "os/escape.h"

#define PUT(out, literal) tkl_buffer_put_str(out, TKL_STR(literal))

// Of the columns of `table`.
enum {
    OFFSET_WIDTH = 10,
    SECONDS_WIDTH = 17,
    THREAD_WIDTH = 8,
    CPU_WIDTH = 4,
};

void tkl_dump_lines_deinit(struct tkl_dump_lines *lines)
{
    tkl_buffer_deinit(&lines->out);
    tkl_buffer_deinit(&lines->closers);
    tkl_buffer_deinit(&lines->spare);
}

void tkl_dump_lines_header(struct tkl_dump_lines *lines)
{
    if (lines->format == TKL_FORMAT_TABLE)
        tkl_buffer_printf(&lines->out, "%*s %*s %*s %*s  record\n", OFFSET_WIDTH, "offset",
                          SECONDS_WIDTH, "seconds", THREAD_WIDTH, "thread", CPU_WIDTH, "cpu");
    else if (lines->format == TKL_FORMAT_TSV)
        PUT(&lines->out, "offset\tsize\tts\tthread\tcpu\tname\tscope\tfields\n");
    else if (lines->format == TKL_FORMAT_CSV)
        PUT(&lines->out, "offset,size,ts,thread,cpu,name,scope,fields\n");
}

// Right-aligns a number in a column, and ends that with a space.
static TKL_INLINE void put_aligned(struct tkl_buffer *out, int64_t value, bool present,
                                   unsigned decimals, size_t width)
{
    size_t size = 0;
    if (present) {
        size = tkl_decimal_digits(value < 0 ? -(uint64_t)value : (uint64_t)value);
        size = (value < 0) + (decimals ? TKL_MAX(size, decimals + 1) + 1 : size);
    }
    uint8_t *room = tkl_buffer_reserve(out, width);
    if (room && size < width) {
        memset(room, ' ', width); // more than is kept, since a fixed size takes no call
        out->size += width - size;
    }
    if (present && decimals)
        tkl_decimal_put_fixed(out, value, decimals);
    else if (present)
        tkl_decimal_put_int(out, value);
    tkl_buffer_put_u8(out, ' ');
}

// Most keys are words that need no escapes, nor quotes in `table`. False if this is none.
static TKL_INLINE bool put_word(struct tkl_buffer *out, struct tkl_str key, bool quoted)
{
    uint8_t *room = key.size ? tkl_buffer_reserve(out, key.size + 2) : NULL;
    if (!room)
        return false;
    room[0] = room[key.size + 1] = '"';
    for (size_t i = 0; i < key.size; i++) {
        uint8_t byte = room[quoted + i] = (uint8_t)key.data[i];
        if (byte <= '"' || byte >= '{' || byte == '=' || byte == '\\')
            return false;
    }
    out->size += key.size + (quoted ? 2 : 0);
    return true;
}

static const struct tkl_str scope_words[] = {[TKL_RECORD_PLAIN] = {"", 0},
                                             [TKL_RECORD_ENTER] = {"enter", 5},
                                             [TKL_RECORD_LEAVE] = {"leave", 5}};

static void begin_text(struct tkl_buffer *out, const struct tkl_record *record, struct tkl_str name)
{
    put_aligned(out, record->offset, record->offset != TKL_NONE, 0, OFFSET_WIDTH);
    put_aligned(out, record->ts, record->has_ts, 9, SECONDS_WIDTH);
    put_aligned(out, record->thread, record->thread != TKL_NONE, 0, THREAD_WIDTH);
    put_aligned(out, record->cpu, record->cpu != TKL_NONE, 0, CPU_WIDTH);
    tkl_buffer_put_u8(out, ' ');
    tkl_buffer_put_str(out, name);
    if (record->scope) {
        tkl_buffer_put_u8(out, ' ');
        tkl_buffer_put_str(out, scope_words[record->scope]);
    }
}

static TKL_INLINE void put_member(struct tkl_buffer *out, struct tkl_str key, int64_t value,
                                  bool present)
{
    tkl_buffer_put_str(out, key);
    if (present)
        tkl_decimal_put_int(out, value);
    else
        PUT(out, "null");
}

static void begin_json(struct tkl_buffer *out, const struct tkl_record *record, struct tkl_str name)
{
    put_member(out, TKL_STR("{\"offset\":"), record->offset, record->offset != TKL_NONE);
    put_member(out, TKL_STR(",\"size\":"), record->size_bytes, record->size_bytes != TKL_NONE);
    put_member(out, TKL_STR(",\"ts\":"), record->ts, record->has_ts);
    put_member(out, TKL_STR(",\"thread\":"), record->thread, record->thread != TKL_NONE);
    put_member(out, TKL_STR(",\"cpu\":"), record->cpu, record->cpu != TKL_NONE);
    PUT(out, ",\"name\":");
    tkl_buffer_put_str(out, name);
    PUT(out, ",\"scope\":");
    if (record->scope)
        put_word(out, scope_words[record->scope], true);
    else
        PUT(out, "null");
    PUT(out, ",\"fields\":");
}

static void put_cell(struct tkl_buffer *out, int64_t value, bool present, uint8_t separator)
{
    if (present)
        tkl_decimal_put_int(out, value);
    tkl_buffer_put_u8(out, separator);
}

static void begin_cells(struct tkl_buffer *out, const struct tkl_record *record,
                        struct tkl_str name, uint8_t separator)
{
    put_cell(out, record->offset, record->offset != TKL_NONE, separator);
    put_cell(out, record->size_bytes, record->size_bytes != TKL_NONE, separator);
    put_cell(out, record->ts, record->has_ts, separator);
    put_cell(out, record->thread, record->thread != TKL_NONE, separator);
    put_cell(out, record->cpu, record->cpu != TKL_NONE, separator);
    tkl_buffer_put_str(out, name);
    tkl_buffer_put_u8(out, separator);
    tkl_buffer_put_str(out, scope_words[record->scope]);
    tkl_buffer_put_u8(out, separator);
}

static void open_level(struct tkl_dump_lines *lines, const char brackets[2])
{
    tkl_buffer_put_u8(&lines->out, (uint8_t)brackets[0]);
    tkl_buffer_put_u8(&lines->closers, (uint8_t)brackets[1]);
    lines->follows_field = false;
}

static void close_level(struct tkl_dump_lines *lines)
{
    if (lines->closers.size)
        tkl_buffer_put_u8(&lines->out, lines->closers.data[--lines->closers.size]);
    lines->follows_field = true;
}

void tkl_dump_lines_begin(struct tkl_dump_lines *lines, const struct tkl_record *record,
                          struct tkl_str name)
{
    struct tkl_buffer *out = &lines->out;
    lines->follows_field = lines->format == TKL_FORMAT_TABLE;
    if (lines->format == TKL_FORMAT_TABLE) {
        begin_text(out, record, name);
        return;
    }
    if (lines->format == TKL_FORMAT_JSON)
        begin_json(out, record, name);
    else
        begin_cells(out, record, name, lines->format == TKL_FORMAT_TSV ? '\t' : ',');
    lines->fields_start = out->size;
    tkl_buffer_put_u8(out, '{');
}

static void put_key(struct tkl_dump_lines *lines, struct tkl_str key)
{
    bool is_text = lines->format == TKL_FORMAT_TABLE;
    if (lines->follows_field)
        tkl_buffer_put_u8(&lines->out, is_text ? ' ' : ',');
    lines->follows_field = true;
    if (lines->closers.size && lines->closers.data[lines->closers.size - 1] == ']')
        return;
    if (!put_word(&lines->out, key, !is_text))
        tkl_escape_json(&lines->out, key);
    tkl_buffer_put_u8(&lines->out, is_text ? '=' : ':');
}

static void put_hex(struct tkl_buffer *out, struct tkl_str bytes)
{
    tkl_buffer_put_u8(out, '"');
    tkl_text_put_hex(out, bytes);
    tkl_buffer_put_u8(out, '"');
}

void tkl_dump_lines_field(struct tkl_dump_lines *lines, const struct tkl_dump_field *field)
{
    struct tkl_buffer *out = &lines->out;
    if (field->type != TKL_FIELD_CLOSE)
        put_key(lines, field->key);
    switch (field->type) {
    case TKL_FIELD_NULL:
        PUT(out, "null");
        break;
    case TKL_FIELD_BOOL:
        tkl_buffer_put_str(out, field->integer ? TKL_STR("true") : TKL_STR("false"));
        break;
    case TKL_FIELD_INT:
        tkl_decimal_put_int(out, field->integer);
        break;
    case TKL_FIELD_UINT:
        tkl_decimal_put_uint(out, (uint64_t)field->integer);
        break;
    case TKL_FIELD_FLOAT:
    case TKL_FIELD_REAL:
        tkl_escape_json_real(out, field->real, field->type == TKL_FIELD_FLOAT);
        break;
    case TKL_FIELD_TEXT:
        tkl_escape_json(out, field->text);
        break;
    case TKL_FIELD_BYTES:
        put_hex(out, field->text);
        break;
    case TKL_FIELD_OBJECT:
        open_level(lines, "{}");
        break;
    case TKL_FIELD_ARRAY:
        open_level(lines, "[]");
        break;
    case TKL_FIELD_CLOSE:
        close_level(lines);
        break;
    }
}

// Makes one cell of the fields' JSON.
static void escape_fields(struct tkl_dump_lines *lines)
{
    struct tkl_buffer *out = &lines->out;
    lines->spare.size = 0;
    tkl_buffer_put_str(&lines->spare, tkl_str_skip(tkl_buffer_str(out), lines->fields_start));
    out->size = lines->fields_start;
    tkl_value_write(out, tkl_text_value(tkl_buffer_str(&lines->spare)), lines->format, 0);
}

void tkl_dump_lines_end(struct tkl_dump_lines *lines)
{
    struct tkl_buffer *out = &lines->out;
    while (lines->closers.size)
        close_level(lines);
    if (lines->format == TKL_FORMAT_JSON) {
        PUT(out, "}}");
    } else if (lines->format != TKL_FORMAT_TABLE) {
        tkl_buffer_put_u8(out, '}');
        escape_fields(lines);
    }
    tkl_buffer_put_u8(out, '\n');
    out->failed |= lines->closers.failed || lines->spare.failed;
}
