#include "readers/ftrace/piece.h"

#include "base/scan.h"
#include "readers/ftrace/fields.h"
#include "readers/ftrace/record.h"

void tkl_ftrace_piece_deinit(struct tkl_ftrace_piece *piece)
{
    tkl_buffer_deinit(&piece->text);
    tkl_local_names_deinit(&piece->names);
    free(piece->types.items);
    free(piece->entries.items);
    tkl_buffer_deinit(&piece->records);
}

// NULL when memory runs out.
static struct tkl_ftrace_type *type_of(struct tkl_ftrace_piece *piece, tkl_local_name name,
                                       struct tkl_str text)
{
    if (!tkl_array_extend(&piece->types, (size_t)name + 1))
        return NULL;
    struct tkl_ftrace_type *type = &piece->types.items[name];
    if (TKL_UNLIKELY(!type->is_known))
        *type =
            (struct tkl_ftrace_type){true, tkl_tracepoint_named(text), tkl_ftrace_layouts(text)};
    return type;
}

static int8_t find_field(const struct tkl_ftrace_fields *fields, const char *key)
{
    struct tkl_str wanted = tkl_str_of(key);
    for (size_t i = 0; i < fields->count; i++) {
        if (tkl_str_equal(fields->items[i].key, wanted))
            return (int8_t)i;
    }
    return -1;
}

// True if the values are all there is to the body, which need not be kept then.
static bool take_values(struct tkl_ftrace_type *type, struct tkl_str body,
                        struct tkl_tracepoint_value *values)
{
    struct tkl_ftrace_fields fields;
    const struct tkl_ftrace_layout *layout = tkl_ftrace_match(type->layouts, &body, &fields);
    if (!layout)
        tkl_ftrace_split(body, &fields);
    const struct tkl_tracepoint_field *wanted = type->point->fields;
    for (size_t i = 0; (!layout || layout != type->latest) && wanted[i].name; i++) {
        type->field_of[i] = find_field(&fields, wanted[i].name);
        if (type->field_of[i] < 0)
            type->field_of[i] = find_field(&fields, wanted[i].alias);
    }
    type->latest = layout;
    for (size_t i = 0; wanted[i].name; i++) {
        if (type->field_of[i] < 0)
            continue;
        struct tkl_str text = fields.items[type->field_of[i]].text;
        if (layout && wanted[i].syntax == TKL_SYNTAX_TEXT) // exact, even if it ends in a comma
            values[i] = (struct tkl_tracepoint_value){true, .text = text};
        else
            values[i] = tkl_tracepoint_parse(&wanted[i], text);
    }
    return layout != NULL;
}

static bool is_interrupt_letter(char letter)
{
    return (letter | 0x20) == 'h' || (letter | 0x20) == 'z' || letter == 's';
}

// The letter is the third, or in real-time kernels the fourth. A dot for the first is like no
// flags at all to tkl_linux_context.
static enum tkl_cpu_context context_of(struct tkl_str flags)
{
    if (flags.size < 4 || flags.data[0] == '.')
        return TKL_CONTEXT_UNKNOWN;
    return is_interrupt_letter(flags.data[2]) || is_interrupt_letter(flags.data[3])
               ? TKL_CONTEXT_INTERRUPT
               : TKL_CONTEXT_THREAD;
}

static bool add_event(struct tkl_ftrace_piece *piece, const struct tkl_ftrace_line *line,
                      struct tkl_ftrace_entry *entry)
{
    entry->ts = line->ts;
    entry->tid = (int32_t)line->tid;
    entry->tgid = (int32_t)line->tgid;
    entry->name = tkl_local_names_add(&piece->names, line->name);
    entry->comm = tkl_local_names_add(&piece->names, line->comm);
    struct tkl_ftrace_type *type = type_of(piece, entry->name, line->name);
    uint8_t *start = tkl_buffer_reserve(
        &piece->records, TKL_FTRACE_RECORD_BYTES + (TKL_TRACEPOINT_FIELDS + 1) * line->body.size);
    if (!type || !start)
        return false;
    struct tkl_tracepoint_value values[TKL_TRACEPOINT_FIELDS];
    for (size_t i = 0; i < TKL_TRACEPOINT_FIELDS; i++)
        values[i].is_present = false;
    bool is_digested = type->point && take_values(type, line->body, values);
    for (size_t i = 0; type->point && i < type->point->required; i++)
        entry->lacks_fields |= !values[i].is_present;
    struct tkl_linux_origin origin = {line->ts, (uint32_t)line->cpu, line->tid,
                                      context_of(line->flags)};
    uint8_t *end = tkl_ftrace_record_store(start, &origin, type->point, values);
    piece->records.size += (size_t)(end - start);
    if (!is_digested || entry->lacks_fields)
        tkl_buffer_put_str(&piece->records, line->body);
    return true;
}

// False for the line that old systrace pages end with, which is no event.
static TKL_COLD bool take_sync(struct tkl_ftrace_piece *piece, int64_t ts, struct tkl_str seconds)
{
    if (!piece->sync.parent_ts && tkl_scan_fixed(&seconds, 1000000000, &piece->sync.parent_ts))
        piece->sync.ts = ts;
    return ts != 0;
}

static bool add_line(struct tkl_ftrace_piece *piece, struct tkl_str text)
{
    if (!tkl_array_reserve(&piece->entries, piece->entries.count + 1))
        return false;
    bool fits = text.size <= TKL_FTRACE_MAX_LINE_BYTES;
    if (fits)
        text = tkl_ftrace_line_trim(text);
    struct tkl_ftrace_entry *entry = &piece->entries.items[piece->entries.count++];
    *entry =
        (struct tkl_ftrace_entry){.start = (uint32_t)(text.data - (const char *)piece->text.data),
                                  .size = (uint32_t)text.size};
    if (text.data[text.size] == ' ') // see TKL_FTRACE_PADDING
        piece->text.data[entry->start + text.size] = '\r';
    struct tkl_ftrace_line line;
    if (fits && tkl_ftrace_line_parse(text, &line)) {
        struct tkl_str rest = line.body;
        if (tkl_scan_literal(&rest, "trace_event_clock_sync: parent_ts=") &&
            !take_sync(piece, line.ts, rest))
            entry->size = 0;
        else if (!add_event(piece, &line, entry))
            return false;
    }
    entry->record_end = (uint32_t)piece->records.size;
    return true;
}

bool tkl_ftrace_piece_decode(struct tkl_ftrace_piece *piece)
{
    tkl_local_names_trim(&piece->names);
    if (!piece->names.entries.count)
        piece->types.count = 0;
    piece->entries.count = piece->records.size = 0;
    piece->sync = (struct tkl_ftrace_sync){0};
    bool ok = tkl_ftrace_pad(&piece->text);
    struct tkl_str rest = tkl_buffer_str(&piece->text);
    if (piece->starts_mid_line)
        rest = tkl_str_skip(rest, tkl_str_until(rest, '\n').size + 1);
    while (ok && rest.size) {
        struct tkl_str line = tkl_str_until(rest, '\n');
        rest = tkl_str_skip(rest, line.size + 1);
        ok = add_line(piece, line);
    }
    return ok && !piece->names.failed && !piece->records.failed;
}
