// TSDL's types, and the names that they are given.
#include <ctype.h>

#include "base/random.h"
#include "readers/ctf/tsdl.h"

// Names. One of several words, such as `unsigned long` or `struct header`, has one hash.

static uint64_t add_word(uint64_t hash, struct tkl_str word)
{
    return tkl_random(&hash) ^ tkl_str_hash(word);
}

static void declare(struct tkl_tsdl *in, uint64_t hash, const struct tkl_ctf_type *type)
{
    struct tkl_tsdl_name name = {hash, tkl_map_get(&in->name_of, hash, 0), type};
    tkl_ctf_allocated(in->metadata, tkl_array_push(&in->names, name) &&
                                        tkl_map_set(&in->name_of, hash, 0, in->names.count));
}

void tkl_tsdl_forget_names(struct tkl_tsdl *in, size_t count)
{
    while (in->names.count > count) {
        const struct tkl_tsdl_name *name = &in->names.items[--in->names.count];
        tkl_map_set(&in->name_of, name->hash, 0, name->hidden);
    }
}

static const struct tkl_ctf_type *look_up(struct tkl_tsdl *in, uint64_t hash, struct tkl_str word)
{
    uint64_t found = tkl_map_get(&in->name_of, hash, 0);
    if (found)
        return in->names.items[found - 1].type;
    tkl_ctf_fail(in->metadata, "no type is named `%.*s`", TKL_STR_ARGS(word));
    return tkl_ctf_keep_type(in->metadata, (struct tkl_ctf_type){0});
}

// If a field's name follows, that is the last word, and is left.
static uint64_t take_words(struct tkl_tsdl *in, bool names_field, struct tkl_str *last)
{
    *last = tkl_tsdl_require(in, TKL_TSDL_WORD, "a type").text;
    uint64_t hash = add_word(0, *last);
    while (in->token.kind == TKL_TSDL_WORD || tkl_str_is(in->token.text, "*")) {
        char after = tkl_tsdl_peek(in);
        if (names_field && !isalpha((uint8_t)after) && after != '_' && after != '*')
            break;
        *last = tkl_tsdl_next(in).text;
        hash = add_word(hash, *last);
    }
    return hash;
}

// Numbers and strings.

enum tkl_ctf_order tkl_tsdl_order(struct tkl_tsdl *in, struct tkl_str word)
{
    if (tkl_str_is(word, "le"))
        return TKL_CTF_LITTLE;
    if (tkl_str_is(word, "be") || tkl_str_is(word, "network"))
        return TKL_CTF_BIG;
    if (!tkl_str_is(word, "native"))
        tkl_ctf_fail(in->metadata, "`%.*s` is no byte order", TKL_STR_ARGS(word));
    return TKL_CTF_NATIVE;
}

static void set_attribute(struct tkl_tsdl *in, struct tkl_ctf_type *type, struct tkl_str key,
                          struct tkl_tsdl_token value)
{
    int initial = value.text.size ? tolower((uint8_t)value.text.data[0]) : 0;
    if (tkl_str_is(key, "size") || tkl_str_is(key, "exp_dig") || tkl_str_is(key, "mant_dig"))
        type->bits += value.number;
    else if (tkl_str_is(key, "align"))
        type->alignment = value.number;
    else if (tkl_str_is(key, "signed"))
        type->is_signed = value.number || initial == 't';
    else if (tkl_str_is(key, "byte_order"))
        type->order = tkl_tsdl_order(in, value.text);
    else if (tkl_str_is(key, "base")) // 16, hexadecimal, hex, x, X or p
        type->is_hex = value.number == 16 || initial == 'h' || initial == 'x' || initial == 'p';
    else if (tkl_str_is(key, "encoding"))
        type->is_character = initial != 'n';
    else if (tkl_str_is(key, "map"))
        type->clock = tkl_str_until(tkl_str_skip(value.text, sizeof "clock." - 1), '.');
}

static struct tkl_ctf_type take_attributes(struct tkl_tsdl *in, enum tkl_ctf_kind kind)
{
    struct tkl_ctf_type type = {kind};
    for (bool open = tkl_tsdl_take(in, "{"); open && tkl_tsdl_inside(in);) {
        struct tkl_str key = tkl_tsdl_require(in, TKL_TSDL_WORD, "an attribute").text;
        set_attribute(in, &type, key, tkl_tsdl_value(in));
    }
    if (kind == TKL_CTF_STRING)
        return (struct tkl_ctf_type){kind, 8, 8};
    if (!type.alignment)
        type.alignment = type.bits % 8 ? 1 : 8;
    return type;
}

// Compound types.

static struct tkl_ctf_location take_location(struct tkl_tsdl *in)
{
    static const char *const roots[TKL_CTF_SCOPES] = {
        "trace.packet.header.",  "stream.packet.context.", "stream.event.header.",
        "stream.event.context.", "event.context.",         "event.fields."};
    struct tkl_str path = tkl_tsdl_require(in, TKL_TSDL_WORD, "a field's name").text;
    for (enum tkl_ctf_scope scope = 0; scope < TKL_CTF_SCOPES; scope++) {
        struct tkl_str root = tkl_str_of(roots[scope]);
        if (tkl_str_starts(path, root))
            return (struct tkl_ctf_location){TKL_CTF_ABSOLUTE, scope, 0,
                                             tkl_str_skip(path, root.size), '.'};
    }
    return (struct tkl_ctf_location){TKL_CTF_NEAREST, .path = path, .separator = '.'};
}

static uint64_t take_setting(struct tkl_tsdl *in)
{
    struct tkl_str name =
        tkl_ctf_keep_text(in->metadata, tkl_str_skip(in->token.text, sizeof "env." - 1));
    struct tkl_str digits = tkl_ctf_setting(in->metadata, name.data);
    if (!digits.size)
        tkl_ctf_fail(in->metadata, "no earlier `env` block has `%s`", name.data);
    tkl_tsdl_next(in);
    return strtoull(digits.data, NULL, 0);
}

static bool enter(struct tkl_tsdl *in)
{
    if (++in->depth > TKL_CTF_MAX_DEPTH)
        tkl_ctf_fail(in->metadata, "types nest more than %d deep", TKL_CTF_MAX_DEPTH);
    return !in->metadata->fault.kind;
}

// The brackets after a name, of which the first is the outermost.
static const struct tkl_ctf_type *take_lengths(struct tkl_tsdl *in, const struct tkl_ctf_type *type)
{
    if (!tkl_tsdl_take(in, "[") || !enter(in))
        return type;
    struct tkl_ctf_type array = {TKL_CTF_ARRAY, 1};
    if (in->token.kind == TKL_TSDL_NUMBER)
        array.length = tkl_tsdl_next(in).number;
    else if (tkl_str_starts(in->token.text, TKL_STR("env.")))
        array.length = take_setting(in);
    else
        array.location = take_location(in);
    tkl_tsdl_expect(in, "]");
    type = take_lengths(in, type);
    in->depth--;
    if (type->is_character && type->bits == 8 && type->alignment == 8)
        array = (struct tkl_ctf_type){TKL_CTF_TEXT, 8, 8, .length = array.length,
                                      .location = array.location};
    else
        array.element = type;
    return tkl_ctf_keep_type(in->metadata, array);
}

static const struct tkl_ctf_type *take_type(struct tkl_tsdl *in, bool names_field);

static struct tkl_ctf_member *take_members(struct tkl_tsdl *in)
{
    struct tkl_ctf_member *members = NULL, **end = &members;
    size_t name_count = in->names.count;
    while (tkl_tsdl_inside(in)) {
        if (tkl_tsdl_alias(in))
            continue;
        const struct tkl_ctf_type *type = take_type(in, true);
        for (bool more = in->token.kind == TKL_TSDL_WORD; more; more = tkl_tsdl_take(in, ",")) {
            struct tkl_ctf_member member = {0};
            member.name = tkl_tsdl_require(in, TKL_TSDL_WORD, "a field's name").text;
            member.type = take_lengths(in, type);
            end = tkl_ctf_add_member(in->metadata, end, member);
        }
        tkl_tsdl_expect(in, ";");
    }
    tkl_tsdl_forget_names(in, name_count);
    return members;
}

static struct tkl_ctf_range *take_labels(struct tkl_tsdl *in)
{
    struct tkl_ctf_range *labels = NULL, **end = &labels;
    for (uint64_t next = 0; tkl_tsdl_inside(in); tkl_tsdl_take(in, ",")) {
        enum tkl_tsdl_token_kind kind =
            in->token.kind == TKL_TSDL_STRING ? TKL_TSDL_STRING : TKL_TSDL_WORD;
        struct tkl_ctf_range range = {NULL, tkl_tsdl_require(in, kind, "a label").text, next, next};
        if (tkl_tsdl_take(in, "="))
            range.low = range.high = tkl_tsdl_require(in, TKL_TSDL_NUMBER, "a number").number;
        if (tkl_tsdl_take(in, "..."))
            range.high = tkl_tsdl_require(in, TKL_TSDL_NUMBER, "a number").number;
        next = range.high + 1;
        end = tkl_ctf_add_range(in->metadata, end, range);
    }
    return labels;
}

// Each of these three is false if there is no body, so that the type is an earlier one by name.

static bool take_enum(struct tkl_tsdl *in, struct tkl_ctf_type *type)
{
    if (tkl_tsdl_take(in, ":"))
        *type = *take_type(in, false);
    else if (tkl_str_is(in->token.text, "{"))
        *type = *look_up(in, add_word(0, TKL_STR("int")), TKL_STR("int"));
    else
        return false;
    if (type->kind != TKL_CTF_INTEGER)
        tkl_ctf_fail(in->metadata, "an enumeration is not of integers");
    tkl_tsdl_expect(in, "{");
    type->labels = take_labels(in);
    return true;
}

static bool take_struct(struct tkl_tsdl *in, struct tkl_ctf_type *type)
{
    if (!tkl_tsdl_take(in, "{"))
        return false;
    *type = (struct tkl_ctf_type){TKL_CTF_STRUCT, 1, .members = take_members(in)};
    if (tkl_tsdl_peek(in) == '(' && tkl_tsdl_take(in, "align")) {
        tkl_tsdl_expect(in, "(");
        type->alignment = tkl_tsdl_require(in, TKL_TSDL_NUMBER, "a number").number;
        tkl_tsdl_expect(in, ")");
    }
    return true;
}

static bool take_variant(struct tkl_tsdl *in, struct tkl_ctf_type *type)
{
    *type = (struct tkl_ctf_type){TKL_CTF_VARIANT, 1};
    if (tkl_tsdl_take(in, "<")) {
        type->location = take_location(in);
        tkl_tsdl_expect(in, ">");
    }
    if (!tkl_tsdl_take(in, "{"))
        return false;
    type->members = take_members(in);
    return true;
}

static const struct tkl_ctf_type *
take_compound(struct tkl_tsdl *in, bool (*take_body)(struct tkl_tsdl *, struct tkl_ctf_type *))
{
    uint64_t hash = add_word(0, tkl_tsdl_next(in).text);
    struct tkl_str name = in->token.kind == TKL_TSDL_WORD ? tkl_tsdl_next(in).text : TKL_STR("");
    hash = add_word(hash, name);
    struct tkl_ctf_type type = {0};
    bool has_body = enter(in) && take_body(in, &type);
    in->depth--;
    if (!has_body) {
        const struct tkl_ctf_type *named = look_up(in, hash, name);
        if (!type.location.kind)
            return named;
        type.members = named->members; // a variant gets its selector where it is used
    }
    const struct tkl_ctf_type *kept = tkl_ctf_keep_type(in->metadata, type);
    if (has_body && name.size)
        declare(in, hash, kept);
    return kept;
}

static const struct tkl_ctf_type *take_type(struct tkl_tsdl *in, bool names_field)
{
    tkl_tsdl_take(in, "const");
    if (tkl_tsdl_take(in, "integer"))
        return tkl_ctf_keep_type(in->metadata, take_attributes(in, TKL_CTF_INTEGER));
    if (tkl_tsdl_take(in, "floating_point"))
        return tkl_ctf_keep_type(in->metadata, take_attributes(in, TKL_CTF_REAL));
    if (tkl_tsdl_take(in, "string"))
        return tkl_ctf_keep_type(in->metadata, take_attributes(in, TKL_CTF_STRING));
    if (tkl_str_is(in->token.text, "struct"))
        return take_compound(in, take_struct);
    if (tkl_str_is(in->token.text, "variant"))
        return take_compound(in, take_variant);
    if (tkl_str_is(in->token.text, "enum"))
        return take_compound(in, take_enum);
    struct tkl_str word;
    uint64_t hash = take_words(in, names_field, &word);
    return look_up(in, hash, word);
}

const struct tkl_ctf_type *tkl_tsdl_type(struct tkl_tsdl *in)
{
    return take_type(in, false);
}

bool tkl_tsdl_alias(struct tkl_tsdl *in)
{
    struct tkl_str word;
    if (tkl_tsdl_take(in, ";"))
        return true;
    if (tkl_tsdl_take(in, "typealias")) {
        const struct tkl_ctf_type *type = take_lengths(in, take_type(in, false));
        tkl_tsdl_expect(in, ":=");
        tkl_tsdl_take(in, "const");
        uint64_t hash = take_words(in, false, &word);
        declare(in, hash, take_lengths(in, type));
    } else if (tkl_tsdl_take(in, "typedef")) {
        const struct tkl_ctf_type *type = take_type(in, true);
        do {
            word = tkl_tsdl_require(in, TKL_TSDL_WORD, "a name").text;
            declare(in, add_word(0, word), take_lengths(in, type));
        } while (tkl_tsdl_take(in, ","));
    } else {
        return false;
    }
    tkl_tsdl_expect(in, ";");
    return true;
}
