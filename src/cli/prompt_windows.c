// The prompt, by the console's own line editing. Its history lasts as long as the window does.
#include "cli/prompt.h"

#include <stdlib.h>

#include "os/terminal.h"

struct tkl_prompt {
    struct tkl_buffer line;
};

struct tkl_prompt *tkl_prompt_create(const char *history_name)
{
    (void)history_name;
    return calloc(1, sizeof(struct tkl_prompt));
}

void tkl_prompt_destroy(struct tkl_prompt *prompt)
{
    if (prompt)
        tkl_buffer_deinit(&prompt->line);
    free(prompt);
}

enum tkl_reply tkl_prompt_read(struct tkl_prompt *prompt, const char *label, const char **line)
{
    fputs(label, stderr);
    fflush(stderr);
    prompt->line.size = 0;
    bool cancelled = !tkl_console_read_line(&prompt->line);
    tkl_buffer_put_u8(&prompt->line, 0);
    *line = tkl_buffer_str(&prompt->line).data;
    if (!prompt->line.failed && **line)
        return TKL_REPLY_LINE;
    fputs(cancelled ? "^C\n" : "\n", stderr);
    return cancelled ? TKL_REPLY_CANCELLED : TKL_REPLY_END;
}

void tkl_prompt_remember(struct tkl_prompt *prompt, struct tkl_str entry)
{
    (void)prompt;
    (void)entry;
}
