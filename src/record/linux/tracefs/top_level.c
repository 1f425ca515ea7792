#include "record/linux/tracefs/top_level.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "record/linux/tracefs/files.h"

// The file lists every clock, with the chosen one in brackets.
static struct tkl_tracefs_text chosen_clock(int root)
{
    struct tkl_tracefs_text all = tkl_tracefs_get(root, "trace_clock"), chosen;
    struct tkl_str rest = tkl_str_of(strchr(all.text, '['));
    snprintf(chosen.text, sizeof chosen.text, "%.*s",
             TKL_STR_ARGS(tkl_str_until(tkl_str_skip(rest, 1), ']')));
    return chosen;
}

static bool traces_nothing(int root)
{
    return strcmp(tkl_tracefs_get(root, "events/enable").text, "0") == 0 &&
           strcmp(tkl_tracefs_get(root, "current_tracer").text, "nop") == 0;
}

static bool holds_nothing(int root)
{
    struct tkl_tracefs_text snapshot = tkl_tracefs_get(root, "snapshot");
    return !tkl_tracefs_total(root, "entries:") &&
           (!snapshot.text[0] || strstr(snapshot.text, "Snapshot is freed"));
}

// The kernel lets one reader open it at a time.
static bool has_no_reader(int root)
{
    int pipe = tkl_tracefs_open(root, O_RDONLY | O_NONBLOCK, "trace_pipe");
    if (pipe >= 0)
        close(pipe);
    return pipe >= 0;
}

bool tkl_top_level_lock(int root)
{
    return flock(root, LOCK_EX | LOCK_NB) == 0;
}

void tkl_top_level_unlock(int root)
{
    flock(root, LOCK_UN);
}

bool tkl_top_level_borrow(int root, struct tkl_ticket *ticket)
{
    struct tkl_error ignored;
    bool borrowed =
        tkl_top_level_lock(root) && traces_nothing(root) && holds_nothing(root) &&
        has_no_reader(root) &&
        tkl_ticket_put(ticket, "tracing_on", tkl_tracefs_get(root, "tracing_on").text, &ignored) &&
        tkl_ticket_put(ticket, "trace_clock", chosen_clock(root).text, &ignored) &&
        tkl_tracefs_set(root, "trace_clock", "mono");
    if (borrowed)
        tkl_tracefs_set(root, "tracing_on", "1");
    else
        tkl_top_level_unlock(root);
    return borrowed;
}

bool tkl_top_level_was_borrowed(const struct tkl_ticket *ticket)
{
    const char *clock = tkl_ticket_get(ticket, "trace_clock");
    return clock && clock[0];
}

void tkl_top_level_forget(struct tkl_ticket *ticket)
{
    tkl_ticket_put(ticket, "trace_clock", "", &(struct tkl_error){0});
}

bool tkl_top_level_is_ours(int root)
{
    return traces_nothing(root) && strcmp(chosen_clock(root).text, "mono") == 0;
}

// The clock goes last: while it is ours, whoever finds the ticket knows that there is work left.
void tkl_top_level_restore(int root, const struct tkl_ticket *ticket)
{
    tkl_tracefs_set(root, "tracing_on", tkl_ticket_get(ticket, "tracing_on"));
    tkl_tracefs_set(root, "trace_clock", tkl_ticket_get(ticket, "trace_clock"));
}
