// Collects the rules of `tickline check`.
#include "base/text.h"
#include "cli/check.h"
#include "readers/wrappers/wrappers.h"

#define MOST_FILE_BYTES ((size_t)4 << 20)

static bool add(struct tkl_rule_list *list, const struct tkl_rule *rule,
                const struct tkl_arguments *args, struct tkl_error *err)
{
    if (rule->limit_kind != TKL_LIMIT_FIXED && !tkl_option(args, "baseline"))
        return tkl_fail_usage(err, "a limit with a sign is a change from --baseline TRACE, which "
                                   "was not given");
    return tkl_array_push(&list->rules, *rule) || tkl_fail_memory(err);
}

static bool is_any(struct tkl_str head)
{
    return head.size > 0;
}

static bool read_text(struct tkl_input *input, struct tkl_buffer *text, struct tkl_error *err)
{
    if (tkl_input_members(input))
        return tkl_fail_usage(err, "is a folder, not a file of rules");
    uint8_t *room = tkl_buffer_reserve(text, MOST_FILE_BYTES + 1);
    if (!room)
        return tkl_fail_memory(err);
    if (!tkl_input_unwrap(input, is_any, err) ||
        !tkl_input_read_fully(input, room, MOST_FILE_BYTES + 1, &text->size, err))
        return false;
    const struct tkl_error *damage = tkl_input_damage(input);
    if (damage)
        return tkl_fail_usage(err, "%s", damage->message);
    if (memchr(room, 0, text->size))
        return tkl_fail_usage(err, "is not text in UTF-8, or in UTF-16 with a byte order mark");
    return text->size <= MOST_FILE_BYTES || tkl_fail_usage(err, "is over 4 MiB of rules");
}

// It ends with LF, CRLF or CR. Any line may start with a byte order mark, if files were joined.
static struct tkl_str take_line(const char **text)
{
    struct tkl_str line = {*text, strcspn(*text, "\r\n")};
    *text += line.size;
    *text += **text == '\r';
    *text += **text == '\n';
    return tkl_text_skip_byte_order_mark(line);
}

static bool add_lines(struct tkl_rule_list *list, const char *text,
                      const struct tkl_arguments *args, struct tkl_error *err)
{
    size_t before = list->rules.count;
    for (size_t number = 1; *text; number++) {
        struct tkl_rule rule;
        struct tkl_error cause;
        if (!tkl_rule_parse_line(&rule, take_line(&text), &cause) ||
            (rule.text.size && !add(list, &rule, args, &cause)))
            return tkl_fail(err, cause.kind, TKL_NO_OFFSET, "line %zu: %s", number, cause.message);
    }
    return list->rules.count > before || tkl_fail_usage(err, "has no rules");
}

static bool add_file(struct tkl_rule_list *list, const char *path, const struct tkl_arguments *args,
                     struct tkl_error *err)
{
    struct tkl_input *input = tkl_input_open(path, NULL, NULL, err);
    if (!input)
        return false;
    struct tkl_buffer bytes = {0};
    bool ok = read_text(input, &bytes, err);
    const char *text = ok ? tkl_arena_copy(&list->text, tkl_buffer_str(&bytes)) : NULL;
    ok = ok && (text ? add_lines(list, text, args, err) : tkl_fail_memory(err));
    if (!ok)
        tkl_error_name_file(err, tkl_input_name(input));
    tkl_buffer_deinit(&bytes);
    tkl_input_close(input);
    return ok;
}

const char *tkl_check_take_rule_file(struct tkl_str *files, struct tkl_arena *arena)
{
    // A path may have commas of its own.
    return tkl_arena_copy(arena, tkl_str_take(files, tkl_file_exists(files->data) ? '\0' : ','));
}

bool tkl_check_read_rules(struct tkl_rule_list *list, const struct tkl_arguments *args,
                          struct tkl_error *err)
{
    struct tkl_str files = tkl_str_of(tkl_option(args, "rules"));
    if (files.data && !files.size)
        return tkl_fail_usage(err, "--rules needs a file; for standard input, write --rules=-");
    while (files.size) {
        const char *path = tkl_check_take_rule_file(&files, &list->text);
        if (!(path ? add_file(list, path, args, err) : tkl_fail_memory(err)))
            return false;
    }
    for (int i = 1; i < args->operand_count; i++) {
        const char *text = args->operands[i];
        struct tkl_rule rule;
        struct tkl_error cause;
        if (!tkl_rule_parse(&rule, tkl_str_of(text), &cause) || !add(list, &rule, args, &cause))
            return tkl_fail(err, cause.kind, TKL_NO_OFFSET, "rule \"%.80s\": %s%s", text,
                            cause.message,
                            strpbrk(text, "<>=")    ? ""
                            : tkl_file_exists(text) ? "; a file of rules goes after --rules"
                                                    : "; put each rule in quotes");
    }
    return list->rules.count ||
           tkl_fail_usage(err,
                          "check needs a rule, such as 'frame.p99 <= 16.6ms', or --rules FILE");
}
