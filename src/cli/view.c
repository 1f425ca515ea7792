// tickline view
#include "cli/frame_report.h"
#include "cli/message.h"
#include "cli/serving.h"
#include "os/clock.h"
#include "os/path.h"
#include "view/handover.h"
#include "view/service.h"

#define LAST_WORD_NS 300000000  // for a waiting page to hear of a failure
#define QUICK_READ_NS 300000000 // a file that is refused sooner opens no browser

// A server lasts as long as the process, and so does what it serves.
static struct tkl_service service;
static struct tkl_handover handover;
static struct tkl_report report;
static int64_t open_at_ns;

static void show_progress(void *context, int64_t done_bytes, int64_t total_bytes)
{
    tkl_progress_show(context, done_bytes, total_bytes);
    tkl_viewer_progress(service.viewer, done_bytes, total_bytes);
    if (tkl_monotonic_ns() >= open_at_ns)
        tkl_serving_open_browser();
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
    tkl_serving_announce(args, service.address, service.invitation);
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
    tkl_serve_until(NULL, "showing", report.file);
    return true;
}

static bool hand_over(const struct tkl_arguments *args, int port, struct tkl_error *err)
{
    const char *path = args->operands[0];
    if (!tkl_report_open(&report, args, err))
        return false;
    struct tkl_buffer omissions = {0};
    struct tkl_export export = {report.trace, report.filter, .omitted = tkl_hold_omission,
                                &omissions};
    bool started = tkl_handover_start(&handover, export, path, title_of(path), port, err);
    if (started)
        tkl_message_omissions(&omissions, "perfetto");
    tkl_buffer_deinit(&omissions);
    if (!started)
        return false;
    tkl_serving_announce(args, handover.address, handover.address);
    tkl_serve_until(&handover.sent, "waiting for the Perfetto UI to take", report.file);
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
