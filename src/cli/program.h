// The program as a whole. Its help, manual pages and shell completion all come from this.
#pragma once

#include "base/str.h"
#include "cli/command.h"

struct tkl_program {
    const char *purpose, *details, *examples; // as in a command
    const struct tkl_command *const *commands;
    size_t command_count;
};

static inline const struct tkl_command *tkl_program_command(const struct tkl_program *program,
                                                            const char *name)
{
    for (size_t i = 0; i < program->command_count; i++) {
        if (strcmp(name, program->commands[i]->name) == 0)
            return program->commands[i];
    }
    return NULL;
}
