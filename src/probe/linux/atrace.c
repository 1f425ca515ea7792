// The atrace back end: Android's own functions where there are any, else the same text from here.
#include "probe/linux/atrace.h"

#include "probe/linux/android.h"
#include "probe/linux/marker_file.h"

static bool atrace_on_android;
static char atrace_prefix[16]; // `?|pid|`
static size_t atrace_prefix_size;

static void atrace_note_pid(void)
{
    struct tkl_line line = {0};
    TKL_LINE_PUT(&line, "?|");
    tkl_line_put_int(&line, tkl_system_process_id());
    TKL_LINE_PUT(&line, "|");
    memcpy(atrace_prefix, line.text, sizeof atrace_prefix);
    atrace_prefix_size = line.size;
}

const char *tkl_atrace_open_marker(void)
{
    atrace_note_pid();
    pthread_atfork(NULL, NULL, atrace_note_pid);
    return tkl_marker_file_open();
}

static void atrace_put_named(struct tkl_line *line, char letter, const struct tkl_probe_site *site,
                             const struct tkl_probe_event *event)
{
    line->text[0] = letter;
    tkl_line_put_name(line, site, event);
}

void tkl_atrace_put_marker(struct tkl_probe_site *site, const struct tkl_probe_event *event)
{
    struct tkl_line line;
    memcpy(line.text, atrace_prefix, sizeof atrace_prefix);
    line.size = atrace_prefix_size;
    if (tkl_probe_event_is_end(*event)) {
        line.text[0] = 'E';
        line.size--;
    } else if (tkl_probe_event_is_begin(*event)) {
        atrace_put_named(&line, 'B', site, event);
    } else if (event->kind == TKL_WIRE_INSTANT) {
        atrace_put_named(&line, 'I', site, event);
    } else if (event->kind == TKL_WIRE_COUNTER) {
        atrace_put_named(&line, 'C', site, event);
        TKL_LINE_PUT(&line, "|");
        tkl_line_put_real(&line, tkl_probe_event_real(event));
    } else if (event->kind == TKL_WIRE_ASYNC_BEGIN || event->kind == TKL_WIRE_ASYNC_END) {
        atrace_put_named(&line, event->kind == TKL_WIRE_ASYNC_BEGIN ? 'S' : 'F', site, event);
        TKL_LINE_PUT(&line, "|");
        tkl_line_put_int(&line, (int64_t)event->value);
    } else if (tkl_line_put_note(&line, site, event)) {
        line.text[0] = 'I';
    } else {
        return;
    }
    tkl_marker_file_write(&line);
}

static const char *atrace_open(void)
{
    atrace_on_android = tkl_android_open();
    return atrace_on_android ? NULL : tkl_atrace_open_marker();
}

static void atrace_put(struct tkl_probe_site *site, const struct tkl_probe_event *event)
{
    if (atrace_on_android)
        tkl_android_put(site, event);
    else
        tkl_atrace_put_marker(site, event);
}

const struct tkl_backend tkl_backend_atrace = {atrace_open, atrace_put, tkl_marker_file_close};
