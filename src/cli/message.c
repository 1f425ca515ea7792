#include "cli/message.h"

#include "base/units.h"
#include "os/clock.h"
#include "os/escape.h"
#include "os/terminal.h"

#define PROGRESS_DELAY_NS 300000000
#define PROGRESS_PERIOD_NS 100000000

static int64_t next_progress_ns;
static bool progress_shown;

void tkl_progress_show(void *context, int64_t done_bytes, int64_t total_bytes)
{
    (void)context;
    int64_t now = tkl_monotonic_ns();
    if (!next_progress_ns)
        next_progress_ns = tkl_is_terminal(stderr) ? now + PROGRESS_DELAY_NS : INT64_MAX;
    if (now < next_progress_ns)
        return;
    next_progress_ns = now + PROGRESS_PERIOD_NS;
    progress_shown = true;
    fprintf(stderr, "\r\033[KReading %s", tkl_label_bytes(done_bytes).text);
    if (total_bytes >= done_bytes && total_bytes > 0) {
        static const char bar[] = "##############################";
        fprintf(stderr, " of %s [%-30.*s]", tkl_label_bytes(total_bytes).text,
                (int)tkl_scale(done_bytes, sizeof bar - 1, (uint64_t)total_bytes), bar);
    }
    fflush(stderr);
}

void tkl_progress_clear(void)
{
    if (!progress_shown)
        return;
    fputs("\r\033[K", stderr);
    fflush(stderr);
    progress_shown = false;
}

void tkl_message(const char *format, ...)
{
    char text[2048];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    struct tkl_buffer line = {0};
    tkl_escape_terminal(&line, tkl_str_of(text), SIZE_MAX);
    tkl_progress_clear();
    fflush(stdout); // keeps the two in order where they share a file
    fprintf(stderr, "%.*s\n",
            TKL_STR_ARGS(line.failed ? TKL_STR("out of memory") : tkl_buffer_str(&line)));
    fflush(stderr);
    tkl_buffer_deinit(&line);
}

void tkl_message_error(const struct tkl_error *err)
{
    char text[640];
    tkl_message("tickline: %s", tkl_error_format(err, text, sizeof text));
}

void tkl_hold_losses(struct tkl_buffer *held, struct tkl_trace *trace, const char *file)
{
    size_t count;
    const struct tkl_stats *stats = tkl_trace_table(trace, TKL_KIND_STATS, &count);
    for (size_t i = 0; i < count; i++) {
        if (!tkl_is_loss(trace, &stats[i]))
            continue;
        char place[32] = "";
        if (stats[i].byte >= 0)
            snprintf(place, sizeof place, "byte %lld: ", (long long)stats[i].byte);
        struct tkl_str detail = tkl_name_text(tkl_trace_name(trace, stats[i].detail));
        struct tkl_str description = tkl_name_text(tkl_trace_name(trace, stats[i].description));
        struct tkl_str name = tkl_name_text(tkl_trace_name(trace, stats[i].name));
        tkl_buffer_printf(held, "tickline: warning: %s: %s%.*s%s%.*s: %s (%.*s)", file, place,
                          TKL_STR_ARGS(detail), detail.size ? "; " : "", TKL_STR_ARGS(description),
                          tkl_label_count(stats[i].value).text, TKL_STR_ARGS(name));
        tkl_buffer_put_u8(held, 0);
    }
}

void tkl_message_held(const struct tkl_buffer *held)
{
    for (struct tkl_str left = tkl_buffer_str(held); left.size;) {
        struct tkl_str line = tkl_str_take(&left, 0);
        tkl_message("%.*s", TKL_STR_ARGS(line));
    }
    if (held->failed)
        tkl_message("tickline: warning: out of memory for further warnings");
}

void tkl_message_losses(struct tkl_trace *trace, const char *file)
{
    struct tkl_buffer held = {0};
    tkl_hold_losses(&held, trace, file);
    tkl_message_held(&held);
    tkl_buffer_deinit(&held);
}

void tkl_hold_omission(void *list, const char *what, int64_t count)
{
    tkl_buffer_printf(list, "%s%s %s", ((struct tkl_buffer *)list)->size ? ", " : "",
                      tkl_label_count(count).text, what);
}

void tkl_message_omissions(const struct tkl_buffer *list, const char *format)
{
    if (list->size || list->failed)
        tkl_message("tickline: left out, as %s has no place for them: %.*s", format,
                    TKL_STR_ARGS(list->failed ? TKL_STR("(out of memory for the list)")
                                              : tkl_buffer_str(list)));
}
