#include "cli/completion.h"

#include <stdio.h>

static void offer(const char *typed, const char *dashes, struct tkl_str word, const char *meaning)
{
    size_t skipped = TKL_MIN(strlen(dashes), strlen(typed));
    if (strncmp(typed, dashes, skipped) == 0 && tkl_str_starts(word, tkl_str_of(typed + skipped)))
        printf("%s%.*s\t%s\n", dashes, (int)word.size, word.data, meaning);
}

static void offer_commands(const struct tkl_program *program, const char *typed)
{
    puts("nothing");
    for (size_t i = 0; i < program->command_count; i++)
        offer(typed, "", tkl_str_of(program->commands[i]->name), program->commands[i]->purpose);
    if (typed[0] == '-') {
        offer(typed, "--", TKL_STR("help"), "list the commands");
        offer(typed, "--", TKL_STR("version"), "show the version");
    }
}

static void offer_options(const struct tkl_command *command, const char *typed)
{
    puts("nothing");
    const struct tkl_option *options[TKL_MAX_OPTIONS];
    for (size_t i = 0, count = tkl_command_options(command, options); i < count; i++) {
        if (options[i]->help)
            offer(typed, "--", tkl_str_of(options[i]->name), options[i]->help);
    }
}

// What a value or an operand is, told by the name that the help gives it.
static const char *kind_of(const char *name)
{
    static const char *const files[] = {"FILE", "TRACE", "INPUT", "BEFORE", "PROGRAM"};
    for (size_t i = 0; i < TKL_COUNT_OF(files); i++) {
        if (strstr(name, files[i]))
            return "files";
    }
    return strstr(name, "DIR") ? "folders" : "nothing";
}

static void offer_values(const struct tkl_option *option, const char *typed)
{
    puts(kind_of(option->value));
    for (struct tkl_str rest = tkl_str_of(option->choices); rest.size;)
        offer(typed, "", tkl_str_take(&rest, ' '), "");
}

// The option that `word` names, if `next` is its value.
static const struct tkl_option *option_taking(const struct tkl_command *command, const char *word,
                                              const char *next)
{
    const struct tkl_option *options[TKL_MAX_OPTIONS];
    for (size_t i = 0, count = tkl_command_options(command, options); i < count; i++) {
        const struct tkl_option *option = options[i];
        bool is_named = word[1] == '-' ? strcmp(word + 2, option->name) == 0
                                       : word[1] == option->letter && !word[2];
        if (is_named && option->value && (option->value[0] != '[' || next[0] != '-'))
            return option;
    }
    return NULL;
}

static void offer_arguments(const struct tkl_command *command, char **words, char **typed)
{
    bool options_ended = false;
    int operand_count = 0;
    for (char **word = words; word < typed; word++) {
        if (options_ended || (*word)[0] != '-' || !(*word)[1]) {
            operand_count++;
            options_ended = options_ended || command->runs_program;
        } else if (strcmp(*word, "--") == 0) {
            options_ended = true;
        } else {
            const struct tkl_option *option = option_taking(command, word[0], word[1]);
            if (option && ++word == typed) {
                offer_values(option, *typed);
                return;
            }
        }
    }
    if (!options_ended && (*typed)[0] == '-')
        offer_options(command, *typed);
    else if (command->runs_program && !operand_count)
        puts("programs");
    else
        puts(operand_count < command->max_operands ? kind_of(command->operands) : "nothing");
}

void tkl_completion_print(const struct tkl_program *program, int count, char **words)
{
    const struct tkl_command *command = tkl_program_command(program, words[0]);
    if (count == 1 || (count == 2 && strcmp(words[0], "help") == 0))
        offer_commands(program, words[count - 1]);
    else if (command)
        offer_arguments(command, words + 1, words + count - 1);
    else
        puts("nothing");
}
