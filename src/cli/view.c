// tickline view
#include "cli/view.h"

#include "cli/frame_report.h"
#include "cli/message.h"
#include "os/clock.h"
#include "os/interrupt.h"
#include "os/path.h"
#include "os/process.h"
#include "view/handover.h"
#include "view/live.h"
#include "view/service.h"

#define NAP_NS 20000000
#define LAST_WORD_NS 300000000  // for a waiting page to hear of a failure
#define QUICK_READ_NS 300000000 // a file that is refused sooner opens no browser

// A server lasts as long as the process, and so does what it serves.
static struct tkl_service service;
static struct tkl_handover handover;
static struct tkl_report report;
static struct tkl_live live;

static const char *unopened; // the address that the browser is yet to be sent to
static int64_t open_at_ns;
static atomic_bool interrupted;

static void announce(const struct tkl_arguments *args, const char *address, const char *for_browser)
{
    puts(address);
    fflush(stdout);
    unopened = tkl_option(args, "no-browser") ? NULL : for_browser;
}

static void open_browser(void)
{
    struct tkl_error err;
    if (unopened && !tkl_process_open_browser(unopened, &err))
        tkl_message("tickline: no browser opened (%s: %s); open the address yourself", err.file,
                    err.message);
    unopened = NULL;
}

static void interrupt(void *context)
{
    (void)context;
    interrupted = true;
}

static void serve_until(const atomic_bool *done, const char *doing, const char *what)
{
    tkl_on_interrupt(interrupt, NULL);
    tkl_message("tickline: %s %s; Ctrl-C stops", doing, what);
    open_browser();
    while (!interrupted && !*done)
        tkl_sleep(NAP_NS);
}

static void show_progress(void *context, int64_t done_bytes, int64_t total_bytes)
{
    tkl_progress_show(context, done_bytes, total_bytes);
    tkl_viewer_progress(service.viewer, done_bytes, total_bytes);
    if (tkl_monotonic_ns() >= open_at_ns)
        open_browser();
}

static const char *title_of(const char *path)
{
    const char *name = tkl_path_name(tkl_report_name(path));
    return *name ? name : path;
}

static bool is_there(const char *path, struct tkl_error *err)
{
    struct tkl_file file = {0};
    bool ok = !strcmp(path, "-") || tkl_file_exists(path) || tkl_file_open(&file, path, err);
    tkl_file_close(&file);
    return ok;
}

static bool view(const struct tkl_arguments *args, int port, struct tkl_error *err)
{
    const char *path = args->operands[0];
    struct tkl_read_options reading = {.progress = show_progress};
    struct tkl_frame_options frames;
    report = (struct tkl_report){args, tkl_report_name(path)};
    if (!tkl_report_prepare(&report, &reading, err) ||
        !tkl_frame_options_read(args, &frames, err) || !is_there(path, err) ||
        !tkl_service_start(&service, TKL_MAX(port, 0), err))
        return false;
    char news[300];
    snprintf(news, sizeof news, "Reading %s", title_of(path));
    tkl_viewer_tell(service.viewer, news, false);
    announce(args, service.address, service.invitation);
    open_at_ns = tkl_monotonic_ns() + QUICK_READ_NS;
    if (!tkl_report_read(&report, path, &reading, err))
        return false;
    tkl_message_losses(report.trace, report.file);
    struct tkl_scene *scene =
        tkl_scene_create(report.trace, &report.filter, &frames, NULL, false, err);
    report.trace = NULL;
    if (!scene)
        return false;
    tkl_viewer_show(service.viewer, title_of(path), scene);
    serve_until(&interrupted, "showing", report.file);
    return true;
}

static void warn_of_omission(void *context, const char *what, int64_t count)
{
    (void)context;
    tkl_message("tickline: warning: Perfetto's format has no place for %s: %lld left out", what,
                (long long)count);
}

static bool hand_over(const struct tkl_arguments *args, int port, struct tkl_error *err)
{
    const char *path = args->operands[0];
    if (!tkl_report_open(&report, args, err))
        return false;
    struct tkl_export export = {report.trace, report.filter, .omitted = warn_of_omission};
    if (!tkl_handover_start(&handover, export, path, title_of(path), port, err))
        return false;
    announce(args, handover.address, handover.address);
    serve_until(&handover.sent, "waiting for the Perfetto UI to take", report.file);
    return true;
}

static int run(const struct tkl_arguments *args)
{
    struct tkl_error err;
    int64_t port = TKL_NONE;
    if (!tkl_option_port(args, &port, &err))
        return tkl_command_fail(args, &err);
    if (tkl_option(args, "perfetto"))
        return tkl_report_close(&report, hand_over(args, (int)port, &err), &err);
    if (view(args, (int)port, &err))
        return TKL_EXIT_DONE;
    if (service.viewer && tkl_viewer_is_watched(service.viewer)) {
        tkl_viewer_tell(service.viewer, err.message, true);
        tkl_sleep(LAST_WORD_NS);
    }
    return tkl_report_close(&report, false, &err);
}

static const struct tkl_option options[] = {
    {"port", "PORT", "serve on this port of 127.0.0.1 (default: a free one)"},
    {"no-browser", NULL, "only print the address"},
    {"perfetto", NULL, "hand the trace to the Perfetto UI instead"},
    {0},
};

const struct tkl_command tkl_view_command = {
    .name = "view",
    .operands = "TRACE",
    .purpose = "the timeline, in a browser",
    .details = "Prints an address, opens it in your browser, and serves the timeline there until\n"
               "Ctrl-C. Only this machine can connect, and only with that address. In the page,\n"
               "? lists the keys.\n",
    .examples = "  tickline view run.tkl\n"
                "  tickline view capture.utrace --budget 16.7ms\n"
                "  tickline view run.tkl --port 8400 --no-browser\n"
                "  tickline view capture.etl --perfetto\n",
    .options = {options, tkl_frame_choice_options, tkl_filter_options, tkl_reading_options},
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};

// A viewer that fails is no reason to lose a recording, so from here on a failure is a warning.

static const struct tkl_arguments *recording_args; // until the viewer has started
static bool has_followed;

static void warn(const struct tkl_error *err)
{
    char text[sizeof *err];
    tkl_message("tickline: warning: --view: %s", tkl_error_format(err, text, sizeof text));
}

void tkl_live_view_prepare(const struct tkl_arguments *args)
{
    recording_args = tkl_option(args, "view") ? args : NULL;
}

void tkl_live_view_open(void)
{
    struct tkl_error err;
    if (recording_args && tkl_service_start(&service, 0, &err)) {
        live.viewer = service.viewer;
        tkl_viewer_tell(service.viewer, "Waiting for something to be recorded", false);
        announce(recording_args, service.address, service.invitation);
        open_browser();
    } else if (recording_args) {
        warn(&err);
    }
    recording_args = NULL;
}

void tkl_live_view_follow(const char *path, bool is_tkl)
{
    struct tkl_error err;
    if (live.viewer && !tkl_live_follow(&live, path, is_tkl, &err))
        warn(&err);
    has_followed = live.viewer;
}

void tkl_live_view_finish(const char *path)
{
    if (path)
        tkl_live_finish(&live, path);
}

void tkl_live_view_linger(void)
{
    if (has_followed) {
        tkl_live_finish(&live, NULL);
        serve_until(&interrupted, "the viewer is", "still open");
    }
}
