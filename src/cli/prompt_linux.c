// The prompt, by libedit.
#include "cli/prompt.h"

#include <histedit.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

#include "cli/message.h"
#include "os/state_folder.h"

#define HISTORY_ENTRIES 1000

struct tkl_prompt {
    EditLine *editor;
    History *history;
    char *history_path; // NULL if it is not kept
    const char *label;
    bool cancelled;
};

static struct tkl_prompt *prompt_of(EditLine *editor)
{
    void *prompt;
    el_get(editor, EL_CLIENTDATA, &prompt);
    return prompt;
}

static const char *label_of(EditLine *editor)
{
    return prompt_of(editor)->label;
}

static unsigned char cancel(EditLine *editor, wint_t key)
{
    (void)key;
    prompt_of(editor)->cancelled = true;
    return CC_EOF;
}

static void configure(struct tkl_prompt *prompt)
{
    EditLine *editor = prompt->editor;
    el_set(editor, EL_CLIENTDATA, prompt);
    el_set(editor, EL_PROMPT, label_of);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_HIST, history, prompt->history);
    // While a line is edited Ctrl-C is a key like any other, and no signal.
    el_set(editor, EL_SETTY, "-d", "-intr", NULL);
    el_wset(editor, EL_ADDFN, L"cancel", L"Forget the statement",
            cancel); // el_set would leak these
    el_set(editor, EL_BIND, "^C", "cancel", NULL);
    el_set(editor, EL_BIND, "^I", "ed-insert", NULL);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", NULL);

    HistEvent event;
    history(prompt->history, &event, H_SETSIZE, HISTORY_ENTRIES);
    history(prompt->history, &event, H_SETUNIQUE, 1);
    if (prompt->history_path)
        history(prompt->history, &event, H_LOAD, prompt->history_path);
}

struct tkl_prompt *tkl_prompt_create(const char *history_name)
{
    setlocale(LC_CTYPE, "C.UTF-8"); // in the C locale, libedit drops all that is not ASCII
    struct tkl_prompt *prompt = calloc(1, sizeof *prompt);
    if (!prompt || !(prompt->history = history_init()) ||
        !(prompt->editor = el_init("tickline", stdin, stderr, stderr))) {
        tkl_prompt_destroy(prompt);
        return NULL;
    }
    prompt->history_path = tkl_state_path(history_name);
    configure(prompt);
    return prompt;
}

void tkl_prompt_destroy(struct tkl_prompt *prompt)
{
    if (!prompt)
        return;
    if (prompt->editor)
        el_end(prompt->editor);
    if (prompt->history)
        history_end(prompt->history);
    free(prompt->history_path);
    free(prompt);
}

enum tkl_reply tkl_prompt_read(struct tkl_prompt *prompt, const char *label, const char **line)
{
    prompt->label = label;
    prompt->cancelled = false;
    el_set(prompt->editor, EL_PREP_TERM, 1); // before the label shows, not after
    int size;
    *line = el_gets(prompt->editor, &size);
    if (*line && size > 0)
        return TKL_REPLY_LINE;
    fputs(prompt->cancelled ? "^C\n" : "\n", stderr);
    return prompt->cancelled ? TKL_REPLY_CANCELLED : TKL_REPLY_END;
}

void tkl_prompt_remember(struct tkl_prompt *prompt, struct tkl_str entry)
{
    while (entry.size > 0 && strchr(" \t\r\n", entry.data[entry.size - 1]))
        entry.size--;
    char *text = entry.size > 0 ? strndup(entry.data, entry.size) : NULL;
    if (!text)
        return;
    HistEvent event;
    history(prompt->history, &event, H_ENTER, text);
    free(text);
    if (prompt->history_path &&
        history(prompt->history, &event, H_SAVE, prompt->history_path) < 0) {
        tkl_message("tickline: warning: cannot keep the history in %s", prompt->history_path);
        free(prompt->history_path);
        prompt->history_path = NULL;
    }
}
