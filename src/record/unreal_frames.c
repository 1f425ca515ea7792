#include "record/unreal_frames.h"

#include <tickline/utrace.h>

#define PIECE_BYTES (64 << 10)
#define PATIENCE_BYTES ((size_t)8 << 20) // there is a reader for each game

enum {
    BEGINS,
    ENDS
};

static bool on_frame(void *context, const struct tkl_utrace_event *event)
{
    struct tkl_unreal_frames *frames = context;
    if (tkl_utrace_uint(tkl_utrace_read(event, event->fields[0])) == 0) { // not a render frame
        frames->count += frames->in_frame && event->route == ENDS;
        frames->in_frame = event->route == BEGINS;
    }
    return true;
}

static const struct tkl_utrace_route routes[] = {
    {"Misc", "BeginFrame", on_frame, {"FrameType"}, BEGINS},
    {"Misc", "EndFrame", on_frame, {"FrameType"}, ENDS},
    {"Misc", "BeginGameFrame", on_frame, .id = BEGINS},
    {"Misc", "EndGameFrame", on_frame, .id = ENDS},
};

static bool start(struct tkl_unreal_frames *frames, struct tkl_error *err)
{
    static const struct tkl_utrace_analyzer analyzer = {routes, TKL_COUNT_OF(routes)};
    frames->reader = tkl_utrace_create(&(struct tkl_utrace_options){PATIENCE_BYTES}, err);
    return frames->reader && tkl_utrace_add(frames->reader, &analyzer, frames, err);
}

bool tkl_unreal_frames_read(struct tkl_unreal_frames *frames, const struct tkl_file *file,
                            int64_t size_bytes, struct tkl_error *err)
{
    char piece[PIECE_BYTES];
    size_t size = (size_t)TKL_MIN(size_bytes - frames->read_bytes, PIECE_BYTES), got;
    if (!size)
        return true;
    bool ok = (frames->reader || start(frames, err)) &&
              tkl_file_read_at(file, frames->read_bytes, piece, size, &got, err) &&
              tkl_utrace_feed(frames->reader, piece, got, err);
    frames->read_bytes += (int64_t)size;
    if (!ok)
        tkl_error_name_file(err, file->path);
    return ok;
}

void tkl_unreal_frames_finish(struct tkl_unreal_frames *frames)
{
    struct tkl_error ignored; // whoever opens the file is told what is wrong with its end
    if (frames->reader)
        tkl_utrace_finish(frames->reader, &ignored);
    tkl_utrace_destroy(frames->reader);
    frames->reader = NULL;
}
