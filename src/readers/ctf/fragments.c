// CTF 2's metadata: a sequence of JSON objects, called fragments.
#include <inttypes.h>
#include <stdio.h>

#include "readers/ctf/metadata.h"
#include "readers/json_scanner.h"

// A fragment is read whole, since its keys come in any order.
struct node {
    struct tkl_str key;
    struct tkl_arg value; // null for an object or an array
    struct node *first, *next;
};

struct parser {
    struct tkl_ctf_metadata *metadata;
    struct tkl_json_scanner in;
    struct tkl_arena nodes; // of one fragment
    TKL_ARRAY(const struct tkl_ctf_type *) aliases;
    struct tkl_map alias_of; // by the name's hash: the index + 1
};

static struct node *take_node(struct parser *parser, struct tkl_str key)
{
    struct tkl_json_scanner *in = &parser->in;
    struct node *node = tkl_arena_new(&parser->nodes, struct node, 1);
    if (!tkl_ctf_allocated(parser->metadata, node != NULL))
        return NULL;
    node->key = key;
    char opener = tkl_json_peek(in), closer = opener == '{' ? '}' : ']';
    if (opener != '{' && opener != '[') {
        node->value = tkl_json_scalar(in);
        return node;
    }
    struct node **end = &node->first;
    for (bool more = tkl_json_enter(in, closer); more; more = tkl_json_next(in, closer)) {
        *end = take_node(parser, opener == '{' ? tkl_json_key(in) : TKL_STR(""));
        if (!*end)
            return NULL;
        end = &(*end)->next;
    }
    return node;
}

static const struct node absent;

static const struct node *get(const struct node *object, const char *key)
{
    const struct node *member = object->first;
    while (member && !tkl_str_is(member->key, key))
        member = member->next;
    return member ? member : &absent;
}

static struct tkl_str text_of(const struct node *node)
{
    return node->value.type == TKL_ARG_TYPE_TEXT ? node->value.text : TKL_STR("");
}

static uint64_t number_of(const struct node *node, uint64_t otherwise)
{
    bool is_integer =
        node && (node->value.type == TKL_ARG_TYPE_INT || node->value.type == TKL_ARG_TYPE_UINT);
    return is_integer ? (uint64_t)node->value.integer : otherwise;
}

static struct tkl_str keep_text(struct parser *parser, const struct node *object, const char *key)
{
    return tkl_ctf_keep_text(parser->metadata, text_of(get(object, key)));
}

// The place of a text among `count` names, or `count`.
static size_t index_of(struct tkl_str text, const char *const *names, size_t count)
{
    size_t i = 0;
    while (i < count && !tkl_str_is(text, names[i]))
        i++;
    return i;
}

// Field classes, which are types.

static struct tkl_ctf_location read_location(struct parser *parser, const struct node *node)
{
    static const char *const origins[TKL_CTF_SCOPES] = {"packet-header",
                                                        "packet-context",
                                                        "event-record-header",
                                                        "event-record-common-context",
                                                        "event-record-specific-context",
                                                        "event-record-payload"};
    struct tkl_ctf_location location = {TKL_CTF_ABSOLUTE};
    location.scope =
        (enum tkl_ctf_scope)index_of(text_of(get(node, "origin")), origins, TKL_CTF_SCOPES);
    if (location.scope == TKL_CTF_SCOPES)
        location.kind = TKL_CTF_RELATIVE;
    struct tkl_buffer path = {0};
    for (const struct node *step = get(node, "path")->first; step; step = step->next) {
        if (step->value.type == TKL_ARG_TYPE_TEXT) {
            tkl_buffer_put_str(&path, step->value.text);
            tkl_buffer_put_u8(&path, 0);
        } else if (path.size) { // a null steps back out
            while (--path.size && path.data[path.size - 1])
                ;
        } else {
            location.ups++;
        }
    }
    path.size -= path.size != 0;
    tkl_ctf_allocated(parser->metadata, !path.failed);
    location.path = tkl_ctf_keep_text(parser->metadata, tkl_buffer_str(&path));
    tkl_buffer_deinit(&path);
    return location;
}

static struct tkl_ctf_range **read_ranges(struct parser *parser, const struct node *set,
                                          struct tkl_ctf_range **end)
{
    struct tkl_str label = tkl_ctf_keep_text(parser->metadata, set->key);
    for (const struct node *pair = set->first; pair && pair->first; pair = pair->next) {
        struct tkl_ctf_range range = {NULL, label, number_of(pair->first, 0),
                                      number_of(pair->first->next, 0)};
        end = tkl_ctf_add_range(parser->metadata, end, range);
    }
    return end;
}

static void read_number(struct parser *parser, const struct node *node, struct tkl_ctf_type *type)
{
    static const char *const roles[] = {[TKL_CTF_TIME] = "default-clock-timestamp",
                                        [TKL_CTF_EVENT_ID] = "event-record-class-id",
                                        [TKL_CTF_MAGIC] = "packet-magic-number",
                                        [TKL_CTF_STREAM_CLASS_ID] = "data-stream-class-id",
                                        [TKL_CTF_STREAM_ID] = "data-stream-id",
                                        [TKL_CTF_PACKET_BITS] = "packet-total-length",
                                        [TKL_CTF_CONTENT_BITS] = "packet-content-length",
                                        [TKL_CTF_END_TIME] = "packet-end-default-clock-timestamp",
                                        [TKL_CTF_DISCARDED] =
                                            "discarded-event-record-counter-snapshot",
                                        [TKL_CTF_SEQUENCE] = "packet-sequence-number"};
    bool is_big = tkl_str_is(text_of(get(node, "byte-order")), "big-endian");
    type->order = is_big ? TKL_CTF_BIG : TKL_CTF_LITTLE;
    type->is_reversed =
        tkl_str_is(text_of(get(node, "bit-order")), is_big ? "first-to-last" : "last-to-first");
    type->bits = number_of(get(node, "length"), type->bits);
    type->alignment = number_of(get(node, "alignment"), type->alignment);
    type->is_hex = number_of(get(node, "preferred-display-base"), 10) == 16;
    for (const struct node *role = get(node, "roles")->first; role; role = role->next) {
        size_t found = index_of(text_of(role), roles, TKL_COUNT_OF(roles));
        type->roles |= (unsigned)(found < TKL_COUNT_OF(roles)) << found;
    }
    struct tkl_ctf_range **end = &type->labels;
    for (const struct node *set = get(node, "mappings")->first; set; set = set->next)
        end = read_ranges(parser, set, end);
}

static void read_encoding(const struct node *node, struct tkl_ctf_type *type)
{
    static const char *const wide[] = {"utf-16le", "utf-16be", "utf-32le", "utf-32be"};
    size_t found = index_of(text_of(get(node, "encoding")), wide, TKL_COUNT_OF(wide));
    type->bits = found == TKL_COUNT_OF(wide) ? 8 : 16U << found / 2;
    type->order = found % 2 ? TKL_CTF_BIG : TKL_CTF_LITTLE;
}

static const struct tkl_ctf_type *read_type(struct parser *parser, const struct node *node);

// An optional field is a variant that is its own one option.
static struct tkl_ctf_member **read_member(struct parser *parser, const struct node *node,
                                           struct tkl_ctf_member **end)
{
    struct tkl_ctf_member member = {NULL, keep_text(parser, node, "name")};
    member.type = read_type(parser, get(node, "field-class"));
    read_ranges(parser, get(node, "selector-field-ranges"), &member.ranges);
    return tkl_ctf_add_member(parser->metadata, end, member);
}

static void read_parts(struct parser *parser, const struct node *node, struct tkl_ctf_type *type)
{
    bool is_variant = type->kind == TKL_CTF_VARIANT;
    const struct node *location =
        get(node, is_variant ? "selector-field-location" : "length-field-location");
    if (location != &absent)
        type->location = read_location(parser, location);
    type->length = number_of(get(node, "length"), 0);
    type->alignment = number_of(get(node, "minimum-alignment"), type->alignment);
    if (type->kind == TKL_CTF_ARRAY)
        type->element = read_type(parser, get(node, "element-field-class"));
    struct tkl_ctf_member **end = &type->members;
    if (type->is_optional)
        end = read_member(parser, node, end);
    for (const struct node *member = get(node, is_variant ? "options" : "member-classes")->first;
         member; member = member->next)
        end = read_member(parser, member, end);
}

static const struct tkl_ctf_type *read_type(struct parser *parser, const struct node *node)
{
    static const struct {
        const char *name;
        struct tkl_ctf_type type;
    } kinds[] = {
        {"fixed-length-unsigned-integer", {TKL_CTF_INTEGER, 1}},
        {"fixed-length-signed-integer", {TKL_CTF_INTEGER, 1, .is_signed = true}},
        {"fixed-length-boolean", {TKL_CTF_INTEGER, 1, .is_bool = true}},
        {"fixed-length-bit-array", {TKL_CTF_INTEGER, 1}},
        {"fixed-length-bit-map", {TKL_CTF_INTEGER, 1}},
        {"fixed-length-floating-point-number", {TKL_CTF_REAL, 1}},
        {"variable-length-unsigned-integer", {TKL_CTF_VARINT, 8, 64}},
        {"variable-length-signed-integer", {TKL_CTF_VARINT, 8, 64, .is_signed = true}},
        {"null-terminated-string", {TKL_CTF_STRING, 8}},
        {"static-length-string", {TKL_CTF_TEXT, 8}},
        {"dynamic-length-string", {TKL_CTF_TEXT, 8}},
        {"static-length-blob", {TKL_CTF_BLOB, 8}},
        {"dynamic-length-blob", {TKL_CTF_BLOB, 8}},
        {"structure", {TKL_CTF_STRUCT, 1}},
        {"static-length-array", {TKL_CTF_ARRAY, 1}},
        {"dynamic-length-array", {TKL_CTF_ARRAY, 1}},
        {"variant", {TKL_CTF_VARIANT, 1}},
        {"optional", {TKL_CTF_VARIANT, 1, .is_optional = true}},
    };
    bool is_alias = node->value.type == TKL_ARG_TYPE_TEXT;
    struct tkl_str name = text_of(is_alias ? node : get(node, "type"));
    uint64_t alias = is_alias ? tkl_map_get(&parser->alias_of, tkl_str_hash(name), 0) : 0;
    if (alias)
        return parser->aliases.items[alias - 1];
    size_t i = 0;
    while (i < TKL_COUNT_OF(kinds) && (is_alias || !tkl_str_is(name, kinds[i].name)))
        i++;
    if (i == TKL_COUNT_OF(kinds)) {
        tkl_ctf_fail(parser->metadata, "no field class is named `%.*s`", TKL_STR_ARGS(name));
        return tkl_ctf_keep_type(parser->metadata, (struct tkl_ctf_type){0});
    }
    struct tkl_ctf_type type = kinds[i].type;
    if (type.kind <= TKL_CTF_VARINT)
        read_number(parser, node, &type);
    else
        read_parts(parser, node, &type);
    if (type.kind == TKL_CTF_STRING || type.kind == TKL_CTF_TEXT)
        read_encoding(node, &type);
    if (type.kind >= TKL_CTF_VARINT && type.kind <= TKL_CTF_BLOB)
        type.alignment = 8;
    return tkl_ctf_keep_type(parser->metadata, type);
}

// Fragments. Each is false when memory runs out, and declares nothing if it has a fault.

static const struct tkl_ctf_type *read_scope(struct parser *parser, const struct node *fragment,
                                             const char *key)
{
    const struct node *node = get(fragment, key);
    return node == &absent ? NULL : read_type(parser, node);
}

static bool read_preamble(struct parser *parser, const struct node *node)
{
    uint64_t version = number_of(get(node, "version"), 0);
    if (version != 2)
        tkl_ctf_fail(parser->metadata, "the version is %" PRIu64 ", not 2", version);
    const struct node *extension = get(node, "extensions")->first;
    if (extension && extension->first) // the specification forbids reading on
        tkl_ctf_fail(parser->metadata, "the trace needs the extension `%.*s`",
                     TKL_STR_ARGS(extension->first->key));
    char uuid[16];
    size_t size = 0;
    for (const struct node *byte = get(node, "uuid")->first; byte && size < 16; byte = byte->next)
        uuid[size++] = (char)number_of(byte, 0);
    parser->metadata->uuid = tkl_ctf_keep_text(parser->metadata, (struct tkl_str){uuid, size});
    return true;
}

static bool read_alias(struct parser *parser, const struct node *node)
{
    const struct tkl_ctf_type *type = read_type(parser, get(node, "field-class"));
    return tkl_array_push(&parser->aliases, type) &&
           tkl_map_set(&parser->alias_of, tkl_str_hash(text_of(get(node, "name"))), 0,
                       parser->aliases.count);
}

static bool read_trace(struct parser *parser, const struct node *node)
{
    struct tkl_ctf_metadata *metadata = parser->metadata;
    metadata->packet_header = read_scope(parser, node, "packet-header-field-class");
    for (const struct node *entry = get(node, "environment")->first; entry; entry = entry->next) {
        char digits[24];
        snprintf(digits, sizeof digits, "%" PRId64, (int64_t)number_of(entry, 0));
        struct tkl_ctf_setting setting = {tkl_ctf_keep_text(metadata, entry->key)};
        setting.text = tkl_ctf_keep_text(
            metadata, entry->value.type == TKL_ARG_TYPE_TEXT ? text_of(entry) : tkl_str_of(digits));
        if (!tkl_array_push(&metadata->environment, setting))
            return false;
    }
    return true;
}

static bool read_clock(struct parser *parser, const struct node *node)
{
    const struct node *offset = get(node, "offset-from-origin");
    struct tkl_ctf_clock clock = {keep_text(parser, node, "id"), keep_text(parser, node, "uid"),
                                  number_of(get(node, "frequency"), 0),
                                  (int64_t)number_of(get(offset, "seconds"), 0),
                                  (int64_t)number_of(get(offset, "cycles"), 0)};
    return tkl_array_push(&parser->metadata->clocks, clock);
}

static bool read_stream(struct parser *parser, const struct node *node)
{
    struct tkl_ctf_stream_class stream = {number_of(get(node, "id"), 0),
                                          keep_text(parser, node, "default-clock-class-id")};
    stream.packet_context = read_scope(parser, node, "packet-context-field-class");
    stream.event_header = read_scope(parser, node, "event-record-header-field-class");
    stream.common_context = read_scope(parser, node, "event-record-common-context-field-class");
    return parser->metadata->fault.kind ||
           tkl_array_push(&parser->metadata->stream_classes, stream);
}

static bool read_event(struct parser *parser, const struct node *node)
{
    struct tkl_ctf_event_class event = {keep_text(parser, node, "name"),
                                        number_of(get(node, "id"), 0),
                                        number_of(get(node, "data-stream-class-id"), 0), true};
    event.specific_context = read_scope(parser, node, "specific-context-field-class");
    event.payload = read_scope(parser, node, "payload-field-class");
    return parser->metadata->fault.kind || tkl_array_push(&parser->metadata->event_classes, event);
}

static void read_fragment(struct parser *parser, const struct node *node)
{
    static const struct {
        const char *type;
        bool (*read)(struct parser *parser, const struct node *node);
    } fragments[] = {{"event-record-class", read_event}, {"data-stream-class", read_stream},
                     {"field-class-alias", read_alias},  {"clock-class", read_clock},
                     {"trace-class", read_trace},        {"preamble", read_preamble}};
    struct tkl_str type = text_of(get(node, "type"));
    for (size_t i = 0; i < TKL_COUNT_OF(fragments); i++) {
        if (tkl_str_is(type, fragments[i].type)) {
            tkl_ctf_allocated(parser->metadata, fragments[i].read(parser, node));
            return;
        }
    }
    tkl_ctf_fail(parser->metadata, "no fragment has the type `%.*s`", TKL_STR_ARGS(type));
}

void tkl_ctf_parse_json(struct tkl_ctf_metadata *metadata, struct tkl_str bytes)
{
    struct tkl_json_text text = {0};
    tkl_buffer_put_str(&text.bytes, bytes);
    tkl_ctf_allocated(metadata, tkl_json_text_mark(&text));
    struct parser parser = {metadata, tkl_json_scan(&text, 0)};
    // The separator before each fragment is a control character, which the scanner passes over.
    while (!metadata->fault.kind && tkl_json_peek(&parser.in) && parser.in.at < parser.in.size) {
        size_t offset = parser.in.at;
        const struct node *fragment = take_node(&parser, TKL_STR(""));
        if (parser.in.fault) {
            tkl_ctf_fail(metadata, "%s",
                         tkl_json_is_cut(&parser.in) ? "the text is cut short" : parser.in.fault);
            offset = parser.in.fault_at;
        } else if (fragment) {
            read_fragment(&parser, fragment);
        }
        if (metadata->fault.kind)
            metadata->fault.offset = (int64_t)offset;
        tkl_arena_deinit(&parser.nodes);
    }
    free(parser.aliases.items);
    tkl_map_deinit(&parser.alias_of);
    tkl_json_text_deinit(&text);
}
