// TSDL's top level: the blocks that declare the trace, its clocks, its streams and its events.
#include "readers/ctf/tsdl.h"

// `KEY = VALUE;` or `KEY := TYPE;`
struct entry {
    struct tkl_str key;
    struct tkl_tsdl_token value;
    const struct tkl_ctf_type *type;
};

static bool take_named_type(struct tkl_tsdl *in)
{
    struct tkl_str word = in->token.text;
    if (!tkl_str_is(word, "struct") && !tkl_str_is(word, "variant") && !tkl_str_is(word, "enum"))
        return false;
    tkl_tsdl_type(in);
    tkl_tsdl_expect(in, ";");
    return true;
}

// False at the end of the block.
static bool take_entry(struct tkl_tsdl *in, struct entry *entry)
{
    do {
        if (!tkl_tsdl_inside(in))
            return false;
    } while (tkl_tsdl_alias(in) || take_named_type(in));
    *entry = (struct entry){tkl_tsdl_require(in, TKL_TSDL_WORD, "an attribute").text};
    if (tkl_tsdl_take(in, ":=")) {
        entry->type = tkl_tsdl_type(in);
        tkl_tsdl_expect(in, ";");
    } else {
        entry->value = tkl_tsdl_value(in);
    }
    return !in->metadata->fault.kind;
}

// A block with a fault declares nothing.
#define KEEP(in, array, item)      \
    ((in)->metadata->fault.kind || \
     tkl_ctf_allocated((in)->metadata, tkl_array_push(&(in)->metadata->array, item)))

static void take_trace(struct tkl_tsdl *in)
{
    for (struct entry entry; take_entry(in, &entry);) {
        if (tkl_str_is(entry.key, "byte_order"))
            in->metadata->order = tkl_tsdl_order(in, entry.value.text);
        else if (tkl_str_is(entry.key, "uuid"))
            in->metadata->uuid = entry.value.text;
        else if (tkl_str_is(entry.key, "packet.header"))
            in->metadata->packet_header = entry.type;
    }
}

static void take_environment(struct tkl_tsdl *in)
{
    for (struct entry entry; take_entry(in, &entry);) {
        struct tkl_ctf_setting setting = {entry.key,
                                          tkl_ctf_keep_text(in->metadata, entry.value.text)};
        (void)KEEP(in, environment, setting);
    }
}

static void take_clock(struct tkl_tsdl *in)
{
    struct tkl_ctf_clock clock = {0};
    for (struct entry entry; take_entry(in, &entry);) {
        if (tkl_str_is(entry.key, "name"))
            clock.name = entry.value.text;
        else if (tkl_str_is(entry.key, "uuid"))
            clock.uid = entry.value.text;
        else if (tkl_str_is(entry.key, "freq"))
            clock.frequency = entry.value.number;
        else if (tkl_str_is(entry.key, "offset_s"))
            clock.offset_seconds = (int64_t)entry.value.number;
        else if (tkl_str_is(entry.key, "offset"))
            clock.offset_ticks = (int64_t)entry.value.number;
    }
    (void)KEEP(in, clocks, clock);
}

static void take_stream(struct tkl_tsdl *in)
{
    struct tkl_ctf_stream_class stream = {0};
    for (struct entry entry; take_entry(in, &entry);) {
        if (tkl_str_is(entry.key, "id"))
            stream.id = entry.value.number;
        else if (tkl_str_is(entry.key, "packet.context"))
            stream.packet_context = entry.type;
        else if (tkl_str_is(entry.key, "event.header"))
            stream.event_header = entry.type;
        else if (tkl_str_is(entry.key, "event.context"))
            stream.common_context = entry.type;
    }
    (void)KEEP(in, stream_classes, stream);
}

static void take_event(struct tkl_tsdl *in)
{
    struct tkl_ctf_event_class event = {0};
    for (struct entry entry; take_entry(in, &entry);) {
        if (tkl_str_is(entry.key, "name")) {
            event.name = entry.value.text;
        } else if (tkl_str_is(entry.key, "id")) {
            event.id = entry.value.number;
        } else if (tkl_str_is(entry.key, "stream_id")) {
            event.stream_class_id = entry.value.number;
            event.names_stream_class = true;
        } else if (tkl_str_is(entry.key, "context")) {
            event.specific_context = entry.type;
        } else if (tkl_str_is(entry.key, "fields")) {
            event.payload = entry.type;
        }
    }
    (void)KEEP(in, event_classes, event);
}

static void skip_block(struct tkl_tsdl *in)
{
    for (struct entry entry; take_entry(in, &entry);)
        ;
}

static bool take_block(struct tkl_tsdl *in)
{
    static const struct {
        const char *word;
        void (*take)(struct tkl_tsdl *in);
    } blocks[] = {{"event", take_event}, {"stream", take_stream},   {"trace", take_trace},
                  {"clock", take_clock}, {"env", take_environment}, {"callsite", skip_block}};
    for (size_t i = 0; i < TKL_COUNT_OF(blocks); i++) {
        if (tkl_tsdl_take(in, blocks[i].word)) {
            size_t name_count = in->names.count;
            tkl_tsdl_expect(in, "{");
            blocks[i].take(in);
            tkl_tsdl_forget_names(in, name_count);
            return true;
        }
    }
    return false;
}

static void add_line_number(const struct tkl_tsdl *in)
{
    struct tkl_error cause = in->metadata->fault;
    size_t line = 1;
    for (const char *at = in->start; at < in->token_at; at++)
        line += *at == '\n';
    tkl_error_set(&in->metadata->fault, cause.kind, TKL_NO_OFFSET, "line %zu: %s", line,
                  cause.message);
}

void tkl_ctf_parse_tsdl(struct tkl_ctf_metadata *metadata, struct tkl_str text)
{
    struct tkl_tsdl in = {metadata, text.data, text.data, text.data + text.size, text.data};
    tkl_tsdl_next(&in);
    while (in.token.kind != TKL_TSDL_END && !metadata->fault.kind) {
        if (tkl_tsdl_alias(&in))
            continue;
        if (!take_block(&in))
            tkl_tsdl_type(&in);
        tkl_tsdl_expect(&in, ";");
    }
    if (metadata->fault.kind == TKL_ERROR_MALFORMED)
        add_line_number(&in);
    if (!metadata->order)
        tkl_ctf_fail(metadata, "no `trace` block gives the byte order");
    if (!metadata->stream_classes.count) // a trace with one plain stream need not declare it
        (void)KEEP(&in, stream_classes, (struct tkl_ctf_stream_class){0});
    free(in.names.items);
    tkl_map_deinit(&in.name_of);
}
