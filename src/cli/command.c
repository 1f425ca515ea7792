#include "cli/command.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "cli/message.h"

enum {
    FIRST_LONG_OPTION = 256,
    HELP_COLUMN = 25,
};

static const struct tkl_option help_option = {"help", NULL, "show this help", 'h'};

static void print_help(const struct tkl_arguments *args)
{
    const struct tkl_command *command = args->command;
    printf("Usage: tickline %s [OPTIONS]%s%s\n\n%s\nOptions:\n", command->name,
           *command->operands ? " " : "", command->operands, command->details);
    for (size_t i = 0; i < args->option_count; i++) {
        const struct tkl_option *option = args->options[i];
        if (!option->help)
            continue;
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s %s", option->name, option->value ? option->value : "");
        if (width >= HELP_COLUMN) {
            putchar('\n');
            width = 0;
        }
        printf("%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
    printf("\nExamples:\n%s", command->examples);
}

static int argument_kind(const struct tkl_option *option)
{
    return !option->value            ? no_argument
           : option->value[0] == '[' ? optional_argument
                                     : required_argument;
}

// An optional value is a list. It may be the next word, where getopt does not look.
static bool take_value(struct tkl_arguments *args, size_t index, char **argv, struct tkl_error *err)
{
    const char *value = optarg;
    if (argument_kind(args->options[index]) == optional_argument) {
        if (args->values[index])
            return tkl_fail_usage(err, "give --%s once, with commas between its values",
                                  args->options[index]->name);
        if (!value && argv[optind] && argv[optind][0] != '-')
            value = argv[optind++];
    }
    if (args->given_count == TKL_MAX_GIVEN)
        return tkl_fail_usage(err, "more than %d options", TKL_MAX_GIVEN);
    args->given[args->given_count].name = args->options[index]->name;
    args->given[args->given_count++].value = args->values[index] = value ? value : "";
    return true;
}

static bool parse(struct tkl_arguments *args, int argc, char **argv, struct tkl_error *err)
{
    struct option longs[TKL_MAX_OPTIONS + 1] = {0};
    char letters[2 * TKL_MAX_OPTIONS + 3] = "+:";
    char *letter = letters + 2;
    for (size_t i = 0; i < args->option_count; i++) {
        const struct tkl_option *option = args->options[i];
        longs[i] = (struct option){option->name, argument_kind(option), NULL,
                                   option->letter ? option->letter : FIRST_LONG_OPTION + (int)i};
        if (option->letter)
            *letter++ = option->letter;
        if (option->letter && option->value)
            *letter++ = ':';
    }
    opterr = 0;
    for (int found; (found = getopt_long(argc, argv, letters + !args->command->runs_program, longs,
                                         NULL)) != -1;) {
        if (found == ':')
            return tkl_fail_usage(err, "%s needs a value", argv[optind - 1]);
        if (found == '?' && optopt && optopt < FIRST_LONG_OPTION && !strchr(letters, optopt))
            return tkl_fail_usage(err, "unknown option -%c", optopt);
        if (found == '?')
            return tkl_fail_usage(err, "unknown option %s", argv[optind - 1]);
        for (size_t i = 0; i < args->option_count; i++) {
            if (longs[i].val == found && !take_value(args, i, argv, err))
                return false;
        }
    }
    args->operands = argv + optind;
    args->operand_count = argc - optind;
    return true;
}

static bool count_operands(const struct tkl_arguments *args, struct tkl_error *err)
{
    const struct tkl_command *command = args->command;
    if (args->operand_count < command->min_operands)
        return tkl_fail_usage(err, "%s needs %s", command->name, command->operands);
    if (args->operand_count > command->max_operands)
        return tkl_fail_usage(err, "unexpected argument \"%s\"",
                              args->operands[command->max_operands]);
    return true;
}

size_t tkl_command_options(const struct tkl_command *command,
                           const struct tkl_option *options[TKL_MAX_OPTIONS])
{
    size_t count = 0;
    for (size_t list = 0; list < TKL_COUNT_OF(command->options); list++) {
        for (const struct tkl_option *option = command->options[list]; option && option->name;
             option++)
            options[count++] = option;
    }
    options[count++] = &help_option;
    return count;
}

int tkl_command_run(const struct tkl_command *command, int argc, char **argv)
{
    struct tkl_arguments args = {.command = command};
    args.option_count = tkl_command_options(command, args.options);
    struct tkl_error err;
    if (!parse(&args, argc, argv, &err))
        return tkl_command_fail(&args, &err);
    if (tkl_option(&args, "help")) {
        print_help(&args);
        return TKL_EXIT_DONE;
    }
    return count_operands(&args, &err) ? command->run(&args) : tkl_command_fail(&args, &err);
}

const char *tkl_option_next(const struct tkl_arguments *args, const char *name, size_t *at)
{
    while (*at < args->given_count)
        if (strcmp(args->given[(*at)++].name, name) == 0)
            return args->given[*at - 1].value;
    return NULL;
}

const char *tkl_option(const struct tkl_arguments *args, const char *name)
{
    for (size_t i = 0; i < args->option_count; i++) {
        if (strcmp(args->options[i]->name, name) == 0)
            return args->values[i];
    }
    return NULL;
}

static bool parse_option(const struct tkl_arguments *args, const char *name,
                         bool (*parse_value)(const char *, int64_t *), const char *expected,
                         int64_t *value, struct tkl_error *err)
{
    const char *text = tkl_option(args, name);
    return !text || (parse_value(text, value) && *value >= 0) ||
           tkl_fail_usage(err, "--%s takes %s, not \"%s\"", name, expected, text);
}

bool tkl_option_duration(const struct tkl_arguments *args, const char *name, int64_t *ns,
                         struct tkl_error *err)
{
    return parse_option(args, name, tkl_parse_duration, "a time with a unit, such as 16.6ms or 2s",
                        ns, err);
}

bool tkl_option_size(const struct tkl_arguments *args, const char *name, int64_t *bytes,
                     struct tkl_error *err)
{
    return parse_option(args, name, tkl_parse_size, "a size such as 256M or 2G", bytes, err);
}

bool tkl_option_count(const struct tkl_arguments *args, const char *name, int64_t *count,
                      struct tkl_error *err)
{
    return parse_option(args, name, tkl_parse_integer, "a whole number", count, err);
}

int tkl_command_fail(const struct tkl_arguments *args, const struct tkl_error *err)
{
    tkl_message_error(err);
    if (err->kind != TKL_ERROR_USAGE)
        return TKL_EXIT_FAILED;
    tkl_message("Try 'tickline %s --help'.", args->command->name);
    return TKL_EXIT_USAGE;
}

bool tkl_option_port(const struct tkl_arguments *args, int64_t *port, struct tkl_error *err)
{
    return tkl_option_count(args, "port", port, err) &&
           (*port <= UINT16_MAX ||
            tkl_fail_usage(err, "--port takes a number up to %d", UINT16_MAX));
}
