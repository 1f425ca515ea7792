// Lines typed at the terminal, with editing and a history that lasts from run to run.
#pragma once

#include "base/str.h"

// `history_name` names a file in the user's state folder. NULL when memory runs out.
struct tkl_prompt *tkl_prompt_create(const char *history_name);
void tkl_prompt_destroy(struct tkl_prompt *prompt);

enum tkl_reply {
    TKL_REPLY_LINE,
    TKL_REPLY_CANCELLED, // by Ctrl-C
    TKL_REPLY_END,
};

// `*line` has its newline and a terminator, and is valid until the next call.
enum tkl_reply tkl_prompt_read(struct tkl_prompt *prompt, const char *label, const char **line);
// Adds to the history.
void tkl_prompt_remember(struct tkl_prompt *prompt, struct tkl_str entry);
