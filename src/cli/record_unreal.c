#include "cli/record_unreal.h"

#include "base/units.h"
#include "cli/live_view.h"
#include "cli/message.h"
#include "os/clock.h"
#include "os/escape.h"
#include "os/terminal.h"
#include "record/unreal.h"

#define PLAIN_PROGRESS_PERIOD_NS INT64_C(5000000000)

const struct tkl_option tkl_unreal_option_list[] = {
    {"unreal", NULL, "instead, save what games started with -tracehost send; -o may be a folder"},
    {"listen", "ADDRESS", "with --unreal: listen here, not on loopback (0.0.0.0 or :: for all)"},
    {"port", "PORT", "with --unreal: instead of 1981 and 1980; 0 picks a free one"},
    {0},
};

struct screen {
    bool is_terminal, has_live_line, failed;
    int64_t next_plain_ns, plain_bytes;
    struct tkl_buffer last_saved; // as a word for the shell
};

static void clear_live_line(struct screen *screen)
{
    if (screen->has_live_line)
        fputs("\r\033[K", stderr);
    screen->has_live_line = false;
}

static void show_progress(struct screen *screen, const struct tkl_unreal_news *news)
{
    char line[160] = "Waiting for a game. Ctrl-C stops.";
    if (news->games)
        snprintf(line, sizeof line, "Recording %lld game%s: %s frames, %s", (long long)news->games,
                 news->games == 1 ? "" : "s", tkl_label_count(news->frames).text,
                 tkl_label_bytes(news->size_bytes).text);
    if (screen->is_terminal) {
        int columns = (int)tkl_terminal_columns(stderr); // a line that wraps cannot be redrawn
        fprintf(stderr, "\r%.*s\033[K", columns ? columns - 1 : (int)sizeof line, line);
        fflush(stderr);
        screen->has_live_line = true;
    } else if (news->games && news->size_bytes != screen->plain_bytes &&
               tkl_monotonic_ns() >= screen->next_plain_ns) {
        tkl_message("%s", line);
        screen->plain_bytes = news->size_bytes;
        screen->next_plain_ns = tkl_monotonic_ns() + PLAIN_PROGRESS_PERIOD_NS;
    }
}

static void show_end(struct screen *screen, const struct tkl_unreal_news *news)
{
    if (news->error) {
        screen->failed = true;
        tkl_message_error(news->error);
        if (news->path)
            tkl_message("tickline: %s keeps what was written before that", news->path);
    } else {
        tkl_message("tickline: saved %s (frames: %s, size: %s)", news->path,
                    news->frames < 0 ? "not counted" : tkl_label_count(news->frames).text,
                    tkl_label_bytes(news->size_bytes).text);
    }
    if (news->path) {
        screen->last_saved.size = 0;
        tkl_escape_path(&screen->last_saved, news->path);
    }
}

static void show(void *context, const struct tkl_unreal_news *news)
{
    struct screen *screen = context;
    char text[640];
    if (news->kind != TKL_UNREAL_PROGRESS)
        clear_live_line(screen);
    switch (news->kind) {
    case TKL_UNREAL_LISTENING:
        tkl_message("tickline: listening on %s", news->address);
        tkl_live_view_open();
        break;
    case TKL_UNREAL_STARTED:
        tkl_message("tickline: recording %s to %s", news->address, news->path);
        tkl_live_view_follow(news->path, false);
        break;
    case TKL_UNREAL_ENDED:
        show_end(screen, news);
        tkl_live_view_finish(news->path);
        break;
    case TKL_UNREAL_WARNING:
        tkl_message("tickline: warning: %s", tkl_error_format(news->error, text, sizeof text));
        break;
    case TKL_UNREAL_PROGRESS:
        show_progress(screen, news);
        break;
    }
}

static bool read_options(const struct tkl_arguments *args, struct tkl_unreal_options *options,
                         struct tkl_error *err)
{
    if (args->operand_count)
        return tkl_fail_usage(err,
                              "--unreal runs no program: start \"%s\" yourself, with -tracehost",
                              args->operands[0]);
    int64_t port = -1;
    if (!tkl_option_port(args, &port, err) ||
        !tkl_option_duration(args, "duration", &options->duration_ns, err))
        return false;
    const char *host = tkl_option(args, "listen");
    options->host = host && strcmp(host, "localhost") != 0 ? host : NULL;
    options->port = (int)port;
    options->path = tkl_option(args, "output");
    options->replace = tkl_option(args, "force") != NULL;
    return true;
}

int tkl_unreal_run(const struct tkl_arguments *args)
{
    struct screen screen = {.is_terminal = tkl_is_terminal(stderr)};
    struct tkl_unreal_options options = {.tell = show, .context = &screen};
    struct tkl_error err;
    if (!read_options(args, &options, &err) || !tkl_record_unreal(&options, &err))
        return tkl_command_fail(args, &err);
    clear_live_line(&screen);
    if (screen.last_saved.size)
        tkl_message("Next: tickline summary %.*s",
                    TKL_STR_ARGS(tkl_buffer_str(&screen.last_saved)));
    else if (!screen.failed)
        tkl_message("tickline: warning: no game sent a trace, so nothing was saved; start one with "
                    "-tracehost=HOST");
    tkl_buffer_deinit(&screen.last_saved);
    if (options.duration_ns) // or else it was Ctrl-C that ended it
        tkl_live_view_linger();
    return screen.failed ? TKL_EXIT_FAILED : TKL_EXIT_DONE;
}
