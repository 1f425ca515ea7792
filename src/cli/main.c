// Picks the command.
#include <stdio.h>

#include "cli/command.h"
#include "cli/message.h"
#include "cli/value.h"
#include "os/environment.h"
#include "os/terminal.h"

// In the order of the help.
// clang-format off
#define COMMANDS(X) \
    X(record) \
    X(summary) \
    X(top) \
    X(frames) \
    X(why) \
    X(sql) \
    X(dump) \
    X(diff) \
    X(check) \
    X(convert) \
    X(doctor)
// clang-format on

#define DECLARE(name) extern const struct tkl_command tkl_##name##_command;
COMMANDS(DECLARE)
#define ADDRESS(name) &tkl_##name##_command,
static const struct tkl_command *const commands[] = {COMMANDS(ADDRESS)};

static void print_help(FILE *out)
{
    fputs("tickline shows where a game's frames went.\n\n"
          "Usage: tickline COMMAND [OPTIONS] ...\n\nCommands:\n",
          out);
    for (size_t i = 0; i < TKL_COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->purpose);
    fputs("\nExamples:\n"
          "  tickline record -o run.tkl -- ./game --level docks\n"
          "  tickline summary run.tkl\n"
          "  tickline top capture.utrace --thread GameThread --tree\n\n"
          "'tickline COMMAND --help' tells more.\n",
          out);
}

static int run(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return TKL_EXIT_USAGE;
    }
    struct tkl_str word = tkl_str_of(argv[1]);
    if (tkl_str_is(word, "--version")) {
        puts("tickline " TKL_VERSION);
        return TKL_EXIT_DONE;
    }
    bool help = tkl_str_is(word, "help") || tkl_str_is(word, "--help") || tkl_str_is(word, "-h");
    if (help && argc == 2) {
        print_help(stdout);
        return TKL_EXIT_DONE;
    }
    for (size_t i = 0; i < TKL_COUNT_OF(commands); i++) {
        if (strcmp(argv[1 + help], commands[i]->name) == 0)
            return help ? tkl_command_run(commands[i], 2, (char *[]){argv[2], "--help", NULL})
                        : tkl_command_run(commands[i], argc - 1, argv + 1);
    }
    tkl_message("tickline: unknown command \"%s\"", argv[1 + help]);
    tkl_message("Try 'tickline --help'.");
    return TKL_EXIT_USAGE;
}

int main(int argc, char **argv)
{
    tkl_environment_init(&argc, &argv);
    int status = run(argc, argv);
    if (tkl_output_finish())
        return status;
    struct tkl_error err;
    tkl_error_set_errno(&err, "standard output", "cannot write");
    if (!tkl_stream_was_abandoned(stdout))
        tkl_message_error(&err);
    return TKL_EXIT_FAILED;
}
