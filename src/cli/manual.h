// Manual pages in man(7)'s markup, which the build asks for with `tickline --manual [COMMAND]`.
#pragma once

#include "cli/program.h"

void tkl_manual_print_program(const struct tkl_program *program);
void tkl_manual_print_command(const struct tkl_command *command);
