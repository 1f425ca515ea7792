// A viewer that fails is no reason to lose a recording, so here a failure is a warning.
#include "cli/live_view.h"

#include "cli/message.h"
#include "cli/serving.h"
#include "view/live.h"
#include "view/service.h"

// A server lasts as long as the process, and so does what it serves.
static struct tkl_service service;
static struct tkl_live live;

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
        tkl_serving_announce(recording_args, service.address, service.invitation);
        tkl_serving_open_browser();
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
        tkl_serve_until(NULL, "the viewer is", "still open");
    }
}
