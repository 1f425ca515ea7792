// Shell completion. The scripts in packaging/ run `tickline --complete WORD...` with the words
// after the program's name. The last is the one being typed, and `--option=value` comes as two.
//
// The answer's first line is what the shell is to offer by itself: `files`, `folders`, `programs`
// or `nothing`. Each further line is a word to offer, a tab and its meaning.
#pragma once

#include "cli/program.h"

void tkl_completion_print(const struct tkl_program *program, int count, char **words);
