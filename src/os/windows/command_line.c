#include "os/windows/command_line.h"

#include "base/buffer.h"
#include "os/windows/wide.h"

#define SPECIAL " \t\n\v\""
#define SPECIAL_IN_BATCH " \t\v\f&|<>^(),;=!"

// Backslashes are special only before a quote, where each must be doubled.
static void put_quoted(struct tkl_buffer *line, const char *word)
{
    tkl_buffer_printf(line, "\"");
    while (*word) {
        int slashes = (int)strspn(word, "\\");
        char next = word[slashes];
        tkl_buffer_printf(line, "%.*s%.*s%s%.1s", slashes, word, !next || next == '"' ? slashes : 0,
                          word, next == '"' ? "\\" : "", word + slashes);
        word += slashes + (next != 0);
    }
    tkl_buffer_printf(line, "\"");
}

static wchar_t *join(const char *before, const char *program, const char *const *arguments,
                     const char *special, const char *after)
{
    struct tkl_buffer line = {0};
    tkl_buffer_printf(&line, "%s\"%s\"", before, program);
    while (*++arguments) {
        bool plain = **arguments && !strpbrk(*arguments, special);
        tkl_buffer_printf(&line, " %s", plain ? *arguments : "");
        if (!plain)
            put_quoted(&line, *arguments);
    }
    tkl_buffer_printf(&line, "%s%c", after, 0);
    wchar_t *wide = line.failed ? NULL : tkl_wide_from_utf8(tkl_buffer_str(&line).data);
    tkl_buffer_deinit(&line);
    if (!wide)
        SetLastError(ERROR_NOT_ENOUGH_MEMORY);
    return wide;
}

wchar_t *tkl_command_line(const char *program, const char *const *arguments)
{
    return join("", program, arguments, SPECIAL, "");
}

// No start-up commands, no expansion of !name!, and the outer quotes taken off.
wchar_t *tkl_batch_command_line(const char *program, const char *const *arguments)
{
    return join("cmd.exe /d /v:off /s /c \"", program, arguments, SPECIAL_IN_BATCH, "\"");
}

bool tkl_batch_can_take(const char *word)
{
    return !strpbrk(word, "\"%\r\n");
}
