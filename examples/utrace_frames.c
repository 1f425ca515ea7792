// An analyzer of Unreal traces: prints when each game frame begins. Usage: utrace_frames TRACE
#include <stdio.h>

#include <tickline/utrace.h>

static bool on_frame(void *context, const struct tkl_utrace_event *event)
{
    unsigned *frames = context;
    int64_t ns = tkl_utrace_time_ns(event->reader, tkl_utrace_uint(tkl_utrace_get(event, "Cycle")));
    if (tkl_utrace_uint(tkl_utrace_get(event, "FrameType")) == 0)
        printf("frame %u begins at %.3f ms\n", (*frames)++, (double)ns / 1e6);
    return true;
}

int main(int argc, char **argv)
{
    const struct tkl_utrace_route route = {"Misc", "BeginFrame", on_frame};
    const struct tkl_utrace_analyzer analyzer = {.routes = &route, .route_count = 1};
    unsigned frames = 0;
    struct tkl_error err;
    if (tkl_utrace_analyze(argc > 1 ? argv[1] : "-", &analyzer, &frames, &err))
        return 0;
    char text[600];
    fprintf(stderr, "%s\n", tkl_error_format(&err, text, sizeof text));
    return 1;
}
