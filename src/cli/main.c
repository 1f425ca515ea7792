// Picks the command.
#include <stdio.h>

#include "cli/completion.h"
#include "cli/manual.h"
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
    X(view) \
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

static const struct tkl_program program = {
    .purpose = "tells why a game's frame was slow",
    .details =
        "It records a program, or opens a trace from Unreal, Perfetto, Chrome, ETW, ftrace,\n"
        "perf or LTTng. Results go to standard output, and warnings to standard error. The\n"
        "exit status is 0 when done, 1 on failure, 2 for bad usage and 3 for a broken budget.\n",
    .examples = "  tickline record -o run.tkl -- ./game --level docks\n"
                "  tickline summary run.tkl\n"
                "  tickline top capture.utrace --thread GameThread --tree\n",
    .commands = commands,
    .command_count = TKL_COUNT_OF(commands),
};

static void print_help(FILE *out)
{
    fprintf(out, "tickline %s.\n\nUsage: tickline COMMAND [OPTIONS] ...\n\n%s\nCommands:\n",
            program.purpose, program.details);
    for (size_t i = 0; i < TKL_COUNT_OF(commands); i++)
        fprintf(out, "  %-9s %s\n", commands[i]->name, commands[i]->purpose);
    fprintf(out, "\nExamples:\n%s\n'tickline COMMAND --help' tells more.\n", program.examples);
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
    if (tkl_str_is(word, "--complete") && argc > 2) {
        tkl_completion_print(&program, argc - 2, argv + 2);
        return TKL_EXIT_DONE;
    }
    bool help = tkl_str_is(word, "help") || tkl_str_is(word, "--help") || tkl_str_is(word, "-h");
    bool manual = tkl_str_is(word, "--manual");
    if ((help || manual) && argc == 2) {
        help ? print_help(stdout) : tkl_manual_print_program(&program);
        return TKL_EXIT_DONE;
    }
    char *name = argv[help || manual ? 2 : 1];
    const struct tkl_command *command = tkl_program_command(&program, name);
    if (!command) {
        tkl_message("tickline: unknown command \"%s\"", name);
        tkl_message("Try 'tickline --help'.");
        return TKL_EXIT_USAGE;
    }
    if (manual) {
        tkl_manual_print_command(command);
        return TKL_EXIT_DONE;
    }
    return help ? tkl_command_run(command, 2, (char *[]){name, "--help", NULL})
                : tkl_command_run(command, argc - 1, argv + 1);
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
