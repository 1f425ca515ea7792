// What a command is, and how it gets its arguments. Each has a file here and a row in main.c.
#pragma once

#include "base/error.h"

enum tkl_exit {
    TKL_EXIT_DONE,
    TKL_EXIT_FAILED,
    TKL_EXIT_USAGE,
    TKL_EXIT_BROKEN, // a budget
};

struct tkl_option {
    const char *name;  // NULL ends a list
    const char *value; // what to call it in the help; NULL if none, "[NAME]" if optional
    const char *help;  // NULL for one that only tickline itself passes
    char letter;
    const char *choices; // all that the value may be, with blanks between, for a shell to offer
};

#define TKL_MAX_OPTIONS 32
#define TKL_MAX_GIVEN 512

struct tkl_arguments {
    const struct tkl_command *command;
    char **operands; // ends with NULL
    int operand_count;
    const struct tkl_option *options[TKL_MAX_OPTIONS];
    const char *values[TKL_MAX_OPTIONS];
    size_t option_count;
    struct {
        const char *name, *value;
    } given[TKL_MAX_GIVEN]; // in order, with repeats
    size_t given_count;
};

struct tkl_command {
    const char *name;
    const char *operands;                // for the usage line
    const char *purpose;                 // one line
    const char *details;                 // a paragraph or two, each line ended
    const char *examples;                // each line indented and ended
    const struct tkl_option *options[8]; // lists, in the order of the help
    int min_operands, max_operands;
    bool runs_program; // options end at the first operand
    bool shows_rows;   // and so, unlike a report, all that an excerpt holds outside its range
    int (*run)(const struct tkl_arguments *args); // returns the exit status
};

// Lists all that it takes, in the order of the help, and returns their number.
size_t tkl_command_options(const struct tkl_command *command,
                           const struct tkl_option *options[TKL_MAX_OPTIONS]);

// Parses the words from the command's name on, and runs it or prints its help.
int tkl_command_run(const struct tkl_command *command, int argc, char **argv);

// An option's value, "" for one that takes none, or NULL if it was not given.
const char *tkl_option(const struct tkl_arguments *args, const char *name);

// Each value of an option that may be repeated, and then NULL. Start `at` as 0.
const char *tkl_option_next(const struct tkl_arguments *args, const char *name, size_t *at);

// These leave the value alone if the option was not given, and fail with a usage error.
bool tkl_option_duration(const struct tkl_arguments *args, const char *name, int64_t *ns,
                         struct tkl_error *err);
bool tkl_option_size(const struct tkl_arguments *args, const char *name, int64_t *bytes,
                     struct tkl_error *err);
bool tkl_option_count(const struct tkl_arguments *args, const char *name, int64_t *count,
                      struct tkl_error *err);
bool tkl_option_port(const struct tkl_arguments *args, int64_t *port, struct tkl_error *err);

#define tkl_fail_usage(err, ...) tkl_fail(err, TKL_ERROR_USAGE, TKL_NO_OFFSET, __VA_ARGS__)

// Prints the error and returns the exit status for it.
int tkl_command_fail(const struct tkl_arguments *args, const struct tkl_error *err);
